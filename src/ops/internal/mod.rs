//! Kernels behind the array factory and LAPACK, which have no op in nd4j-api.

mod batch_norm;
pub(super) mod fused;
mod sort;
