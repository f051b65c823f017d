//! Decides when callers should work alone, because their workers keep losing their cores.
//!
//! One long wait says little: a worker may have met a page fault, or a compiler thread of the JVM. So waits are set
//! against the time that workers have lately saved, and only a deficit counts.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Some time slices of a scheduler. Savings beyond this are forgotten, so cores that turn busy are soon noticed.
const MOST_CREDIT: Duration = Duration::from_millis(10);
/// A caller waits this long for a last piece even on idle cores.
const TOLERATED_DEFICIT: Duration = Duration::from_micros(500);
/// Callers work alone for this many times the deficit, up to a limit.
const REST_FACTOR: i64 = 32;
const LONGEST_REST: Duration = Duration::from_millis(100);

/// All in microseconds. Callers that race may lose an entry, which changes little.
pub struct Backoff {
    credit: AtomicI64,
    rest_end: AtomicI64,
}

fn micros(duration: Duration) -> i64 {
    duration.as_micros() as i64
}

/// The time since the first call.
pub fn now() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

impl Backoff {
    pub const fn new() -> Self {
        Self { credit: AtomicI64::new(0), rest_end: AtomicI64::new(0) }
    }

    pub fn is_resting(&self, now: Duration) -> bool {
        micros(now) < self.rest_end.load(Relaxed)
    }

    /// For a job whose caller was `helped` for so long, and then `waited`.
    pub fn record(&self, helped: Duration, waited: Duration, now: Duration) {
        let credit = self.credit.load(Relaxed) + micros(helped) - micros(waited);
        if credit >= -micros(TOLERATED_DEFICIT) {
            return self.credit.store(credit.min(micros(MOST_CREDIT)), Relaxed);
        }
        self.credit.store(0, Relaxed);
        self.rest_end.store(micros(now) + micros(LONGEST_REST).min(-credit * REST_FACTOR), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLI: Duration = Duration::from_millis(1);

    #[test]
    fn a_stall_is_forgiven_after_useful_help() {
        let backoff = Backoff::new();
        backoff.record(5 * MILLI, Duration::ZERO, MILLI);
        backoff.record(Duration::ZERO, 3 * MILLI, MILLI);
        assert!(!backoff.is_resting(MILLI));
    }

    #[test]
    fn stalls_use_up_any_credit_and_the_rest_ends() {
        let backoff = Backoff::new();
        backoff.record(1000 * MILLI, Duration::ZERO, MILLI);
        (0..4).for_each(|_| backoff.record(Duration::ZERO, 3 * MILLI, MILLI));
        assert!(backoff.is_resting(60 * MILLI));
        assert!(!backoff.is_resting(70 * MILLI));
    }
}
