//! A closure on the caller's stack, lent to workers.
//!
//! The caller works too, and waits only for workers that have really joined in. Rayon's scope would also wait for
//! those that are still asleep, which on busy cores takes longer than most ops.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// Workers usually finish within microseconds of the caller, sooner than it could be woken. Yielding instead would
/// hand a busy neighbour the rest of the caller's time slice.
const SPIN: Duration = Duration::from_micros(200);

pub type Body<'a> = dyn Fn() -> Result + Sync + 'a;

enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

pub struct Job {
    /// Borrowed from the caller, who stays until the job is closed and no worker is inside.
    body: *const Body<'static>,
    /// The number of workers inside, and `CLOSED` once no more may enter.
    state: AtomicUsize,
    caller: Thread,
    /// When the first worker came.
    joined: OnceLock<Instant>,
    failure: Mutex<Option<Failure>>,
}

// SAFETY: the pointer is the only field that is not `Send`, and what it points to is `Sync`.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

/// How a job went for its caller.
pub struct Report {
    /// How long it had a worker beside it.
    pub helped: Duration,
    pub waited: Duration,
    failure: Option<Failure>,
}

impl Job {
    const CLOSED: usize = 1 << (usize::BITS - 1);

    /// Runs `body` here, and on each thread that `invite` passes the job to and that comes in time.
    pub fn lead(body: &Body, invite: impl FnOnce(&Arc<Self>)) -> Report {
        // SAFETY: only the lifetime changes, and `close_and_wait` below ends every use of the pointer. Nothing before
        // it unwinds, since `attempt` catches panics.
        let erased = unsafe { std::mem::transmute::<*const Body, *const Body<'static>>(body) };
        let (state, joined, failure) = Default::default();
        let job = Arc::new(Self { body: erased, state, caller: thread::current(), joined, failure });
        job.attempt(|| {
            invite(&job);
            body()
        });
        let helped = job.joined.get().map_or(Duration::ZERO, Instant::elapsed);
        let waited = job.close_and_wait();
        let failure = job.failure.lock().unwrap_or_else(PoisonError::into_inner).take();
        Report { helped, waited, failure }
    }

    pub fn is_open(&self) -> bool {
        self.state.load(Relaxed) < Self::CLOSED
    }

    pub fn help(&self) {
        if self.state.fetch_update(Acquire, Relaxed, |state| (state < Self::CLOSED).then(|| state + 1)).is_ok() {
            self.joined.get_or_init(Instant::now);
            // SAFETY: this worker entered before the job was closed, so the caller, and its borrow, still wait.
            self.attempt(unsafe { &*self.body });
            if self.state.fetch_sub(1, Release) == Self::CLOSED + 1 {
                self.caller.unpark();
            }
        }
    }

    fn attempt(&self, body: impl FnOnce() -> Result) {
        let failure = match panic::catch_unwind(AssertUnwindSafe(body)) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => Failure::Error(error),
            Err(payload) => Failure::Panic(payload),
        };
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(failure);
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

impl Report {
    /// The first error of any thread; or its panic, resumed here.
    pub fn into_result(self) -> Result {
        match self.failure {
            None => Ok(()),
            Some(Failure::Error(error)) => Err(error),
            Some(Failure::Panic(payload)) => panic::resume_unwind(payload),
        }
    }
}
