//! An array with a smaller one that spans some of its axes.

use super::table;
use crate::kernel::arithmetic::{self, Binary};
use crate::ops::elementwise::binary_step;
use crate::ops::prelude::*;

/// `y` under a shape that broadcasts to that of `x`.
fn aligned<'a>(x: &Tensor, y: &Tensor<'a>, axes: &[i64]) -> Result<Tensor<'a>> {
    let axes = layout::axes("axes", axes, x.rank())?;
    let spanned = |(axis, &size): (usize, &usize)| if axes.contains(&axis) { size } else { 1 };
    let shape: Shape = x.shape().iter().enumerate().map(spanned).collect();
    if y.len() == shape.iter().product() {
        return y.reshape(&shape);
    }
    let broadcasts = y.rank() == x.rank() && y.expect_broadcasts_to(x.shape()).is_ok();
    ensure!(broadcasts, "y", "the sizes of {x:?} on the axes {axes:?}", y);
    Ok(y.clone())
}

fn same_type(call: Call, x: &Tensor, y: &Tensor, axes: &[i64], function: Binary) -> Outcome {
    let y = aligned(x, y, axes)?;
    let dtype = x.dtype().paired_with(y.dtype());
    binary_step(call, [x, &y], x.spec().with_dtype(dtype), dtype, function)
}

fn boolean(call: Call, x: &Tensor, y: &Tensor, axes: &[i64], function: Binary) -> Outcome {
    let y = aligned(x, y, axes)?;
    binary_step(call, [x, &y], x.spec().with_dtype(DType::Bool), x.dtype().common(y.dtype()), function)
}

table! {
    Broadcast, same_type(x: Tensor, y: Tensor, axes: &[i64]),
    /// `x + y`
    0 broadcastadd => arithmetic::add;
    /// `x - y`
    1 broadcastsub => arithmetic::subtract;
    /// `x * y`
    2 broadcastmul => arithmetic::multiply;
    /// `x / y`
    3 broadcastdiv => arithmetic::divide;
    /// `y / x`
    4 broadcastrdiv => arithmetic::reverse_divide;
    /// `y - x`
    5 broadcastrsub => arithmetic::reverse_subtract;
    /// `y`
    6 broadcastcopy => arithmetic::second;
    /// The smaller of `x` and `y`.
    13 broadcast_min => arithmetic::minimum;
    /// The larger of `x` and `y`.
    14 broadcast_max => arithmetic::maximum;
    /// Whichever of `x` and `y` is nearer to 0.
    15 broadcast_amin => arithmetic::abs_minimum;
    /// Whichever of `x` and `y` is further from 0.
    16 broadcast_amax => arithmetic::abs_maximum;
}

table! {
    BroadcastBool, boolean(x: Tensor, y: Tensor, axes: &[i64]),
    /// `x == y`
    0 broadcast_equalto => arithmetic::equal;
    /// `x > y`
    1 broadcast_greaterthan => arithmetic::greater;
    /// `x < y`
    2 broadcast_lessthan => arithmetic::less;
    /// `x >= y`
    4 broadcast_greaterthanorequal => arithmetic::greater_equal;
    /// `x != y`
    6 broadcast_notequal => arithmetic::not_equal;
    /// `x <= y`
    11 broadcast_lessthanorequal => arithmetic::less_equal;
}
