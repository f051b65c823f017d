//! Copying between any two layouts and types.

use super::tile::Tiling;
use super::{Tensor, TensorMut, Types, map_runs};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::Nest;
use crate::parallel;
use crate::simd::block::copy_as;
use crate::simd::convert::converter;

/// Long enough for `memcpy` to reach its speed, and short enough to share between threads.
const TILE_BYTES: usize = 128 << 10;
/// Both sides of a transposed tile stay in the L1 cache.
const TRANSPOSED_TILE_BYTES: usize = 16 << 10;

/// Copies `source`, broadcast to the shape of `out` and converted to its type.
pub fn copy(source: &Tensor, out: &mut TensorMut) -> Result {
    source.expect_broadcasts_to(out.shape())?;
    source.expect_values()?;
    if out.is_empty() {
        return Ok(());
    }
    if source.dtype != out.dtype {
        if source.dtype == DType::Utf8 || out.dtype == DType::Utf8 {
            return source.expect_dtype(out.dtype);
        }
        let types = Types::new(source.dtype, out.dtype);
        let convert = converter(source.dtype, out.dtype);
        return map_runs(&[source], &mut [out], types, 1, &|from, to| convert(from[0], to[0]));
    }
    if out.aliased && source.may_overlap(out) {
        return if source.coincides_with(out) { Ok(()) } else { copy(&source.copied(&source.spec())?, out) };
    }

    let (out, dtype) = (&out.view, out.dtype);
    if out.len() * dtype.width() <= TILE_BYTES && out.layout.is_contiguous() && source.layout.steps_like(&out.layout) {
        // SAFETY: both are that many dense elements, and share no memory.
        unsafe { out.address(0).copy_from_nonoverlapping(source.address(0), out.len() * dtype.width()) };
        return Ok(());
    }
    let mut tiling = Tiling::new(Nest::new(out.shape(), 0..out.rank(), &[&out.layout, &source.layout]), 2);
    let (bytes, cost) = if tiling.transposes() { (TRANSPOSED_TILE_BYTES, 2) } else { (TILE_BYTES, 1) };
    tiling.limit(bytes >> dtype.width().ilog2());
    parallel::ranges(tiling.count(), out.len() * cost, &|indices| {
        for tile in indices.map(|index| tiling.tile(index)) {
            let to = tiling.block(&tile, 0, out);
            let from = tiling.block(&tile, 1, source);
            // SAFETY: the tile lies inside both arrays, which share no memory, and no other thread has this tile.
            unsafe { copy_as(dtype, from, to, tile.rows, tile.columns) };
        }
        Ok(())
    })
}
