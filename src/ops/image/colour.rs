//! Colour spaces and adjustments. The channel axis is an optional integer argument, and by default the last.

use crate::dtype::Real;
use crate::kernel::map::COSTLY;
use crate::kernel::{lanes, statistics};
use crate::ops::prelude::*;
use crate::{memory, parallel};

/// The weights of the three input channels, for each output channel. These are TensorFlow's.
type Mix<const N: usize> = [[f64; 3]; N];

const LUMA: [f64; 3] = [0.299, 0.587, 0.114];
const RGB_TO_GREY: Mix<1> = [[0.2989, 0.587, 0.114]];
const RGB_TO_YIQ: Mix<3> = [LUMA, [0.59590059, -0.27455667, -0.32134392], [0.2115, -0.52273617, 0.31119955]];
const YIQ_TO_RGB: Mix<3> =
    [[1.0, 0.95598634, 0.6208248], [1.0, -0.27201283, -0.64720424], [1.0, -1.10674021, 1.70423049]];
const RGB_TO_YUV: Mix<3> = [LUMA, [-0.14714119, -0.2888691, 0.43601035], [0.61497538, -0.51496512, -0.10001026]];
const YUV_TO_RGB: Mix<3> = [[1.0, 0.0, 1.13988303], [1.0, -0.394642334, -0.58062185], [1.0, 2.03206185, 0.0]];

/// How much a hue lacks of red, green and blue is `sign * |6 * hue - sixth| + offset`, for these triples.
const LACKS: [(f64, f64, f64); 3] = [(3.0, -1.0, 2.0), (2.0, 1.0, -1.0), (4.0, 1.0, -1.0)];

/// Turns the three channels of each pixel into `N`.
fn map_pixels<T: Real, const N: usize>(
    call: Call,
    images: &Tensor,
    axis: i64,
    function: impl Fn([T; 3]) -> [T; N] + Sync,
) -> Outcome {
    zip_pixels(call, [images], axis, |[pixel]| function(pixel))
}

/// The same for the pixels at each place of several arrays of one shape.
fn zip_pixels<T: Real, const ARRAYS: usize, const N: usize>(
    call: Call,
    arrays: [&Tensor; ARRAYS],
    axis: i64,
    function: impl Fn([[T; 3]; ARRAYS]) -> [T; N] + Sync,
) -> Outcome {
    let images = arrays[0];
    arrays.iter().try_for_each(|array| array.expect_shape(images.shape()))?;
    if images.is_empty() && N == 3 {
        return call.produce(images.spec().with_order(Order::C), |_| Ok(()));
    }
    let axis = images.axis("axis", axis)?;
    ensure!(images.shape()[axis] == 3, "images", "3 channels along axis {axis}", images);
    let mut spec = images.spec();
    spec.shape[axis] = N;
    call.produce(spec, |out| {
        let order = lanes::axes_last(images.rank(), &[axis]);
        let values = memory::try_collect(arrays.iter().map(|array| array.permute(&order).values::<T>()))?;
        let pixels: [&[[T; 3]]; ARRAYS] = std::array::from_fn(|array| values[array].as_chunks().0);
        out.permute(&order).write::<T>(|results| {
            parallel::row_runs(results, N, images.len() * COSTLY, &|first, run| {
                for (result, index) in run.as_chunks_mut::<N>().0.iter_mut().zip(first..) {
                    *result = function(pixels.map(|pixels| pixels[index]));
                }
                Ok(())
            })
        })
    })
}

fn mix<const N: usize>(call: Call, images: &Tensor, axis: i64, weights: Mix<N>) -> Outcome {
    with_real!(images.dtype(), T => {
        let weights = weights.map(|row| row.map(T::of));
        map_pixels(call, images, axis, |[a, b, c]: [T; 3]| weights.map(|[x, y, z]| a * x + b * y + c * z))
    })
}

#[inline]
fn hsv_of<T: Real>([red, green, blue]: [T; 3]) -> [T; 3] {
    let value = red.larger(green).larger(blue);
    let chroma = value - red.smaller(green).smaller(blue);
    let sixths = if chroma == T::ZERO {
        T::ZERO
    } else if value == red {
        (green - blue) / chroma + T::of(if green < blue { 6.0 } else { 0.0 })
    } else if value == green {
        (blue - red) / chroma + T::of(2.0)
    } else {
        (red - green) / chroma + T::of(4.0)
    };
    [sixths / T::of(6.0), if value == T::ZERO { T::ZERO } else { chroma / value }, value]
}

#[inline]
fn rgb_of<T: Real>([hue, saturation, value]: [T; 3]) -> [T; 3] {
    LACKS.map(|(sixth, sign, offset)| {
        let lack = T::of(sign) * (hue * T::of(6.0) - T::of(sixth)).abs() + T::of(offset);
        value - value * saturation * within_unit(lack)
    })
}

/// Of equal channels, the first counts as the largest and as the smallest, as in [`hsv_of`].
fn hsv_of_back<T: Real>([rgb, [grad_hue, grad_saturation, grad_value]]: [[T; 3]; 2]) -> [T; 3] {
    let best =
        |beats: fn(&T, &T) -> bool| (1..3).fold(0, |best, at| if beats(&rgb[at], &rgb[best]) { at } else { best });
    let over = |a: T, b: T| if b == T::ZERO { b } else { a / b };
    let top = best(T::gt);
    let bottom = best(T::lt);
    let next = (top + 1) % 3;
    let previous = (top + 2) % 3;
    let value = rgb[top];
    let chroma = rgb[top] - rgb[bottom];
    let grad_difference = over(grad_hue, T::of(6.0) * chroma);
    let per_value = over(grad_saturation, value);
    let grad_chroma = per_value - grad_difference * over(rgb[next] - rgb[previous], chroma);
    let mut gradient = [T::ZERO; 3];
    (gradient[next], gradient[previous]) = (grad_difference, -grad_difference);
    gradient[top] = grad_value + grad_chroma - per_value * over(chroma, value);
    gradient[bottom] -= grad_chroma;
    gradient
}

fn rgb_of_back<T: Real>([[hue, saturation, value], gradient]: [[T; 3]; 2]) -> [T; 3] {
    let mut turning = T::ZERO;
    let mut lacking = T::ZERO;
    let mut total = T::ZERO;
    for ((sixth, sign, offset), gradient) in LACKS.into_iter().zip(gradient) {
        let from = hue * T::of(6.0) - T::of(sixth);
        let lack = T::of(sign) * from.abs() + T::of(offset);
        if lack > T::ZERO && lack < T::ONE {
            turning += gradient * T::of(sign) * T::of(6.0).copysign(from);
        }
        lacking += gradient * within_unit(lack);
        total += gradient;
    }
    [-value * saturation * turning, -value * lacking, total - saturation * lacking]
}

#[inline]
fn within_unit<T: Real>(x: T) -> T {
    T::ONE.smaller(T::ZERO.larger(x))
}

/// Converts RGB to one channel of grey.
#[op(arity(1, 1, 0, 0))]
fn rgb_to_grs(call: Call, #[numeric] images: Tensor, #[default(-1)] axis: i64) -> Outcome {
    mix(call, &images, axis, RGB_TO_GREY)
}

/// Converts RGB to YIQ.
#[op(arity(1, 1, 0, 0), in_place)]
fn rgb_to_yiq(call: Call, #[real] images: Tensor, #[default(-1)] axis: i64) -> Outcome {
    mix(call, &images, axis, RGB_TO_YIQ)
}

/// Converts YIQ to RGB.
#[op(arity(1, 1, 0, 0), in_place)]
fn yiq_to_rgb(call: Call, #[real] images: Tensor, #[default(-1)] axis: i64) -> Outcome {
    mix(call, &images, axis, YIQ_TO_RGB)
}

/// Converts RGB to YUV.
#[op(arity(1, 1, 0, 0), in_place)]
fn rgb_to_yuv(call: Call, #[real] images: Tensor, #[default(-1)] axis: i64) -> Outcome {
    mix(call, &images, axis, RGB_TO_YUV)
}

/// Converts YUV to RGB.
#[op(arity(1, 1, 0, 0), in_place)]
fn yuv_to_rgb(call: Call, #[real] images: Tensor, #[default(-1)] axis: i64) -> Outcome {
    mix(call, &images, axis, YUV_TO_RGB)
}

/// Converts RGB to hue, saturation and value. Hues run from 0 to 1.
#[op(arity(1, 1, 0, 0), in_place)]
fn rgb_to_hsv(call: Call, #[real] images: Tensor, #[default(-1)] axis: i64) -> Outcome {
    with_real!(images.dtype(), T => map_pixels(call, &images, axis, hsv_of::<T>))
}

/// Converts hue, saturation and value to RGB.
#[op(arity(1, 1, 0, 0), in_place)]
fn hsv_to_rgb(call: Call, #[real] images: Tensor, #[default(-1)] axis: i64) -> Outcome {
    with_real!(images.dtype(), T => map_pixels(call, &images, axis, rgb_of::<T>))
}

/// The gradient of `rgb_to_hsv`.
#[op(arity(2, 1, 0, 0))]
fn rgb_to_hsv_bp(call: Call, #[real] images: Tensor, #[real] gradient: Tensor, #[default(-1)] axis: i64) -> Outcome {
    with_real!(images.dtype(), T => zip_pixels(call, [&images, &gradient], axis, hsv_of_back::<T>))
}

/// The gradient of `hsv_to_rgb`.
#[op(arity(2, 1, 0, 0))]
fn hsv_to_rgb_bp(call: Call, #[real] images: Tensor, #[real] gradient: Tensor, #[default(-1)] axis: i64) -> Outcome {
    with_real!(images.dtype(), T => zip_pixels(call, [&images, &gradient], axis, rgb_of_back::<T>))
}

fn amount(name: &str, input: Option<f64>, argument: Option<f64>) -> Result<f64> {
    input.or(argument).ok_or_else(|| mismatch!(name, "a second input or a float argument", Nothing))
}

/// Turns the hue of RGB images by -1 to 1 full circles, given as a second input or a float argument.
#[op(arity(1, 1, 0, 0), in_place)]
fn adjust_hue(
    call: Call,
    #[real] images: Tensor,
    #[input] delta_array: Option<f64>,
    delta: Option<f64>,
    #[default(-1)] axis: i64,
) -> Outcome {
    let delta = amount("delta", delta_array, delta)?;
    ensure!((-1.0..=1.0).contains(&delta), "delta", "a number from -1 to 1", delta);
    with_real!(images.dtype(), T => map_pixels(call, &images, axis, |pixel: [T; 3]| {
        let [hue, saturation, value] = hsv_of(pixel);
        let turned = hue + T::of(delta);
        rgb_of([turned - turned.floor(), saturation, value])
    }))
}

/// Multiplies the saturation of RGB images by a second input or a float argument.
#[op(arity(1, 1, 0, 0), in_place)]
fn adjust_saturation(
    call: Call,
    #[real] images: Tensor,
    #[input] factor_array: Option<f64>,
    factor: Option<f64>,
    #[default(-1)] axis: i64,
) -> Outcome {
    let factor = amount("factor", factor_array, factor)?;
    with_real!(images.dtype(), T => map_pixels(call, &images, axis, |pixel: [T; 3]| {
        let [hue, saturation, value] = hsv_of(pixel);
        rgb_of([hue, within_unit(saturation * T::of(factor)), value])
    }))
}

/// Scales the distance from the mean over the axes from `first_axis` up to the channels.
fn contrast(call: Call, images: &Tensor, first_axis: usize, factor: f64) -> Outcome {
    if !images.is_empty() {
        images.expect_min_rank(3)?;
    }
    call.elementwise(images.spec(), |out| {
        let axes: Axes = (first_axis..images.rank() - 1).collect();
        let mean = statistics::mean(images, &axes)?.reshape(&layout::reduced(images.shape(), &axes, true))?;
        with_real!(images.dtype(), T => map!(out, CHEAP, T, [images, mean] => (images - mean) * T::of(factor) + mean))
    })
}

/// Scales each channel's distance from its mean over all images, by a second input or a float argument.
#[op(arity(1, 1, 0, 0), in_place)]
fn adjust_contrast(
    call: Call,
    #[real] images: Tensor,
    #[input] factor_array: Option<f64>,
    factor: Option<f64>,
) -> Outcome {
    contrast(call, &images, 0, amount("factor", factor_array, factor)?)
}

/// Scales each channel's distance from its mean within each image, by a second input or a float argument.
#[op(arity(1, 1, 0, 0), in_place)]
fn adjust_contrast_v2(
    call: Call,
    #[real] images: Tensor,
    #[input] factor_array: Option<f64>,
    factor: Option<f64>,
) -> Outcome {
    contrast(call, &images, images.rank().saturating_sub(3), amount("factor", factor_array, factor)?)
}
