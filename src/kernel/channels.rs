//! Batch normalisation's passes over dense values whose channels come last.

use super::map::{pick, sliced};
use crate::dtype::Real;
use crate::error::Result;
use crate::memory::Buffer;
use crate::parallel;
use crate::simd::vectorize;

/// Pixels with few channels are joined into rows of about this many values, so that the loops fill their vectors.
const ROW_LEN: usize = 256;
/// The rows that are added to the sums at once.
const ROWS_TOGETHER: usize = 4;
const SEGMENT_LEN: usize = 32 << 10;
const MOST_SEGMENTS: usize = 256;

/// A value for each channel, repeated for each pixel of a row.
pub struct PerChannel<T: Real> {
    row: Buffer<T>,
    channels: usize,
}

impl<T: Real> PerChannel<T> {
    pub fn new(channels: usize, value: impl Fn(usize) -> f64) -> Result<Self> {
        let mut row = Buffer::dirty((ROW_LEN / channels).max(1) * channels)?;
        row[..channels].iter_mut().enumerate().for_each(|(channel, place)| *place = T::of(value(channel)));
        (channels..row.len()).step_by(channels).for_each(|start| row.copy_within(..channels, start));
        Ok(Self { row, channels })
    }
}

/// For each channel, the sums of both `terms` of `x`'s deviation from its centre and of `other`'s value. They are cut by
/// the sizes alone, so they do not depend on the threads.
pub fn sums<T: Real>(
    x: &[T],
    other: &[T],
    centres: &PerChannel<f64>,
    terms: impl Fn(f64, f64) -> [f64; 2] + Sync,
) -> Result<[Buffer<f64>; 2]> {
    let width = centres.row.len();
    let segment_len = SEGMENT_LEN.max(x.len().div_ceil(MOST_SEGMENTS)).next_multiple_of(ROWS_TOGETHER * width);
    let mut partial = Buffer::<f64>::zeroed(x.len().div_ceil(segment_len) * 2 * width)?;
    parallel::rows(&mut partial, 2 * width, x.len(), |segment, sums| {
        let (first, second) = sums.split_at_mut(width);
        let own = segment * segment_len..x.len().min((segment + 1) * segment_len);
        let rest = own.end - own.len() % (ROWS_TOGETHER * width);
        vectorize!(widest: {
            for start in (own.start..rest).step_by(ROWS_TOGETHER * width) {
                add_rows::<T, ROWS_TOGETHER>(&x[start..], &other[start..], &centres.row, first, second, &terms);
            }
            for start in (rest..own.end).step_by(width) {
                let centres = &centres.row[..width.min(own.end - start)];
                add_rows::<T, 1>(&x[start..], &other[start..], centres, first, second, &terms);
            }
        });
        Ok(())
    })?;

    let mut totals = [Buffer::zeroed(centres.channels)?, Buffer::zeroed(centres.channels)?];
    for (index, row) in partial.chunks(width).enumerate() {
        for pixel in row.chunks(centres.channels) {
            totals[index % 2].iter_mut().zip(pixel).for_each(|(total, part)| *total += part);
        }
    }
    Ok(totals)
}

#[inline(always)]
fn add_rows<T: Real, const ROWS: usize>(
    x: &[T],
    other: &[T],
    centres: &[f64],
    first: &mut [f64],
    second: &mut [f64],
    terms: impl Fn(f64, f64) -> [f64; 2],
) {
    let width = centres.len();
    // `array::from_fn` would not be inlined, and the loop below would then check its bounds and stay scalar.
    let mut rows = [[x, other]; ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = [&x[index * width..][..width], &other[index * width..][..width]];
    }
    let (first, second) = (&mut first[..width], &mut second[..width]);
    for place in 0..width {
        let mut sums = [first[place], second[place]];
        for row in &rows {
            let [x, other] = pick(*row, width, place);
            let terms = terms(x.cast::<f64>() - centres[place], other.cast::<f64>());
            sums = [sums[0] + terms[0], sums[1] + terms[1]];
        }
        [first[place], second[place]] = sums;
    }
}

/// Writes `function` of each place's values in the `inputs` and of its channel's `parameters`.
pub fn map<T: Real, const INPUTS: usize, const PARAMETERS: usize>(
    inputs: [&[T]; INPUTS],
    parameters: [&PerChannel<T>; PARAMETERS],
    out: &mut [T],
    function: impl Fn([T; INPUTS], [T; PARAMETERS]) -> T + Sync,
) -> Result {
    let width = parameters[0].row.len();
    let parameters = parameters.map(|parameter| &parameter.row[..]);
    let work = out.len();
    let run_len = parallel::piece_len(out.len().div_ceil(width), work) * width;
    parallel::each(out.chunks_mut(run_len).enumerate(), work, |(index, run)| {
        vectorize!(widest: for (row, out) in run.chunks_mut(width).enumerate() {
            let (start, len) = (index * run_len + row * width, out.len());
            let (inputs, parameters) = (sliced(inputs, start..start + len), sliced(parameters, 0..len));
            for (place, out) in (0..len).zip(out) {
                *out = function(pick(inputs, len, place), pick(parameters, len, place));
            }
        });
        Ok(())
    })
}
