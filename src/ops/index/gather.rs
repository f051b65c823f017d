//! Picking sub-arrays.

use super::coordinates::Coordinates;
use crate::kernel::join::stacked;
use crate::kernel::scatter::{Combine, scatter};
use crate::kernel::take::{checked_indices, take, take_across};
use crate::memory;
use crate::ops::prelude::*;

/// The sub-arrays at the indices along an axis. The indices are a second input, or follow the axis in the integer
/// arguments; the axis may be a third input.
#[op(arity(1, 1, -2, 0))]
fn gather(
    call: Call,
    #[any] x: Tensor,
    #[numeric] indices: Option<Tensor>,
    #[input] axis_array: Option<i64>,
    #[default(0)] axis: i64,
    listed: &[i64],
) -> Outcome {
    along_axis(call, &x, x.axis("axis", axis_array.unwrap_or(axis))?, &given_or_listed(indices, listed)?)
}

/// The gradient of `gather`: each sub-array gets the sum of the gradients of its copies.
#[op(arity(2, 1, -2, 0))]
fn gather_bp(
    call: Call,
    #[real] x: Tensor,
    #[real] gradient: Tensor,
    #[numeric] indices: Option<Tensor>,
    #[input] axis_array: Option<i64>,
    #[default(0)] axis: i64,
    listed: &[i64],
) -> Outcome {
    let axis = x.axis("axis", axis_array.unwrap_or(axis))?;
    let indices = given_or_listed(indices, listed)?;
    gradient.expect_shape(&with_sizes_at(&x, axis, indices.shape()))?;
    call.produce(Spec::new(x.dtype(), x.shape()), |out| {
        let rows = checked_indices(&indices, x.shape()[axis])?;
        let axis_first: Axes = [axis].into_iter().chain((0..x.rank()).filter(|&other| other != axis)).collect();
        let gradient = gradient.reshape(&with_sizes_at(&x, axis, &[rows.len()]))?;
        out.clear()?;
        scatter(Combine::Add, &rows, &gradient.permute(&axis_first), &mut out.permute(&axis_first))
    })
}

fn given_or_listed<'a>(indices: Option<Tensor<'a>>, listed: &'a [i64]) -> Result<Tensor<'a>> {
    match indices {
        Some(indices) => Ok(indices),
        None if listed.is_empty() => Err(mismatch!("indices", "an input or integer arguments", Nothing)),
        None => Ok(Tensor::of_slice(listed, &[listed.len()])?.squeeze_single()?.named("indices")),
    }
}

/// The shape of `x` with these sizes in place of one axis.
fn with_sizes_at(x: &Tensor, axis: usize, sizes: &[usize]) -> Vec<usize> {
    [&x.shape()[..axis], sizes, &x.shape()[axis + 1..]].concat()
}

fn along_axis(call: Call, x: &Tensor, axis: usize, indices: &Tensor) -> Outcome {
    call.produce(x.spec().with_shape(&with_sizes_at(x, axis, indices.shape())), |out| {
        let positions = checked_indices(indices, x.shape()[axis])?;
        take(x, axis, &positions, out)
    })
}

/// The sub-arrays at the coordinates that lie along the last axis of the indices.
#[op(arity(2, 1, 0, 0))]
fn gather_nd(call: Call, #[any] x: Tensor, #[numeric] indices: Tensor) -> Outcome {
    let coordinates = Coordinates::new(&indices, x.shape())?;
    call.produce(Spec::new(x.dtype(), &coordinates.picked_shape()), |out| {
        take_across(&x, 0..coordinates.depth, &coordinates.rows()?, out)
    })
}

/// The rows of a table at the indices, which are the last input. With several tables, the indices pick whole tables.
#[op(arity(2, 1, 1, 0))]
fn embedding_lookup(call: Call, #[any] table: Tensor, #[any] mut more: Vec<Tensor>) -> Outcome {
    let indices = more.remove(more.len() - 1).named("indices");
    indices.expect_class(crate::dtype::Class::Numeric)?;
    if more.is_empty() {
        table.expect_min_rank(1)?;
        return along_axis(call, &table, 0, &indices);
    }
    let (tables, mut shape) = stacked(&memory::collect([table].into_iter().chain(more))?, 0)?;
    shape[0] = indices.len();
    call.produce(Spec::new(tables[0].dtype(), &shape), |out| {
        let picks = checked_indices(&indices, tables.len())?;
        picks.iter().enumerate().try_for_each(|(place, &pick)| out.narrow(0, place..place + 1).assign(&tables[pick]))
    })
}
