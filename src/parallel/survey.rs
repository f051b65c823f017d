//! For tests: how well work would be shared among more threads than this machine has.
//!
//! Under a survey, each job runs only its first piece, which shows the jobs nested in it. Results are then garbage.

use std::cell::Cell;

use crate::error::Result;

#[derive(Clone, Copy)]
struct Survey {
    threads: usize,
    available: usize,
    /// Of the jobs so far: all their work, and that of each one's busiest thread.
    work: f64,
    span: f64,
}

thread_local!(static SURVEY: Cell<Option<Survey>> = const { Cell::new(None) });

/// How many times faster the jobs of `body` would be on this many threads than on one, by their estimates of work.
pub fn speed_up(threads: usize, body: impl FnOnce()) -> f64 {
    SURVEY.set(Some(Survey { threads, available: threads, work: 0.0, span: 0.0 }));
    body();
    SURVEY.take().map_or(1.0, Survey::speed_up)
}

impl Survey {
    fn speed_up(self) -> f64 {
        if self.span > 0.0 { self.work / self.span } else { 1.0 }
    }
}

pub(super) fn threads() -> Option<usize> {
    SURVEY.get().map(|survey| survey.threads)
}

pub(super) fn available() -> Option<usize> {
    SURVEY.get().map(|survey| survey.available)
}

/// Stands in for a job of `count` pieces on `width` threads, if this thread is under a survey.
pub(super) fn deal(count: usize, work: usize, width: usize, body: &dyn Fn(usize) -> Result) -> Option<Result> {
    let outer = SURVEY.get()?;
    SURVEY.set(Some(Survey { available: outer.available / width, work: 0.0, span: 0.0, ..outer }));
    let result = body(0);
    let piece = work as f64 / count as f64 / SURVEY.get()?.speed_up();
    let span = outer.span + piece * count.div_ceil(width) as f64;
    SURVEY.set(Some(Survey { work: outer.work + work as f64, span, ..outer }));
    Some(result)
}
