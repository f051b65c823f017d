//! Folding each window channel by channel, for images that are laid out pixel by pixel.

use super::taps::Taps;
use crate::dtype::Number;
use crate::error::Result;
use crate::simd::vectorize;
use crate::{memory, parallel};

pub struct Sweep<'a, T> {
    pub taps: &'a Taps,
    pub images: &'a [T],
    /// One for each tap and channel, if `step` reads them.
    pub weights: Option<&'a [T]>,
    /// The value that each channel starts with.
    pub start: &'a [T],
}

impl<T: Number> Sweep<'_, T> {
    /// `step` takes a total, a pixel's value and its weight, and `finish` a total and its number of taps.
    pub fn run(
        &self,
        out: &mut [T],
        step: impl Fn(T, T, T) -> T + Copy + Sync,
        finish: impl Fn(T, usize) -> T + Copy + Sync,
    ) -> Result {
        let channels = self.start.len();
        let tap_step = if self.weights.is_some() { channels } else { 0 };
        // With a stride, fetching the image is as much work as the taps are.
        let work = out.len().saturating_mul(self.taps.len) / 4 + self.taps.inputs * channels / 2;
        parallel::row_runs(out, channels, work, &|first, mut run| {
            let mut places = Vec::new();
            memory::reserve(&mut places, self.taps.len.min(self.taps.inputs))?;
            for (pixel, len) in self.taps.stretches(first..first + run.len() / channels) {
                places.clear();
                pixel.for_each(|tap, input| places.push((input * channels, tap * tap_step)));
                let stretch = run.split_off_mut(..len * channels).unwrap_or_default();
                vectorize!(for (index, totals) in stretch.chunks_exact_mut(channels).enumerate() {
                    let window = (&places[..], index * self.taps.stride() * channels);
                    // Eight vectors of totals fit in the registers.
                    let done = match size_of::<T>() {
                        4 => self.fold::<64>(window, 0, totals, step, finish),
                        _ => self.fold::<32>(window, 0, totals, step, finish),
                    };
                    let done = self.fold::<16>(window, done, totals, step, finish);
                    let done = self.fold::<4>(window, done, totals, step, finish);
                    self.fold::<1>(window, done, totals, step, finish);
                });
            }
            Ok(())
        })
    }

    /// Folds as many groups of `WIDTH` channels as fit from `channel` on, and returns the first that is left.
    #[inline(always)]
    fn fold<const WIDTH: usize>(
        &self,
        (places, shift): (&[(usize, usize)], usize),
        mut channel: usize,
        totals: &mut [T],
        step: impl Fn(T, T, T) -> T,
        finish: impl Fn(T, usize) -> T,
    ) -> usize {
        let all_weights = self.weights.unwrap_or(self.start);
        while let Some(results) = totals[channel..].first_chunk_mut::<WIDTH>() {
            let mut kept: [T; WIDTH] = *group(self.start, channel);
            for &(input, tap) in places {
                let values = group::<T, WIDTH>(self.images, input + shift + channel);
                let weights = group::<T, WIDTH>(all_weights, tap + channel);
                for lane in 0..WIDTH {
                    kept[lane] = step(kept[lane], values[lane], weights[lane]);
                }
            }
            for lane in 0..WIDTH {
                results[lane] = finish(kept[lane], places.len());
            }
            channel += WIDTH;
        }
        channel
    }
}

#[inline(always)]
pub fn group<T, const WIDTH: usize>(values: &[T], start: usize) -> &[T; WIDTH] {
    values[start..].first_chunk().expect("the channels lie inside the array")
}
