//! The allocator, in a process of its own since its state is global.

use nd4j_rust::memory::{self, Buffer};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[derive(Clone, Debug)]
enum Step {
    Allocate { bytes: usize, zeroed: bool },
    Free(usize),
    Limit(usize),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let sizes = prop_oneof![0..20_000usize, 16_000..200_000usize, 1_000_000..3_000_000usize];
    let step = prop_oneof![
        5 => (sizes.clone(), any::<bool>()).prop_map(|(bytes, zeroed)| Step::Allocate { bytes, zeroed }),
        4 => any::<usize>().prop_map(Step::Free),
        1 => sizes.prop_map(|bytes| Step::Limit(4 * bytes)),
    ];
    prop::collection::vec(step, 60)
}

fn holds_only(buffer: &[u8], value: u8) -> bool {
    buffer == vec![value; buffer.len()]
}

fn blocks_stay_apart_and_counted(steps: Vec<Step>) -> Result<(), TestCaseError> {
    let (mut held, mut limit) = (Vec::<(Buffer<u8>, u8)>::new(), usize::MAX);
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
        }
        prop_assert!(memory::cached_bytes() <= limit);
        prop_assert_eq!(memory::live_bytes(), held.iter().map(|(buffer, _)| buffer.len()).sum::<usize>());
    }
    prop_assert!(held.iter().all(|(buffer, mark)| holds_only(buffer, *mark)));
    Ok(())
}

fn small_blocks_make_a_large_one() {
    drop([(); 64].map(|()| Buffer::<u8>::filled(64 << 10, 7).unwrap()));
    assert_eq!(memory::cached_bytes(), 4 << 20);
    let large = Buffer::<u8>::dirty(4 << 20).unwrap();
    assert!(memory::cached_bytes() == 0 && holds_only(&large, 7));
}

/// One test, as two would run side by side.
#[test]
fn freed_memory_is_reused_and_never_shared() {
    if cfg!(unix) {
        small_blocks_make_a_large_one();
    }
    let config = Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    TestRunner::new(config).run(&steps(), blocks_stay_apart_and_counted).unwrap();
}
