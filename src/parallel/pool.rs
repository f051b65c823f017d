//! The private thread pool: how large it is, and who may use it when.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use super::job::{Body, Job};
use super::workers::Workers;
use crate::error::Result;

const MAX_THREADS: usize = 1024;

/// A caller that waits longer than this, and longer than it worked, has met a worker that lost its core.
const STALL: Duration = Duration::from_micros(500);
/// Callers then work alone for this many times as long, up to a limit.
const REST_FACTOR: u32 = 32;
const LONGEST_REST: Duration = Duration::from_millis(100);

/// 0 until it is set or first needed.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Started on first use, and held for a whole job: whoever finds it taken works alone.
static POOL: Mutex<Pool> = Mutex::new(Pool { workers: Workers::NONE, rests_until: None });

struct Pool {
    workers: Workers,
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

/// Runs `body` on this thread and on up to `wanted - 1` others. It must drain a shared queue, as any number of the
/// others may never come.
pub fn share(wanted: usize, body: &Body) -> Result {
    let Some(mut pool) = (wanted > 1).then(Pool::take).flatten() else { return body() };
    pool.workers.keep_at_most(threads() - 1);
    let outcome = Job::lead(body, |job| pool.workers.invite(wanted - 1, job));
    let stalled = outcome.waited > outcome.worked.max(STALL);
    pool.rests_until = stalled.then(|| Instant::now() + LONGEST_REST.min(outcome.waited * REST_FACTOR));
    drop(pool);
    outcome.into_result()
}
