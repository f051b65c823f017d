//! Convolution of each channel by itself, with the signatures of [`super::convolve`]. The last axis of the weights
//! is the number of output channels for each input channel.

use std::ops::Range;

use super::convolve::segments;
use super::sweep::Sweep;
use super::taps::Taps;
use super::{Span, last, phases};
use crate::dtype::{Number, with_real};
use crate::error::Result;
use crate::kernel::finish::Finish;
use crate::kernel::{gemm, statistics};
use crate::layout::Shape;
use crate::memory::{self, Buffer};
use crate::parallel;
use crate::simd::depthwise::{MIN_CHANNELS, Stretch};
use crate::simd::gemm::{MatrixMut, Multiply};
use crate::tensor::{Spec, Tensor, TensorMut};

fn with_axis(shape: &[usize], size: usize) -> Shape {
    shape.iter().copied().chain([size]).collect()
}

/// `x` with each channel repeated, so that input and output channels match one to one.
fn repeated<'a>(x: &Tensor<'a>, weights: &[usize]) -> Result<Tensor<'a>> {
    x.expand(x.rank()).broadcast(&with_axis(x.shape(), last(weights)))
}

/// Dense images, and the taps of a window over them.
struct Windows<'a, T> {
    taps: Taps,
    images: &'a [T],
    channels: usize,
}

impl<T: Multiply> Windows<'_, T> {
    fn work(&self, outputs: usize) -> usize {
        outputs.saturating_mul(self.taps.len) / 4
    }

    /// Visits each stretch of these output pixels, with its own pixels.
    fn each_stretch(&self, pixels: Range<usize>, mut visit: impl FnMut(Range<usize>, Stretch<T>)) -> Result {
        let Self { images, channels, .. } = *self;
        let mut taps = Vec::new();
        memory::reserve(&mut taps, self.taps.len.min(self.taps.inputs))?;
        let mut first = pixels.start;
        for (pixel, count) in self.taps.stretches(pixels) {
            taps.clear();
            pixel.for_each(|tap, input| taps.push((input * channels, tap * channels)));
            visit(first..first + count, Stretch { images, channels, taps: &taps, step: self.taps.stride() * channels });
            first += count;
        }
        Ok(())
    }
}

pub fn forward(spans: &[Span], x: &Tensor, weights: &Tensor, finish: &Finish, out: &mut TensorMut) -> Result {
    with_real!(out.dtype(), T => convolve::<T>(spans, &repeated(x, weights.shape())?, weights, finish, out))
}

fn convolve<T: Multiply>(spans: &[Span], x: &Tensor, weights: &Tensor, finish: &Finish, out: &mut TensorMut) -> Result {
    let channels = last(out.shape());
    let windows = Windows { taps: Taps::new(spans)?, images: &x.values::<T>()?, channels };
    let weights = weights.values::<T>()?;
    let finish = finish.rows()?;
    let pixels = out.len() / channels;
    let epilogue = finish.epilogue(pixels, channels);
    out.write(|out| {
        if channels < MIN_CHANNELS {
            let start = &[T::ZERO; MIN_CHANNELS][..channels];
            let sweep = Sweep { taps: &windows.taps, images: windows.images, weights: Some(&weights), start };
            sweep.run(out, |total, x, weight| total + x * weight, |total, _| total)?;
            epilogue.apply(MatrixMut::new_mut(out, pixels, channels, channels));
            return Ok(());
        }
        parallel::row_runs(out, channels, windows.work(out.len()), &|first, run| {
            windows.each_stretch(first..first + run.len() / channels, |pixels, stretch| {
                let sums = &mut run[(pixels.start - first) * channels..(pixels.end - first) * channels];
                stretch.convolve(&weights, sums);
                let sums = MatrixMut::new_mut(sums, pixels.len(), channels, channels);
                epilogue.part(pixels, 0..channels).apply(sums);
            })
        })
    })
}

/// Grey-scale dilation: the largest sum of a pixel and its weight. The weights have no axis of output channels.
pub fn dilate(spans: &[Span], x: &Tensor, weights: &Tensor, out: &mut TensorMut) -> Result {
    with_real!(out.dtype(), T => {
        let start = &Buffer::filled(last(out.shape()), T::LOWEST)?;
        let sweep = Sweep { taps: &Taps::new(spans)?, images: &x.values()?, weights: Some(&weights.values()?), start };
        out.write(|out| sweep.run(out, |best, x, weight| (x + weight).larger(best), |best, _| best))
    })
}

pub fn input_gradient(spans: &[Span], weights: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    if gradient.is_empty() {
        return out.clear();
    }
    let copies = last(weights.shape());
    if copies == 1 {
        return phases::input_gradient(forward, spans, weights, gradient, out);
    }
    let channels = last(gradient.shape());
    let weights = weights.reshape(&with_axis(&with_axis(&weights.shape()[..spans.len()], channels), 1))?;
    let spec = Spec::new(out.dtype().compute(), &with_axis(&out.shape()[..out.rank() - 1], channels));
    let each = Tensor::build(&spec, |each| phases::input_gradient(forward, spans, &weights, gradient, each))?;
    let each = each.reshape(&with_axis(out.shape(), copies))?;
    out.assign(&statistics::total_to_shape(&each, &with_axis(out.shape(), 1))?.select(out.rank(), 0))
}

pub fn weight_gradient(spans: &[Span], x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    with_real!(out.dtype(), T => correlate::<T>(spans, &repeated(x, out.shape())?, gradient, out))
}

fn correlate<T: Multiply>(spans: &[Span], x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    let channels = last(gradient.shape());
    let windows = Windows { taps: Taps::new(spans)?, images: &x.values::<T>()?, channels };
    let gradient = gradient.values::<T>()?;
    let pixels = gradient.len() / channels;
    // Only the pixels are shared among the threads here, so their segments are shorter than a full convolution's.
    let segments = segments(4 * pixels, out.len());
    let mut partial = Buffer::<T>::zeroed(segments * out.len())?;
    parallel::each(partial.chunks_mut(out.len()).enumerate(), 2 * windows.work(gradient.len()), |(segment, sums)| {
        windows.each_stretch(pixels * segment / segments..pixels * (segment + 1) / segments, |pixels, stretch| {
            stretch.correlate(&gradient[pixels.start * channels..pixels.end * channels], sums);
        })
    })?;
    let shape = Shape::from_slice(out.shape());
    out.assign(&Tensor::of_slice(gemm::add_segments(&mut partial, out.len())?, &shape)?)
}
