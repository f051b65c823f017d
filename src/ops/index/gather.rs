//! Picking sub-arrays.

use crate::kernel::take::{checked_indices, take};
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
    let axis = x.axis("axis", axis_array.unwrap_or(axis))?;
    let indices = match indices {
        Some(indices) => indices,
        None if listed.is_empty() => return Err(mismatch!("indices", "a second input or integer arguments", Nothing)),
        None => Tensor::of_slice(listed, &[listed.len()])?.squeeze_single()?.named("indices"),
    };
    let with_axis = |sizes: &[usize]| [&x.shape()[..axis], sizes, &x.shape()[axis + 1..]].concat();
    call.produce(x.spec().with_shape(&with_axis(indices.shape())), |out| {
        let positions = checked_indices(&indices, x.shape()[axis])?;
        out.reshaped(&with_axis(&[positions.len()]), |out| take(&x, axis, &positions, out))
    })
}
