//! The allocator, in a process of its own since its state is global.

use std::sync::{Barrier, Mutex};
use std::thread;

use nd4j_rust::memory::{self, Buffer};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const MIB: usize = 1 << 20;

#[derive(Clone, Debug)]
enum Step {
    Allocate { bytes: usize, zeroed: bool },
    Free(usize),
    Limit(usize),
    ReleaseUnused,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let sizes = prop_oneof![0..20_000usize, 16_000..200_000usize, 1_000_000..3_000_000usize];
    let step = prop_oneof![
        5 => (sizes.clone(), any::<bool>()).prop_map(|(bytes, zeroed)| Step::Allocate { bytes, zeroed }),
        4 => any::<usize>().prop_map(Step::Free),
        1 => sizes.prop_map(|bytes| Step::Limit(4 * bytes)),
        1 => Just(Step::ReleaseUnused),
    ];
    prop::collection::vec(step, 60)
}

fn holds_only(buffer: &[u8], value: u8) -> bool {
    buffer == vec![value; buffer.len()]
}

fn blocks_stay_apart_and_counted(steps: Vec<Step>) -> Result<(), TestCaseError> {
    let mut held = Vec::<(Buffer<u8>, u8)>::new();
    let mut limit = usize::MAX;
    for (step, mark) in steps.into_iter().zip(1..) {
        match step {
            Step::Allocate { bytes, zeroed } => {
                let mut buffer = if zeroed { Buffer::zeroed(bytes) } else { Buffer::dirty(bytes) }.unwrap();
                prop_assert!(!zeroed || holds_only(&buffer, 0));
                buffer.fill(mark);
                held.push((buffer, mark));
            }
            Step::Free(_) if held.is_empty() => {}
            Step::Free(index) => {
                let (buffer, mark) = held.swap_remove(index % held.len());
                prop_assert!(holds_only(&buffer, mark));
            }
            Step::Limit(bytes) => {
                memory::set_cache_limit(bytes);
                limit = bytes;
            }
            Step::ReleaseUnused => memory::release_unused(),
        }
        prop_assert!(memory::cached_bytes() <= limit);
        prop_assert_eq!(memory::live_bytes(), held.iter().map(|(buffer, _)| buffer.len()).sum::<usize>());
    }
    prop_assert!(held.iter().all(|(buffer, mark)| holds_only(buffer, *mark)));
    Ok(())
}

fn small_blocks_make_a_large_one() {
    drop([(); 16].map(|()| Buffer::<u8>::filled(256 << 10, 7).unwrap()));
    assert_eq!(memory::cached_bytes(), 4 << 20);
    let large = Buffer::<u8>::dirty(4 << 20).unwrap();
    assert!(memory::cached_bytes() == 0 && holds_only(&large, 7));
}

fn the_cache_shrinks_to_what_a_period_needed() {
    memory::release_all();
    drop([(); 8].map(|()| Buffer::<u8>::dirty(MIB).unwrap()));
    memory::release_unused();
    assert_eq!(memory::cached_bytes(), 8 * MIB);
    for _ in 0..3 {
        drop([(); 2].map(|()| Buffer::<u8>::dirty(MIB).unwrap()));
        memory::release_unused();
        assert_eq!(memory::cached_bytes(), 2 * MIB);
    }
    memory::release_unused();
    assert_eq!(memory::cached_bytes(), 0);
}

fn only_used_blocks_are_offered_for_reuse() {
    memory::release_all();
    assert!(memory::reuse(MIB).is_none());
    assert_eq!(memory::live_bytes(), 0);
}

fn mark_scratch(mark: u8, meanwhile: impl FnOnce()) {
    let marked = memory::with_scratch(MIB, |scratch: &mut [u8]| {
        scratch.fill(mark);
        meanwhile();
        Ok(holds_only(scratch, mark))
    });
    assert!(marked.unwrap());
}

fn threads_hold_scratch_only_while_they_use_it() {
    let turn = Mutex::new(());
    let all_had_one = Barrier::new(8);
    let live_while_idle = |mark| {
        turn.lock().map(|_turn| mark_scratch(mark, || ())).unwrap();
        all_had_one.wait();
        memory::live_bytes()
    };
    thread::scope(|scope| {
        let threads = [1, 2, 3, 4, 5, 6, 7, 8].map(|mark| scope.spawn(move || live_while_idle(mark)));
        assert_eq!(threads.map(|thread| thread.join().unwrap()), [MIB; 8]);
    });

    mark_scratch(1, || mark_scratch(2, memory::release_all));
    memory::release_unused();
    assert_eq!(memory::live_bytes(), 2 * MIB);
    mark_scratch(1, || ());
    memory::release_unused();
    assert_eq!(memory::live_bytes(), MIB);
    memory::release_all();
    assert_eq!(memory::live_bytes() + memory::cached_bytes(), 0);
}

/// The advice for the mapping that holds an address: `hg` asks for huge pages, and `nh` forbids them.
fn huge_page_advice(address: usize) -> Option<String> {
    let holds_address = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        Some((usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?).contains(&address))
    };
    let mappings = std::fs::read_to_string("/proc/self/smaps").ok()?;
    let mut lines = mappings.lines().skip_while(|line| holds_address(line) != Some(true));
    lines.find(|line| line.starts_with("VmFlags"))?.split(' ').find(|flag| ["hg", "nh"].contains(flag)).map(Into::into)
}

fn holes_stay_empty_until_they_are_used_again() {
    memory::release_all();
    let quarter = || Buffer::<u8>::filled(MIB / 2, 7).unwrap();
    let [kept, freed, _third, _fourth] = [(); 4].map(|()| quarter());
    // Some systems have no huge pages.
    let Some(before) = huge_page_advice(kept.address().addr()) else { return };
    drop(freed);
    memory::release_all();
    let with_hole = huge_page_advice(kept.address().addr()).unwrap();
    let _refill = quarter();
    assert_eq!([before, with_hole, huge_page_advice(kept.address().addr()).unwrap()], ["hg", "nh", "hg"]);
}

/// One test, as two would run side by side.
#[test]
fn freed_memory_is_reused_and_never_shared() {
    if cfg!(unix) {
        small_blocks_make_a_large_one();
    }
    the_cache_shrinks_to_what_a_period_needed();
    only_used_blocks_are_offered_for_reuse();
    threads_hold_scratch_only_while_they_use_it();
    holes_stay_empty_until_they_are_used_again();
    let config = Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    TestRunner::new(config).run(&steps(), blocks_stay_apart_and_counted).unwrap();
}
