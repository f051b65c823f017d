//! The private rayon pool: how large it is, and how callers and nested jobs share it.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, thread};

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

use super::backoff::{self, Backoff};
use super::job::{Body, Job};
use crate::error::Result;

const MAX_THREADS: usize = 1024;

/// How long a worker looks out for the next job, which is longer than a network's Java code runs between two ops.
/// Waking it costs the caller a system call, and on a virtual machine takes tens of microseconds.
const LINGER: Duration = Duration::from_micros(300);
/// After this much of that time, it lets any other thread have its core.
const SPIN: Duration = Duration::from_micros(30);

static POOL: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);
/// 0 until it is set or first needed.
static THREADS: AtomicUsize = AtomicUsize::new(0);
/// The program's threads that are in a job.
static CALLERS: AtomicUsize = AtomicUsize::new(0);
static BACKOFF: Backoff = Backoff::new();

thread_local! {
    /// Inside a job, how many threads a job nested in it may use.
    static NESTED_SHARE: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The most threads that work on one op, its caller included.
pub fn threads() -> usize {
    #[cfg(test)]
    if let Some(threads) = super::survey::threads() {
        return threads;
    }
    if THREADS.load(Relaxed) == 0 {
        set_threads(thread::available_parallelism().map_or(1, usize::from));
    }
    THREADS.load(Relaxed)
}

pub fn set_threads(threads: usize) {
    THREADS.store(threads.clamp(1, MAX_THREADS), Relaxed);
}

/// How many threads a job that starts now may use. Callers get equal shares, and so do the threads within a job.
pub fn available() -> usize {
    #[cfg(test)]
    if let Some(available) = super::survey::available() {
        return available;
    }
    let share = NESTED_SHARE.get().unwrap_or_else(|| threads() / (CALLERS.load(Relaxed) + 1));
    if share > 1 && !BACKOFF.is_resting(backoff::now()) { share } else { 1 }
}

/// 0 for a thread of the program, and a lasting number from 1 on for each worker.
pub fn seat() -> usize {
    rayon::current_thread_index().map_or(0, |index| index + 1)
}

/// Runs `body` on this thread and on up to `wanted - 1` others. It must drain a shared queue, as any number of the
/// others may never come.
pub fn share(wanted: usize, body: &Body) -> Result {
    let available = available();
    let width = wanted.min(available);
    let _caller = NESTED_SHARE.get().is_none().then(Caller::arrive);
    let take_part = || {
        let _part = Part::begin(available / width);
        body()
    };
    let Some(pool) = (width > 1).then(current_pool).flatten() else { return take_part() };
    let outcome = Job::lead(&take_part, |job| invite(width - 1, job, &|task| pool.spawn(task)));
    BACKOFF.record(outcome.helped, outcome.waited, backoff::now());
    outcome.into_result()
}

/// Runs `body` with the number of threads that it may start by its own means, and counts it among the callers.
pub fn with_share<R>(body: impl FnOnce(usize) -> R) -> R {
    let available = available();
    let _caller = NESTED_SHARE.get().is_none().then(Caller::arrive);
    body(available)
}

/// Each worker passes the invitation on to half of those who are left, so the caller has to wake only a few.
fn invite(mut count: usize, job: &Arc<Job>, spawn: &dyn Fn(Box<dyn FnOnce() + Send>)) {
    while count > 0 && job.is_open() {
        let branch = count.div_ceil(2);
        let job = Arc::clone(job);
        spawn(Box::new(move || {
            // On a worker, this spawns into its own pool.
            invite(branch - 1, &job, &rayon::spawn);
            job.help();
            linger();
        }));
        count -= branch;
    }
}

/// Runs the tasks that come soon after the last. Rayon alone would be asleep before a small network's next product.
fn linger() {
    thread_local!(static LINGERING: Cell<bool> = const { Cell::new(false) });
    // The tasks that this runs end here too, and must not pile up on the stack.
    if LINGERING.replace(true) {
        return;
    }
    let mut idle_since = Instant::now();
    while idle_since.elapsed() < LINGER {
        match rayon::yield_now() {
            Some(Yield::Executed) => idle_since = Instant::now(),
            _ if idle_since.elapsed() < SPIN => hint::spin_loop(),
            _ => thread::yield_now(),
        }
    }
    LINGERING.set(false);
}

/// Starts the workers on first use, and anew when their number has changed. `None` if the system refuses them.
fn current_pool() -> Option<Arc<ThreadPool>> {
    let workers = (threads() - 1).max(1);
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if pool.as_ref().is_none_or(|pool| pool.current_num_threads() != workers) {
        let builder = ThreadPoolBuilder::new().num_threads(workers);
        *pool = builder.thread_name(|number| format!("nd4j-rust-{number}")).build().ok().map(Arc::new);
    }
    pool.clone()
}

/// Ends the workers, once no job uses them.
pub(super) fn end_workers() {
    *POOL.lock().unwrap_or_else(PoisonError::into_inner) = None;
}

/// Counts among the [`CALLERS`] until it is dropped.
struct Caller;

impl Caller {
    fn arrive() -> Self {
        CALLERS.fetch_add(1, Relaxed);
        Self
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        CALLERS.fetch_sub(1, Relaxed);
    }
}

/// One thread's part in a job, which sets its [`NESTED_SHARE`] until it is dropped.
struct Part {
    outer_share: Option<usize>,
}

impl Part {
    fn begin(nested_share: usize) -> Self {
        Self { outer_share: NESTED_SHARE.replace(Some(nested_share)) }
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        NESTED_SHARE.set(self.outer_share);
    }
}
