//! Arrays that mark positions.

use crate::kernel::scatter::{Combine, NOWHERE, scatter};
use crate::memory;
use crate::ops::prelude::*;

/// Inserts an axis of some depth, along which the place at each index is on, 1 by default, and the others are off,
/// 0 by default. An index outside the depth turns nothing on. Depth, on and off may be inputs.
#[op(arity(1, 1, -2, -2))]
fn onehot(
    call: Call,
    indices: Tensor,
    #[input] depth_array: Option<usize>,
    on_array: Option<Tensor>,
    off_array: Option<Tensor>,
    #[default(-1)] axis: i64,
    depth: Option<usize>,
    #[default(1.0)] on: f64,
    #[default(0.0)] off: f64,
    #[default(DType::F32)] dtype: DType,
) -> Outcome {
    let depth = depth.or(depth_array).ok_or_else(|| mismatch!("depth", "an input or an integer argument", Nothing))?;
    let axis = layout::axis("axis", axis, indices.rank() + 1)?;
    let (outer, inner) = indices.shape().split_at(axis);
    let on = on_array.map_or(Tensor::scalar(on), |on| on.reshape(&[]))?;
    let off = off_array.map_or(Tensor::scalar(off), |off| off.reshape(&[]))?;
    let dtype = call.supplied(0).map_or(dtype, |output| output.dtype());
    call.produce(Spec::new(dtype, &[outer, &[depth], inner].concat()), |out| {
        let inner: usize = inner.iter().product();
        let mut places = memory::Buffer::dirty(indices.len())?;
        for (row, (places, indices)) in places.chunks_mut(inner).zip(indices.integers()?.chunks(inner)).enumerate() {
            for (column, (place, &index)) in places.iter_mut().zip(indices).enumerate() {
                let index = usize::try_from(index).ok().filter(|&index| index < depth);
                *place = index.map_or(NOWHERE, |index| (row * depth + index) * inner + column);
            }
        }
        out.assign(&off)?;
        scatter(Combine::Assign, &places, &on.broadcast(&[places.len()])?, out)
    })
}

/// Adds a last axis, along which the first places, as many as each length, are true. Its size is the longest length,
/// or more if a second input or an integer argument says so. The type is BOOL by default.
#[op(arity(1, 1, 0, 0))]
fn sequence_mask(
    call: Call,
    #[numeric]
    #[values]
    lengths: Tensor,
    #[input] width_array: Option<i64>,
    mut width_and_type: &[i64],
    dtype: Option<DType>,
) -> Outcome {
    let width = width_array.or_else(|| width_and_type.split_off_first().copied()).unwrap_or(0);
    let dtype = match (dtype, width_and_type) {
        (None, &[code, ..]) => DType::from_code(code)?,
        _ => dtype.unwrap_or(DType::Bool),
    };
    ensure!(dtype != DType::Utf8, "dtype", "a numeric or boolean type", dtype);
    let values = lengths.integers()?;
    let width = values.iter().copied().fold(width.max(0), i64::max);
    call.produce(Spec::new(dtype, &[lengths.shape(), &[width as usize]].concat()), |out| {
        let places = memory::collect(0..width)?;
        let place = Tensor::of_slice(&places, &[places.len()])?;
        let length = Tensor::of_slice(&values, lengths.shape())?.expand(lengths.rank());
        map!(out, CHEAP, i64, [place, length] => Bool::new(place < length))
    })
}
