//! Convolution of each channel by itself, with the signatures of [`super::convolve`]. The last axis of the weights
//! is the number of output channels for each input channel.

use super::Span;
use super::convolve::sum_segments;
use super::sweep::Sweep;
use super::taps::Taps;
use crate::dtype::{Number, Real, with_real};
use crate::error::Result;
use crate::kernel::statistics;
use crate::layout::Shape;
use crate::parallel;
use crate::simd::vectorize;
use crate::tensor::{Spec, Tensor, TensorMut};

fn with_axis(shape: &[usize], size: usize) -> Shape {
    shape.iter().copied().chain([size]).collect()
}

/// `x` with each channel repeated, so that input and output channels match one to one.
fn repeated<'a>(x: &Tensor<'a>, weights: &[usize]) -> Result<Tensor<'a>> {
    x.expand(x.rank()).broadcast(&with_axis(x.shape(), weights[weights.len() - 1]))
}

fn last(shape: &[usize]) -> usize {
    shape[shape.len() - 1]
}

/// `totals[c] += a[c] * b[c]`, where `a` and `b` start at these rows of that length.
#[inline(always)]
fn accumulate<T: Real>(totals: &mut [T], a: (&[T], usize), b: (&[T], usize)) {
    let len = totals.len();
    let a = &a.0[a.1 * len..][..len];
    let b = &b.0[b.1 * len..][..len];
    for channel in 0..len {
        totals[channel] += a[channel] * b[channel];
    }
}

/// Folds the pixels under the kernel and their weights into `start`, channel by channel.
fn sweep<T: Real>(
    spans: &[Span],
    [x, weights, start]: [&Tensor; 3],
    out: &mut TensorMut,
    step: impl Fn(T, T, T) -> T + Copy + Sync,
) -> Result {
    let images = x.values::<T>()?;
    let weights = weights.values::<T>()?;
    let start = start.values::<T>()?;
    let sweep = Sweep { taps: &Taps::new(spans)?, images: &images, weights: Some(&weights), start: &start };
    out.write(|out| sweep.run(out, step, |total, _| total))
}

pub fn forward(spans: &[Span], x: &Tensor, weights: &Tensor, bias: Option<&Tensor>, out: &mut TensorMut) -> Result {
    let zeros = Tensor::constant(out.dtype(), &[last(out.shape())], 0.0)?;
    let operands = [&repeated(x, weights.shape())?, weights, bias.unwrap_or(&zeros)];
    with_real!(out.dtype(), T => sweep::<T>(spans, operands, out, |total, x, weight| total + x * weight))
}

/// Grey-scale dilation: the largest sum of a pixel and its weight. The weights have no axis of output channels.
pub fn dilate(spans: &[Span], x: &Tensor, weights: &Tensor, out: &mut TensorMut) -> Result {
    let lowest = Tensor::constant(out.dtype(), &[last(out.shape())], f64::NEG_INFINITY)?;
    with_real!(out.dtype(), T => sweep::<T>(spans, [x, weights, &lowest], out, |best, x, w| (x + w).larger(best)))
}

pub fn input_gradient(spans: &[Span], weights: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    if gradient.is_empty() {
        return out.clear();
    }
    let spec = Spec::new(out.dtype().compute(), &with_axis(out.shape(), last(weights.shape())));
    let each = Tensor::build(&spec, |each| with_real!(spec.dtype, T => spread::<T>(spans, weights, gradient, each)))?;
    out.assign(&statistics::total_to_shape(&each, &with_axis(out.shape(), 1))?.select(out.rank(), 0))
}

fn spread<T: Real>(spans: &[Span], weights: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    let taps = Taps::new(spans)?;
    let channels = last(gradient.shape());
    let weights = weights.values::<T>()?;
    let gradient = gradient.values::<T>()?;
    let weights = &weights[..];
    let gradient = &gradient[..];
    out.write(|out| {
        parallel::rows(out, taps.inputs * channels, gradient.len().saturating_mul(taps.len), |image, sums| {
            sums.fill(T::ZERO);
            vectorize!(taps.for_each_tap(
                0..taps.outputs,
                #[inline(always)]
                |pixel, tap, input| {
                    let gradient = (gradient, image * taps.outputs + pixel);
                    accumulate(&mut sums[input * channels..][..channels], gradient, (weights, tap));
                },
            ));
            Ok(())
        })
    })
}

pub fn weight_gradient(spans: &[Span], x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    with_real!(out.dtype(), T => correlate::<T>(spans, &repeated(x, out.shape())?, gradient, out))
}

fn correlate<T: Real>(spans: &[Span], x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    let taps = Taps::new(spans)?;
    let channels = last(gradient.shape());
    let x = x.values::<T>()?;
    let gradient = gradient.values::<T>()?;
    let x = &x[..];
    let gradient = &gradient[..];
    out.write(|out| {
        sum_segments(gradient.len() / channels, gradient.len().saturating_mul(taps.len), out, &|pixels, sums| {
            vectorize!(taps.for_each_tap(
                pixels,
                #[inline(always)]
                |pixel, tap, input| accumulate(&mut sums[tap * channels..][..channels], (x, input), (gradient, pixel)),
            ));
            Ok(())
        })
    })
}
