//! The matrix that has a row for each output pixel, with the channels of all the input pixels under its kernel.

use std::ops::Range;

use super::taps::Taps;
use super::{Span, add};
use crate::dtype::Real;
use crate::error::Result;
use crate::memory;
use crate::simd::block::copy_rows;
use crate::simd::vectorize;

/// A run of fewer terms is added term by term, along a stretch of this many pixels or more. As vectors, the overlapping
/// runs of neighbouring pixels would each wait for the store before.
const SHORT_RUN: usize = 16;

pub struct Patches {
    pub taps: Taps,
    /// The terms of a patch.
    pub len: usize,
    /// Whether each patch is just its own pixel, so that the images are the matrix.
    pub are_pixels: bool,
    channels: usize,
    first_axis: Span,
}

impl Patches {
    pub fn new(spans: &[Span], channels: usize) -> Result<Self> {
        let taps = Taps::new(spans)?;
        let is_pointwise =
            |span: &Span| span.kernel == 1 && span.stride == 1 && span.padding == 0 && span.output == span.input;
        let are_pixels = spans.iter().all(is_pointwise);
        Ok(Self { len: taps.len * channels, taps, are_pixels, channels, first_axis: spans[0] })
    }

    /// Writes these terms of these pixels' patches, as rows that are `stride` elements apart.
    pub fn gather<T: Real>(
        &self,
        images: &[T],
        pixels: Range<usize>,
        terms: Range<usize>,
        to: &mut [T],
        stride: usize,
    ) {
        let channels = self.channels;
        let step = self.taps.stride() * channels;
        let mut first_row = 0;
        vectorize!(for (pixel, count) in self.taps.stretches(pixels) {
            let rows = &mut to[first_row * stride..];
            if pixel.inside() < self.taps.len {
                (0..count).for_each(|row| rows[row * stride..][..terms.len()].fill(T::ZERO));
            }
            pixel.for_each_run(
                #[inline(always)]
                |tap, input, taps| {
                    let run = terms.start.max(tap * channels)..terms.end.min((tap + taps) * channels);
                    if !run.is_empty() {
                        let from = &images[input * channels + (run.start - tap * channels)..];
                        copy_rows((from, step), (&mut rows[run.start - terms.start..], stride), count, run.len());
                    }
                },
            );
            first_row += count;
        });
    }

    /// The output pixels whose patches may reach these places on the first axis. Both count over the whole batch.
    pub fn outputs_reaching(&self, layers: Range<usize>) -> Range<usize> {
        let Span { input, output, stride, padding, .. } = self.first_axis;
        let last = layers.end - 1;
        let first_output =
            (layers.start % input + padding + 1).saturating_sub(self.first_axis.reach()).div_ceil(stride);
        let end_output = (last % input + padding) / stride + 1;
        let pixel = |image: usize, place: usize| (image * output + place.min(output)) * (self.taps.outputs / output);
        pixel(layers.start / input, first_output)..pixel(last / input, end_output)
    }

    /// Adds these pixels' dense patches to the inputs under them, as far as those lie in `sums`, which are whole
    /// places on the first axis and start at element `offset` of the batch.
    ///
    /// Taps go from the last to the first, so each input gets its terms in the pixels' order, however those are cut.
    pub fn scatter<T: Real>(&self, mut patches: &[T], pixels: Range<usize>, sums: &mut [T], offset: usize) -> Result {
        let Self { channels, len, .. } = *self;
        let step = self.taps.stride() * channels;
        let own = offset..offset + sums.len();
        let mut runs = Vec::new();
        memory::reserve(&mut runs, self.taps.len)?;
        vectorize!(for (pixel, count) in self.taps.stretches(pixels) {
            runs.clear();
            pixel.for_each_run(|tap, input, taps| runs.push([tap, input, taps].map(|pixels| pixels * channels)));
            for &[term, input, terms] in runs.iter().rev() {
                let is_own = own.start <= input && input + (count - 1) * step + terms <= own.end;
                if is_own && terms < SHORT_RUN && count >= SHORT_RUN {
                    for place in (0..terms).rev() {
                        let sums = sums[input - offset + place..].iter_mut().step_by(step);
                        let values = patches[term + place..].iter().step_by(len).take(count);
                        sums.zip(values).for_each(|(sum, &value)| *sum += value);
                    }
                    continue;
                }
                for row in 0..count {
                    let input = input + row * step;
                    let run = own.start.max(input)..own.end.min(input + terms);
                    if !run.is_empty() {
                        let values = &patches[row * len + term + (run.start - input)..][..run.len()];
                        add(values, &mut sums[run.start - offset..]);
                    }
                }
            }
            patches = &patches[count * len..];
        });
        Ok(())
    }
}
