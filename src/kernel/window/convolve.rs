//! Convolution and its two gradients, for images `[batch, ..., channels]` with one to three axes between, and
//! weights `[..., input channels, output channels]`. A transposed convolution is the gradient for the input.
//!
//! Each is a product with the matrix of [`Patches`], unless [`Winograd`]'s method or [`FilterMajor`] suits it.

use super::filter_major::FilterMajor;
use super::patches::Patches;
use super::winograd::Winograd;
use super::{Span, last, phases, weights};
use crate::dtype::with_real;
use crate::error::Result;
use crate::kernel::finish::Finish;
use crate::kernel::gemm;
use crate::layout::{Axes, Shape};
use crate::memory::{self, Buffer};
use crate::parallel;
use crate::simd::gemm::{Gathered, Gemm, Left, Matrix, MatrixMut, Multiply, TILE_ROWS, tile_columns};
use crate::tensor::{Tensor, TensorMut};

/// With fewer channels, a product whose columns they are would leave most of each vector idle.
const FEW_CHANNELS: usize = 16;

/// The pixels whose patches are held at once, which make one pass of a product.
const CHUNK_PIXELS: usize = 256;
/// The terms of those patches that are held at once, in bytes: as wide as a product's block.
const CHUNK_ROW_BYTES: usize = 1 << 10;

/// The elements of the patches' gradient that are held at once, in the L2 cache.
const SPREAD_LEN: usize = 32 << 10;

/// The partial sums of a weight gradient have at most this many elements together.
const MOST_PARTIAL_SUMS: usize = 1 << 20;
const MOST_SEGMENTS: usize = 256;

pub fn forward(spans: &[Span], x: &Tensor, weights: &Tensor, finish: &Finish, out: &mut TensorMut) -> Result {
    let winograd = Winograd::new(spans, x.shape()[0], last(x.shape()), last(out.shape()));
    // A prediction keeps its packing, so rearranging the patches has to be cheap beside the product itself.
    let filter_major = FilterMajor::new(spans, weights, out, last(out.shape()) / 2)?;
    with_real!(out.dtype(), T => match (winograd, filter_major) {
        (Some(winograd), _) => winograd.forward::<T>(x, weights, finish, out),
        (_, Some(filter_major)) => filter_major.forward::<T>(x, weights, finish, out),
        _ => multiply_patches::<T>(spans, x, weights, finish, out),
    })
}

fn multiply_patches<T: Multiply>(
    spans: &[Span],
    x: &Tensor,
    weights: &Tensor,
    finish: &Finish,
    out: &mut TensorMut,
) -> Result {
    let patches = Patches::new(spans, last(x.shape()))?;
    let filters = last(out.shape());
    let pixels = out.len() / filters;
    let weights = weights.packed("panels", 1, || weights::pack::<T>(weights))?;
    let images = x.values::<T>()?;
    let finish = finish.rows()?;
    let gather = |pixels, terms, to: &mut [T], stride| patches.gather(&images, pixels, terms, to, stride);
    let a: Left<T> = match patches.are_pixels {
        true => Matrix::new(&images, pixels, patches.len, patches.len).into(),
        false => Gathered::new(pixels, patches.len, &gather).into(),
    };
    out.write(|out| {
        let product = Gemm::new(a, weights.panels(), MatrixMut::new_mut(out, pixels, filters, filters));
        gemm::run_as_given(Gemm { epilogue: finish.epilogue(pixels, filters), ..product })
    })
}

pub fn input_gradient(spans: &[Span], weights: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    let channels = last(out.shape());
    let filters = last(gradient.shape());
    let suits_winograd = Winograd::new(spans, out.shape()[0], channels, filters).is_some();
    if channels < FEW_CHANNELS || !suits_winograd && phases_waste_more(spans, channels, filters) {
        return with_real!(out.dtype(), T => spread_patches::<T>(spans, weights, gradient, out));
    }
    if !suits_winograd && let Some(filter_major) = FilterMajor::new(spans, weights, gradient, 2 * filters)? {
        return with_real!(out.dtype(), T => filter_major.input_gradient::<T>(weights, gradient, out));
    }
    phases::input_gradient(forward, spans, &weights.swap_axes(spans.len(), spans.len() + 1), gradient, out)
}

/// Whether [`phases`] would spend more on zeros, around the gradient and after the last channel, than it costs to add
/// up patches.
fn phases_waste_more(spans: &[Span], channels: usize, filters: usize) -> bool {
    /// Adding a patch's term takes as long as multiplying it by this many filters.
    const ADDING: f64 = 48.0;
    let borders: f64 = spans.iter().map(|span| span.input as f64 / (span.output * span.stride).max(1) as f64).product();
    let lanes = channels.next_multiple_of(FEW_CHANNELS) as f64 / channels as f64;
    (borders * lanes - 1.0) * filters as f64 > ADDING
}

/// Multiplies out the gradient for each patch, and adds that to the pixels under it.
fn spread_patches<T: Multiply>(spans: &[Span], weights: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    let patches = Patches::new(spans, last(out.shape()))?;
    let filters = last(gradient.shape());
    let weights = gemm::pack(Matrix::new(&weights.values::<T>()?, patches.len, filters, filters).transposed())?;
    let gradient = gradient.values::<T>()?;
    let work = gemm::work::<T>(out.shape()[0] * patches.taps.outputs, patches.len, filters);
    let layer_len = out.len() / out.shape()[0] / spans[0].input;
    out.write(|out| {
        // Each thread owns some places on the first axis, and so multiplies again what reaches over their edge.
        let layers = out.len() / layer_len;
        let least = (4 * spans[0].reach()).min(spans[0].input);
        let each = parallel::piece_len(layers, work).max(least);
        parallel::each(out.chunks_mut(each * layer_len).enumerate(), work, |(index, sums)| {
            sums.fill(T::ZERO);
            let pixels = patches.outputs_reaching(index * each..index * each + sums.len() / layer_len);
            let chunk = (SPREAD_LEN / patches.len).clamp(8 * TILE_ROWS, CHUNK_PIXELS).next_multiple_of(TILE_ROWS);
            let mut products = Buffer::dirty(pixels.len().min(chunk) * patches.len)?;
            for first in pixels.clone().step_by(chunk) {
                let rows = chunk.min(pixels.end - first);
                let a = Matrix::new(&gradient[first * filters..], rows, filters, filters);
                let c = MatrixMut::new_mut(&mut products, rows, patches.len, patches.len);
                gemm::run_in_order(Gemm::new(a, weights.panels(), c))?;
                patches.scatter(&products, first..first + rows, sums, index * each * layer_len)?;
            }
            Ok(())
        })
    })
}

pub fn weight_gradient(spans: &[Span], x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    let winograd = Winograd::new(spans, x.shape()[0], last(x.shape()), last(out.shape()));
    let filter_major = FilterMajor::new(spans, out, gradient, 2 * last(out.shape()))?;
    with_real!(out.dtype(), T => match (winograd, filter_major) {
        (Some(winograd), _) if winograd.weight_gradient::<T>(x, gradient, out)? => Ok(()),
        (_, Some(filter_major)) => filter_major.weight_gradient::<T>(x, gradient, out),
        _ => correlate::<T>(spans, x, gradient, out),
    })
}

/// Into how many segments to cut a sum over these pixels that has `len` results. It depends on the sizes alone, so
/// that the result does not depend on the threads.
pub(super) fn segments(pixels: usize, len: usize) -> usize {
    (pixels / CHUNK_PIXELS).min(MOST_PARTIAL_SUMS / len).clamp(1, MOST_SEGMENTS)
}

/// The transposed gradient times the patches, which gives a row for each filter.
fn correlate<T: Multiply>(spans: &[Span], x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
    let patches = Patches::new(spans, last(x.shape()))?;
    let filters = last(out.shape());
    let pixels = gradient.len() / filters;
    let images = x.values::<T>()?;
    let gradient = gradient.values::<T>()?;
    let segments = segments(pixels, out.len());
    let work = gemm::work::<T>(filters, patches.len, pixels);
    let most_terms = parallel::piece_len(segments * patches.len, work).clamp(64, CHUNK_ROW_BYTES / size_of::<T>());
    let width = patches.len.div_ceil(patches.len.div_ceil(most_terms)).next_multiple_of(tile_columns::<T>());

    let mut partial = Buffer::<T>::dirty(segments * out.len())?;
    let parts = partial.chunks_mut(out.len()).enumerate().flat_map(|(segment, sums)| {
        let sums = MatrixMut::new_mut(sums, filters, patches.len, patches.len);
        sums.into_parts(filters, width).map(move |(_, terms, sums)| (segment, terms, sums))
    });
    parallel::each(memory::collect(parts)?.into_iter(), work, |(segment, terms, mut sums)| {
        memory::with_scratch(CHUNK_PIXELS * width, |space| {
            let own = pixels * segment / segments..pixels * (segment + 1) / segments;
            let chunks = own.len().div_ceil(CHUNK_PIXELS).max(1);
            for index in 0..chunks {
                let chunk = own.start + own.len() * index / chunks..own.start + own.len() * (index + 1) / chunks;
                let a = Matrix::new(&gradient, pixels, filters, filters).part(chunk.clone(), 0..filters).transposed();
                let b = if patches.are_pixels {
                    Matrix::new(&images, pixels, patches.len, patches.len).part(chunk, terms.clone())
                } else {
                    patches.gather(&images, chunk.clone(), terms.clone(), space, width);
                    Matrix::new(space, chunk.len(), terms.len(), width)
                };
                gemm::run_in_order(Gemm::new(a, b, sums.reborrow()).accumulating_if(index > 0))?;
            }
            Ok(())
        })
    })?;

    let rank = out.rank();
    let filters_first: Axes = [rank - 1].into_iter().chain(0..rank - 1).collect();
    let mut out = out.permute(&filters_first);
    let shape = Shape::from_slice(out.shape());
    out.assign(&Tensor::of_slice(gemm::add_segments(&mut partial, out.len())?, &shape)?)
}
