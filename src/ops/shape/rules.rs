//! Ops on shapes that are given as vectors.

use crate::ops::prelude::*;

pub fn vector(values: &[usize], dtype: DType) -> Result<Tensor<'static>> {
    let values: Vec<i64> = values.iter().map(|&value| value as i64).collect();
    Tensor::of_slice(&values, &[values.len()])?.to_dense(dtype)
}

fn as_shape(sizes: &Tensor) -> Result<Shape> {
    layout::sizes(sizes.name(), &sizes.integers()?)
}

/// The shape that two shapes broadcast to.
#[op(arity(2, 1, 0, 0))]
fn broadcast_dynamic_shape(
    call: Call,
    #[integer]
    #[values]
    x: Tensor,
    #[integer]
    #[values]
    y: Tensor,
) -> Outcome {
    call.give(&vector(&layout::broadcast("y", &as_shape(&x)?, &as_shape(&y)?)?, x.dtype())?)
}

/// For each of two shapes, the axes of their broadcast over which to sum its gradient.
#[op(arity(2, 2, 0, 0), in_place, aliases("BroadcastGradientArgs"))]
fn broadcastgradientargs(
    call: Call,
    #[integer]
    #[values]
    x: Tensor,
    #[integer]
    #[values]
    y: Tensor,
) -> Outcome {
    let shapes = [as_shape(&x)?, as_shape(&y)?];
    let rank = layout::broadcast("y", &shapes[0], &shapes[1])?.len();
    let summed = |shape: &Shape| {
        let is_single = |axis: &usize| (axis + shape.len()).checked_sub(rank).is_none_or(|own| shape[own] == 1);
        vector(&(0..rank).filter(|axis| shapes[0] != shapes[1] && is_single(axis)).collect::<Axes>(), x.dtype())
    };
    call.give_many(&[summed(&shapes[0])?, summed(&shapes[1])?])
}

/// The shape that a reduction along the axes leaves. The flags keep those axes, and ask for rank 2 at least.
#[op(arity(2, 1, 0, 0))]
fn evaluate_reduction_shape(
    call: Call,
    #[integer]
    #[values]
    shape: Tensor,
    axes: Ints,
    #[default(false)] keep_axes: bool,
    #[default(false)] as_matrix: bool,
) -> Outcome {
    let shape = as_shape(&shape)?;
    let axes = layout::axes("axes", &axes, shape.len())?;
    let mut left = layout::reduced(&shape, &axes, keep_axes);
    while as_matrix && left.len() < 2 {
        left.insert(if axes.first() == Some(&0) { 0 } else { left.len() }, 1);
    }
    call.give(&vector(&left, DType::I64)?)
}
