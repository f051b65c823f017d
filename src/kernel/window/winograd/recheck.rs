//! Finding the results that Winograd's method has spoilt, and summing them directly.
//!
//! The method mixes all the values under a tile, so its rounding error grows with the largest of them, even for a
//! result whose own terms are small. That error is in proportion to the root of the result's *energy*: the sum, over
//! what the product adds up, of the squares in one operand's tile times the squares in the other's. An ordinary result
//! is about a sixth of that root. One that is far smaller may be mostly error, and is not trusted; nor is one whose
//! energy is out of range, which also confines NaN and the infinities to their windows.

use super::points::Factors;
use crate::dtype::Real;
use crate::error::Result;
use crate::kernel::gemm;
use crate::memory;
use crate::simd::block::copy_slice;
use crate::simd::gemm::{Gemm, Matrix, MatrixMut, Multiply, tile_columns};
use crate::simd::vectorize;
use crate::simd::winograd::{KERNEL, MIN_CHANNELS, Square, TILE};

/// A result this many times smaller than the root of its energy is lost. One ordinary result in 200 is, by chance.
pub(super) const LOST: f64 = 1024.0;
/// One in 13 is faint by chance, so a pixel that is faint for most of a run of filters lies next to far larger ones.
const FAINT: f64 = 64.0;
/// How many results are tested at once. No convolution that suits the method has fewer filters.
pub(super) const RUN: usize = MIN_CHANNELS;
/// A product sums all of some results in about the time that one in this many take singly.
const SINGLE_SHARE: usize = 48;
const PIXELS: usize = TILE * TILE;
/// How many pixels are multiplied at once.
const BATCH_PIXELS: usize = 96;

/// Whether a result with this square stands out from its rounding error.
#[inline(always)]
fn stands_out<T: Real>(square: T, energy: T, ratio: f64) -> bool {
    square * T::of(ratio * ratio) > energy
}

#[inline(always)]
pub(super) fn is_trusted<T: Real>(result: T, energy: T, ratio: f64) -> bool {
    stands_out(result * result, energy, ratio) | ((result == T::ZERO) & (energy == T::ZERO))
}

/// A tile of output pixels, in dense blocks of inputs and outputs.
pub struct Tile<'a, T> {
    pub inputs: Square,
    pub outputs: Square,
    /// The rows and columns that lie inside the image.
    pub sizes: [usize; 2],
    /// One for each filter.
    pub energies: &'a [T],
}

impl<T: Real> Tile<'_, T> {
    /// Lists the filters for which some pixel's result may be lost.
    #[inline(always)]
    fn find_lost_filters(&self, outputs: &[T], lost: &mut Vec<usize>) {
        for next in (0..self.energies.len()).step_by(RUN) {
            // The last run moves back to overlap its neighbour.
            let first = next.min(self.energies.len() - RUN);
            let (mut least, mut largest) = ([T::HIGHEST; RUN], [T::ZERO; RUN]);
            for row in 0..self.sizes[0] {
                for column in 0..self.sizes[1] {
                    let results = &outputs[self.outputs.at(row, column) + first..][..RUN];
                    for lane in 0..RUN {
                        least[lane] = least[lane].smaller(results[lane].abs());
                        largest[lane] = largest[lane].larger(results[lane].abs());
                    }
                }
            }
            // Through memory, or the compiler shapes the loop above for the mask and splits its vectors.
            let (least, largest) = std::hint::black_box((least, largest));
            let energies = &self.energies[first..][..RUN];
            let mask = lost_mask(&least, energies) | lost_mask(&largest, energies);
            set_bits(mask >> (next - first)).for_each(|lane| lost.push(next + lane));
        }
    }
}

/// The rows of inputs under a kernel.
type Patch<'a, T> = [&'a [T]; KERNEL];

/// Mends the outputs of some tiles, which lie in one dense block.
pub struct Mending<'a, T: Real> {
    factors: &'a Factors<T>,
    inputs: &'a [T],
    /// The filters whose results in the present tile may be lost.
    lost: Vec<usize>,
    /// The pixels for which a product sums all results, each with its place among the outputs.
    direct: Vec<(Patch<'a, T>, usize)>,
}

impl<'a, T: Multiply> Mending<'a, T> {
    pub fn new(factors: &'a Factors<T>, inputs: &'a [T]) -> Self {
        Self { factors, inputs, lost: Vec::new(), direct: Vec::new() }
    }

    /// Mends a few results at once, and notes the pixels that need more.
    pub fn check(&mut self, tile: &Tile<T>, outputs: &mut [T]) {
        self.lost.clear();
        vectorize!(tile.find_lost_filters(outputs, &mut self.lost));
        if !self.lost.is_empty() {
            self.mend_tile(tile, outputs);
        }
    }

    pub fn finish(self, outputs: &mut [T]) -> Result {
        self.direct.chunks(BATCH_PIXELS).try_for_each(|pixels| self.multiply(pixels, outputs))
    }

    fn mend_tile(&mut self, tile: &Tile<T>, outputs: &mut [T]) {
        let Self { factors, inputs, lost, direct } = self;
        let count = tile.energies.len();
        let most = count.div_ceil(SINGLE_SHARE);
        let inputs = *inputs;
        let patch = |pixel: usize| -> Patch<T> {
            let row = |down| &inputs[tile.inputs.at(pixel / TILE + down, pixel % TILE)..][..KERNEL * factors.channels];
            std::array::from_fn(row)
        };
        let places: [usize; PIXELS] = std::array::from_fn(|pixel| tile.outputs.at(pixel / TILE, pixel % TILE));
        // A bit for each pixel that is not settled yet.
        let mut open = (0..tile.sizes[0]).fold(0, |open, row| open | ((1 << tile.sizes[1]) - 1) << (row * TILE));
        if lost.len() > count / 3 {
            for pixel in set_bits(open) {
                let results = &mut outputs[places[pixel]..][..count];
                if count_untrusted(&results[..RUN], &tile.energies[..RUN], FAINT) > RUN / 2 {
                    let is_zero = |row: &[T]| vectorize!(row.iter().fold(true, |zero, &x| zero & (x == T::ZERO)));
                    if factors.are_finite && patch(pixel).into_iter().all(is_zero) {
                        results.fill(T::ZERO);
                    } else {
                        direct.push((patch(pixel), places[pixel]));
                    }
                    open &= !(1 << pixel);
                }
            }
        }
        let mut summed = [0; PIXELS];
        for &filter in &*lost {
            let energy = tile.energies[filter];
            for pixel in set_bits(open & lost_mask(&places.map(|place| outputs[place + filter]), &[energy; PIXELS])) {
                let Some(sum) = sum_if_small(factors, patch(pixel), filter, energy) else { continue };
                (outputs[places[pixel] + filter], summed[pixel]) = (sum, summed[pixel] + 1);
                if summed[pixel] > most {
                    direct.push((patch(pixel), places[pixel]));
                    open &= !(1 << pixel);
                }
            }
        }
    }

    /// Writes all results of these pixels.
    fn multiply(&self, pixels: &[(Patch<T>, usize)], outputs: &mut [T]) -> Result {
        let weights = self.factors.direct.panels();
        let (terms, count) = weights.sizes();
        let rows = pixels.len();
        memory::with_scratches([rows * terms, rows * count], |[patches, sums]| {
            let inputs = pixels.iter().flat_map(|(patch, _)| patch);
            inputs.zip(patches.chunks_exact_mut(terms / KERNEL)).for_each(|(row, patch)| copy_slice(row, patch));
            let patches = Matrix::new(patches, rows, terms, terms);
            gemm::run_in_order(Gemm::new(patches, weights, MatrixMut::new_mut(sums, rows, count, count)))?;
            for (&(_, place), sums) in pixels.iter().zip(sums.chunks_exact(count)) {
                copy_slice(sums, &mut outputs[place..][..count]);
            }
            Ok(())
        })
    }
}

#[inline(never)]
fn sum_if_small<T: Multiply>(factors: &Factors<T>, patch: Patch<T>, filter: usize, energy: T) -> Option<T> {
    let mut sum = Sum::new(energy);
    let (panel, place) = factors.direct.panels().panel_of(filter);
    for (inputs, weights) in patch.into_iter().zip(panel.chunks_exact(panel.len() / KERNEL)) {
        for (&x, &weight) in inputs.iter().zip(weights[place..].iter().step_by(tile_columns::<T>())) {
            if x != T::ZERO || !factors.are_finite {
                sum.add(x, weight)?;
            }
        }
    }
    Some(sum.total())
}

#[inline(always)]
pub(super) fn count_untrusted<T: Real>(results: &[T], energies: &[T], ratio: f64) -> usize {
    let mut count = 0u32;
    for (&result, &energy) in results.iter().zip(energies) {
        count += u32::from(!is_trusted(result, energy, ratio));
    }
    count as usize
}

/// A bit for each result that is lost.
#[inline(always)]
fn lost_mask<T: Real, const N: usize>(results: &[T; N], energies: &[T]) -> u32 {
    let mut mask = 0;
    for lane in 0..N {
        mask |= u32::from(!is_trusted(results[lane], energies[lane], LOST)) << lane;
    }
    mask
}

#[inline(always)]
fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = std::num::NonZero::new(mask)?.trailing_zeros();
        mask &= mask - 1;
        Some(lowest as usize)
    })
}

/// The direct sum for a lost result. It is called off once the terms stand out from the energy: then they only happened
/// to cancel, and the error is small beside them. Ordinary data shows that within a few terms.
pub(super) struct Sum<T> {
    total: f64,
    squares: T,
    energy: T,
}

impl<T: Real> Sum<T> {
    pub fn new(energy: T) -> Self {
        Self { total: 0.0, squares: T::ZERO, energy }
    }

    #[inline(always)]
    pub fn add(&mut self, a: T, b: T) -> Option<()> {
        self.total += a.cast::<f64>() * b.cast::<f64>();
        self.squares += (a * b).powi(2);
        (!stands_out(self.squares, self.energy, LOST)).then_some(())
    }

    fn total(self) -> T {
        T::of(self.total)
    }
}
