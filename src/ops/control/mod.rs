//! Ops that guard or steer a graph's flow.

mod check;
mod flow;
