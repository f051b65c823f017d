//! The chain rule for elementwise functions of two arrays, which may have been broadcast.

use super::map::map;
use super::{arithmetic, statistics};
use crate::dtype::{DType, with_real};
use crate::error::Result;
use crate::layout;
use crate::tensor::{Spec, Tensor, TensorMut};

/// The slope of a function with respect to one operand.
#[derive(Clone, Copy)]
pub enum Partial {
    Constant(f64),
    /// The other operand.
    Other,
    /// Writes the gradient that comes back times the slope, from this operand, the other one and that gradient.
    Varying(fn(DType, [&Tensor; 3], &mut TensorMut) -> Result),
}

/// A [`Partial::Varying`] from an expression of elements.
macro_rules! partial {
    ($cost:ident, |$own:ident, $other:ident, $gradient:ident| $body:expr) => {
        Partial::Varying(|dtype, [$own, $other, $gradient], out| {
            with_real!(dtype, T => map!(out, $cost, T, [$own, $other, $gradient] => $body))
        })
    };
}

pub(crate) use partial;

/// The slope of `leaky_relu`, whose other operand is its slope below zero.
pub const LEAKY_RELU: Partial = partial!(CHEAP, |x, alpha, gradient| if x < 0.0 { alpha * gradient } else { gradient });

/// The gradient that comes back to a result of this shape: as many elements in any shape, or ones that broadcast.
pub fn incoming<'a>(gradient: &Tensor<'a>, shape: &[usize]) -> Result<Tensor<'a>> {
    match gradient.len() == layout::count(shape)? {
        true => gradient.reshape(shape),
        false => gradient.squeeze_single()?.broadcast(shape),
    }
}

/// The array that holds the gradient with respect to `x`, which takes the type of `gradient` if it has no fractions.
pub fn outgoing(x: &Tensor, gradient: &Tensor) -> Spec {
    x.spec().with_dtype(x.dtype().paired_with(gradient.dtype()).or_real())
}

impl Partial {
    /// Writes the gradient with respect to `own`. `gradient` has the shape that both operands broadcast to.
    pub fn apply(self, own: &Tensor, other: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
        let dtype = outgoing(own, gradient).dtype.compute();
        let write = |out: &mut TensorMut| match self {
            Self::Constant(slope) => arithmetic::multiply(dtype, gradient, &Tensor::of_slice(&[slope], &[])?, out),
            Self::Other => arithmetic::multiply(dtype, gradient, other, out),
            Self::Varying(function) => function(dtype, [own, other, gradient], out),
        };
        match self {
            Self::Constant(0.0) => out.clear(),
            _ if own.shape() == gradient.shape() => write(out),
            Self::Constant(slope) => {
                let total = statistics::total_to_shape(gradient, own.shape())?;
                arithmetic::multiply(dtype, &total, &Tensor::of_slice(&[slope], &[])?, out)
            }
            _ => {
                let terms = Tensor::build(&gradient.spec().with_dtype(dtype), write)?;
                out.assign(&statistics::total_to_shape(&terms, own.shape())?)
            }
        }
    }
}
