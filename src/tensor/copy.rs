//! Copying between any two layouts and types.

use super::tile::{Patch, Tiling};
use super::{Tensor, TensorMut, Types, View, map_runs};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::Nest;
use crate::simd::block::copy_as;
use crate::simd::convert::converter;
use crate::simd::stream::Stream;
use crate::{memory, parallel};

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
    // Staged rows that follow each other in the output are streamed as one run.
    let rows_join = tiling.columns.strides[1] != 1 && tiling.rows.strides[0] == tiling.columns.len as isize;
    let run_len = tiling.columns.len * if rows_join { tiling.rows.len } else { 1 };
    if tiling.columns.strides[0] == 1 && out.repays_streaming(out.len() * dtype.width(), run_len) {
        tiling.limit(TRANSPOSED_TILE_BYTES >> dtype.width().ilog2());
        return stream_tiles(&tiling, source, out, out.len() * cost);
    }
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

/// Copies past the caches. The output has dense rows and the source's type, and they share no memory.
fn stream_tiles(tiling: &Tiling, source: &View, out: &View, work: usize) -> Result {
    parallel::ranges(tiling.count(), work, &|indices| {
        memory::with_scratch(TRANSPOSED_TILE_BYTES, |spare| {
            let stream = Stream::open().expect("streaming repays only where it is possible");
            for tile in indices.map(|index| tiling.tile(index)) {
                let patch = |operand, view| Patch {
                    block: tiling.block(&tile, operand, view),
                    dtype: out.dtype,
                    rows: tile.rows,
                    columns: tile.columns,
                };
                // SAFETY: the tile lies inside both arrays, and nothing else touches this part of the output.
                unsafe { patch(1, source).stream_to(&patch(0, out), &stream, spare) };
            }
            Ok(())
        })
    })
}
