//! Reading strided runs of a tensor as dense slices, for drivers that choose their own order.

use super::Tensor;
use super::tile::Patch;
use crate::dtype::Element;
use crate::simd::block::Block;

/// Reads runs of one stride, at offsets that a [`Nest`](crate::layout::Nest) over the tensor gives.
pub struct Runs<'a, T> {
    tensor: &'a Tensor<'a>,
    stride: isize,
    extent: std::ops::Range<isize>,
    tile: &'a mut [T],
    spare: &'a mut [u8],
    /// The offset and length of what the tile holds.
    loaded: (isize, usize),
}

impl<'a, T: Element> Runs<'a, T> {
    pub const MAX_LEN: usize = 1024;
    pub const SCRATCH_LEN: usize = 2 * Self::MAX_LEN;

    pub fn new(tensor: &'a Tensor, stride: isize, scratch: &'a mut [u64]) -> Self {
        let (tile, spare) = scratch[..Self::SCRATCH_LEN].split_at_mut(Self::MAX_LEN);
        let extent = tensor.layout.extent();
        let first = tensor.layout.offset();
        let tile = bytemuck::cast_slice_mut(tile);
        let spare = bytemuck::cast_slice_mut(spare);
        Self { tensor, stride, extent: extent.start - first..extent.end - first, tile, spare, loaded: (0, 0) }
    }

    /// Up to [`Self::MAX_LEN`] elements, the first of them `offset` positions from the tensor's first.
    #[inline]
    pub fn read(&mut self, offset: isize, len: usize) -> &[T] {
        let last = offset + (len as isize - 1) * self.stride;
        assert!((1..=Self::MAX_LEN).contains(&len) && self.extent.contains(&offset) && self.extent.contains(&last));
        let start = self.tensor.address(offset);
        if self.tensor.dtype == T::DTYPE && (self.stride == 1 || len == 1) && !self.tensor.aliased {
            // SAFETY: the run is dense, of this type and inside the tensor, which is borrowed and is no output.
            return unsafe { std::slice::from_raw_parts(start.cast(), len) };
        }
        if std::mem::replace(&mut self.loaded, (offset, len)) != (offset, len) {
            let block = Block { start, row_stride: 0, column_stride: self.stride };
            let patch = Patch { block, dtype: self.tensor.dtype, rows: 1, columns: len };
            // SAFETY: the run is inside the tensor, and the scratch space is aligned and exclusive.
            unsafe { patch.load(bytemuck::cast_slice_mut(self.tile), T::DTYPE, self.spare) };
        }
        &self.tile[..len]
    }
}
