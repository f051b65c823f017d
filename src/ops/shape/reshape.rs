//! The same elements under another shape, or another order of axes.

use crate::ops::prelude::*;

/// The order with this letter.
pub fn order_named(letter: i64) -> Result<Order> {
    match u8::try_from(letter) {
        Ok(b'c') => Ok(Order::C),
        Ok(b'f') => Ok(Order::F),
        _ => Err(mismatch!("order", "'c' (99) or 'f' (102)", letter)),
    }
}

/// Gives the elements of `x` in row-major order, as an array that lies in `order`.
fn give_reshaped(call: Call, x: &Tensor, shape: &[usize], order: Order) -> Outcome {
    x.expect_len(layout::count(shape)?)?;
    let spec = Spec::new(x.dtype(), shape).with_order(order);
    if x.layout().reshape(shape).is_none() {
        return call.step([x], spec, |[x], out| out.reshaped(x.shape(), |out| out.assign(x)));
    }
    let shape = layout::shape_of(shape);
    call.view(x, spec, move |x| x.reshape(&shape))
}

/// Splits off a leading negated letter of an order.
fn split_order(sizes: &[i64]) -> (Option<Order>, &[i64]) {
    match sizes.first().and_then(|first| order_named(first.saturating_neg()).ok()) {
        Some(order) => (Some(order), &sizes[1..]),
        None => (None, sizes),
    }
}

/// The shape with these sizes, of which one may be -1 for what the others leave of `x`.
fn completed(x: &Tensor, sizes: &[i64]) -> Result<Shape> {
    let Some(open) = sizes.iter().position(|&size| size == -1) else { return layout::sizes("shape", sizes) };
    let mut shape = layout::sizes("shape", &sizes[..open])?;
    shape.push(1);
    shape.extend(layout::sizes("shape", &sizes[open + 1..])?);
    // Where both are empty, their other axes decide.
    let others = |shape: &[usize]| shape.iter().filter(|&&size| size != 0).product::<usize>();
    shape[open] = x.len().checked_div(layout::count(&shape)?).unwrap_or_else(|| others(x.shape()) / others(&shape));
    Ok(shape)
}

/// The elements in row-major order under a shape, in which one size may be -1. It is a second input or the integer
/// arguments, which may start with `-'c'` or `-'f'` for the order in which the result lies.
#[op(arity(1, 1, -2, 0), view)]
fn reshape(call: Call, #[any] x: Tensor, shape_array: Option<Ints>, order_and_shape: &[i64]) -> Outcome {
    let (order, listed) = split_order(order_and_shape);
    let sizes = shape_array.as_deref().map_or(listed, |sizes| split_order(sizes).1);
    let shape = completed(&x, sizes)?;
    ensure!(layout::count(&shape)? == x.len(), "shape", "one with as many elements as {x:?}", sizes);
    give_reshaped(call.reshaping(), &x, &shape, order.unwrap_or(Order::C))
}

/// The elements in row-major order under the shape of a second array.
#[op(arity(2, 1, 0, 0), aliases("reshape_as"), view)]
fn reshapeas(call: Call, #[any] x: Tensor, #[any] model: Tensor) -> Outcome {
    give_reshaped(call, &x, model.shape(), Order::C)
}

/// The elements in row-major order under a shape.
#[op(arity(2, 1, 0, 0), in_place, view)]
fn set_shape(call: Call, #[any] x: Tensor, shape: Ints) -> Outcome {
    give_reshaped(call.reshaping(), &x, &completed(&x, &shape)?, Order::C)
}

/// A matrix whose rows are the axes before an axis, and whose columns are the others.
#[op(arity(1, 1, -2, 0), view)]
fn flatten_2d(call: Call, #[any] x: Tensor, axis: i64) -> Outcome {
    let axis = if axis == x.rank() as i64 { x.rank() } else { x.axis("axis", axis)? };
    let (rows, columns) = x.shape().split_at(axis);
    give_reshaped(call, &x, &[rows.iter().product(), columns.iter().product()], Order::C)
}

/// Inserts an axis of size 1 at a place that is an integer argument or a second input.
#[op(arity(1, 1, -2, 0), view)]
fn expand_dims(call: Call, #[any] x: Tensor, #[input] axis_array: Option<i64>, axis: Option<i64>) -> Outcome {
    let axis = if x.rank() == 0 { Some(0) } else { axis.or(axis_array) };
    let axis = axis.ok_or_else(|| mismatch!("axis", "a second input or an integer argument", Nothing))?;
    let expanded = x.expand(layout::axis("axis", axis, x.rank() + 1)?);
    give_reshaped(call, &expanded, expanded.shape(), x.layout().order())
}

/// Removes the axes of size 1: all of them, or those among the integer arguments or a second input.
#[op(arity(1, 1, -2, 0), view)]
fn squeeze(call: Call, #[any] x: Tensor, axes_array: Option<Ints>, axes: &[i64]) -> Outcome {
    let mut axes = layout::axes("axes", axes_array.as_deref().filter(|_| axes.is_empty()).unwrap_or(axes), x.rank())?;
    axes.retain(|axis| x.shape()[*axis] == 1);
    give_reshaped(call, &x, &layout::reduced(x.shape(), &axes, false), x.layout().order())
}

/// A copy that lies in column-major order if the argument is 1, and otherwise in row-major order.
#[op(arity(1, 1, 1, 0))]
fn order(call: Call, #[any] x: Tensor, column_major: i64) -> Outcome {
    let order = if column_major == 1 { Order::F } else { Order::C };
    call.elementwise_step([&x], Spec::new(x.dtype(), x.shape()).with_order(order), |[x], out| out.assign(x))
}

fn give_permuted(call: Call, x: &Tensor, given: &[i64]) -> Outcome {
    let rank = x.rank();
    let axes: Axes = if given.is_empty() || x.is_shapeless() {
        (0..rank).rev().collect()
    } else {
        let is_permutation = given.len() == rank && layout::axes("axes", given, rank)?.len() == rank;
        ensure!(is_permutation, "axes", "each of {rank} axes once", given);
        given.iter().map(|&axis| x.axis("axes", axis)).collect::<Result<_>>()?
    };
    let shape: Shape = axes.iter().map(|&axis| x.shape()[axis]).collect();
    call.view(x, x.spec().with_shape(&shape), move |x| Ok(x.permute(&axes)))
}

/// Puts the axes in the order of a second input or the integer arguments. Without either, reverses them.
#[op(arity(1, 1, -2, 0), in_place, view)]
fn permute(call: Call, #[any] x: Tensor, axes_array: Option<Ints>, axes: &[i64]) -> Outcome {
    give_permuted(call, &x, axes_array.as_deref().unwrap_or(axes))
}

/// Reverses the order of the axes, or puts them in that of a second input or the integer arguments.
#[op(arity(1, 1, 0, 0), view)]
fn transpose(call: Call, #[any] x: Tensor, axes_array: Option<Ints>, axes: &[i64]) -> Outcome {
    give_permuted(call, &x, axes_array.as_deref().unwrap_or(axes))
}

#[cfg(test)]
mod tests {
    use crate::op::testing::{assert_close, call};

    const SIX: [f32; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

    #[test]
    fn reshape_fills_in_the_open_size() {
        let results = call("reshape").input(&[2, 3], &SIX).input(&[2], &[-1, 2]).run();
        assert_close(&results[0], &[3, 2], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert!(call("reshape").input(&[2, 3], &SIX).integers(&[4, -1]).error().starts_with("shape: expected"));
    }

    #[test]
    fn permute_moves_each_axis_to_its_place_in_the_list() {
        let results = call("permute").input(&[1, 2, 3], &SIX).integers(&[2, 0, 1]).run();
        assert_close(&results[0], &[3, 1, 2], &[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
    }
}
