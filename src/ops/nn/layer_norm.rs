//! Normalising each sub-array by its own mean and deviation. One whose elements are all equal becomes 0.

use super::{add_up, along, channel_axis, like};
use crate::dtype::Real;
use crate::kernel::arithmetic::{apply, multiply};
use crate::kernel::lanes;
use crate::kernel::reduce::{fold, widen};
use crate::ops::prelude::*;
use crate::simd::vectorize;

/// Up to this length, each partial sum has so few terms that the lane's own type is precise enough for it.
const SHORT_LANE: usize = 4096;

/// The mean, and one over the deviation or else 0. `epsilon` is added to the variance.
#[inline(always)]
fn measure<T: Real>(lane: &[T], epsilon: f64) -> (T, T) {
    let (mean, variance) = match lane.first() {
        Some(&first) if lane.len() <= SHORT_LANE => match around(lane, first) {
            Err(mean) => around(lane, T::of(mean)).unwrap_or_else(|_| in_two_passes(lane)),
            Ok(moments) => moments,
        },
        _ => in_two_passes(lane),
    };
    let variance = variance + epsilon;
    (T::of(mean), if variance == 0.0 { T::ZERO } else { T::of(variance.sqrt().recip()) })
}

/// The mean and the variance.
#[inline(never)]
fn in_two_passes<T: Real>(lane: &[T]) -> (f64, f64) {
    let len = lane.len() as f64;
    vectorize!({
        let mean = fold([lane], 0.0, 0.0, |[x]| widen(x), f64::plus) / len;
        (mean, fold([lane], 0.0, 0.0, |[x]| (widen(x) - mean).powi(2), f64::plus) / len)
    })
}

/// The same in one pass, from the distances to `origin`. If that lies so far out that the sums would cancel, or if
/// the squares leave the type's range, it gives just an estimate of the mean.
#[inline(always)]
fn around<T: Real>(lane: &[T], origin: T) -> Result<(f64, f64), f64> {
    const WIDTH: usize = 16;
    let mut sums = [[T::ZERO; WIDTH]; 2];
    let (groups, rest) = lane.as_chunks::<WIDTH>();
    for group in groups {
        for (place, &value) in group.iter().enumerate() {
            sums[0][place] += value - origin;
            sums[1][place] += (value - origin) * (value - origin);
        }
    }
    // Through memory, or the compiler shapes the loop above for this tree and splits its vectors.
    let [shifts, squares] = std::hint::black_box(sums);
    let total = |sums: [T; WIDTH]| {
        let quarter = |first: usize| (sums[first] + sums[first + 4]) + (sums[first + 8] + sums[first + 12]);
        widen((quarter(0) + quarter(2)) + (quarter(1) + quarter(3)))
    };
    let share = (lane.len() as f64).recip();
    let shift = rest.iter().fold(total(shifts), |sum, &value| sum + widen(value - origin)) * share;
    let square = rest.iter().fold(total(squares), |sum, &value| sum + widen(value - origin).powi(2)) * share;
    let mean = widen(origin) + shift;
    let is_in_range = (1e-30..1e30).contains(&square);
    if is_in_range && shift * shift <= 0.75 * square { Ok((mean, square - shift * shift)) } else { Err(mean) }
}

/// `affine` is a gain and a bias for each place in a lane.
fn normalise<T: Real>(
    x: &Tensor,
    axes: &[usize],
    epsilon: f64,
    affine: Option<[&Tensor; 2]>,
    out: &mut TensorMut,
) -> Result {
    let affine = affine.map(|[gain, bias]| Ok::<_, Error>((gain.values::<T>()?, bias.values::<T>()?))).transpose()?;
    lanes::map(x, axes, out, 2, &|lane: &[T], out: &mut [T]| {
        vectorize!({
            let (mean, scale) = measure(lane, epsilon);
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
    with_real!(x.dtype(), T => normalise::<T>(x, axes, 0.0, None, out))
}

fn lane_gradient<T: Real>([lane, gradient]: [&[T]; 2], out: &mut [T]) -> Result {
    vectorize!({
        let (mean, scale) = measure(lane, 0.0);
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
            return with_real!(x.dtype(), T => normalise::<T>(x, &axes, 0.0, Some([gain, bias]), out));
        }
        let y = like(x, |y| standardised(x, &axes, y))?;
        with_real!(x.dtype(), T => map!(out, CHEAP, T, [y, gain, bias] => y * gain + bias))
    })
}

/// `layer_norm` along the last axis with an epsilon beside the variance, which a plan recognises from its parts.
#[op(table = Internal)]
fn normalise_rows(call: Call, #[real] x: Tensor, #[real] gain: Tensor, #[real] bias: Tensor, epsilon: f64) -> Outcome {
    let last = x.axis("axis", -1)?;
    let row = &x.shape()[last..];
    let [gain, bias] = [gain.flatten()?.broadcast(row)?, bias.flatten()?.broadcast(row)?];
    call.step([&x, &gain, &bias], x.spec(), move |[x, gain, bias], out| {
        with_real!(x.dtype(), T => normalise::<T>(x, &[last], epsilon, Some([gain, bias]), out))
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

#[cfg(test)]
mod tests {
    use crate::op::testing::call;

    #[test]
    fn standardizes_wherever_the_values_lie_and_whichever_comes_first() {
        for (len, first, offset, scale) in [
            (37, 1.0, 0.0, 1.0),
            (384, 500.0, 0.0, 1.0),
            (384, 0.0, 1e4, 1.0),
            (384, 1.0, 0.0, 1e30),
            (384, 1.0, 0.0, 1e-30),
            (5000, 9.0, 0.0, 1.0),
        ] {
            let mut x: Vec<f32> = (0..len).map(|index| (index * 7 % 13) as f32 * scale + offset).collect();
            x[0] = first * scale + offset;
            let mean = x.iter().map(|&x| f64::from(x)).sum::<f64>() / len as f64;
            let deviation = (x.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / len as f64).sqrt();
            let y = call("standardize").input(&[len], &x).integers(&[0]).run()[0].values::<f64>().unwrap();
            // The mean itself is rounded to FLOAT.
            let tolerance = 1e-6 + 1e-7 * mean.abs() / deviation;
            for (&x, y) in x.iter().zip(y.iter()) {
                let expected = (f64::from(x) - mean) / deviation;
                assert!((y - expected).abs() <= tolerance * expected.abs().max(1.0), "{y} for {expected} of {len}");
            }
        }
    }

    #[test]
    fn equal_elements_become_zero() {
        let y = call("standardize").input(&[40], &[0.1f32; 40]).integers(&[0]).run()[0].values::<f32>().unwrap();
        assert_eq!(y[..], [0.0; 40]);
    }
}
