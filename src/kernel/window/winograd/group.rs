//! The tiles that go through Winograd's method together.

use std::ops::Range;

use super::points::{Factors, Points};
use super::recheck::{Mending, Tile};
use crate::dtype::Real;
use crate::error::Result;
use crate::layout::Slice;
use crate::parallel;
use crate::simd::gemm::{Epilogue, MatrixMut, Multiply};
use crate::simd::winograd::{REACH, Square, TILE, ToOutputs, Transform, transform};
use crate::tensor::{Tensor, TensorMut};

/// Some images, rows and columns of the outputs.
pub struct TileGroup {
    ranges: [Range<usize>; 3],
    /// The tiles along each of them.
    tiles: [usize; 3],
}

impl TileGroup {
    pub fn new(ranges: [Range<usize>; 3]) -> Self {
        Self { tiles: [ranges[0].len(), ranges[1].len().div_ceil(TILE), ranges[2].len().div_ceil(TILE)], ranges }
    }

    /// The number of tiles.
    pub fn len(&self) -> usize {
        self.tiles.iter().product()
    }

    /// The dense pixels that hold a square of this side for each tile.
    fn shape(&self, side: usize, channels: usize) -> [usize; 4] {
        let [images, down, across] = self.tiles;
        [images, (down - 1) * TILE + side, (across - 1) * TILE + side, channels]
    }

    pub fn pixels_len(&self, side: usize, channels: usize) -> usize {
        self.shape(side, channels).iter().product()
    }

    /// Where a tile starts in pixels of that shape. Its row is counted over all the images.
    fn square(&self, [_, height, width, channels]: [usize; 4], row: usize, column: usize) -> Square {
        let top = row / self.tiles[1] * height + row % self.tiles[1] * TILE;
        Square { start: (top * width + column * TILE) * channels, down: width * channels, across: channels }
    }

    /// Copies what lies under the tiles to `pixels`, and transforms a square of `SIDE` of them for each tile. Zeros
    /// surround the images, with `padding` of them in front.
    pub fn transform<X: Transform<SIDE, REACH> + Copy + Sync, T: Multiply, const SIDE: usize>(
        &self,
        kind: X,
        images: &Tensor,
        padding: [usize; 2],
        pixels: &mut [T],
        points: &mut Points<T>,
    ) -> Result {
        let channels = points.columns();
        let shape = self.shape(SIDE, channels);
        let pixels = &mut pixels[..shape.iter().product()];
        self.load(images, padding, shape, pixels)?;
        let across = self.tiles[2];
        points.write_squares(|tile, to| {
            transform(kind, channels, (pixels, self.square(shape, tile / across, tile % across)), to);
        })
    }

    fn load<T: Real>(&self, images: &Tensor, padding: [usize; 2], shape: [usize; 4], pixels: &mut [T]) -> Result {
        let mut from = self.ranges.clone();
        let mut to = [0..shape[0], 0..0, 0..0];
        for axis in [1, 2] {
            let first = self.ranges[axis].start;
            let inside = |padded: usize| padded.saturating_sub(padding[axis - 1]).min(images.shape()[axis]);
            from[axis] = inside(first)..inside(first + shape[axis]);
            let skipped = padding[axis - 1].saturating_sub(first).min(shape[axis]);
            to[axis] = skipped..skipped + from[axis].len();
        }
        let [_, height, width, channels] = shape;
        for (row, values) in pixels.chunks_exact_mut(width * channels).enumerate() {
            let kept = if to[1].contains(&(row % height)) { to[2].clone() } else { 0..0 };
            values[..kept.start * channels].fill(T::ZERO);
            values[kept.end * channels..].fill(T::ZERO);
        }
        let images = images.slice_axes(&from.map(Slice::from));
        TensorMut::of_slice(pixels, &shape)?.slice_axes(&to.map(Slice::from)).assign(&images)
    }

    /// Writes the dense `outputs` for these sums, and mends them from the `inputs` that they came from.
    pub fn transform_back<T: Multiply>(
        &self,
        sums: &Points<T>,
        factors: &Factors<T>,
        inputs: &[T],
        outputs: &mut [T],
    ) -> Result {
        let [_, down, across] = self.tiles;
        let filters = sums.columns();
        let input_shape = self.shape(REACH, factors.channels);
        let output_shape = self.shape(TILE, filters);
        let inside = |axis: usize, tile: usize| TILE.min(self.ranges[axis].len() - tile * TILE);
        parallel::rows(outputs, TILE * TILE * across * filters, 6 * outputs.len(), |row, outputs| {
            let tiles = (0..across).map(|column| Tile {
                inputs: self.square(input_shape, row, column),
                outputs: self.square(output_shape, 0, column),
                sizes: [inside(1, row % down), inside(2, column)],
                energies: sums.energies(row * across + column),
            });
            let mut mending = Mending::new(factors, inputs);
            for (column, tile) in tiles.enumerate() {
                transform(ToOutputs, filters, sums.square(row * across + column), (outputs, tile.outputs));
                mending.check(&tile, outputs);
            }
            mending.finish(outputs)
        })
    }

    /// Finishes the dense outputs and copies them to `out`. The epilogue has a row for each pixel of `all_outputs`.
    pub fn store<T: Real>(
        &self,
        outputs: &mut [T],
        epilogue: Epilogue<T>,
        all_outputs: [usize; 3],
        out: &mut TensorMut,
    ) -> Result {
        let shape @ [_, height, width, filters] = self.shape(TILE, out.shape()[3]);
        let [images, rows, columns] = &self.ranges;
        if !epilogue.is_none() {
            parallel::rows(outputs, width * filters, outputs.len(), |index, values| {
                let row = rows.start + index % height;
                let first = ((images.start + index / height) * all_outputs[1] + row) * all_outputs[2] + columns.start;
                if rows.contains(&row) {
                    let pixels = MatrixMut::new_mut(values, columns.len(), filters, filters);
                    epilogue.part(first..first + columns.len(), 0..filters).apply(pixels);
                }
                Ok(())
            })?;
        }
        let slices = self.ranges.clone().map(|range| Slice::from(0..range.len()));
        out.assign(&Tensor::of_slice(outputs, &shape)?.slice_axes(&slices))
    }
}
