//! Reversing elements.

use crate::ops::prelude::*;

/// Reverses the array along the axes, which are a second input or the integer arguments. Without any, it is a copy.
#[op(arity(1, 1, -2, 0), in_place, aliases("reverse_v2"))]
fn reverse(call: Call, #[any] x: Tensor, axes_array: Option<Ints>, axes: &[i64]) -> Outcome {
    let axes = axes_array.as_deref().unwrap_or(axes);
    let axes = if axes.is_empty() { Axes::new() } else { layout::axes("axes", axes, x.rank())? };
    call.elementwise(x.spec(), |out| out.assign(&axes.iter().fold(x.clone(), |x, &axis| x.flip(axis))))
}
