//! An array with a scalar, or with one scalar for each sub-array.

use super::table;
use crate::kernel::activation;
use crate::kernel::arithmetic::{self, Binary};
use crate::ops::elementwise::binary_step;
use crate::ops::prelude::*;

fn run(call: Call, dtype: DType, x: &Tensor, scalar: &Tensor, axes: &[i64], function: Binary) -> Outcome {
    let aligned;
    let scalar = if scalar.rank() == 0 {
        scalar
    } else {
        let axes = layout::axes("axes", if scalar.len() == 1 { &[] } else { axes }, x.rank())?;
        aligned = scalar.reshape(&layout::reduced(x.shape(), &axes, true))?;
        &aligned
    };
    binary_step(call, [x, scalar], x.spec().with_dtype(dtype), x.dtype(), function)
}

fn same_type(call: Call, x: &Tensor, scalar: &Tensor, axes: &[i64], function: Binary) -> Outcome {
    run(call, x.dtype(), x, scalar, axes, function)
}

fn boolean(call: Call, x: &Tensor, scalar: &Tensor, axes: &[i64], function: Binary) -> Outcome {
    // Half types are compared as `f32`, so the scalar must first lose what their elements have lost.
    let scalar = if matches!(x.dtype(), DType::F16 | DType::BF16) { &scalar.cast(x.dtype())? } else { scalar };
    run(call, DType::Bool, x, scalar, axes, function)
}

/// A [`Binary`] that no other table has.
macro_rules! binary {
    ($with:ident, $cost:ident, $T:ident, |$x:ident, $s:ident| $body:expr) => {
        |dtype, $x, $s, out| $with!(dtype, $T => map!(out, $cost, $T, [$x, $s] => $body))
    };
}

table! {
    Scalar, same_type(x: Tensor, scalar: Tensor, axes: &[i64]),
    /// `x + s`
    0 add_scalar => arithmetic::add;
    /// `x - s`
    1 sub_scalar => arithmetic::subtract;
    /// `x * s`
    2 mul_scalar => arithmetic::multiply;
    /// `x / s`
    3 div_scalar => arithmetic::divide;
    /// `s / x`
    4 rdiv_scalar => arithmetic::reverse_divide;
    /// `s - x`
    5 rsub_scalar => arithmetic::reverse_subtract;
    /// The larger of `x` and `s`.
    6 max_scalar => arithmetic::maximum;
    /// The smaller of `x` and `s`.
    13 scalar_min => arithmetic::minimum;
    /// `s`
    14 set_scalar => arithmetic::second;
    /// The IEEE remainder of `x / s`.
    17 remainder_scalar => arithmetic::remainder;
    /// The remainder of `x / s`, with the sign of `x`.
    18 fmod_scalar => arithmetic::fmod;
    /// `x` to the power `s`.
    31 pow => arithmetic::power;
    /// The slope of `pow`.
    32 pow_derivative => arithmetic::power_slope;
    /// `x`, times `s` where it is negative.
    35 leakyrelu => arithmetic::leaky_relu;
    /// The slope of `leakyrelu`.
    36 leakyreluderivative => binary!(with_real, CHEAP, T, |x, s| activation::leaky_relu_slope(x, s));
    /// `s` where `x` is NaN.
    37 replace_nans => binary!(with_number, CHEAP, T, |x, s| if x.is_unordered() { s } else { x });
    /// The logarithm of `x` to the base `s`.
    38 log_x => arithmetic::log_base;
    /// `x`, but at least `s`.
    39 relu => arithmetic::relu;
    /// `x`, but at least `s` and at most 6.
    40 relu6 => arithmetic::relu6;
    /// 1 where `x > s`, and 0 elsewhere.
    41 step => binary!(with_number, CHEAP, T, |x, s| T::one_if(x > s));
}

table! {
    ScalarBool, boolean(x: Tensor, scalar: Tensor, axes: &[i64]),
    /// `x == s`
    0 equals_scalar => arithmetic::equal;
    /// `x > s`
    1 greaterthan_scalar => arithmetic::greater;
    /// `x < s`
    2 lessthan_scalar => arithmetic::less;
    /// Whether `x` is within 1e-12 of `s`.
    3 eps_scalar => arithmetic::nearly_equal;
    /// `x >= s`
    4 greaterthanorequal_scalar => arithmetic::greater_equal;
    /// `x != s`
    6 notequals_scalar => arithmetic::not_equal;
    /// Whether neither `x` nor `s` is 0.
    7 and_scalar => arithmetic::and;
    /// Whether `x` or `s` is not 0.
    8 or_scalar => arithmetic::or;
    /// Whether exactly one of `x` and `s` is not 0.
    9 xor_scalar => arithmetic::xor;
    /// `x != s`
    10 not_scalar => arithmetic::not_equal;
    /// `x <= s`
    11 lessthanorequal_scalar => arithmetic::less_equal;
}
