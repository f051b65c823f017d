//! Kernels behind the array factory, LAPACK and DL4J's layers, which have no op in nd4j-api.

mod batch_norm;
mod copies;
pub(super) mod fused;
mod lstm;
mod quantised;
mod sort;
