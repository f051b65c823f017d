//! The activation functions whose slope follows from their value, so that only values need to be kept.

use crate::dtype::Real;
use crate::kernel::activation::{hard_sigmoid, softsign};
use crate::kernel::finish::rectify;
use crate::ops::prelude::*;
use crate::simd::math::{sigmoid, tanh};
use crate::simd::vectorize;

#[derive(Clone, Copy)]
pub enum Activation {
    Identity,
    Tanh,
    Sigmoid,
    HardSigmoid,
    Relu,
    Softsign,
}

impl Activation {
    pub fn numbered(argument: &str, number: usize) -> Result<Self> {
        let all = [Self::Identity, Self::Tanh, Self::Sigmoid, Self::HardSigmoid, Self::Relu, Self::Softsign];
        all.get(number).copied().ok_or_else(|| mismatch!(argument, "0 to 5", number))
    }

    pub fn apply<T: Real>(self, values: &mut [T]) {
        match self {
            Self::Identity => {}
            Self::Tanh => vectorize!(widest: for x in values { *x = tanh(*x) }),
            Self::Sigmoid => vectorize!(widest: for x in values { *x = sigmoid(*x) }),
            Self::HardSigmoid => vectorize!(for x in values {
                *x = hard_sigmoid(*x)
            }),
            Self::Relu => rectify(values),
            Self::Softsign => vectorize!(for x in values {
                *x = softsign(*x)
            }),
        }
    }

    /// Multiplies `gradient` by the slope at the places where the function gave `values`.
    pub fn chain<T: Real>(self, values: &[T], gradient: &mut [T]) {
        match self {
            Self::Identity => {}
            Self::Tanh => scale(gradient, values, |y| T::ONE - y * y),
            Self::Sigmoid => scale(gradient, values, |y| y * (T::ONE - y)),
            Self::HardSigmoid => scale(gradient, values, |y| T::of(0.2) * T::one_if(y > T::ZERO && y < T::ONE)),
            Self::Relu => scale(gradient, values, |y| T::one_if(y > T::ZERO)),
            Self::Softsign => scale(gradient, values, |y| (T::ONE - y.abs()) * (T::ONE - y.abs())),
        }
    }
}

fn scale<T: Real>(gradient: &mut [T], values: &[T], slope: impl Fn(T) -> T) {
    vectorize!(gradient.iter_mut().zip(values).for_each(|(gradient, &y)| *gradient *= slope(y)));
}
