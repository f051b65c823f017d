//! Ops for looking into a running graph.

mod print;
