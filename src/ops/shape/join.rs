//! Making one array of several.

use crate::kernel::join::{concatenate, concatenated_shape, stacked};
use crate::kernel::split::with_sizes;
use crate::memory;
use crate::ops::prelude::*;

/// Joins arrays along an axis, which is the last input if the flag is set. Scalars count as vectors.
#[op(arity(-1, 1, 0, 0), aliases("ParallelConcat", "concat_v2", "concatv2"))]
fn concat(
    call: Call,
    #[any]
    #[values]
    mut arrays: Vec<Tensor>,
    axis: Option<i64>,
    #[default(false)] axis_is_input: bool,
) -> Outcome {
    let axis = take_axis(&mut arrays, axis, axis_is_input)?;
    ensure!(!arrays.is_empty(), "arrays", "one or more besides the axis", Nothing);
    // `Nd4j.empty` has no shape, and joins anything.
    if arrays.iter().any(|array| !array.is_shapeless()) {
        arrays.retain(|array| !array.is_shapeless());
    }
    let model = arrays.iter().find(|array| !array.is_empty()).unwrap_or(&arrays[0]).spec();
    for array in &mut arrays {
        ensure!(array.dtype() == model.dtype || array.is_empty(), "arrays", "the type of {model:?}", array);
        if array.rank() == 0 {
            *array = array.expand(0);
        }
    }
    let axis = arrays[0].axis("axis", axis)?;
    let spec = Spec::new(model.dtype, &concatenated_shape(&arrays, axis)?).with_order(model.order);
    call.produce(spec, |out| concatenate(&arrays, axis, out))
}

fn take_axis(arrays: &mut Vec<Tensor>, axis: Option<i64>, axis_is_input: bool) -> Result<i64> {
    let axis = if axis_is_input { arrays.pop().map(|axis| axis.named("axis").item()).transpose()? } else { axis };
    axis.ok_or_else(|| mismatch!("axis", "an integer argument", Nothing))
}

/// The gradients of `concat`; the incoming one follows the arrays.
#[op(arity(-1, -1, 0, 0))]
fn concat_bp(
    call: Call,
    #[values] mut arrays: Vec<Tensor>,
    axis: Option<i64>,
    #[default(false)] axis_is_input: bool,
) -> Outcome {
    let axis = take_axis(&mut arrays, axis, axis_is_input)?;
    ensure!(arrays.len() >= 2, "arrays", "one or more, and a gradient", arrays.len());
    let gradient = arrays.remove(arrays.len() - 1).named("gradient");
    let axis = gradient.axis("axis", axis)?;
    let size = |array: &Tensor| array.shape().get(axis).map_or(array.len(), |&size| size) as i64;
    let parts = with_sizes(&gradient, axis, &memory::collect(arrays.iter().map(size))?)?;
    let shaped = |(part, array): (&Tensor<'_>, &Tensor)| part.expect_len(array.len()).map(|()| array.spec());
    call.produce_many(&memory::try_collect(parts.iter().zip(&arrays).map(shaped))?, |outputs| {
        outputs.iter_mut().zip(&parts).try_for_each(|(out, part)| out.assign(&part.reshape(out.shape())?))
    })
}

/// Joins arrays of one shape along a new axis.
#[op(arity(-1, 1, 0, 0), aliases("Pack", "pack"))]
fn stack(call: Call, #[any] arrays: Vec<Tensor>, #[default(0)] axis: i64) -> Outcome {
    along_new_axis(call, &arrays, axis)
}

/// Joins arrays of one shape along a new first axis.
#[op(arity(-1, 1, 0, 0))]
fn parallel_stack(call: Call, #[any] arrays: Vec<Tensor>) -> Outcome {
    along_new_axis(call, &arrays, 0)
}

fn along_new_axis(call: Call, arrays: &[Tensor], axis: i64) -> Outcome {
    let first = &arrays[0];
    if first.is_shapeless() && arrays.len() == 1 {
        return call.produce(Spec::new(first.dtype(), &[0]), |_| Ok(()));
    }
    let axis = layout::axis("axis", axis, first.rank() + 1)?;
    let (layers, shape) = stacked(arrays, axis)?;
    call.produce(first.spec().with_shape(&shape), |out| concatenate(&layers, axis, out))
}

/// The elements of all the arrays in one vector, each read in the order `'c'` or `'f'`.
#[op(arity(-1, 1, 1, 0))]
fn flatten(call: Call, #[any] arrays: Vec<Tensor>, order: i64) -> Outcome {
    let by_columns = super::reshape::order_named(order)? == Order::F;
    arrays.iter().try_for_each(|array| array.expect_dtype(arrays[0].dtype()))?;
    let len = arrays.iter().fold(0usize, |len, array| len.saturating_add(array.len()));
    call.produce(Spec::new(arrays[0].dtype(), &[len]), |out| {
        let mut start = 0;
        for array in &arrays {
            let array = if by_columns { array.transpose() } else { array.clone() };
            out.narrow(0, start..start + array.len()).reshaped(array.shape(), |part| part.assign(&array))?;
            start += array.len();
        }
        Ok(())
    })
}
