//! The pool: workers join in, their failures reach the caller, and they sleep when there is nothing to do.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use nd4j_rust::error::{Error, Result};
use nd4j_rust::parallel;

const MUCH_WORK: usize = usize::MAX;
const PATIENCE: Duration = Duration::from_millis(20);
const ATTEMPTS: usize = 1000;

/// There is one pool in the process, so the tests take turns.
fn pool_of(threads: usize) -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    parallel::set_threads(threads);
    turn
}

/// Returns what the caller of a job sees, once a worker has run `piece` in it. No single job can count on a worker.
fn on_a_worker(piece: impl Fn() -> Result + Sync) -> Result {
    let caller = thread::current().id();
    for _ in 0..ATTEMPTS {
        let arrivals = AtomicUsize::new(0);
        let (arrive, arrived) = mpsc::channel();
        let arrived = Mutex::new(arrived);
        let seen = parallel::each(0..parallel::threads(), MUCH_WORK, |_| {
            if thread::current().id() == caller {
                let _ = arrived.lock().unwrap().recv_timeout(PATIENCE);
                return Ok(());
            }
            arrivals.fetch_add(1, Relaxed);
            arrive.send(()).unwrap();
            piece()
        });
        if arrivals.into_inner() > 0 {
            return seen;
        }
    }
    panic!("no worker came");
}

#[test]
fn the_caller_waits_for_a_slow_worker() {
    let _turn = pool_of(2);
    let finished = AtomicUsize::new(0);
    let slow = || {
        thread::sleep(PATIENCE);
        finished.fetch_add(1, Relaxed);
        Ok(())
    };
    on_a_worker(slow).unwrap();
    assert!(finished.into_inner() > 0);
}

#[test]
fn an_error_on_a_worker_reaches_the_caller() {
    let _turn = pool_of(2);
    assert_eq!(on_a_worker(|| Err(Error::failed("no luck"))).unwrap_err().to_string(), "no luck");
}

#[test]
fn a_panic_on_a_worker_reaches_the_caller_and_spares_the_worker() {
    let _turn = pool_of(2);
    let payload = panic::catch_unwind(AssertUnwindSafe(|| on_a_worker(|| panic!("a bug")))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"a bug"));
    on_a_worker(|| Ok(())).unwrap();
}

#[test]
fn a_panic_on_the_caller_spares_the_pool() {
    let _turn = pool_of(2);
    let caller = thread::current().id();
    let caller_came = Once::new();
    let piece = |_| {
        if thread::current().id() == caller {
            caller_came.call_once(|| ());
            panic!("a bug");
        }
        caller_came.wait();
        Ok(())
    };
    assert!(panic::catch_unwind(AssertUnwindSafe(|| parallel::each(0..2, MUCH_WORK, piece))).is_err());
    on_a_worker(|| Ok(())).unwrap();
}

#[test]
fn every_piece_runs_once_among_many_callers_and_nested_jobs() {
    let _turn = pool_of(4);
    let call = |caller: usize| {
        for round in 0..200 {
            parallel::set_threads(1 + (caller + round) % 5);
            let mut visits = [0u8; 16 * 24];
            parallel::rows(&mut visits, 24, MUCH_WORK, |_, row| {
                parallel::rows(row, 1, MUCH_WORK, |_, visit| Ok(()).inspect(|()| visit[0] += 1))
            })
            .unwrap();
            assert_eq!(visits, [1; 16 * 24]);
        }
    };
    thread::scope(|scope| (0..8).for_each(|caller| drop(scope.spawn(move || call(caller)))));
}

/// Whether `attempt` gets this many threads to be at a meeting at once. No single job can count on its workers.
fn ever_meet(threads: usize, attempt: impl Fn(&(dyn Fn() -> Result + Sync))) -> bool {
    (0..ATTEMPTS / 10).any(|_| {
        let present = Mutex::new(0);
        let all_came = Condvar::new();
        let met = AtomicBool::new(false);
        attempt(&|| {
            let mut count = present.lock().unwrap();
            *count += 1;
            met.fetch_or(*count == threads, Relaxed);
            all_came.notify_all();
            *all_came.wait_timeout_while(count, 10 * PATIENCE, |_| !met.load(Relaxed)).unwrap().0 -= 1;
            Ok(())
        });
        met.into_inner()
    })
}

#[test]
fn a_job_reaches_every_thread_of_a_large_pool() {
    let _turn = pool_of(32);
    assert!(ever_meet(32, |meet| parallel::each(0..32, MUCH_WORK, |_| meet()).unwrap()));
}

#[test]
fn nested_jobs_share_the_threads_that_their_parent_leaves() {
    let _turn = pool_of(6);
    let nested = |meet: &(dyn Fn() -> Result + Sync)| {
        parallel::each(0..2, MUCH_WORK, |_| parallel::each(0..3, MUCH_WORK, |_| meet())).unwrap();
    };
    assert!(ever_meet(6, nested));
}

#[test]
fn two_callers_both_get_workers() {
    let _turn = pool_of(4);
    let side_by_side = |meet: &(dyn Fn() -> Result + Sync)| {
        let call = || parallel::each(0..2, MUCH_WORK, |_| meet()).unwrap();
        thread::scope(|scope| {
            scope.spawn(call);
            call();
        });
    };
    assert!(ever_meet(4, side_by_side));
}

#[cfg(target_os = "linux")]
#[test]
fn idle_workers_sleep_and_spare_ones_end() {
    /// The scheduler's letter for each worker: R while it runs or waits for a core, S while it sleeps.
    fn states() -> String {
        let threads = std::fs::read_dir("/proc/self/task").unwrap();
        let stats = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("stat")).ok());
        stats.filter_map(|stat| stat.split_once("(nd4j-rust-")?.1.split_once(") ")?.1.chars().next()).collect()
    }

    for (threads, asleep) in [(4, "SSS"), (2, "S")] {
        let _turn = pool_of(threads);
        on_a_worker(|| Ok(())).unwrap();
        let mut later = (0..ATTEMPTS).inspect(|_| thread::sleep(PATIENCE)).map(|_| states());
        assert!(later.any(|states| states == asleep), "{}", states());
    }
}
