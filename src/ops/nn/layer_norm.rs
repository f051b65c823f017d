//! Normalising each sub-array by its own mean and deviation. One whose elements are all equal becomes 0.

use super::{add_up, along, channel_axis, like};
use crate::dtype::Real;
use crate::kernel::arithmetic::{apply, multiply};
use crate::kernel::lanes;
use crate::kernel::reduce::{fold, widen};
use crate::ops::prelude::*;
use crate::simd::vectorize;

/// The mean, and one over the deviation or else 0.
#[inline(always)]
fn measure<T: Real>(lane: &[T]) -> (T, T) {
    let (mean, variance) = if size_of::<T>() < size_of::<f64>() { in_one_pass(lane) } else { in_two_passes(lane) };
    (T::of(mean), if variance == 0.0 { T::ZERO } else { T::of(variance.sqrt().recip()) })
}

/// The mean and the variance.
#[inline(always)]
fn in_two_passes<T: Real>(lane: &[T]) -> (f64, f64) {
    let len = lane.len() as f64;
    let mean = fold([lane], 0.0, 0.0, |[x]| widen(x), f64::plus) / len;
    (mean, fold([lane], 0.0, 0.0, |[x]| (widen(x) - mean).powi(2), f64::plus) / len)
}

/// The same for FLOAT. Measured from one of the elements, the sums cancel by at most a factor of the length, and `f64`
/// has those digits to spare.
#[inline(always)]
fn in_one_pass<T: Real>(lane: &[T]) -> (f64, f64) {
    const WIDTH: usize = 16;
    let origin = lane.first().map_or(0.0, |&first| widen(first));
    let mut sums = [[0.0; WIDTH]; 2];
    let (groups, rest) = lane.as_chunks::<WIDTH>();
    for group in groups {
        for (place, &value) in group.iter().enumerate() {
            let distance = widen(value) - origin;
            sums[0][place] += distance;
            sums[1][place] += distance * distance;
        }
    }
    let shift = fold([rest], 0.0, 0.0, |[x]| widen(x) - origin, f64::plus);
    let square = fold([rest], 0.0, 0.0, |[x]| (widen(x) - origin).powi(2), f64::plus);
    let shift = fold([&sums[0]], shift, 0.0, |[sum]| sum, f64::plus) / lane.len() as f64;
    let square = fold([&sums[1]], square, 0.0, |[sum]| sum, f64::plus) / lane.len() as f64;
    (origin + shift, square - shift * shift)
}

/// `affine` is a gain and a bias for each place in a lane.
fn normalise<T: Real>(x: &Tensor, axes: &[usize], affine: Option<[&Tensor; 2]>, out: &mut TensorMut) -> Result {
    let affine = affine.map(|[gain, bias]| Ok::<_, Error>((gain.values::<T>()?, bias.values::<T>()?))).transpose()?;
    lanes::map(x, axes, out, 2, &|lane: &[T], out: &mut [T]| {
        vectorize!({
            let (mean, scale) = measure(lane);
            let pairs = out.iter_mut().zip(lane);
            match &affine {
                Some((gain, bias)) => pairs
                    .zip(gain.iter().zip(bias.iter()))
                    .for_each(|((y, &x), (&gain, &bias))| *y = (x - mean) * scale * gain + bias),
                None => pairs.for_each(|(y, &x)| *y = (x - mean) * scale),
            }
        });
        Ok(())
    })
}

fn standardised(x: &Tensor, axes: &[usize], out: &mut TensorMut) -> Result {
    with_real!(x.dtype(), T => normalise::<T>(x, axes, None, out))
}

fn lane_gradient<T: Real>([lane, gradient]: [&[T]; 2], out: &mut [T]) -> Result {
    vectorize!({
        let (mean, scale) = measure(lane);
        let len = lane.len() as f64;
        let shift = T::of(fold([gradient], 0.0, 0.0, |[g]| widen(g), f64::plus) / len);
        let slope = T::of(fold([lane, gradient], 0.0, 0.0, |[x, g]| widen((x - mean) * scale * g), f64::plus) / len);
        for ((result, &x), &g) in out.iter_mut().zip(lane).zip(gradient) {
            *result = (g - shift - (x - mean) * scale * slope) * scale;
        }
    });
    Ok(())
}

fn standardised_gradient(x: &Tensor, gradient: &Tensor, axes: &[usize], out: &mut TensorMut) -> Result {
    with_real!(x.dtype(), T => lanes::zip([x, gradient], axes, out, 4, &lane_gradient::<T>))
}

/// Gives each sub-array over the axes a mean of 0 and a deviation of 1.
#[op(arity(1, 1, -2, 0), in_place)]
fn standardize(call: Call, #[real] x: Tensor, axes_array: Option<Ints>, axes: &[i64]) -> Outcome {
    let axes = layout::axes("axes", axes_array.as_deref().unwrap_or(axes), x.rank())?;
    call.elementwise_step([&x], x.spec(), move |[x], out| standardised(x, &axes, out))
}

/// The gradient of `standardize`. The axes may be an input before the gradient.
#[op(arity(2, 1, -2, 0))]
fn standardize_bp(
    call: Call,
    #[real] x: Tensor,
    #[values] axes_array: Tensor,
    gradient: Option<Tensor>,
    axes: &[i64],
) -> Outcome {
    let (axes, gradient) = match gradient {
        Some(gradient) => (layout::axes("axes", &axes_array.integers()?, x.rank())?, gradient),
        None => (layout::axes("axes", axes, x.rank())?, axes_array.named("gradient")),
    };
    gradient.expect_shape(x.shape())?;
    call.elementwise(x.spec(), |out| standardised_gradient(&x, &gradient, &axes, out))
}

/// `standardize`, then a gain and a bias for each channel: along axis 1, or the last if the flag is cleared.
#[op(arity(2, 1, -1, 0))]
fn layer_norm(
    call: Call,
    #[real] x: Tensor,
    #[real] gain: Tensor,
    #[real] bias: Option<Tensor>,
    axes: &[i64],
    #[default(true)] channels_first: bool,
) -> Outcome {
    let (axes, channels) = (layout::axes("axes", axes, x.rank())?, [channel_axis(&x, channels_first)?]);
    let gain = along(&gain, &x, &channels)?;
    let bias =
        bias.map_or_else(|| Tensor::constant(x.dtype(), gain.shape(), 0.0), |bias| along(&bias, &x, &channels))?;
    call.step([&x, &gain, &bias], x.spec(), move |[x, gain, bias], out| {
        if axes[..] == channels {
            return with_real!(x.dtype(), T => normalise::<T>(x, &axes, Some([gain, bias]), out));
        }
        let y = like(x, |y| standardised(x, &axes, y))?;
        with_real!(x.dtype(), T => map!(out, CHEAP, T, [y, gain, bias] => y * gain + bias))
    })
}

/// The gradients of `layer_norm` for `x`, the gain and any bias.
#[op(arity(3, -1, -1, 0))]
fn layer_norm_bp(
    call: Call,
    #[real] x: Tensor,
    #[real] gain: Tensor,
    #[real] bias: Tensor,
    #[real] gradient: Option<Tensor>,
    axes: &[i64],
    #[default(true)] channels_first: bool,
) -> Outcome {
    let (axes, channels) = (layout::axes("axes", axes, x.rank())?, [channel_axis(&x, channels_first)?]);
    let aligned = along(&gain, &x, &channels)?;
    let specs = [x.spec(), gain.spec(), bias.spec()];
    let specs = if gradient.is_some() { bias.expect_len(gain.len()).map(|()| &specs[..])? } else { &specs[..2] };
    let gradient = gradient.unwrap_or(bias.named("gradient"));
    gradient.expect_shape(x.shape())?;
    call.produce_many(specs, |outputs| {
        standardised_gradient(&x, &apply(multiply, &gradient, &aligned)?, &axes, &mut outputs[0])?;
        let y = like(&x, |y| standardised(&x, &axes, y))?;
        add_up(&apply(multiply, &y, &gradient)?, &aligned, &mut outputs[1])?;
        outputs.get_mut(2).map_or(Ok(()), |grad_bias| add_up(&gradient, &aligned, grad_bias))
    })
}
