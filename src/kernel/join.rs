//! Joining arrays along an axis.

use crate::error::{Result, ensure, mismatch};
use crate::layout::Shape;
use crate::tensor::{Tensor, TensorMut};

/// The shape of `parts` joined along `axis`, which the first one has.
pub fn concatenated_shape(parts: &[Tensor], axis: usize) -> Result<Shape> {
    let first = &parts[0];
    let mut shape = Shape::from_slice(first.shape());
    for part in &parts[1..] {
        let agrees = |other: usize| other == axis || part.shape()[other] == first.shape()[other];
        let fits = part.rank() == first.rank() && (0..part.rank()).all(agrees);
        ensure!(fits, part.name(), "the shape of the first, {first:?}, on every axis but {axis}", part);
        let size = shape[axis].checked_add(part.shape()[axis]);
        shape[axis] = size.ok_or_else(|| mismatch!(part.name(), "sizes whose sum is a size", part))?;
    }
    Ok(shape)
}

pub fn concatenate(parts: &[Tensor], axis: usize, out: &mut TensorMut) -> Result {
    let mut start = 0;
    for part in parts {
        let end = start + part.shape()[axis];
        out.narrow(axis, start..end).assign(part)?;
        start = end;
    }
    Ok(())
}

/// `parts`, which have one shape, each with a new `axis` to join them along; and the shape that this gives.
pub fn stacked<'a>(parts: &[Tensor<'a>], axis: usize) -> Result<(Vec<Tensor<'a>>, Shape)> {
    parts.iter().try_for_each(|part| part.expect_shape(parts[0].shape()))?;
    let layers = crate::memory::collect(parts.iter().map(|part| part.expand(axis)))?;
    let shape = concatenated_shape(&layers, axis)?;
    Ok((layers, shape))
}
