//! Parts of images `[batch, height, width, channels]`.

use crate::dtype::Real;
use crate::kernel::map::COSTLY;
use crate::kernel::window::{Padding, Span};
use crate::ops::prelude::*;
use crate::parallel;

/// Where a pixel of a crop lies between two of the image, along one axis.
struct Between<T> {
    before: usize,
    after: usize,
    fraction: T,
}

impl<T: Real> Between<T> {
    fn shares(&self) -> [(usize, T); 2] {
        [(self.before, T::ONE - self.fraction), (self.after, self.fraction)]
    }
}

/// One axis of the image and of the crops.
#[derive(Clone, Copy)]
struct Scale {
    image: usize,
    crop: usize,
    nearest: bool,
}

impl Scale {
    /// Pixel `index` of a crop from `start` to `end`, unless it lies outside. As in TensorFlow, positions are `f32`.
    fn locate<T: Real>(self, start: T, end: T, index: usize) -> Option<Between<T>> {
        let last = T::of(self.image.checked_sub(1)? as f64);
        let position: f32 = match self.crop {
            1 => (T::of(0.5) * (start + end) * last).cast(),
            len => (start * last + T::of(index as f64) * ((end - start) * last / T::of((len - 1) as f64))).cast(),
        };
        (0.0..=last.cast::<f32>()).contains(&position).then(|| {
            let position = if self.nearest { position.round() } else { position };
            let [before, after] = [position.floor(), position.ceil()].map(|at| (at as usize).min(self.image - 1));
            Between { before, after, fraction: position.fract().cast() }
        })
    }
}

fn crop<T: Real>(
    images: &Tensor,
    (boxes, owners): (&Tensor, &[i64]),
    [rows, columns]: [Scale; 2],
    outside: f64,
    out: &mut TensorMut,
) -> Result {
    let channels = images.shape()[3];
    let work = out.len() * COSTLY;
    let images = images.values::<T>()?;
    let boxes = boxes.values::<T>()?;
    let blend = |a: T, b: T, fraction: T| if fraction == T::ZERO { a } else { a + (b - a) * fraction };
    out.write::<T>(|crops| {
        parallel::rows(crops, columns.crop * channels, work, |index, line| {
            let [top, left, bottom, right] = boxes.as_chunks::<4>().0[index / rows.crop];
            let first_row = owners[index / rows.crop] as usize * rows.image;
            let pixel = |y: usize, x: usize| &images[((first_row + y) * columns.image + x) * channels..][..channels];
            let row = rows.locate(top, bottom, index % rows.crop);
            for (column, result) in line.chunks_exact_mut(channels).enumerate() {
                let (Some(y), Some(x)) = (&row, columns.locate(left, right, column)) else {
                    result.fill(T::of(outside));
                    continue;
                };
                let [upper, lower] = [y.before, y.after].map(|y| (pixel(y, x.before), pixel(y, x.after)));
                for (channel, result) in result.iter_mut().enumerate() {
                    let across = |(a, b): (&[T], &[T])| blend(a[channel], b[channel], x.fraction);
                    *result = blend(across(upper), across(lower), y.fraction);
                }
            }
            Ok(())
        })
    })
}

fn spread<T: Real>(
    gradient: &Tensor,
    (boxes, owners): (&Tensor, &[i64]),
    [rows, columns]: [Scale; 2],
    out: &mut TensorMut,
) -> Result {
    let channels = gradient.shape()[3];
    let work = gradient.len() * COSTLY;
    let gradient = gradient.values::<T>()?;
    let boxes = boxes.values::<T>()?;
    let crops = || boxes.as_chunks::<4>().0.iter().zip(gradient.chunks(rows.crop * columns.crop * channels));
    out.write::<T>(|images| {
        parallel::rows(images, rows.image * columns.image * channels, work, |image, sums| {
            sums.fill(T::ZERO);
            for ((&[top, left, bottom, right], crop), _) in crops().zip(owners).filter(|each| *each.1 == image as i64) {
                for (index, pixel) in crop.chunks_exact(channels).enumerate() {
                    let y = rows.locate(top, bottom, index / columns.crop);
                    let Some((y, x)) = y.zip(columns.locate(left, right, index % columns.crop)) else { continue };
                    for (row, row_share) in y.shares() {
                        for (column, column_share) in x.shares() {
                            let sums = sums[(row * columns.image + column) * channels..].iter_mut();
                            sums.zip(pixel).for_each(|(sum, &value)| *sum += value * row_share * column_share);
                        }
                    }
                }
            }
            Ok(())
        })
    })
}

/// Checks the boxes, and gives the scales and the shape of the crops.
fn plan(
    images: &Tensor,
    boxes: &Tensor,
    box_indices: &[i64],
    size: &[i64],
    nearest: Option<bool>,
) -> Result<([Scale; 2], [usize; 4])> {
    let [batch, height, width, channels] = images.sizes()?;
    boxes.expect_shape(&[box_indices.len(), 4])?;
    let in_batch = box_indices.iter().all(|index| (0..batch as i64).contains(index));
    ensure!(in_batch, "box_indices", "indices of the {batch} image(s)", box_indices);
    let &[new_height @ 1..=i64::MAX, new_width @ 1..=i64::MAX] = size else {
        return Err(mismatch!("size", "a height and a width of 1 or more", size));
    };
    let scale = |image, crop: i64| Scale { image, crop: crop as usize, nearest: nearest == Some(true) };
    let scales = [scale(height, new_height), scale(width, new_width)];
    Ok((scales, [box_indices.len(), scales[0].crop, scales[1].crop, channels]))
}

/// Cuts boxes `[top, left, bottom, right]`, in fractions of an image, out of the images that a third input names, and
/// resizes them bilinearly or from the nearest pixel.
#[op(arity(4, 1, 0, 0))]
fn crop_and_resize(
    call: Call,
    #[numeric] images: Tensor,
    #[numeric] boxes: Tensor,
    #[integer] box_indices: Ints,
    #[integer] size: Ints,
    #[flag] nearest: Option<bool>,
    #[default(0.0)] outside: f64,
) -> Outcome {
    let (scales, shape) = plan(&images, &boxes, &box_indices, &size, nearest)?;
    let precision = if images.dtype().is_real() { images.dtype() } else { DType::F64 };
    call.produce(
        images.spec().with_shape(&shape),
        |out| with_real!(precision, T => crop::<T>(&images, (&boxes, &box_indices), scales, outside, out)),
    )
}

/// The gradient of `crop_and_resize` for the images.
#[op(arity(5, 1, 0, 0))]
fn crop_and_resize_bp(
    call: Call,
    #[real] images: Tensor,
    #[numeric] boxes: Tensor,
    #[integer] box_indices: Ints,
    #[integer] size: Ints,
    #[real] gradient: Tensor,
    #[flag] nearest: Option<bool>,
) -> Outcome {
    let (scales, shape) = plan(&images, &boxes, &box_indices, &size, nearest)?;
    gradient.expect_shape(&shape)?;
    call.produce(
        images.spec(),
        |out| with_real!(images.dtype(), T => spread::<T>(&gradient, (&boxes, &box_indices), scales, out)),
    )
}

fn copy_patches<T: Element>(images: &Tensor, [rows, columns]: [Span; 2], out: &mut TensorMut) -> Result {
    let channels = images.shape()[3];
    let patch_len = out.shape()[3];
    let work = out.len();
    let images = images.values::<T>()?;
    let input_of = |span: Span, output: usize, tap: usize| {
        (output * span.stride + tap * span.dilation).checked_sub(span.padding).filter(|&input| input < span.input)
    };
    out.write::<T>(|patches| {
        parallel::rows(patches, patch_len, work, |index, patch| {
            let line = index / columns.output;
            let column = index % columns.output;
            let image = line / rows.output;
            let row = line % rows.output;
            for (row_tap, pixels) in patch.chunks_exact_mut(columns.kernel * channels).enumerate() {
                let y = input_of(rows, row, row_tap);
                for (column_tap, pixel) in pixels.chunks_exact_mut(channels).enumerate() {
                    match y.zip(input_of(columns, column, column_tap)) {
                        Some((y, x)) => {
                            let start = ((image * rows.input + y) * columns.input + x) * channels;
                            pixel.copy_from_slice(&images[start..][..channels]);
                        }
                        None => pixel.fill(T::zeroed()),
                    }
                }
            }
            Ok(())
        })
    })
}

/// Lays the pixels under each position of a sliding window along the channel axis.
#[op(arity(1, 1, 7, 0))]
fn extract_image_patches(
    call: Call,
    images: Tensor,
    kernel: [i64; 2],
    stride: [i64; 2],
    dilation: [i64; 2],
    #[flag] same: bool,
) -> Outcome {
    let [batch, height, width, channels] = images.sizes()?;
    let padding = if same { Padding::Same } else { Padding::Explicit(0) };
    let span = |axis: usize, input| Span::new(input, kernel[axis], stride[axis], dilation[axis], padding);
    let rows = span(0, height)?;
    let columns = span(1, width)?;
    let shape = [batch, rows.output, columns.output, layout::count(&[rows.kernel, columns.kernel, channels])?];
    call.produce(
        images.spec().with_shape(&shape),
        |out| with_bits!(images.dtype(), T => copy_patches::<T>(&images.bits(), [rows, columns], &mut out.bits())),
    )
}
