//! Convolution and its two gradients, for images `[batch, ..., channels]` with one to three axes between, and
//! weights `[..., input channels, output channels]`.
//!
//! A few hundred pixels at a time, the patches under the kernel are gathered into a matrix that stays in the cache,
//! and multiplied; [`winograd`](super::winograd) takes the convolutions that suit it. A transposed convolution is the
//! gradient for the input.

use std::ops::Range;

use super::taps::Taps;
use super::winograd::{Winograd, mirrored};
use super::{Span, add};
use crate::dtype::{Real, with_real};
use crate::error::Result;
use crate::kernel::matmul::{self, gemm};
use crate::memory::Buffer;
use crate::parallel;
use crate::simd::block::copy_slice;
use crate::simd::gemm::{Gemm, Matrix, MatrixMut, Product, TILE_ROWS};
use crate::simd::vectorize;
use crate::tensor::{Tensor, TensorMut};

/// Enough rows to repay packing the weights.
const CHUNK_PIXELS: usize = 32 * TILE_ROWS;
/// The most partial sums of a weight gradient, which threads make side by side.
const MAX_SEGMENTS: usize = 8;

struct Convolution {
    taps: Taps,
    channels: usize,
    filters: usize,
    /// The length of a patch.
    depth: usize,
}

impl Convolution {
    fn new(spans: &[Span], weights: &[usize]) -> Result<Self> {
        let taps = Taps::new(spans)?;
        let channels = weights[spans.len()];
        let filters = weights[spans.len() + 1];
        Ok(Self { depth: taps.len * channels, taps, channels, filters })
    }

    fn work<T>(&self, pixels: usize) -> usize {
        matmul::work::<T>(pixels, self.filters, self.depth)
    }

    fn chunks(pixels: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        pixels.clone().step_by(CHUNK_PIXELS).map(move |start| start..pixels.end.min(start + CHUNK_PIXELS))
    }

    fn patch_space<T: Real>(&self, pixels: usize) -> Result<Buffer<T>> {
        Buffer::dirty(pixels.min(CHUNK_PIXELS) * self.depth)
    }

    fn gather<'a, T: Real>(&self, images: &[T], pixels: Range<usize>, patches: &'a mut [T]) -> Matrix<'a, T> {
        let first = pixels.start;
        let rows = pixels.len();
        let channels = self.channels;
        self.taps.for_each(pixels, |number, pixel| {
            let patch = &mut patches[(number - first) * self.depth..][..self.depth];
            if pixel.inside() < self.taps.len {
                patch.fill(T::ZERO);
            }
            pixel.for_each_run(|tap, input, len| {
                copy_slice(
                    &images[input * channels..][..len * channels],
                    &mut patch[tap * channels..][..len * channels],
                );
            });
        });
        Matrix::new(patches, rows, self.depth, self.depth)
    }

    /// The rows of `values` for these output pixels.
    fn rows<'a, T>(&self, values: &'a [T], pixels: &Range<usize>) -> Matrix<'a, T> {
        Matrix::new(&values[pixels.start * self.filters..], pixels.len(), self.filters, self.filters)
    }

    fn forward<T: Gemm>(&self, images: &[T], weights: &[T], bias: Option<&[T]>, out: &mut [T]) -> Result {
        let filters = self.filters;
        let pixels = out.len() / filters;
        // Even chunks, or a small image would leave one thread nearly all of the work.
        let chunk = pixels.div_ceil(pixels.div_ceil(CHUNK_PIXELS).max(1)).max(1).next_multiple_of(TILE_ROWS);
        let b = self.rows(weights, &(0..self.depth));
        let beta = T::one_if(bias.is_some());
        parallel::each(out.chunks_mut(chunk * filters).enumerate(), self.work::<T>(pixels), |(index, out)| {
            let first = index * chunk;
            let rows = out.len() / filters;
            if let Some(bias) = bias {
                out.chunks_exact_mut(filters).for_each(|row| copy_slice(bias, row));
            }
            let mut patches = self.patch_space(rows)?;
            let a = self.gather(images, first..first + rows, &mut patches);
            gemm(Product { a, b, c: MatrixMut::new_mut(out, rows, filters, filters), alpha: T::ONE, beta })
        })
    }

    fn input_gradient<T: Gemm>(&self, weights: &[T], gradient: &[T], out: &mut [T]) -> Result {
        let channels = self.channels;
        let depth = self.depth;
        let Taps { inputs, outputs, .. } = &self.taps;
        let weights = self.rows(weights, &(0..depth)).transposed();
        let work = self.work::<T>(out.len() / (inputs * channels) * outputs);
        parallel::row_runs(out, inputs * channels, work, &|first, images| {
            images.fill(T::ZERO);
            let pixels = first * outputs..(first + images.len() / (inputs * channels)) * outputs;
            let mut patches = self.patch_space(pixels.len())?;
            for chunk in Self::chunks(pixels) {
                let product = MatrixMut::new_mut(&mut patches, chunk.len(), depth, depth);
                matmul::multiply(self.rows(gradient, &chunk), weights, product)?;
                let local = chunk.start - first * outputs..chunk.end - first * outputs;
                vectorize!(self.taps.for_each(
                    local.clone(),
                    #[inline(always)]
                    |number, pixel| {
                        let patch = &patches[(number - local.start) * depth..][..depth];
                        pixel.for_each_run(
                            #[inline(always)]
                            |tap, input, len| {
                                add(&patch[tap * channels..][..len * channels], &mut images[input * channels..])
                            },
                        );
                    },
                ));
            }
            Ok(())
        })
    }

    fn weight_gradient<T: Gemm>(&self, images: &[T], gradient: &[T], out: &mut [T]) -> Result {
        let pixels = gradient.len() / self.filters;
        sum_segments(pixels, self.work::<T>(pixels), out, &|pixels, sums| {
            let mut patches = self.patch_space(pixels.len())?;
            Self::chunks(pixels).try_for_each(|chunk| {
                let sums = MatrixMut::new_mut(sums, self.depth, self.filters, self.filters);
                let gradient = self.rows(gradient, &chunk);
                matmul::multiply_add(self.gather(images, chunk, &mut patches).transposed(), gradient, sums)
            })
        })
    }
}

type AddPixels<'a, T> = &'a (dyn Fn(Range<usize>, &mut [T]) -> Result + Sync);

/// Writes the total of what `add_pixels` adds for all pixels. The segments depend on their number alone, so the
/// result does not depend on the threads.
pub(super) fn sum_segments<T: Real>(pixels: usize, work: usize, out: &mut [T], add_pixels: AddPixels<T>) -> Result {
    let segments = (pixels / (2 * CHUNK_PIXELS)).clamp(1, MAX_SEGMENTS);
    let mut others = Buffer::<T>::zeroed((segments - 1) * out.len())?;
    out.fill(T::ZERO);
    let len = out.len();
    let sums: Vec<_> = std::iter::once(&mut *out).chain(others.chunks_mut(len)).collect();
    parallel::each(sums.into_iter().enumerate(), work, |(segment, sums)| {
        add_pixels(pixels * segment / segments..pixels * (segment + 1) / segments, sums)
    })?;
    others.chunks(len).for_each(|segment| add(segment, out));
    Ok(())
}

pub fn forward(spans: &[Span], x: &Tensor, weights: &Tensor, bias: Option<&Tensor>, out: &mut TensorMut) -> Result {
    let convolution = Convolution::new(spans, weights.shape())?;
    let winograd = Winograd::new(spans, x.shape()[0], convolution.channels, convolution.filters);
    with_real!(out.dtype(), T => {
        let bias = bias.map(Tensor::values::<T>).transpose()?;
        if let Some(winograd) = winograd {
            return winograd.forward(x, weights, bias.as_deref(), out);
        }
        let x = x.values()?;
        let weights = weights.values()?;
        out.write(|out| convolution.forward(&x, &weights, bias.as_deref(), out))
    })
}

pub fn input_gradient(spans: &[Span], weights: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    let convolution = Convolution::new(spans, weights.shape())?;
    let winograd = Winograd::backwards(spans, out.shape()[0], convolution.channels, convolution.filters);
    with_real!(out.dtype(), T => {
        if let Some(winograd) = winograd {
            return winograd.forward::<T>(gradient, &mirrored(weights), None, out);
        }
        let weights = weights.values::<T>()?;
        let gradient = gradient.values()?;
        out.write(|out| convolution.input_gradient(&weights, &gradient, out))
    })
}

pub fn weight_gradient(spans: &[Span], x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    let convolution = Convolution::new(spans, out.shape())?;
    let winograd = Winograd::new(spans, x.shape()[0], convolution.channels, convolution.filters);
    with_real!(out.dtype(), T => out.write::<T>(|out| match winograd {
        Some(winograd) if winograd.weight_gradient(x, gradient, out)? => Ok(()),
        _ => convolution.weight_gradient(&x.values()?, &gradient.values()?, out),
    }))
}
