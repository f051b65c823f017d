//! Convolution of images with a kernel of 3x3, by Winograd's method, with the operands of [`super::convolve`].
//!
//! The outputs are cut into tiles of 4x4. Transforming the weights and the inputs under a tile to 36 points leaves one
//! matrix product for each point, and a quarter of the multiplications. A block of tiles at a time is copied from any
//! layout, so the images are never transposed as a whole.
//!
//! A large value spreads its rounding error over its whole tile. So a 37th product multiplies the operands' energies,
//! by which [`recheck`] finds the results that may be spoilt, and sums them directly.

use std::ops::Range;

use super::Span;
use super::recheck::{self, Filters, Tile};
use crate::dtype::Real;
use crate::error::Result;
use crate::kernel::matmul::{self, gemm};
use crate::layout::{Grid, Slice};
use crate::memory::Buffer;
use crate::parallel;
use crate::simd::gemm::{Gemm, Matrix, MatrixMut, Product};
use crate::simd::vectorize;
use crate::simd::winograd::{
    FromInputs, FromOutputs, FromWeights, KERNEL, MIN_CHANNELS, REACH, Square, TILE, ToOutputs, ToWeights, Transform,
    transform,
};
use crate::tensor::{Tensor, TensorMut};

/// The energies count as the last point.
const ENERGY: usize = REACH * REACH;
const POINTS: usize = ENERGY + 1;
/// Enough rows to repay fetching the weights of a point.
const BLOCK_TILES: usize = 56;
/// With fewer outputs, transforming the weights costs more than the method saves.
const MIN_PIXELS: usize = 256;
/// How much of both transformed operands the gradient for the weights holds at once.
const ROUND_BYTES: usize = 8 << 20;

/// The outputs of a convolution, cut into blocks of tiles along the batch, the rows and the columns.
pub struct Winograd {
    grid: Grid<3>,
    /// The tiles in a whole block.
    block_tiles: usize,
    padding: [usize; 2],
    channels: usize,
    filters: usize,
}

impl Winograd {
    /// For a convolution that the method suits.
    pub fn new(spans: &[Span], images: usize, channels: usize, filters: usize) -> Option<Self> {
        let &[rows, columns] = spans else { return None };
        let plain = |span: &Span| (span.kernel, span.stride, span.dilation) == (KERNEL, 1, 1) && span.output >= TILE;
        let repays = channels.min(filters) >= MIN_CHANNELS && images * rows.output * columns.output >= MIN_PIXELS;
        (spans.iter().all(plain) && repays).then(|| {
            let tiles = [images, rows.output.div_ceil(TILE), columns.output.div_ceil(TILE)];
            let [batch, down, across] = Grid::even(tiles, BLOCK_TILES).block;
            let grid =
                Grid { sizes: [images, rows.output, columns.output], block: [batch, down * TILE, across * TILE] };
            let padding = [rows.padding, columns.padding];
            Self { grid, block_tiles: batch * down * across, padding, channels, filters }
        })
    }

    /// For the gradient for the inputs, which convolves that of the outputs with the [`mirrored`] weights.
    pub fn backwards(spans: &[Span], images: usize, channels: usize, filters: usize) -> Option<Self> {
        let &[rows, columns] = spans else { return None };
        let reversed = |span: Span| {
            let padding = (KERNEL - 1).checked_sub(span.padding)?;
            Some(Span { input: span.output, output: span.input, padding, ..span })
        };
        Self::new(&[reversed(rows)?, reversed(columns)?], images, filters, channels)
    }

    fn work<T>(&self, blocks: usize) -> usize {
        matmul::work::<T>(blocks * self.block_tiles * POINTS, self.filters, self.channels)
    }

    pub fn forward<T: Gemm>(&self, x: &Tensor, weights: &Tensor, bias: Option<&[T]>, out: &mut TensorMut) -> Result {
        let Self { channels, filters, .. } = *self;
        let pairs = channels * filters;
        let mut factors = Points::<T>::dirty(channels, filters)?;
        let weights = weights.values()?;
        let to = factors.square(0);
        transform(FromWeights, pairs, (&weights, Square::in_order(0, KERNEL, pairs)), (&mut factors.values, to));

        let direct = Filters::new(&weights, filters, factors.energies());
        parallel::each(out.blocks(self.grid), self.work::<T>(self.grid.count()), |(ranges, mut out)| {
            let block = TileGroup::new(ranges);
            let (pixels, inputs) = block.points::<_, T, REACH>(FromInputs, x, self.padding)?;
            let mut sums = Points::dirty(inputs.rows, filters)?;
            for (point, c) in sums.matrices_mut().enumerate() {
                matmul::multiply(inputs.matrix(point), factors.matrix(point), c)?;
            }
            drop(inputs);
            let mut outputs = block.outputs(&sums)?;
            direct.mend(block.each_tile(channels, &sums), &pixels, &mut outputs)?;
            block.store(&mut outputs, bias, &mut out)
        })
    }

    /// Returns false if the caller has to convolve directly after all.
    pub fn weight_gradient<T: Gemm>(&self, x: &Tensor, gradient: &Tensor, out: &mut [T]) -> Result<bool> {
        let Self { channels, filters, .. } = *self;
        let block_bytes = self.block_tiles * POINTS * (channels + filters) * size_of::<T>();
        let blocks = self.grid.count();
        let round = (ROUND_BYTES / block_bytes).max(2);
        let mut sums = Points::<T>::dirty(channels, filters)?;
        for first in (0..blocks).step_by(round) {
            let mut operands: Vec<_> = (first..blocks.min(first + round)).map(|index| (index, None)).collect();
            let work = self.work::<T>(operands.len());
            parallel::each(operands.iter_mut(), work, |(index, pair)| {
                let block = TileGroup::new(self.grid.ranges(*index));
                let inputs = block.points::<_, T, REACH>(FromInputs, x, self.padding)?.1;
                *pair = Some((inputs, block.points::<_, T, TILE>(FromOutputs, gradient, [0; 2])?.1));
                Ok(())
            })?;
            parallel::each(sums.matrices_mut().enumerate(), work, |(point, mut c)| {
                for (index, pair) in &operands {
                    let Some((inputs, outputs)) = pair else { unreachable!("every block was transformed") };
                    let a = inputs.matrix(point).transposed();
                    let b = outputs.matrix(point);
                    gemm(Product { a, b, c: c.reborrow(), alpha: T::ONE, beta: T::one_if(*index > 0) })?;
                }
                Ok(())
            })?;
        }
        let pairs = channels * filters;
        transform(ToWeights, pairs, (&sums.values, sums.square(0)), (out, Square::in_order(0, KERNEL, pairs)));
        recheck::mend_weight_gradient([x, gradient], self.padding, sums.energies(), out)
    }
}

/// The weights turned by half a circle, with their inputs and outputs exchanged.
pub fn mirrored<'a>(weights: &Tensor<'a>) -> Tensor<'a> {
    weights.flip(0).flip(1).swap_axes(2, 3)
}

/// A matrix for each point.
struct Points<T: Real> {
    values: Buffer<T>,
    rows: usize,
    columns: usize,
    /// The matrices are an odd number of cache lines apart, or a transform would crowd them into a few cache sets.
    step: usize,
}

impl<T: Gemm> Points<T> {
    fn dirty(rows: usize, columns: usize) -> Result<Self> {
        let line = 64 / size_of::<T>();
        let step = ((rows * columns).div_ceil(line) | 1) * line;
        Ok(Self { values: Buffer::dirty(POINTS * step)?, rows, columns, step })
    }

    /// This row of every matrix.
    fn square(&self, row: usize) -> Square {
        Square::in_order(row * self.columns, REACH, self.step)
    }

    fn matrix(&self, point: usize) -> Matrix<'_, T> {
        Matrix::new(&self.values[point * self.step..], self.rows, self.columns, self.columns)
    }

    fn energies(&self) -> &[T] {
        &self.values[ENERGY * self.step..][..self.rows * self.columns]
    }

    fn matrices_mut(&mut self) -> impl ExactSizeIterator<Item = MatrixMut<'_, T>> + Send {
        let rows = self.rows;
        let columns = self.columns;
        self.values.chunks_mut(self.step).map(move |values| MatrixMut::new_mut(values, rows, columns, columns))
    }
}

/// Some images, rows and columns of the outputs.
struct TileGroup {
    ranges: [Range<usize>; 3],
    /// The tiles along each of them.
    tiles: [usize; 3],
}

impl TileGroup {
    fn new(ranges: [Range<usize>; 3]) -> Self {
        Self { tiles: [ranges[0].len(), ranges[1].len().div_ceil(TILE), ranges[2].len().div_ceil(TILE)], ranges }
    }

    /// The shape that holds a square of this side for each tile.
    fn shape(&self, side: usize, channels: usize) -> [usize; 4] {
        let [images, down, across] = self.tiles;
        [images, (down - 1) * TILE + side, (across - 1) * TILE + side, channels]
    }

    /// Where each tile starts in dense pixels of that shape.
    fn squares(&self, [_, height, width, channels]: [usize; 4]) -> impl Iterator<Item = Square> {
        let [images, down, across] = self.tiles;
        let rows = (0..images).flat_map(move |image| (0..down).map(move |tile| image * height + tile * TILE));
        let corners = rows.flat_map(move |row| (0..across).map(move |tile| row * width + tile * TILE));
        corners.map(move |corner| Square { start: corner * channels, down: width * channels, across: channels })
    }

    fn each_tile<'a, T: Gemm>(&self, channels: usize, sums: &'a Points<T>) -> impl Iterator<Item = Tile<'a, T>> {
        let [_, down, across] = self.tiles;
        let filters = sums.columns;
        let squares = self.squares(self.shape(REACH, channels)).zip(self.squares(self.shape(TILE, filters)));
        let tiles = squares.zip(sums.energies().chunks_exact(filters)).enumerate();
        tiles.map(move |(number, ((inputs, outputs), energies))| {
            let inside = |axis: usize, tile: usize| TILE.min(self.ranges[axis].len() - tile * TILE);
            Tile { inputs, outputs, sizes: [inside(1, number / across % down), inside(2, number % across)], energies }
        })
    }

    /// The dense pixels under the tiles, and the transform of a square of `SIDE` of them for each tile. Zeros surround the
    /// images, with `padding` of them in front.
    fn points<X: Transform<SIDE, REACH> + Copy, T: Gemm, const SIDE: usize>(
        &self,
        kind: X,
        images: &Tensor,
        padding: [usize; 2],
    ) -> Result<(Buffer<T>, Points<T>)> {
        let shape @ [.., channels] = self.shape(SIDE, images.shape()[3]);
        let pixels = self.load::<T>(images, padding, shape)?;
        let mut points = Points::dirty(self.tiles.iter().product(), channels)?;
        for (tile, from) in self.squares(shape).enumerate() {
            let to = points.square(tile);
            transform(kind, channels, (&pixels, from), (&mut points.values, to));
        }
        Ok((pixels, points))
    }

    fn load<T: Real>(&self, images: &Tensor, padding: [usize; 2], shape: [usize; 4]) -> Result<Buffer<T>> {
        let mut from = self.ranges.clone();
        let mut to = [0..shape[0], 0..0, 0..0];
        for axis in [1, 2] {
            let first = self.ranges[axis].start;
            let padding = padding[axis - 1];
            let inside = |padded: usize| padded.saturating_sub(padding).min(images.shape()[axis]);
            from[axis] = inside(first)..inside(first + shape[axis]);
            let skipped = padding.saturating_sub(first);
            to[axis] = skipped..skipped + from[axis].len();
        }
        let whole = to[1].len() == shape[1] && to[2].len() == shape[2];
        let mut pixels = (if whole { Buffer::dirty } else { Buffer::zeroed })(shape.iter().product())?;
        TensorMut::of_slice(&mut pixels, &shape)?
            .slice_axes(&to.map(Slice::from))
            .assign(&images.slice_axes(&from.map(Slice::from)))?;
        Ok(pixels)
    }

    fn outputs<T: Gemm>(&self, sums: &Points<T>) -> Result<Buffer<T>> {
        let shape @ [.., filters] = self.shape(TILE, sums.columns);
        let mut pixels = Buffer::dirty(shape.iter().product())?;
        for (tile, to) in self.squares(shape).enumerate() {
            transform(ToOutputs, filters, (&sums.values, sums.square(tile)), (&mut pixels, to));
        }
        Ok(pixels)
    }

    fn store<T: Gemm>(&self, pixels: &mut [T], bias: Option<&[T]>, out: &mut TensorMut) -> Result {
        let shape @ [.., filters] = self.shape(TILE, out.shape()[3]);
        if let Some(bias) = bias {
            vectorize!(pixels.chunks_exact_mut(filters).for_each(|pixel| super::add(bias, pixel)));
        }
        let slices = self.ranges.clone().map(|range| Slice::from(0..range.len()));
        out.assign(&Tensor::of_slice(pixels, &shape)?.slice_axes(&slices))
    }
}
