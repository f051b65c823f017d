//! Algorithms over tensors that several ops share. Nothing here knows an op's name or its arguments.

pub mod activation;
pub mod arithmetic;
pub mod channels;
pub mod condition;
pub mod decompose;
pub mod finish;
pub mod gemm;
mod integer;
pub mod join;
pub mod lanes;
pub mod limits;
pub mod map;
pub mod matmul;
mod narrow;
pub mod norm;
pub mod partial;
pub mod random;
pub mod reduce;
pub mod resample;
pub mod scatter;
pub mod softmax;
pub mod sort;
pub mod split;
pub mod statistics;
pub mod take;
pub mod unary;
pub mod window;
