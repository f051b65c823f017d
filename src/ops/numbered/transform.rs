//! Functions of each element of one array.

use super::table;
use crate::kernel::activation;
use crate::kernel::condition::{self, Condition};
use crate::kernel::unary::{self, Unary, circular, number, real};
use crate::ops::elementwise::unary_step;
use crate::ops::prelude::*;
use crate::simd::math;

#[inline(always)]
fn signum<T: Number>(x: T) -> T {
    T::one_if(x > T::ZERO).minus(T::one_if(x < T::ZERO))
}

fn same_type(call: Call, x: &Tensor, function: Unary) -> Outcome {
    unary_step(call, x, x.dtype(), function)
}

fn to_real(call: Call, x: &Tensor, function: Unary) -> Outcome {
    unary_step(call, x, x.dtype().or_real(), function)
}

fn test(call: Call, x: &Tensor, condition: Condition) -> Outcome {
    call.elementwise_step([x], x.spec().with_dtype(DType::Bool), move |[x], out| condition::mask(&condition, x, out))
}

table! {
    TransformSame, same_type(x: Tensor),
    /// The magnitude.
    0 abs => number!(CHEAP, T, |x| x.magnitude());
    /// -1, 0 or 1.
    1 sign => number!(CHEAP, T, |x| signum(x));
    /// `-x`
    3 neg => number!(CHEAP, T, |x| x.negated());
    /// The nearest whole number, halves away from 0.
    4 round => number!(CHEAP, T, |x| x.rounded());
    /// `x (1 - x)`
    5 timesoneminus => number!(CHEAP, T, |x| x.times(T::ONE.minus(x)));
    /// `x * x * x`
    6 cube => unary::cube;
    /// `1 - x`
    7 oneminus => number!(CHEAP, T, |x| T::ONE.minus(x));
    /// `1 / x`
    11 reciprocal => |x, out| crate::kernel::arithmetic::divide(x.dtype(), &Tensor::of_slice(&[1], &[])?, x, out);
    /// `x * x`
    12 square => unary::square;
    /// Rounds up.
    17 ceil => number!(CHEAP, T, |x| x.ceiled());
    /// Rounds down.
    18 floor => unary::floor;
}

table! {
    TransformFloat, to_real(x: Tensor),
    /// The square root.
    1 sqrt => real!(COSTLY, |x| x.sqrt());
    /// One over the square root.
    3 rsqrt => real!(COSTLY, |x| x.sqrt().recip());
}

table! {
    TransformBool, test(x: Tensor),
    /// Whether `x` is infinite.
    1 isinf => Condition::INFINITE;
    /// Whether `x` is NaN.
    2 isnan => Condition::NAN;
    /// Whether `x` is neither infinite nor NaN.
    3 isfinite => Condition::FINITE;
}

table! {
    TransformStrict, same_type(#[real] x: Tensor),
    /// The slope of `tanh`.
    4 tanh_derivative => real!(COSTLY, |x| activation::tanh_slope(x));
    /// The slope of `hardtanh`.
    5 hardtanh_derivative => real!(CHEAP, |x| activation::hard_tanh_slope(x));
    /// The slope of `sigmoid`.
    6 sigmoid_derivative => real!(COSTLY, |x| activation::sigmoid_slope(x));
    /// The slope of `softsign`.
    7 softsign_derivative => real!(CHEAP, |x| activation::softsign_slope(x));
    /// The slope of `tan`.
    8 tan_derivative => circular!(|x| math::cos(x).powi(2).recip(), x.cos().powi(2).recip());
    /// The slope of `selu`.
    9 selu_derivative => real!(COSTLY, |x| activation::selu_slope(x));
    /// The slope of `hard_sigmoid`.
    10 hard_sigmoid_derivative => real!(CHEAP, |x| activation::hard_sigmoid_slope(x));
    /// The slope of `rational_tanh`.
    11 rational_tanh_derivative => real!(COSTLY, |x| activation::rational_tanh_slope(x));
    /// The slope of `rectified_tanh`.
    12 rectified_tanh_derivative => real!(COSTLY, |x| activation::rectified_tanh_slope(x));
    /// The slope of `swish`.
    13 swish_derivative => real!(COSTLY, |x| activation::swish_slope(x));
    /// The slope of `cube`.
    21 cube_derivative => real!(CHEAP, |x| activation::cube_slope(x));
    /// The cosine.
    22 cos => circular!(|x| math::cos(x), x.cos());
    /// `e^x`
    23 exp => real!(COSTLY, |x| math::exp(x));
    /// The natural logarithm.
    24 log => real!(COSTLY, |x| math::ln(x));
    /// `1 / (1 + e^-x)`
    26 sigmoid => unary::sigmoid;
    /// The sine.
    27 sin => circular!(|x| math::sin(x), x.sin());
    /// `log(1 + e^x)`
    28 softplus => unary::softplus;
    /// The hyperbolic tangent.
    29 tanh => unary::tanh;
    /// The inverse cosine.
    30 acos => real!(COSTLY, |x| math::acos(x));
    /// The inverse sine.
    31 asin => real!(COSTLY, |x| math::asin(x));
    /// The inverse tangent.
    32 atan => real!(COSTLY, |x| math::atan(x));
    /// `x`, limited to -1 and 1.
    33 hardtanh => unary::hard_tanh;
    /// `x` over one plus its magnitude.
    34 softsign => unary::softsign;
    /// `0.2 x + 0.5`, limited to 0 and 1.
    36 hard_sigmoid => unary::hard_sigmoid;
    /// A rational approximation of `1.7159 tanh(2x / 3)`.
    37 rational_tanh => unary::rational_tanh;
    /// `tanh`, but at least 0.
    38 rectified_tanh => unary::rectified_tanh;
    /// The hyperbolic sine.
    39 sinh => real!(COSTLY, |x| math::sinh(x));
    /// The hyperbolic cosine.
    40 cosh => real!(COSTLY, |x| math::cosh(x));
    /// The tangent.
    41 tan => circular!(|x| math::tan(x), x.tan());
    /// The scaled exponential linear unit.
    42 selu => unary::selu;
    /// `x sigmoid(x)`
    43 swish => real!(COSTLY, |x| activation::swish(x));
    /// `log(1 + x)`
    44 log1p => unary::ln_1p;
    /// The error function.
    45 erf => real!(COSTLY, |x| math::erf(x));
    /// The inverse hyperbolic cosine.
    46 acosh => real!(COSTLY, |x| math::acosh(x));
    /// The inverse hyperbolic sine.
    47 asinh => real!(COSTLY, |x| math::asinh(x));
    /// The nearest whole number, halves to even.
    48 rint => unary::rint;
    /// `log(sigmoid(x))`
    49 logsigmoid => real!(COSTLY, |x| -math::softplus(-x));
    /// `1 - erf(x)`
    50 erfc => real!(COSTLY, |x| math::erfc(x));
    /// `e^x - 1`
    51 expm1 => real!(COSTLY, |x| math::exp_m1(x));
    /// The inverse hyperbolic tangent.
    52 atanh => real!(COSTLY, |x| math::atanh(x));
    /// `x sigmoid(1.702 x)`
    53 gelu => real!(COSTLY, |x| activation::gelu(x));
    /// The slope of `gelu`.
    54 gelu_derivative => real!(COSTLY, |x| activation::gelu_slope(x));
    /// The tanh approximation of GELU.
    55 precise_gelu => real!(COSTLY, |x| activation::precise_gelu(x));
    /// The slope of `precise_gelu`.
    56 precise_gelu_derivative => real!(COSTLY, |x| activation::precise_gelu_slope(x));
    /// `x tanh(softplus(x))`
    57 mish => real!(COSTLY, |x| activation::mish(x));
    /// The slope of `mish`.
    58 mish_derivative => real!(COSTLY, |x| activation::mish_slope(x));
}

/// Limits `k x` to where `e^(k x)` is far from overflowing a sum.
#[op(table = TransformStrict, number = 19)]
fn stabilize(call: Call, #[real] x: Tensor, k: f64) -> Outcome {
    const LIMIT: f64 = 3.792_977_736_65;
    call.elementwise_step(
        [&x],
        x.spec(),
        move |[x], out| map!(out, CHEAP, f64, [x] => if (x * k).abs() > LIMIT { LIMIT.copysign(x * k) / k } else { x }),
    )
}

/// Keeps the values between `min` and `max`, and maps the others onto whole steps from `min`.
#[op(table = TransformStrict, number = 25)]
fn setrange(call: Call, #[real] x: Tensor, min: f64, max: f64) -> Outcome {
    call.elementwise_step([&x], x.spec(), move |[x], out| {
        map!(out, COSTLY, f64, [x] => {
            let fraction = if (min, max) == (0.0, 1.0) { math::sigmoid(x) } else { x };
            if (min..=max).contains(&x) { x } else { (fraction * (max - min)).floor() + min }
        })
    })
}

/// Sets the elements that meet the condition.
#[op(table = TransformSame, number = 13)]
fn cas(call: Call, x: Tensor, compare: f64, set: f64, tolerance: f64, mode: f64) -> Outcome {
    let condition = Condition::new(mode, compare, tolerance)?;
    call.elementwise_step([&x], x.spec(), move |[x], out| {
        condition::replace(&condition, x, &Tensor::of_slice(&[set], &[])?, x, out)
    })
}

/// Whether each element meets the condition.
#[op(table = TransformBool, number = 5)]
fn match_condition_transform(call: Call, x: Tensor, compare: f64, tolerance: f64, mode: f64) -> Outcome {
    test(call, &x, Condition::new(mode, compare, tolerance)?)
}

/// Whether `x` is 0.
#[op(table = TransformBool, number = 7)]
fn bool_not(call: Call, x: Tensor) -> Outcome {
    unary_step(call, &x, DType::Bool, unary::not)
}

/// Copies into the output's type and shape: in row-major order if they have as many elements, or else broadcast.
#[op(table = TransformAny, number = 0)]
fn assign(call: Call, #[any] x: Tensor) -> Outcome {
    let spec = call.supplied(0).map_or_else(|| x.spec(), |output| output.spec());
    if x.shape() == &spec.shape[..] || spec.is_empty() {
        return call.elementwise_step([&x], spec, |[x], out| out.assign(x));
    }
    let x = match x.len() {
        1 => x.reshape(&[])?,
        len if len == spec.shape.iter().product() => x.reshape(&spec.shape)?,
        _ => x.broadcast(&spec.shape)?,
    };
    call.elementwise_step([&x], spec, |[x], out| out.assign(x))
}
