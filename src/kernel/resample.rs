//! Making new rows and columns of images `[..., height, width, channels]` from the old ones.

use super::take::take_rows;
use crate::dtype::{Element, Real, with_bits, with_real};
use crate::error::Result;
use crate::memory::{self, Buffer};
use crate::parallel;
use crate::simd::{stream, vectorize};
use crate::tensor::{Tensor, TensorMut};

/// For each new row or column, the old ones that it is a weighted sum of.
#[derive(Default)]
pub struct Weights {
    taps: Vec<(usize, f64)>,
    ends: Vec<usize>,
}

impl Weights {
    /// Adds the next row or column. Weights that are to be normalised are scaled to a sum of 1.
    pub fn add(&mut self, taps: impl IntoIterator<Item = (usize, f64)>, normalise: bool) -> Result {
        let start = self.taps.len();
        for tap in taps {
            memory::reserve(&mut self.taps, 1)?;
            self.taps.push(tap);
        }
        let total: f64 = self.taps[start..].iter().map(|tap| tap.1).sum();
        if normalise && total != 0.0 {
            self.taps[start..].iter_mut().for_each(|tap| tap.1 /= total);
        }
        memory::reserve(&mut self.ends, 1)?;
        self.ends.push(self.taps.len());
        Ok(())
    }

    /// For each of the `old` rows or columns, the new ones that it is part of. Blending by these gives the gradient.
    pub fn transposed(&self, old: usize) -> Result<Self> {
        let by_old = |new| self.taps_of(new).iter().map(move |&(old, weight)| (old, new, weight));
        let mut taps = memory::collect((0..self.ends.len()).flat_map(by_old))?;
        taps.sort_unstable_by_key(|&(old, new, _)| (old, new));
        Ok(Self {
            ends: memory::collect((0..old).map(|row| taps.partition_point(|tap| tap.0 <= row)))?,
            taps: memory::collect(taps.iter().map(|&(_, new, weight)| (new, weight)))?,
        })
    }

    #[inline(always)]
    fn taps_of(&self, index: usize) -> &[(usize, f64)] {
        &self.taps[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    /// Writes new row number `index` from `rows`, which are as long as `out`.
    #[inline(always)]
    fn apply<T: Real>(&self, index: usize, rows: &[T], out: &mut [T]) {
        out.fill(T::ZERO);
        for &(row, weight) in self.taps_of(index) {
            let row = &rows[row * out.len()..];
            let weight = T::of(weight);
            out.iter_mut().zip(row).for_each(|(sum, &value)| *sum += weight * value);
        }
    }
}

/// The height, width and channels.
fn sizes(images: &Tensor) -> [usize; 3] {
    std::array::from_fn(|axis| images.shape()[images.rank() - 3 + axis])
}

/// Takes the pixels at these rows and columns. `out` has the type of `images`.
pub fn pick(images: &Tensor, rows: &[usize], columns: &[usize], out: &mut TensorMut) -> Result {
    with_bits!(images.dtype(), T => {
        let pixels = images.bits().values::<T>()?;
        let streams = out.repays_streaming(size_of_val(&pixels[..]), columns.len() * sizes(images)[2]);
        out.bits().write(|out| pick_pixels(&pixels, sizes(images), [rows, columns], streams, out))
    })
}

fn pick_pixels<T: Element>(
    pixels: &[T],
    [height, width, channels]: [usize; 3],
    [rows, columns]: [&[usize]; 2],
    streams: bool,
    out: &mut [T],
) -> Result {
    let row_len = width * channels;
    let new_row_len = columns.len() * channels;
    let work = out.len();
    let source_row = |row: usize| row / rows.len() * height + rows[row % rows.len()];
    parallel::row_runs(out, new_row_len, work, &|first, run| {
        let new_rows = first..first + run.len() / new_row_len;
        let mut picked = Buffer::dirty(new_row_len)?;
        stream::fill(run, streams, |run| {
            for row in new_rows {
                if row == first || source_row(row) != source_row(row - 1) {
                    take_rows(&pixels[source_row(row) * row_len..][..row_len], channels, columns, &mut picked);
                }
                run.push(&picked);
            }
        });
        Ok(())
    })
}

/// Blends the rows, then the columns of the result.
pub fn blend(images: &Tensor, rows: &Weights, columns: &Weights, out: &mut TensorMut) -> Result {
    with_real!(out.dtype(), T => {
        let pixels = images.values::<T>()?;
        out.write(|out| blend_pixels(&pixels, sizes(images), rows, columns, out))
    })
}

fn blend_pixels<T: Real>(pixels: &[T], sizes: [usize; 3], rows: &Weights, columns: &Weights, out: &mut [T]) -> Result {
    let [height, width, channels] = sizes;
    let new_height = rows.ends.len();
    let new_row_len = columns.ends.len() * channels;
    parallel::row_runs(out, new_row_len, 4 * (pixels.len() + out.len()), &|first, run| {
        let mut blended = Buffer::dirty(width * channels)?;
        vectorize!(for (row, out) in (first..).zip(run.chunks_exact_mut(new_row_len)) {
            rows.apply(row % new_height, &pixels[row / new_height * height * width * channels..], &mut blended);
            for (column, pixel) in out.chunks_exact_mut(channels).enumerate() {
                columns.apply(column, &blended, pixel);
            }
        });
        Ok(())
    })
}
