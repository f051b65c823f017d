//! Dealing a job's pieces to its threads, without a lock.
//!
//! Each thread starts on a stretch of its own, the same in every job, so it finds in its caches what it wrote in the
//! op before. When that is done, it helps with the other stretches.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use smallvec::SmallVec;

use super::{pool, threads_for};
use crate::error::Result;

/// The order of the pieces within each stretch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forwards,
    Backwards,
}

impl Direction {
    /// An op often reads what the one before it touched, and the end of that is still in the cache. Going the same way
    /// again would evict each part just before it is needed.
    pub fn by_turns() -> Self {
        static BACKWARDS: AtomicBool = AtomicBool::new(false);
        if BACKWARDS.fetch_not(Relaxed) { Self::Backwards } else { Self::Forwards }
    }
}

/// How many of a stretch's pieces were taken, on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Taken(AtomicUsize);

/// Calls `body` once with each number below `count`, unless one of the calls fails.
pub fn deal(count: usize, work: usize, direction: Direction, body: &(dyn Fn(usize) -> Result + Sync)) -> Result {
    let threads = threads_for(work).min(count).min(pool::available()).max(1);
    #[cfg(test)]
    if let Some(result) = super::survey::deal(count, work, threads, body) {
        return result;
    }
    let stretches: SmallVec<[Taken; 4]> = (0..threads).map(|_| Taken::default()).collect();
    let failed = AtomicBool::new(false);
    pool::share(threads, &|| {
        let own = pool::seat();
        for stretch in (own..own + threads).map(|seat| seat % threads) {
            let pieces = count * stretch / threads..count * (stretch + 1) / threads;
            let Taken(taken) = &stretches[stretch];
            // Looking first keeps a finished stretch's line shared.
            while taken.load(Relaxed) < pieces.len() && !failed.load(Relaxed) {
                let turn = taken.fetch_add(1, Relaxed);
                let mut pieces = pieces.clone();
                let piece = if direction == Direction::Forwards { pieces.nth(turn) } else { pieces.nth_back(turn) };
                piece.map_or(Ok(()), body).inspect_err(|_| failed.store(true, Relaxed))?;
            }
        }
        Ok(())
    })
}
