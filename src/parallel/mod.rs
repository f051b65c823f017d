//! Splitting work between threads.
//!
//! `work` always estimates the whole job in streamed elements: adding two arrays of n floats is n, and a function
//! such as `exp` a few times that. Small jobs stay on the calling thread. How a job is cut depends on the number of
//! threads, so its pieces must be independent for results to repeat.

mod backoff;
mod deal;
mod job;
mod pool;
mod stack;
#[cfg(test)]
pub mod survey;
mod team;

pub use pool::{set_threads, threads};
pub use stack::{has_stack, on_fresh_stack};
pub use team::in_team;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::error::Result;
use crate::memory;
use deal::{Direction, deal};

/// The least work that repays waking a thread.
const WORK_PER_THREAD: usize = 48 << 10;

/// More pieces than threads let the caller go on while a worker is still waking up, or has lost its core.
const PIECES_PER_THREAD: usize = 8;

/// Pieces are made before they are dealt, so this bounds their memory.
const MOST_PIECES_AT_ONCE: usize = 4096;

/// Ends all idle threads. A later job starts new ones.
pub fn end_idle_threads() {
    pool::end_workers();
    team::end_idle();
}

/// How many threads this much work can occupy.
#[inline]
pub fn threads_for(work: usize) -> usize {
    if work < 2 * WORK_PER_THREAD { 1 } else { threads().min(work / WORK_PER_THREAD) }
}

/// [`threads_for`], within this caller's present share of the pool: for work that costs more once it is cut.
pub fn free_threads_for(work: usize) -> usize {
    match threads_for(work) {
        1 => 1,
        threads => threads.min(pool::available()),
    }
}

/// How many of `len` equal items to put in one piece.
pub fn piece_len(len: usize, work: usize) -> usize {
    match threads_for(work) {
        1 => len.max(1),
        threads => len.div_ceil(threads * PIECES_PER_THREAD).max(1),
    }
}

/// Calls `body` with each piece, and stops at the first error.
pub fn each<P: Send>(
    mut pieces: impl ExactSizeIterator<Item = P>,
    work: usize,
    body: impl Fn(P) -> Result + Sync,
) -> Result {
    each_going(&mut pieces, work, || Direction::Forwards, body)
}

fn each_going<P: Send>(
    pieces: &mut impl ExactSizeIterator<Item = P>,
    work: usize,
    direction: fn() -> Direction,
    body: impl Fn(P) -> Result + Sync,
) -> Result {
    let count = pieces.len();
    if threads_for(work).min(count) <= 1 {
        return pieces.try_for_each(body);
    }
    for _ in 0..count.div_ceil(MOST_PIECES_AT_ONCE) {
        // One thread alone ever locks each, to take its piece out.
        let slots = memory::collect(pieces.take(MOST_PIECES_AT_ONCE).map(|piece| Mutex::new(Some(piece))))?;
        deal(slots.len(), work / count * slots.len(), direction(), &|index| {
            let piece = slots[index].lock().unwrap_or_else(PoisonError::into_inner).take();
            body(piece.expect("each number is dealt once"))
        })?;
    }
    Ok(())
}

/// Calls `body` with ranges that together make up `0..len`.
pub fn ranges(len: usize, work: usize, body: &(dyn Fn(Range<usize>) -> Result + Sync)) -> Result {
    let step = piece_len(len, work);
    if step >= len {
        return if len == 0 { Ok(()) } else { body(0..len) };
    }
    deal(len.div_ceil(step), work, Direction::by_turns(), &|piece| body(piece * step..len.min((piece + 1) * step)))
}

/// Cuts `values` into runs of whole rows, and calls `body` with the number of a run's first row and the run.
pub fn row_runs<T: Send>(
    values: &mut [T],
    row_len: usize,
    work: usize,
    body: &(dyn Fn(usize, &mut [T]) -> Result + Sync),
) -> Result {
    if values.is_empty() {
        return Ok(());
    }
    if threads_for(work) == 1 {
        return body(0, values);
    }
    let rows = piece_len(values.len() / row_len, work);
    let mut runs = values.chunks_mut(rows * row_len).enumerate();
    each_going(&mut runs, work, Direction::by_turns, |(index, run)| body(index * rows, run))
}

/// Calls `body` with the number and the elements of each row of `values`.
pub fn rows<T: Send>(
    values: &mut [T],
    row_len: usize,
    work: usize,
    body: impl Fn(usize, &mut [T]) -> Result + Sync,
) -> Result {
    row_runs(values, row_len, work, &|first, run| {
        run.chunks_mut(row_len).enumerate().try_for_each(|(index, row)| body(first + index, row))
    })
}
