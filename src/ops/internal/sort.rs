//! `Nd4j.sort`.

use crate::kernel::{lanes, map::SLOW, sort as kernel};
use crate::ops::prelude::*;

/// Sorts each sub-array over the axes, in row-major order, with NaN last.
#[op(table = Internal)]
fn sort(call: Call, x: Tensor, axes: &[i64], #[default(false)] descending: bool) -> Outcome {
    let axes = layout::axes("axes", axes, x.rank())?;
    call.elementwise(x.spec(), |out| {
        with_number!(x.dtype(), T => lanes::map(&x, &axes, out, SLOW, &|lane: &[T], sorted: &mut [T]| {
            sorted.copy_from_slice(lane);
            kernel::sort(sorted, descending)
        }))
    })
}
