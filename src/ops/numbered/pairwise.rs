//! Two arrays with as many elements, paired in row-major order.

use super::table;
use crate::kernel::arithmetic::{self, Binary};
use crate::kernel::condition::{self, Condition};
use crate::ops::prelude::*;

/// Runs `body` on `x`, and on `y` in that shape. A `y` with fewer elements is broadcast.
fn paired(
    call: Call,
    dtype: DType,
    x: &Tensor,
    y: &Tensor,
    body: impl Fn([&Tensor; 2], &mut TensorMut) -> Result + Send + Sync + 'static,
) -> Outcome {
    let y = if y.len() == x.len() { y.reshape(x.shape())? } else { y.squeeze_single()? };
    y.expect_broadcasts_to(x.shape())?;
    call.elementwise_step([x, &y], x.spec().with_dtype(dtype), body)
}

fn same_type(call: Call, x: &Tensor, y: &Tensor, function: Binary) -> Outcome {
    let dtype = x.dtype().paired_with(y.dtype());
    paired(call, dtype, x, y, move |[x, y], out| function(dtype, x, y, out))
}

fn boolean(call: Call, x: &Tensor, y: &Tensor, function: Binary) -> Outcome {
    paired(call, DType::Bool, x, y, move |[x, y], out| function(x.dtype().common(y.dtype()), x, y, out))
}

fn logical(call: Call, x: &Tensor, y: &Tensor, false_value: &Option<f64>, function: Binary) -> Outcome {
    let false_value = false_value.unwrap_or(0.0);
    paired(call, DType::Bool, x, y, move |[x, y], out| {
        let false_value = Tensor::scalar(false_value)?;
        let truth = |of: &Tensor| {
            Tensor::build(&of.spec().with_dtype(DType::Bool), |truth| {
                arithmetic::not_equal(of.dtype(), of, &false_value, truth)
            })
        };
        function(DType::Bool, &truth(x)?, &truth(y)?, out)
    })
}

fn relative_difference(x: f64, y: f64) -> f64 {
    if x == 0.0 && y == 0.0 { 0.0 } else { (x - y).abs() / (x.abs() + y.abs()) }
}

table! {
    Pairwise, same_type(x: Tensor, y: Tensor),
    /// `y`
    1 copy => arithmetic::second;
    /// `x` to the power `y`.
    4 pow_pairwise => arithmetic::power;
    /// The larger of `x` and `y`.
    7 max_pairwise => arithmetic::maximum;
    /// The smaller of `x` and `y`.
    8 min_pairwise => arithmetic::minimum;
    /// The IEEE remainder of `x / y`.
    14 remainder => arithmetic::remainder;
    /// The remainder of `x / y`, with the sign of `x`.
    15 fmod => arithmetic::fmod;
    /// The distance of `x` and `y`, over the sum of their magnitudes.
    26 relative_error => |_, x, y, out| map!(out, CHEAP, f64, [x, y] => relative_difference(x, y));
    /// Whichever of `x` and `y` is further from 0.
    34 amax_pairwise => arithmetic::abs_maximum;
    /// Whichever of `x` and `y` is nearer to 0.
    35 amin_pairwise => arithmetic::abs_minimum;
}

table! {
    PairwiseBool, boolean(x: Tensor, y: Tensor),
    /// Whether `x` is within 1e-12 of `y`.
    3 eps => arithmetic::nearly_equal;
    /// `x != y`
    10 not => arithmetic::not_equal;
}

table! {
    PairwiseBool, logical(x: Tensor, y: Tensor, false_value: Option<f64>),
    /// Whether both differ from the false value.
    7 and => arithmetic::and;
    /// Whether either differs from the false value.
    8 or => arithmetic::or;
    /// Whether exactly one differs from the false value.
    9 xor => arithmetic::xor;
}

/// `alpha * x + y`
#[op(table = Pairwise, number = 10)]
fn axpy(call: Call, x: Tensor, y: Tensor, #[default(1.0)] alpha: f64) -> Outcome {
    paired(call, x.dtype(), &x, &y, move |[x, y], out| arithmetic::axpy(alpha, x, y, out))
}

/// Whether each element of `x` meets the condition, with that of `y` as its constant.
#[op(table = PairwiseBool, number = 5)]
fn match_condition_pairwise(call: Call, x: Tensor, y: Tensor, _compare: f64, tolerance: f64, mode: f64) -> Outcome {
    let condition = Condition::new(mode, 0.0, tolerance)?;
    paired(call, DType::Bool, &x, &y, move |[x, y], out| condition::mask_against(&condition, x, y, out))
}

/// `y` where `tested` meets the condition, and `x` elsewhere.
fn replace(call: Call, x: &Tensor, y: &Tensor, test_y: bool, [value, _, tolerance, mode]: [f64; 4]) -> Outcome {
    paired(call, x.dtype(), x, y, move |[x, y], out| {
        condition::replace(&Condition::new(mode, value, tolerance)?, if test_y { y } else { x }, y, x, out)
    })
}

/// `y` where it meets the condition, and `x` elsewhere.
#[op(table = Pairwise, number = 12)]
fn cas_pairwise(call: Call, x: Tensor, y: Tensor, condition: [f64; 4]) -> Outcome {
    replace(call, &x, &y, true, condition)
}

/// `y` where `x` meets the condition, and `x` elsewhere.
#[op(table = Pairwise, number = 13)]
fn car(call: Call, x: Tensor, y: Tensor, condition: [f64; 4]) -> Outcome {
    replace(call, &x, &y, false, condition)
}

/// 1 where the relative error exceeds the threshold, and 0 elsewhere.
#[op(table = Pairwise, number = 27)]
fn binary_relative_error(call: Call, x: Tensor, y: Tensor, threshold: f64) -> Outcome {
    exceeds(call, &x, &y, threshold, 0.0)
}

/// 1 where the relative error exceeds its threshold and the absolute error reaches its own, and 0 elsewhere.
#[op(table = Pairwise, number = 28)]
fn binary_minimal_relative_error(call: Call, x: Tensor, y: Tensor, relative: f64, absolute: f64) -> Outcome {
    exceeds(call, &x, &y, relative, absolute)
}

fn exceeds(call: Call, x: &Tensor, y: &Tensor, relative: f64, absolute: f64) -> Outcome {
    let too_far = move |x: f64, y: f64| relative_difference(x, y) > relative && (x - y).abs() >= absolute;
    paired(call, x.dtype(), x, y, move |[x, y], out| map!(out, CHEAP, f64, [x, y] => f64::one_if(too_far(x, y))))
}
