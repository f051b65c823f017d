//! Kernels behind the array factory and LAPACK, which have no op in nd4j-api.

mod batch_norm;
mod sort;
