//! Making several arrays of one.

use crate::kernel::lanes::axes_last;
use crate::kernel::split::{check_part_count, sub_arrays, unstacked, with_sizes};
use crate::memory;
use crate::ops::prelude::*;

/// Cuts the array into a number of equal parts along an axis, 0 by default. That is the second integer argument, or
/// a scalar input before or after the array.
#[op(arity(1, -1, 1, 0), view)]
fn split(
    call: Call,
    #[any]
    #[values]
    x: Tensor,
    #[any]
    #[values]
    other: Option<Tensor>,
    count: usize,
    axis: Option<i64>,
) -> Outcome {
    let (x, axis_array) = match other {
        Some(other) if x.len() == 1 && (other.len() != 1 || x.rank() <= other.rank()) => (other, Some(x)),
        other => (x, other),
    };
    let axis = axis.map(Ok).or(axis_array.map(|axis| axis.named("axis").item())).unwrap_or(Ok(0))?;
    let axis = x.axis("axis", axis)?;
    let whole = x.shape()[axis];
    ensure!(count > 0 && whole % count == 0, "count", "a divisor of the axis's size, {whole}", count);
    check_part_count("count", count)?;
    let size = whole / count;
    call.give_many(&memory::collect((0..count).map(|part| x.narrow(axis, part * size..(part + 1) * size)))?)
}

/// Cuts the array into parts of the sizes, one of which may be -1, along an axis, 0 by default. That is an integer
/// argument or a third input.
#[op(arity(2, -1, -2, 0), view)]
fn split_v(call: Call, #[any] x: Tensor, sizes: Ints, #[input] axis_array: Option<i64>, axis: Option<i64>) -> Outcome {
    call.give_many(&with_sizes(&x, x.axis("axis", axis.or(axis_array).unwrap_or(0))?, &sizes)?)
}

/// The sub-array at each index along an axis, without that axis.
#[op(arity(1, -1, 1, 0), aliases("unpack"), view)]
fn unstack(call: Call, #[any] x: Tensor, axis: i64) -> Outcome {
    call.give_many(&unstacked(&x, x.axis("axis", axis)?)?)
}

/// Every sub-array that spans the axes.
#[op(arity(1, -1, -1, 0), view)]
fn tear(call: Call, #[any] x: Tensor, axes: &[i64]) -> Outcome {
    ensure!(!axes.is_empty(), "axes", "one or more integer arguments", Nothing);
    let axes = layout::axes("axes", axes, x.rank())?;
    call.give_many(&sub_arrays(&x.permute(&axes_last(x.rank(), &axes)), x.rank() - axes.len())?)
}
