//! Reversing elements.

use crate::kernel::take::check_indices;
use crate::ops::prelude::*;

fn flipped<'a>(x: &Tensor<'a>, axes: &[i64]) -> Result<Tensor<'a>> {
    let axes = if axes.is_empty() { Axes::new() } else { layout::axes("axes", axes, x.rank())? };
    Ok(axes.iter().fold(x.clone(), |x, &axis| x.flip(axis)))
}

/// Reverses the array along the axes, which are a second input or the integer arguments. Without any, it is a copy.
#[op(arity(1, 1, -2, 0), in_place, aliases("reverse_v2"))]
fn reverse(call: Call, #[any] x: Tensor, axes_array: Option<Ints>, axes: &[i64]) -> Outcome {
    let reversed = flipped(&x, axes_array.as_deref().unwrap_or(axes))?;
    call.elementwise(x.spec(), |out| out.assign(&reversed))
}

/// The gradient of `reverse`; the incoming one is the last input.
#[op(arity(2, 1, -2, 0))]
fn reverse_bp(call: Call, x: Tensor, #[values] mut inputs: Vec<Tensor>, axes: &[i64]) -> Outcome {
    let gradient = inputs.remove(inputs.len() - 1).named("gradient").broadcast(x.shape())?;
    let axes_array = inputs.first().map(Tensor::integers).transpose()?;
    let reversed = flipped(&gradient, axes_array.as_deref().unwrap_or(axes))?;
    call.elementwise(x.spec(), |out| out.assign(&reversed))
}

/// For each index along the batch axis, reverses the first elements along the sequence axis, as many as its length.
#[op(arity(2, 1, 2, 0))]
fn reverse_sequence(
    call: Call,
    #[any] x: Tensor,
    lengths: Ints,
    sequence_axis: i64,
    #[default(0)] batch_axis: i64,
) -> Outcome {
    let (along, batch) = (x.axis("sequence_axis", sequence_axis)?, x.axis("batch_axis", batch_axis)?);
    ensure!(along != batch, "sequence_axis", "another axis than the batch's", sequence_axis);
    let count = x.shape()[batch];
    let size = x.shape()[along];
    ensure!(lengths.len() == count, "lengths", "one for each of {count} sequences", lengths.len());
    let lengths = check_indices("lengths", &lengths, size + 1)?;
    call.produce(x.spec(), |out| {
        lengths.iter().enumerate().try_for_each(|(index, &len)| {
            let x = x.narrow(batch, index..index + 1);
            let mut out = out.narrow(batch, index..index + 1);
            out.narrow(along, 0..len).assign(&x.narrow(along, 0..len).flip(along))?;
            out.narrow(along, len..size).assign(&x.narrow(along, len..size))
        })
    })
}
