//! Threads for a library that calls rayon itself, and so would use the global pool from any other thread.
//!
//! Such code spreads over the whole pool that it runs in, and its caller cannot join in. So it gets a small private
//! pool to itself, with as many threads as are the caller's share.

use std::sync::{Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::pool::{threads, with_share};
use crate::error::{Error, Result};

/// The teams that are asleep, from the longest unused on.
static IDLE: Mutex<Vec<ThreadPool>> = Mutex::new(Vec::new());

/// Ends the threads of the idle teams.
pub(super) fn end_idle() {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner).clear();
}

/// Runs `body` in a rayon pool of up to `wanted` threads, while this one waits.
pub fn in_team<R: Send>(wanted: usize, body: impl FnOnce() -> R + Send) -> Result<R> {
    with_share(|share| {
        let team = gather(wanted.clamp(1, share))?;
        let result = team.install(body);
        dismiss(team);
        Ok(result)
    })
}

fn gather(size: usize) -> Result<ThreadPool> {
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(place) = idle.iter().rposition(|team| team.current_num_threads() == size) {
        return Ok(idle.remove(place));
    }
    drop(idle);
    let builder = ThreadPoolBuilder::new().num_threads(size).thread_name(|number| format!("nd4j-rust-team-{number}"));
    builder.build().map_err(|error| Error::failed(format_args!("cannot start {size} thread(s): {error}")))
}

/// Keeps the team for the next call, and ends the oldest while more threads would sleep than can ever work at once.
fn dismiss(team: ThreadPool) {
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    idle.push(team);
    while idle.iter().map(ThreadPool::current_num_threads).sum::<usize>() > threads() {
        idle.remove(0);
    }
}
