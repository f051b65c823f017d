//! Placing sub-arrays by index. Repeated indices apply in their order.

use super::coordinates::Coordinates;
use crate::kernel::arithmetic::check_divisor;
use crate::kernel::lanes::axes_last;
use crate::kernel::scatter::{Combine, are_few, scatter, scatter_few};
use crate::kernel::take::{check_indices, checked_indices};
use crate::ops::prelude::*;

/// `updates` with the `expected` shape, from which it may differ in axes of size 1. A single value goes everywhere.
fn shaped<'a>(updates: &Tensor<'a>, expected: &[usize]) -> Result<Tensor<'a>> {
    if updates.len() == 1 {
        return updates.reshape(&[])?.broadcast(expected);
    }
    let long_axes = |shape: &[usize]| shape.iter().copied().filter(|&size| size != 1).collect::<Shape>();
    let fits = long_axes(updates.shape()) == long_axes(expected) || updates.is_empty() && expected.contains(&0);
    ensure!(fits, updates.name(), "shape {expected:?}", updates);
    updates.reshape(expected)
}

/// Sub-arrays of an array, and what to do to them.
struct Update<'a> {
    combine: Combine,
    /// The array's axes, of which the first `leading` are numbered by `rows`.
    order: Axes,
    leading: usize,
    rows: Vec<usize>,
    values: Tensor<'a>,
}

impl<'a> Update<'a> {
    fn along_first_axis(combine: Combine, x: &Tensor, indices: &Tensor, updates: &Tensor<'a>) -> Result<Self> {
        x.expect_min_rank(1)?;
        let values = shaped(updates, &[indices.shape(), &x.shape()[1..]].concat())?;
        let rows = checked_indices(indices, x.shape()[0])?;
        Ok(Self { combine, order: (0..x.rank()).collect(), leading: 1, rows, values })
    }

    fn at_coordinates(combine: Combine, x: &Tensor, indices: &Tensor, updates: &Tensor<'a>) -> Result<Self> {
        let coordinates = Coordinates::new(indices, x.shape())?;
        let values = shaped(updates, &coordinates.picked_shape())?;
        let rows = if values.is_empty() { Vec::new() } else { coordinates.rows()? };
        Ok(Self { combine, order: (0..x.rank()).collect(), leading: coordinates.depth, rows, values })
    }

    /// From `mode, axis count, axes..., index count, indices...`, where the axes are those of a sub-array.
    fn listed(x: &Tensor, updates: &Tensor<'a>, arguments: &[i64]) -> Result<Self> {
        use Combine::{Add, Assign, Divide, Multiply, ReverseDivide, ReverseSubtract, Subtract};
        let malformed =
            || mismatch!("arguments", "a mode of 0 to 6, then axes and indices after their counts", arguments);
        let [mode, axis_count, rest @ ..] = arguments else { return Err(malformed()) };
        let modes = [Add, Subtract, Multiply, Divide, ReverseSubtract, ReverseDivide, Assign];
        let combine = *modes.get(*mode as usize).ok_or_else(malformed)?;
        let Some((axes, [_, indices @ ..])) = rest.split_at_checked(*axis_count as usize) else {
            return Err(malformed());
        };
        ensure!(combine == Assign || x.dtype() != DType::Utf8, "x", "numbers", x);

        let inner_axes = |rank| if axes.is_empty() { Ok(Axes::new()) } else { layout::axes("axes", axes, rank) };
        let inner = inner_axes(x.rank())?;
        let order = axes_last(x.rank(), &inner);
        let leading = x.rank() - inner.len();
        let rows = check_indices("indices", indices, x.permute(&order).shape()[..leading].iter().product())?;
        let values = updates.permute(&axes_last(updates.rank(), &inner_axes(updates.rank())?));
        values.expect_len(inner.iter().fold(rows.len(), |len, &axis| len.saturating_mul(x.shape()[axis])))?;
        Ok(Self { combine, order, leading, rows, values })
    }

    /// Gives `x` with the update applied.
    fn apply(&self, call: Call, x: &Tensor) -> Outcome {
        let values = self.values.cast(x.dtype())?;
        if self.combine == Combine::Divide {
            check_divisor(x.dtype(), &values)?;
        }
        if are_few(&self.rows, &values, x) {
            return call.elementwise(x.spec(), |out| {
                let x = x.permute(&self.order);
                let out = &mut out.permute(&self.order);
                scatter_few(self.combine, &self.rows, &values, &x, self.leading, out)
            });
        }
        call.produce(x.spec(), |out| {
            out.assign(x)?;
            scatter(self.combine, &self.rows, &values, &mut out.permute(&self.order))
        })
    }
}

macro_rules! scatters {
    ($($(#[$doc:meta])* $name:ident $($alias:literal)?: $class:ident, $update:ident, $combine:ident;)+) => {$(
        $(#[$doc])*
        #[op(arity(3, 1, 0, 0), in_place, aliases($($alias)?))]
        fn $name(call: Call, #[$class] x: Tensor, #[numeric] #[values] indices: Tensor, #[$class] #[values] updates: Tensor) -> Outcome {
            Update::$update(Combine::$combine, &x, &indices, &updates)?.apply(call, &x)
        }
    )+};
}

scatters! {
    /// Adds the updates to the rows at the indices.
    scatter_add "ScatterAdd": numeric, along_first_axis, Add;
    /// Subtracts the updates from the rows at the indices.
    scatter_sub "ScatterSub": numeric, along_first_axis, Subtract;
    /// Multiplies the rows at the indices by the updates.
    scatter_mul "ScatterMul": numeric, along_first_axis, Multiply;
    /// Divides the rows at the indices by the updates.
    scatter_div "ScatterDiv": numeric, along_first_axis, Divide;
    /// Raises the rows at the indices to the updates, where those are larger.
    scatter_max "ScatterMax": numeric, along_first_axis, Max;
    /// Lowers the rows at the indices to the updates, where those are smaller.
    scatter_min "ScatterMin": numeric, along_first_axis, Min;
    /// Replaces the rows at the indices by the updates.
    scatter_upd "ScatterUpdate": any, along_first_axis, Assign;
    /// Adds the updates to the sub-arrays at the coordinates.
    scatter_nd_add: numeric, at_coordinates, Add;
    /// Subtracts the updates from the sub-arrays at the coordinates.
    scatter_nd_sub: numeric, at_coordinates, Subtract;
    /// Replaces the sub-arrays at the coordinates by the updates.
    scatter_nd_update: any, at_coordinates, Assign;
}

/// With indices and updates as inputs, replaces those rows. With only updates, the integer arguments are a
/// `ScatterUpdate.UpdateOp`, the count and the axes of a sub-array, and the count and the numbers of sub-arrays.
#[op(arity(2, 1, -1, 0), in_place, aliases("scatterupdate"))]
fn scatter_update(
    call: Call,
    #[any] x: Tensor,
    #[any]
    #[values]
    inputs: Vec<Tensor>,
    arguments: &[i64],
) -> Outcome {
    let updates = inputs[inputs.len() - 1].clone().named("updates");
    let update = match inputs.len() {
        1 => Update::listed(&x, &updates, arguments)?,
        _ => Update::along_first_axis(Combine::Assign, &x, &inputs[0].clone().named("indices"), &updates)?,
    };
    update.apply(call, &x)
}

/// Zeros of a shape, with the updates added at the coordinates.
#[op(arity(3, 1, 0, 0))]
fn scatter_nd(
    call: Call,
    #[numeric]
    #[values]
    indices: Tensor,
    #[numeric] updates: Tensor,
    shape: Ints,
) -> Outcome {
    let zeros = Tensor::constant(updates.dtype(), &layout::sizes("shape", &shape)?, 0.0)?;
    Update::at_coordinates(Combine::Add, &zeros, &indices, &updates)?.apply(call, &zeros)
}

/// An array of a shape with the values at their coordinates, and a default, zero or the empty string, elsewhere.
#[op(arity(4, 1, 0, 0))]
fn compat_sparse_to_dense(
    call: Call,
    #[integer]
    #[values]
    indices: Tensor,
    shape: Ints,
    #[any] values: Tensor,
    #[any] default: Option<Tensor>,
) -> Outcome {
    let shape = layout::sizes("shape", &shape)?;
    let default = match default {
        Some(default) => default.cast(values.dtype())?.reshape(&[])?,
        None => Tensor::zero(values.dtype())?,
    };
    let count = if values.rank() == 0 { indices.len() / shape.len().max(1) } else { values.len() };
    let background = default.broadcast(&shape)?;
    let indices = indices.reshape(&[count, shape.len()])?;
    Update::at_coordinates(Combine::Assign, &background, &indices, &values.flatten()?)?.apply(call, &background)
}

/// The permutation that undoes this one.
#[op(arity(1, 1, 0, 0), aliases("InvertPermutation"))]
fn invert_permutation(call: Call, #[numeric] x: Tensor) -> Outcome {
    ensure!(x.shape().contains(&x.len()), "x", "a vector", x);
    call.produce(x.spec(), |out| {
        let targets = checked_indices(&x, x.len())?;
        out.write(|inverse: &mut [i64]| {
            inverse.fill(-1);
            for (source, &target) in targets.iter().enumerate() {
                ensure!(inverse[target] < 0, "x", "each index once", target);
                inverse[target] = source as i64;
            }
            Ok(())
        })
    })
}
