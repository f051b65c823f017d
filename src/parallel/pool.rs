//! The private thread pool.
//!
//! The caller works too, and waits only for workers that have really joined in. A rayon scope would also wait for
//! those that are still asleep, which on busy cores takes longer than most ops.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

const MAX_THREADS: usize = 1024;

/// Workers usually finish within microseconds of the caller, sooner than it could be woken. Yielding instead would
/// hand a busy neighbour the rest of the caller's time slice.
const SPIN: Duration = Duration::from_micros(200);

/// A caller that waits longer than this, and longer than it worked, has met a worker that lost its core.
const STALL: Duration = Duration::from_micros(500);
/// Callers then work alone for this many times as long, up to a limit.
const REST_FACTOR: u32 = 32;
const LONGEST_REST: Duration = Duration::from_millis(100);

/// 0 until it is set or first needed.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Started on first use, and held for a whole job: whoever finds it taken works alone.
static POOL: Mutex<Pool> = Mutex::new(Pool { workers: None, rests_until: None });

struct Pool {
    workers: Option<ThreadPool>,
    rests_until: Option<Instant>,
}

impl Pool {
    fn take() -> Option<MutexGuard<'static, Self>> {
        POOL.try_lock().ok().filter(|pool| pool.rests_until.is_none_or(|end| Instant::now() >= end))
    }
}

/// The most threads that work on one op, its caller included.
pub fn threads() -> usize {
    if THREADS.load(Relaxed) == 0 {
        set_threads(thread::available_parallelism().map_or(1, usize::from));
    }
    THREADS.load(Relaxed)
}

pub fn set_threads(threads: usize) {
    THREADS.store(threads.clamp(1, MAX_THREADS), Relaxed);
}

pub fn is_free() -> bool {
    Pool::take().is_some()
}

type Body<'a> = dyn Fn() -> Result + Sync + 'a;

enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

struct Job {
    /// Borrowed from the caller, who stays until the job is closed and no worker is inside.
    body: *const Body<'static>,
    /// The number of workers inside, and `CLOSED` once no more may enter.
    state: AtomicUsize,
    caller: Thread,
    failure: Mutex<Option<Failure>>,
}

// SAFETY: the pointer is the only field that is not `Send`, and what it points to is `Sync`.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

impl Job {
    const CLOSED: usize = 1 << (usize::BITS - 1);

    fn run(&self, body: &Body) {
        let failure = match panic::catch_unwind(AssertUnwindSafe(body)) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => Failure::Error(error),
            Err(payload) => Failure::Panic(payload),
        };
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(failure);
    }

    fn help(&self) {
        if self.state.fetch_update(Acquire, Relaxed, |state| (state < Self::CLOSED).then(|| state + 1)).is_ok() {
            // SAFETY: this worker entered before the job was closed, so the caller, and its borrow, still wait.
            self.run(unsafe { &*self.body });
            if self.state.fetch_sub(1, Release) == Self::CLOSED + 1 {
                self.caller.unpark();
            }
        }
    }

    /// Returns how long that took.
    fn close_and_wait(&self) -> Duration {
        self.state.fetch_or(Self::CLOSED, AcqRel);
        let start = Instant::now();
        while self.state.load(Acquire) != Self::CLOSED {
            if start.elapsed() < SPIN { std::hint::spin_loop() } else { thread::park() }
        }
        start.elapsed()
    }
}

/// Runs `body` on this thread and on up to `wanted - 1` others. It must drain a shared queue, as any number of the
/// others may never come.
pub fn share(wanted: usize, body: &Body) -> Result {
    let Some(mut pool) = (wanted > 1).then(Pool::take).flatten() else { return body() };
    let workers = threads().max(2) - 1;
    if pool.workers.as_ref().is_none_or(|present| present.current_num_threads() != workers) {
        pool.workers =
            ThreadPoolBuilder::new().num_threads(workers).thread_name(|i| format!("nd4j-rust-{i}")).build().ok();
    }
    let Some(workers) = pool.workers.as_ref() else { return body() };

    // SAFETY: only the lifetime changes, and `close_and_wait` below ends every use of the pointer. Nothing before it
    // unwinds, since `run` catches panics.
    let erased = unsafe { std::mem::transmute::<*const Body, *const Body<'static>>(body) };
    let (state, failure) = Default::default();
    let job = Arc::new(Job { body: erased, state, caller: thread::current(), failure });
    for _ in 1..wanted {
        let job = Arc::clone(&job);
        workers.spawn(move || job.help());
    }
    let start = Instant::now();
    job.run(body);
    let (worked, waited) = (start.elapsed(), job.close_and_wait());
    pool.rests_until = (waited > worked.max(STALL)).then(|| Instant::now() + LONGEST_REST.min(waited * REST_FACTOR));
    drop(pool);

    let failure = job.failure.lock().unwrap_or_else(PoisonError::into_inner).take();
    match failure {
        None => Ok(()),
        Some(Failure::Error(error)) => Err(error),
        Some(Failure::Panic(payload)) => panic::resume_unwind(payload),
    }
}
