//! Arithmetic.

use super::{binary_step, pair_ops, same_type, unary_step};
use crate::kernel::arithmetic::{self, Binary, broadcast_spec, check_divisor};
use crate::kernel::unary;
use crate::ops::prelude::*;
use crate::simd::math;

fn promoted(call: Call, x: &Tensor, y: &Tensor, function: Binary) -> Outcome {
    let dtype = x.dtype().paired_with(y.dtype());
    // nd4j-api sends `ints.addi(floats)` here, and expects the fractions to be cut off.
    binary_step(call.converting(), [x, y], broadcast_spec(dtype, x, y)?, dtype, function)
}

fn to_real(call: Call, x: &Tensor, y: &Tensor, function: Binary) -> Outcome {
    let dtype = x.dtype().paired_with(y.dtype()).or_real();
    binary_step(call, [x, y], broadcast_spec(dtype, x, y)?, dtype, function)
}

pair_ops! {
    promoted(x, y),
    /// `x + y`
    add => arithmetic::add;
    /// `x - y`
    subtract(aliases("Sub", "sub")) => arithmetic::subtract;
    /// `y - x`
    reversesubtract(aliases("RSub")) => arithmetic::reverse_subtract;
    /// `(x - y)²`
    squaredsubtract(aliases("squareddifference")) => squared_difference;
    /// `x * y`
    multiply(aliases("Mul")) => arithmetic::multiply;
    /// `x / y`
    divide(aliases("Div")) => arithmetic::divide;
    /// `y / x`
    reversedivide(aliases("RDiv")) => arithmetic::reverse_divide;
    /// `x / y`, or 0 where `y` is 0.
    divide_no_nan => guarded_quotient;
    /// `x / y`, rounded down.
    floordiv => floored_quotient;
    /// `x / y`, rounded towards 0.
    truncatediv => truncated_quotient;
    /// The remainder of `x / y`, with the sign of `y`.
    floormod => floored_remainder;
    /// The remainder of `x / y`, with the sign of `y` for floats and of `x` for integers.
    modulo(name = "mod") => remainder;
    /// `mod` of `y` and `x`.
    reversemod => |dtype, x, y, out| remainder(dtype, y, x, out);
    /// `x` to the power `y`.
    power(name = "Pow") => arithmetic::power;
    /// The larger of `x` and `y`.
    maximum => arithmetic::maximum;
    /// The smaller of `x` and `y`.
    minimum => arithmetic::minimum;
}

pair_ops! {
    to_real(x, y),
    /// `x / y`, in floating point.
    realdiv(aliases("RealDiv")) => arithmetic::divide;
    /// The angle of the point with the ordinate `x` and the abscissa `y`.
    tf_atan2 => |dtype, x, y, out| with_real!(dtype, T => map!(out, COSTLY, T, [x, y] => math::atan2(x, y)));
}

pair_ops! {
    same_type(x, y),
    /// `y`, in the type of `x` and broadcast with it.
    assign(aliases("copy", "set")) => arithmetic::second;
}

fn squared_difference(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    with_number!(dtype, T => map!(out, CHEAP, T, [x, y] => x.minus(y).times(x.minus(y))))
}

fn guarded_quotient(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    with_number!(dtype, T => map!(out, CHEAP, T, [x, y] => if y == T::ZERO { T::ZERO } else { x.over(y) }))
}

/// Whether a remainder with the sign of the dividend shows that its quotient was rounded up.
#[inline(always)]
fn rounded_up<T: Number>(remainder: T, divisor: T) -> bool {
    remainder != T::ZERO && (remainder < T::ZERO) != (divisor < T::ZERO)
}

fn floored_quotient(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    check_divisor(dtype, y)?;
    with_number!(dtype, T => map!(out, COSTLY, T, [x, y] => match T::DTYPE.is_real() {
        true => x.over(y).floored(),
        false => x.over(y).minus(T::one_if(rounded_up(x.modulo(y), y))),
    }))
}

fn truncated_quotient(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    match dtype.is_real() {
        true => with_real!(dtype, T => map!(out, CHEAP, T, [x, y] => (x / y).trunc())),
        false => arithmetic::divide(dtype, x, y, out),
    }
}

fn floored_remainder(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    check_divisor(dtype, y)?;
    with_number!(dtype, T => map!(out, SLOW, T, [x, y] => {
        let remainder = x.modulo(y);
        if rounded_up(remainder, y) { remainder.plus(y) } else { remainder }
    }))
}

fn remainder(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    match dtype.is_real() {
        true => with_real!(dtype, T => map!(out, CHEAP, T, [x, y] => x - (x / y).floor() * y)),
        false => arithmetic::fmod(dtype, x, y, out),
    }
}

/// `alpha * x + y`, where `alpha` is a third input or a float argument.
#[op(arity(2, 1, 0, -2))]
fn axpy(
    call: Call,
    #[real] x: Tensor,
    #[real] y: Tensor,
    #[input] alpha_array: Option<f64>,
    #[default(1.0)] alpha: f64,
) -> Outcome {
    y.expect_shape(x.shape())?;
    let alpha = alpha_array.unwrap_or(alpha);
    call.elementwise_step([&x, &y], x.spec(), move |[x, y], out| arithmetic::axpy(alpha, x, y, out))
}

/// `x * x`
#[op(arity(1, 1, 0, 0), in_place)]
fn square(call: Call, x: Tensor) -> Outcome {
    unary_step(call, &x, x.dtype(), unary::square)
}

/// Rounds down.
#[op(arity(1, 1, 0, 0), in_place, name = "Floor", aliases("floor"))]
fn floor(call: Call, x: Tensor) -> Outcome {
    unary_step(call, &x, x.dtype(), unary::floor)
}

/// The nearest whole number, halves to even.
#[op(arity(1, 1, 0, 0), in_place)]
fn rint(call: Call, #[real] x: Tensor) -> Outcome {
    unary_step(call, &x, x.dtype(), unary::rint)
}

/// `log(1 + x)`
#[op(arity(1, 1, 0, 0), in_place, name = "Log1p", aliases("log1p"))]
fn log1p(call: Call, x: Tensor) -> Outcome {
    unary_step(call, &x, x.dtype().or_real(), unary::ln_1p)
}
