//! Convolution of images with a kernel of 3x3, by Winograd's method, with the operands of [`super::convolve`].
//!
//! The outputs are cut into tiles of 4x4. Transforming the weights and the inputs under a tile to 36 points leaves one
//! matrix product for each point, and a quarter of the multiplications. A group of tiles at a time is copied from any
//! layout, so the images are never transposed as a whole.
//!
//! A large value spreads its rounding error over its whole tile. So a 37th product multiplies the operands' energies,
//! by which [`recheck`] finds the results that may be spoilt, and sums them directly.

mod group;
mod points;
mod recheck;
mod recheck_weights;

use group::TileGroup;
use points::{Factors, POINTS, Points};

use super::Span;
use crate::error::Result;
use crate::kernel::finish::Finish;
use crate::kernel::gemm;
use crate::layout::Grid;
use crate::memory::{self, Buffer, Packing};
use crate::parallel;
use crate::simd::gemm::{Gemm, Multiply, TILE_ROWS};
use crate::simd::winograd::{FromInputs, FromOutputs, KERNEL, MIN_CHANNELS, REACH, Square, TILE, ToWeights, transform};
use crate::tensor::{Tensor, TensorMut};

/// With fewer outputs, transforming the weights costs more than the method saves.
const MIN_PIXELS: usize = 256;
/// A single image is nearly always one to predict for, and then the transformed weights are kept.
const MIN_PIXELS_OF_ONE_IMAGE: usize = 160;

/// Enough rows to repay fetching the weights of a point.
const GROUP_TILES: usize = 56;
/// Transformed weights beyond this size come from main memory, so the threads share a group and read them just once.
const CACHED_FACTOR_BYTES: usize = 2 << 20;

/// How much of both transformed operands the gradient for the weights holds at once, but at least so many tiles.
const ROUND_BYTES: usize = 4 << 20;
const LEAST_ROUND_TILES: usize = 128;
/// The tiles that one thread transforms at a time for that.
const SMALL_GROUP_TILES: usize = 8;

pub struct Winograd {
    /// The images, and the rows and columns of their outputs.
    outputs: [usize; 3],
    padding: [usize; 2],
    channels: usize,
    filters: usize,
}

impl Winograd {
    /// For a convolution that the method suits.
    pub fn new(spans: &[Span], images: usize, channels: usize, filters: usize) -> Option<Self> {
        let &[rows, columns] = spans else { return None };
        let plain = |span: &Span| (span.kernel, span.stride, span.dilation) == (KERNEL, 1, 1) && span.output >= TILE;
        let outputs = [images, rows.output, columns.output];
        let min_pixels = if images == 1 { MIN_PIXELS_OF_ONE_IMAGE } else { MIN_PIXELS };
        let repays = channels.min(filters) >= MIN_CHANNELS && outputs.iter().product::<usize>() >= min_pixels;
        let padding = [rows.padding, columns.padding];
        (spans.iter().all(plain) && repays).then_some(Self { outputs, padding, channels, filters })
    }

    fn tiles(&self) -> [usize; 3] {
        let [images, rows, columns] = self.outputs;
        [images, rows.div_ceil(TILE), columns.div_ceil(TILE)]
    }

    /// The outputs in even groups of at most this many tiles.
    fn groups(&self, most_tiles: usize) -> Grid<3> {
        let [images, down, across] = Grid::even(self.tiles(), most_tiles).block;
        Grid { sizes: self.outputs, block: [images, down * TILE, across * TILE] }
    }

    fn work<T>(&self, tiles: usize) -> usize {
        gemm::work::<T>(tiles * POINTS, self.filters, self.channels)
    }

    pub fn forward<T: Multiply>(&self, x: &Tensor, weights: &Tensor, finish: &Finish, out: &mut TensorMut) -> Result {
        let Self { channels, filters, .. } = *self;
        let factors = weights.packed("winograd", Factors::<T>::GROWTH, || Factors::<T>::new(weights))?;
        let finish = finish.rows()?;
        let epilogue = finish.epilogue(out.len() / filters, filters);

        let tiles = self.tiles().iter().product();
        let work = self.work::<T>(tiles);
        let threads = parallel::free_threads_for(work);
        let are_cached = factors.bytes() <= CACHED_FACTOR_BYTES;
        let share = if are_cached { tiles.div_ceil(2 * threads).max(TILE_ROWS) } else { tiles };
        let groups = self.groups(share.min(GROUP_TILES));
        let side_by_side = are_cached || groups.count() >= 4 * threads;

        parallel::each(out.blocks(groups), if side_by_side { work } else { 0 }, |(ranges, mut out)| {
            let group = TileGroup::new(ranges);
            let lens = [
                group.pixels_len(REACH, channels),
                Points::<T>::len(group.len(), channels),
                Points::<T>::len(group.len(), filters),
                group.pixels_len(TILE, filters),
            ];
            memory::with_scratches(lens, |[pixels, inputs, sums, outputs]| {
                let mut inputs = Points::new(inputs, channels);
                let mut sums = Points::new(sums, filters);
                group.transform::<_, T, REACH>(FromInputs, x, self.padding, pixels, &mut inputs)?;
                parallel::each(sums.matrices_mut().enumerate(), self.work::<T>(group.len()), |(point, sums)| {
                    gemm::run_in_order(Gemm::new(inputs.matrix(point), factors.of_point(point), sums))
                })?;
                group.transform_back(&sums, &factors, pixels, outputs)?;
                group.store(outputs, epilogue, self.outputs, &mut out)
            })
        })
    }

    /// Returns false if the caller has to convolve directly after all.
    pub fn weight_gradient<T: Multiply>(&self, x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result<bool> {
        let Self { channels, filters, .. } = *self;
        let mut sums = Buffer::<T>::dirty(Points::<T>::len(channels, filters))?;
        let mut sums = Points::new(&mut sums, filters);
        self.sum_points(x, gradient, &mut sums)?;

        let mut by_channel = Buffer::dirty(out.len())?;
        parallel::rows(&mut by_channel, KERNEL * KERNEL * filters, 4 * out.len(), |channel, taps| {
            transform(ToWeights, filters, sums.square(channel), (taps, Square::in_order(0, KERNEL, filters)));
            Ok(())
        })?;
        if !recheck_weights::mend([x, gradient], self.padding, &sums, &mut by_channel)? {
            return Ok(false);
        }
        out.assign(&Tensor::of_slice(&by_channel, &[channels, KERNEL, KERNEL, filters])?.permute(&[1, 2, 0, 3]))?;
        Ok(true)
    }

    /// Multiplies the points of the inputs by those of the gradient, and sums over all tiles, a round at a time.
    fn sum_points<T: Multiply>(&self, x: &Tensor, gradient: &Tensor, sums: &mut Points<T>) -> Result {
        let Self { channels, filters, .. } = *self;
        let grid = self.groups(SMALL_GROUP_TILES);
        let group_tiles = TileGroup::new(grid.ranges(0)).len();
        let most_tiles = (ROUND_BYTES / (POINTS * (channels + filters) * size_of::<T>())).max(LEAST_ROUND_TILES);
        let round = grid.count().div_ceil(grid.count().div_ceil(most_tiles / group_tiles));
        let mut inputs = Buffer::dirty(Points::<T>::len(round * group_tiles, channels))?;
        let mut outputs = Buffer::dirty(Points::<T>::len(round * group_tiles, filters))?;

        for first in (0..grid.count()).step_by(round) {
            let groups = (first..grid.count().min(first + round)).map(|index| TileGroup::new(grid.ranges(index)));
            let tiles = groups.clone().map(|group| group.len()).sum();
            let mut inputs = Points::new(&mut inputs[..Points::<T>::len(tiles, channels)], channels);
            let mut outputs = Points::new(&mut outputs[..Points::<T>::len(tiles, filters)], filters);
            let mut unwritten = [inputs.reborrow(), outputs.reborrow()];
            let pieces = groups.map(|group| (unwritten.each_mut().map(|rest| rest.split_off(group.len())), group));
            parallel::each(pieces, 2 * tiles * POINTS * (channels + filters), |([mut inputs, mut outputs], group)| {
                memory::with_scratch(group.pixels_len(REACH, channels.max(filters)), |pixels| {
                    group.transform::<_, T, REACH>(FromInputs, x, self.padding, pixels, &mut inputs)?;
                    group.transform::<_, T, TILE>(FromOutputs, gradient, [0; 2], pixels, &mut outputs)
                })
            })?;
            parallel::each(sums.matrices_mut().enumerate(), self.work::<T>(tiles), |(point, sums)| {
                gemm::run(
                    Gemm::new(inputs.matrix(point).transposed(), outputs.matrix(point), sums)
                        .accumulating_if(first > 0),
                )
            })?;
        }
        Ok(())
    }
}
