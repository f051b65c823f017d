//! Parts of images `[batch, height, width, channels]`.

use ndarray::{ArrayView2, ArrayViewMut3, Axis};

use crate::dtype::Real;
use crate::kernel::map::COSTLY;
use crate::kernel::window::{Padding, Span};
use crate::ops::prelude::*;
use crate::parallel;
use crate::tensor::dense;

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
    let shape @ [.., channels] = images.sizes::<4>()?;
    let work = out.len() * COSTLY;
    let images = images.values::<T>()?;
    let images = dense::view(&images, shape);
    let boxes = boxes.values::<T>()?;
    out.write::<T>(|crops| {
        parallel::rows(crops, columns.crop * channels, work, |index, line| {
            let crop = index / rows.crop;
            let [top, left, bottom, right] = boxes.as_chunks::<4>().0[crop];
            let Some(y) = rows.locate(top, bottom, index % rows.crop) else {
                line.fill(T::of(outside));
                return Ok(());
            };
            let image = images.index_axis_move(Axis(0), owners[crop] as usize);
            let lines = [y.before, y.after].map(|row| image.index_axis_move(Axis(0), row));
            for (column, result) in line.chunks_exact_mut(channels).enumerate() {
                match columns.locate(left, right, column) {
                    Some(x) => interpolate(lines, y.fraction, &x, result),
                    None => result.fill(T::of(outside)),
                }
            }
            Ok(())
        })
    })
}

/// Writes the pixel at `x` that lies this far `down` from one line `[width, channels]` to the next.
#[inline]
fn interpolate<T: Real>([upper, lower]: [ArrayView2<'_, T>; 2], down: T, x: &Between<T>, out: &mut [T]) {
    let blend = |a: T, b: T, fraction: T| if fraction == T::ZERO { a } else { a + (b - a) * fraction };
    let across = |line| {
        let neighbours = dense::part(line, x.before).iter().zip(dense::part(line, x.after));
        neighbours.map(|(&before, &after)| blend(before, after, x.fraction))
    };
    for (result, (upper, lower)) in out.iter_mut().zip(across(upper).zip(across(lower))) {
        *result = blend(upper, lower, down);
    }
}

fn spread<T: Real>(
    gradient: &Tensor,
    (boxes, owners): (&Tensor, &[i64]),
    [rows, columns]: [Scale; 2],
    out: &mut TensorMut,
) -> Result {
    let shape @ [.., channels] = gradient.sizes::<4>()?;
    let work = gradient.len() * COSTLY;
    let gradient = gradient.values::<T>()?;
    let gradient = dense::view(&gradient, shape);
    let boxes = boxes.values::<T>()?;
    out.write::<T>(|images| {
        parallel::rows(images, rows.image * columns.image * channels, work, |image, sums| {
            sums.fill(T::ZERO);
            let mut sums = dense::view_mut(sums, [rows.image, columns.image, channels]);
            for crop in (0..owners.len()).filter(|&crop| owners[crop] == image as i64) {
                let [top, left, bottom, right] = boxes.as_chunks::<4>().0[crop];
                for (row, line) in gradient.index_axis(Axis(0), crop).outer_iter().enumerate() {
                    let Some(y) = rows.locate(top, bottom, row) else { continue };
                    for column in 0..columns.crop {
                        let Some(x) = columns.locate(left, right, column) else { continue };
                        share_out(dense::part(line, column), &y, &x, &mut sums);
                    }
                }
            }
            Ok(())
        })
    })
}

/// Adds a pixel to the four around its place in an image, each by its nearness.
#[inline]
fn share_out<T: Real>(pixel: &[T], y: &Between<T>, x: &Between<T>, image: &mut ArrayViewMut3<T>) {
    for (row, row_share) in y.shares() {
        let mut line = image.index_axis_mut(Axis(0), row);
        for (column, column_share) in x.shares() {
            let sums = dense::part_mut(line.view_mut(), column);
            sums.iter_mut().zip(pixel).for_each(|(sum, &value)| *sum += value * row_share * column_share);
        }
    }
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
    let shape @ [.., channels] = images.sizes::<4>()?;
    let patch_len = out.shape()[3];
    let work = out.len();
    let images = images.values::<T>()?;
    let images = dense::view(&images, shape);
    let input_of = |span: Span, output: usize, tap: usize| {
        (output * span.stride + tap * span.dilation).checked_sub(span.padding).filter(|&input| input < span.input)
    };
    out.write::<T>(|patches| {
        parallel::rows(patches, patch_len, work, |index, patch| {
            let line = index / columns.output;
            let column = index % columns.output;
            let image = images.index_axis_move(Axis(0), line / rows.output);
            let row = line % rows.output;
            for (row_tap, pixels) in patch.chunks_exact_mut(columns.kernel * channels).enumerate() {
                let line = input_of(rows, row, row_tap).map(|y| image.index_axis_move(Axis(0), y));
                for (column_tap, pixel) in pixels.chunks_exact_mut(channels).enumerate() {
                    match line.zip(input_of(columns, column, column_tap)) {
                        Some((line, x)) => pixel.copy_from_slice(dense::part(line, x)),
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

#[cfg(test)]
mod tests {
    use crate::op::testing::{TestCall, assert_close, call};

    /// Two by three pixels of the second image, from its top left corner to half its height and twice its width.
    fn cropping(op: &str) -> TestCall {
        let images = [9.0_f32, 9.0, 9.0, 9.0, 1.0, 2.0, 3.0, 6.0];
        call(op)
            .input(&[2, 2, 2, 1], &images)
            .input(&[1, 4], &[0.0_f32, 0.0, 0.5, 2.0])
            .input(&[1], &[1])
            .input(&[2], &[2, 3])
    }

    #[test]
    fn a_crop_blends_its_neighbours_and_fills_what_lies_outside() {
        let crops = cropping("crop_and_resize").floats(&[-1.0]).run();
        assert_close(&crops[0], &[1, 2, 3, 1], &[1.0, 2.0, -1.0, 2.0, 4.0, -1.0]);
    }

    #[test]
    fn a_gradient_goes_to_the_pixels_that_were_blended() {
        let gradient = [1.0_f32, 2.0, 100.0, 8.0, 16.0, 100.0];
        let sums = cropping("crop_and_resize_bp").input(&[1, 2, 3, 1], &gradient).run();
        assert_close(&sums[0], &[2, 2, 2, 1], &[0.0, 0.0, 0.0, 0.0, 5.0, 10.0, 4.0, 8.0]);
    }

    #[test]
    fn patches_are_padded_with_zeros() {
        let patches =
            call("extract_image_patches").input(&[1, 2, 2, 1], &[1, 2, 3, 4]).integers(&[2, 2, 1, 2, 1, 1, 1]);
        assert_close(&patches.run()[0], &[1, 2, 1, 4], &[1.0, 2.0, 3.0, 4.0, 3.0, 4.0, 0.0, 0.0]);
    }
}
