//! The worker threads.
//!
//! A worker without work sleeps. Rayon's first yield some dozens of times, which on busy cores keeps them in the run
//! queue for good, and so takes a core from the caller.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{hint, io, thread};

use super::job::Job;

/// How long a worker looks out for the next step of the same op: about what it costs to sleep and be woken.
const LINGER: Duration = Duration::from_micros(30);

/// Each worker's mailbox. Dropping one ends its thread.
pub struct Workers(Vec<Sender<Arc<Job>>>);

impl Workers {
    pub const NONE: Self = Self(Vec::new());

    pub fn keep_at_most(&mut self, count: usize) {
        self.0.truncate(count);
    }

    /// Offers the job to `count` workers, or to as many as the system lets us start.
    pub fn invite(&mut self, count: usize, job: &Arc<Job>) {
        self.0.extend((self.0.len()..count).map_while(|number| start(number).ok()));
        for mailbox in self.0.iter().take(count) {
            // A job does not count on any worker.
            let _ = mailbox.send(Arc::clone(job));
        }
    }
}

fn start(number: usize) -> io::Result<Sender<Arc<Job>>> {
    let (sender, mailbox) = mpsc::channel();
    thread::Builder::new().name(format!("nd4j-rust-{number}")).spawn(move || {
        while let Some(job) = next_job(&mailbox) {
            job.help();
        }
    })?;
    Ok(sender)
}

fn next_job(mailbox: &Receiver<Arc<Job>>) -> Option<Arc<Job>> {
    let idle_since = Instant::now();
    while idle_since.elapsed() < LINGER {
        if let Ok(job) = mailbox.try_recv() {
            return Some(job);
        }
        hint::spin_loop();
    }
    mailbox.recv().ok()
}
