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
        |$x, out| with_real!($crate::kernel::unary::real_type($x, out), T => map!(out, $cost, T, [$x] => $body))
    };
}

/// A [`real!`] function of an angle: from `simd::math`, and from the scalar library for the angles too large for that.
macro_rules! circular {
    (|$x:ident| $usual:expr, $rare:expr) => {
        |$x, out| with_real!($crate::kernel::unary::real_type($x, out), T => {
            $crate::kernel::map::with_exceptions::<T, 1>(
                [$x],
                out,
                #[inline(always)]
                |[$x]| $usual,
                |[$x]| $x.abs() > $crate::simd::math::REDUCIBLE as T,
                |[$x]| $rare,
            )
        })
    };
}

pub(crate) use {circular, number, real};

pub fn real_type(x: &Tensor, out: &TensorMut) -> DType {
    if out.dtype() == DType::F64 { DType::F64 } else { x.dtype() }
}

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
