//! Runs a whole graph of ops in one call; `docs/plans.md` is the tour.
//!
//! Java describes a graph once, as a [`Source`](source::Source). For each set of input shapes, [`build`] prepares its
//! ops into a [`Graph`](graph::Graph), the [`passes`] rewrite that, and [`schedule`] turns it into a
//! [`Plan`](schedule::Plan). A plan holds no weights: they are inputs of each run, so it cannot miss a change to them.

mod build;
mod cache;
mod derived;
mod describe;
mod entry;
mod graph;
mod lower;
mod passes;
mod run;
mod schedule;
mod source;
#[cfg(test)]
mod testing;

pub use entry::release_graph;
