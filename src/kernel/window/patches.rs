//! The matrix that has a row for each output pixel, with the channels of all the input pixels under its kernel.

use std::ops::Range;

use super::taps::Taps;
use super::{Span, add};
use crate::dtype::Real;
use crate::error::Result;
use crate::simd::block::copy_slice;
use crate::simd::vectorize;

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
                    for row in 0..if run.is_empty() { 0 } else { count } {
                        let from = input * channels + (run.start - tap * channels) + row * step;
                        let place = row * stride + (run.start - terms.start);
                        copy_slice(&images[from..][..run.len()], &mut rows[place..][..run.len()]);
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
    pub fn scatter<T: Real>(&self, patches: &[T], pixels: Range<usize>, sums: &mut [T], offset: usize) {
        let channels = self.channels;
        let own = offset..offset + sums.len();
        vectorize!(self.taps.for_each(
            pixels.clone(),
            #[inline(always)]
            |number, pixel| {
                let patch = &patches[(number - pixels.start) * self.len..][..self.len];
                pixel.for_each_run(
                    #[inline(always)]
                    |tap, input, taps| {
                        let run = own.start.max(input * channels)..own.end.min((input + taps) * channels);
                        if !run.is_empty() {
                            let terms = &patch[tap * channels + (run.start - input * channels)..][..run.len()];
                            add(terms, &mut sums[run.start - offset..]);
                        }
                    },
                );
            },
        ));
    }
}
