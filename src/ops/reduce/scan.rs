//! Running totals.

use crate::kernel::lanes;
use crate::ops::prelude::*;

/// The running sum along the axes, which are a second input or follow the flags. Without any, over all elements.
#[op(arity(1, 1, 2, 0), in_place)]
fn cumsum(
    call: Call,
    #[numeric] x: Tensor,
    axes_array: Option<Ints>,
    #[flag] exclusive: bool,
    #[flag] reverse: bool,
    axes: &[i64],
) -> Outcome {
    let axes = layout::axes("axes", axes_array.as_deref().unwrap_or(axes), x.rank())?;
    call.produce(x.spec(), |out| {
        with_number!(x.dtype(), T => lanes::map(&x, &axes, out, 2, &|lane: &[T], totals: &mut [T]| {
            let mut total = <T as Number>::Wide::ZERO;
            let step = |(&value, result): (&T, &mut T)| {
                let before = total;
                total = total.plus(value.cast());
                *result = if exclusive { before } else { total }.cast();
            };
            if reverse { lane.iter().zip(totals).rev().for_each(step) } else { lane.iter().zip(totals).for_each(step) }
            Ok(())
        }))
    })
}
