//! Reductions and running totals.

mod extreme;
mod scan;
