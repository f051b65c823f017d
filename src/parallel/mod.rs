//! Splitting work between threads.
//!
//! `work` always estimates the whole job in streamed elements: adding two arrays of n floats is n, and a function
//! such as `exp` a few times that. Small jobs stay on the calling thread. How a job is cut depends on the number of
//! threads, so its pieces must be independent for results to repeat.

mod job;
mod pool;
mod stack;

pub use pool::{set_threads, threads};
pub use stack::{has_stack, on_fresh_stack};

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::error::Result;

/// The least work that repays waking a thread.
const WORK_PER_THREAD: usize = 48 << 10;

/// More pieces than threads let the caller go on while a worker is still waking up, or has lost its core.
const PIECES_PER_THREAD: usize = 8;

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

/// Calls `body` with each piece, and stops at the first error. Taking a piece costs a lock, so keep them coarse.
pub fn each<P>(
    pieces: impl ExactSizeIterator<Item = P> + Send,
    work: usize,
    body: impl Fn(P) -> Result + Sync,
) -> Result {
    let threads = threads_for(work).min(pieces.len());
    if threads <= 1 {
        return pieces.into_iter().try_for_each(body);
    }
    let queue = Mutex::new(Some(pieces));
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    pool::share(threads, &|| loop {
        let Some(piece) = lock().as_mut().and_then(Iterator::next) else { return Ok(()) };
        body(piece).inspect_err(|_| *lock() = None)?;
    })
}

/// Calls `body` with ranges that together make up `0..len`.
pub fn ranges(len: usize, work: usize, body: &(dyn Fn(Range<usize>) -> Result + Sync)) -> Result {
    let step = piece_len(len, work);
    if step == len {
        return body(0..len);
    }
    let starts = (0..len.div_ceil(step)).map(|piece| piece * step);
    each_by_turns(starts, work, |start| body(start..len.min(start + step)))
}

/// An op often reads what the one before it touched, and the end of that is still in the cache. So the direction
/// alternates: going the same way again would evict each part just before it is needed.
fn each_by_turns<P>(
    mut pieces: impl ExactSizeIterator<Item = P> + DoubleEndedIterator + Send,
    work: usize,
    body: impl Fn(P) -> Result + Sync,
) -> Result {
    static BACKWARDS: AtomicBool = AtomicBool::new(false);
    let count = pieces.len();
    let backwards = BACKWARDS.fetch_not(Relaxed);
    let next = move |_| if backwards { pieces.next_back() } else { pieces.next() };
    each((0..count).map(next), work, |piece| piece.map_or(Ok(()), &body))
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
    each_by_turns(values.chunks_mut(rows * row_len).enumerate(), work, |(index, run)| body(index * rows, run))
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
