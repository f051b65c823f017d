//! The elementwise functions of one array that several tables of ops offer. Each loop is compiled once, here.

use super::activation;
use super::map::map;
use crate::dtype::{Bool, DType, Number, with_number, with_real};
use crate::error::Result;
use crate::simd::math;
use crate::tensor::{Tensor, TensorMut};

pub type Unary = fn(&Tensor, &mut TensorMut) -> Result;

/// A [`Unary`] for every numeric type.
macro_rules! number {
    ($cost:ident, $T:ident, |$x:ident| $body:expr) => {
        |$x, out| with_number!($x.dtype(), $T => map!(out, $cost, $T, [$x] => $body))
    };
}

/// A [`Unary`] that computes in floating point.
macro_rules! real {
    ($cost:ident, |$x:ident| $body:expr) => {
        |$x, out| {
            let dtype = if out.dtype() == DType::F64 { DType::F64 } else { $x.dtype() };
            with_real!(dtype, T => map!(out, $cost, T, [$x] => $body))
        }
    };
}

pub(crate) use {number, real};

macro_rules! functions {
    ($($name:ident: $function:expr;)+) => {$(
        pub fn $name(x: &Tensor, out: &mut TensorMut) -> Result {
            let function: Unary = $function;
            function(x, out)
        }
    )+};
}

functions! {
    cube: number!(CHEAP, T, |x| x.times(x).times(x));
    square: number!(CHEAP, T, |x| x.times(x));
    floor: number!(CHEAP, T, |x| x.floored());
    sigmoid: real!(COSTLY, |x| math::sigmoid(x));
    softplus: real!(COSTLY, |x| math::softplus(x));
    tanh: real!(COSTLY, |x| math::tanh(x));
    hard_tanh: real!(CHEAP, |x| activation::hard_tanh(x));
    softsign: real!(CHEAP, |x| activation::softsign(x));
    hard_sigmoid: real!(CHEAP, |x| activation::hard_sigmoid(x));
    rational_tanh: real!(COSTLY, |x| activation::rational_tanh(x));
    rectified_tanh: real!(COSTLY, |x| activation::rectified_tanh(x));
    selu: real!(COSTLY, |x| activation::selu(x));
    ln_1p: real!(COSTLY, |x| math::ln_1p(x));
    rint: real!(CHEAP, |x| x.round_ties_even());
    not: |x, out| map!(out, CHEAP, Bool, [x] => Bool::new(!x.get()));
}
