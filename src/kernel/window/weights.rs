//! Packing a convolution's weights, in any layout and type, as the matrix B with a column for each filter.

use std::ops::Range;

use crate::error::Result;
use crate::layout::Shape;
use crate::parallel;
use crate::simd::gemm::{Multiply, Packed, tile_columns};
use crate::tensor::{Tensor, TensorMut};

pub fn pack<T: Multiply>(weights: &Tensor) -> Result<Packed<T>> {
    let mut packed = room_for(weights)?;
    parallel::each(packed.runs_mut(1), 2 * weights.len(), |(filters, panel)| pack_panel(weights, filters, panel))?;
    Ok(packed)
}

pub fn room_for<T: Multiply>(weights: &Tensor) -> Result<Packed<T>> {
    let (terms, filters) = weights.shape().split_at(weights.rank() - 1);
    Packed::dirty(terms.iter().product(), filters[0])
}

pub fn pack_panel<T: Multiply>(weights: &Tensor, filters: Range<usize>, panel: &mut [T]) -> Result {
    let last = weights.rank() - 1;
    let mut shape = Shape::from_slice(weights.shape());
    shape[last] = tile_columns::<T>();
    let panel = &mut panel[..shape.iter().product()];
    if filters.len() < shape[last] {
        panel.fill(T::ZERO);
    }
    TensorMut::of_slice(panel, &shape)?.narrow(last, 0..filters.len()).assign(&weights.narrow(last, filters))
}
