//! The ops, a module for each family. An op never calls another: what two of them share lives in `kernel`.

mod activation;
mod cluster;
mod compression;
mod control;
mod conv;
mod debug;
mod elementwise;
mod image;
mod index;
mod internal;
mod linalg;
mod list;
mod loss;
mod nlp;
mod nn;
mod numbered;
mod random;
mod reduce;
mod rnn;
#[cfg(test)]
mod scaling;
mod shape;
mod string;
mod updater;

pub use list::release_list;

/// What nearly every op needs.
mod prelude {
    pub(crate) use crate::dtype::{Bool, DType, Element, Number, with_bits, with_number, with_real};
    pub(crate) use crate::error::{Error, Nothing, Result, ensure, mismatch};
    pub(crate) use crate::kernel::map::map;
    pub(crate) use crate::layout::{self, Axes, Order, Shape};
    pub(crate) use crate::op::{Call, Ints, Outcome, op};
    pub(crate) use crate::tensor::{Spec, Tensor, TensorMut};
}
