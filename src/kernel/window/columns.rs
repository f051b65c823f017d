//! Unfolding images `[batch, channels, height, width]` into the elements under each window, which have the axes
//! `[batch, channels, kernel row, kernel column, output row, output column]`, and folding those back.
//!
//! DL4J lays the unfolded array out patch by patch, as the rows of a matrix, so that layout has loops of its own.

use super::{Span, add};
use crate::dtype::{Real, with_bits, with_real};
use crate::error::Result;
use crate::kernel::statistics::real_type;
use crate::layout::Order;
use crate::simd::block::copy_slice;
use crate::simd::vectorize;
use crate::tensor::{Spec, Tensor, TensorMut};
use crate::{memory, parallel};

/// The order of the axes in which the taps of one window are adjacent.
const BY_PATCH: [usize; 6] = [0, 4, 5, 1, 2, 3];

/// Compiles a loop over the rows of windows once more for each usual width, where a row then takes a move or two.
macro_rules! with_width {
    ($kernel:expr, $width:ident => $body:expr) => {
        match $kernel {
            $width @ 3 => $body,
            $width @ 5 => $body,
            $width => $body,
        }
    };
}

/// Where the windows lie in one padded image.
struct Patches {
    rows: Span,
    columns: Span,
    /// From a window's first tap to the start of each of its rows, for every channel.
    tap_rows: Vec<usize>,
    image_len: usize,
}

impl Patches {
    fn new(channels: usize, [rows, columns]: [Span; 2]) -> Result<Self> {
        let height = rows.padded();
        let width = columns.padded();
        let start = |index: usize| (index / rows.kernel * height + index % rows.kernel * rows.dilation) * width;
        let tap_rows = memory::collect((0..channels * rows.kernel).map(start))?;
        Ok(Self { rows, columns, tap_rows, image_len: channels * height * width })
    }

    fn patch_len(&self) -> usize {
        self.tap_rows.len() * self.columns.kernel
    }

    /// The first tap of each window in a row of outputs.
    fn corners(&self, row: usize) -> impl Iterator<Item = usize> {
        (row * self.rows.stride * self.columns.padded()..).step_by(self.columns.stride)
    }
}

fn padded_shape(images: &[usize], [rows, columns]: [Span; 2]) -> [usize; 4] {
    [images[0], images[1], rows.padded(), columns.padded()]
}

fn inner(span: Span) -> std::ops::Range<usize> {
    span.padding..span.padding + span.input
}

/// Padding reads as `fill`.
pub fn unfold(images: &Tensor, spans: [Span; 2], fill: f64, out: &mut TensorMut) -> Result {
    let [rows, columns] = spans;
    let shape = padded_shape(images.shape(), spans);
    let padded = match images.shape() == shape {
        true => images.dense(images.dtype())?,
        false => Tensor::build(&Spec::new(images.dtype(), &shape), |padded| {
            padded.fill(fill)?;
            padded.narrow(2, inner(rows)).narrow(3, inner(columns)).assign(images)
        })?,
    };
    if columns.dilation == 1 && out.layout().permute(&BY_PATCH).is_dense(Order::C) {
        let patches = Patches::new(shape[1], spans)?;
        return with_bits!(images.dtype(), T => {
            let source = padded.bits().values::<T>()?;
            out.bits().permute(&BY_PATCH).write(|target| unfold_patches(&source, &patches, target))
        });
    }
    let [_, channels, height, width] = shape;
    let strides = [
        channels * height * width,
        height * width,
        rows.dilation * width,
        columns.dilation,
        rows.stride * width,
        columns.stride,
    ];
    out.assign(&padded.restride(out.shape(), &strides.map(|stride| stride as isize), 0)?)
}

fn unfold_patches<T: Copy + Send + Sync>(images: &[T], patches: &Patches, target: &mut [T]) -> Result {
    let outputs = patches.rows.output;
    let work = target.len();
    parallel::rows(target, patches.columns.output * patches.patch_len(), work, |row, target| {
        let image = &images[row / outputs * patches.image_len..][..patches.image_len];
        with_width!(patches.columns.kernel, width => unfold_row(image, patches, row % outputs, width, target));
        Ok(())
    })
}

#[inline(always)]
fn unfold_row<T: Copy>(image: &[T], patches: &Patches, row: usize, width: usize, target: &mut [T]) {
    for (patch, corner) in target.chunks_exact_mut(patches.patch_len()).zip(patches.corners(row)) {
        for (taps, &start) in patch.chunks_exact_mut(width).zip(&patches.tap_rows) {
            copy_slice(&image[corner + start..][..width], taps);
        }
    }
}

/// The adjoint of [`unfold`]: adds each element to the pixel that it came from.
pub fn fold(unfolded: &Tensor, spans: [Span; 2], out: &mut TensorMut) -> Result {
    if unfolded.is_empty() {
        return out.clear();
    }
    let shape = padded_shape(out.shape(), spans);
    let dtype = real_type(unfolded);
    let add_up =
        |padded: &mut TensorMut| with_real!(dtype, T => padded.write(|sums| fold_images::<T>(unfolded, spans, sums)));
    if out.shape() == shape {
        return add_up(out);
    }
    let padded = Tensor::build(&Spec::new(unfolded.dtype().compute(), &shape), add_up)?;
    out.assign(&padded.narrow(2, inner(spans[0])).narrow(3, inner(spans[1])))
}

fn fold_images<T: Real>(unfolded: &Tensor, spans: [Span; 2], images: &mut [T]) -> Result {
    let patches = Patches::new(unfolded.shape()[1], spans)?;
    let is_by_patch = unfolded.permute(&BY_PATCH).layout().is_dense(Order::C);
    let unfolded = if is_by_patch { unfolded.permute(&BY_PATCH) } else { unfolded.clone() };
    parallel::rows(images, patches.image_len, 2 * unfolded.len(), |index, image| {
        image.fill(T::ZERO);
        // An image at a time, so that any copy stays in the cache.
        let source = unfolded.select(0, index).values::<T>()?;
        let Span { kernel, dilation, .. } = patches.columns;
        vectorize!(match (is_by_patch, dilation) {
            (true, 1) => with_width!(kernel, width => fold_patches(&source, &patches, [width, 1], image)),
            (true, _) => fold_patches(&source, &patches, [kernel, dilation], image),
            (false, _) => fold_taps(&source, &patches, image),
        });
        Ok(())
    })
}

#[inline(always)]
fn add_every<T: Real>(step: usize, values: &[T], target: &mut [T]) {
    let target = &mut target[..(values.len() - 1) * step + 1];
    if step == 1 {
        add(values, target);
    } else {
        target.chunks_mut(step).zip(values).for_each(|(sums, &value)| sums[0] += value);
    }
}

#[inline(always)]
fn fold_patches<T: Real>(source: &[T], patches: &Patches, [width, dilation]: [usize; 2], image: &mut [T]) {
    for (row, source) in source.chunks_exact(patches.columns.output * patches.patch_len()).enumerate() {
        for (patch, corner) in source.chunks_exact(patches.patch_len()).zip(patches.corners(row)) {
            for (taps, &start) in patch.chunks_exact(width).zip(&patches.tap_rows) {
                add_every(dilation, taps, &mut image[corner + start..]);
            }
        }
    }
}

#[inline(always)]
fn fold_taps<T: Real>(source: &[T], patches: &Patches, image: &mut [T]) {
    let Patches { rows, columns, .. } = patches;
    let taps =
        patches.tap_rows.iter().flat_map(|&start| (0..columns.kernel).map(move |tap| start + tap * columns.dilation));
    for (plane, tap) in source.chunks_exact(rows.output * columns.output).zip(taps) {
        for (row, values) in plane.chunks_exact(columns.output).enumerate() {
            add_every(columns.stride, values, &mut image[tap + row * rows.stride * columns.padded()..]);
        }
    }
}
