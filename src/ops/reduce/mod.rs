//! Reductions, running totals and tallies.

mod along;
mod clip;
mod extreme;
mod gradient;
mod moments;
mod scan;
mod summary;
mod tally;
mod whole;
