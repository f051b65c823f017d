//! DL4J's batch normalisation layer: two passes each way in training, and one to predict.

use crate::dtype::Real;
use crate::kernel::channels::{self, PerChannel};
use crate::memory::Buffer;
use crate::ops::prelude::*;

/// The order of axes that puts this one last, after checking that each parameter has a value for each place on it.
fn channels_last<'a>(x: &Tensor, axis: i64, parameters: impl IntoIterator<Item = &'a Tensor<'a>>) -> Result<Axes> {
    let axis = x.axis("axis", axis)?;
    ensure!(!x.is_empty(), x.name(), "some elements", x);
    parameters.into_iter().try_for_each(|parameter| parameter.expect_len(x.shape()[axis]))?;
    Ok((0..x.rank()).filter(|&other| other != axis).chain([axis]).collect())
}

/// Each channel's mean and uncorrected variance. Deviations from its first value keep the squares from cancelling.
fn moments<T: Real>(x: &[T], channels: usize) -> Result<[Buffer<f64>; 2]> {
    let first = |channel: usize| Some(x[channel].cast::<f64>()).filter(|value| value.is_finite()).unwrap_or(0.0);
    let centres = PerChannel::new(channels, first)?;
    let [mut mean, mut variance] = channels::sums(x, x, &centres, |deviation, _| [deviation, deviation * deviation])?;
    let count = (x.len() / channels) as f64;
    for channel in 0..channels {
        let shift = mean[channel] / count;
        mean[channel] = first(channel) + shift;
        let spread = variance[channel] / count - shift * shift;
        variance[channel] = if spread < 0.0 { 0.0 } else { spread };
    }
    Ok([mean, variance])
}

/// Normalises each channel by the mean and variance that follow the offset, or else by its own. Also gives those two.
#[op(table = Internal)]
fn batch_norm_layer(
    call: Call,
    #[real] x: Tensor,
    #[real] gain: Tensor,
    #[real] offset: Tensor,
    #[real] mean: Option<Tensor>,
    #[real] variance: Option<Tensor>,
    axis: i64,
    epsilon: f64,
) -> Outcome {
    let order = channels_last(&x, axis, [&gain, &offset].into_iter().chain(&mean).chain(&variance))?;
    ensure!(mean.is_some() == variance.is_some(), "variance", "an input array after the mean", Nothing);
    let statistic = gain.spec().with_dtype(DType::F64);
    let channels = gain.len();
    call.produce_all([x.spec(), statistic.clone(), statistic], |[out, used_mean, used_variance]| {
        with_real!(x.dtype(), T => {
            let x = x.permute(&order).values::<T>()?;
            let [mean, variance] = match mean.as_ref().zip(variance.as_ref()) {
                Some((mean, variance)) => [copy_of(mean)?, copy_of(variance)?],
                None => moments(&x, channels)?,
            };
            used_mean.assign(&Tensor::of_slice(&mean, gain.shape())?)?;
            used_variance.assign(&Tensor::of_slice(&variance, gain.shape())?)?;

            let [gain, offset] = [gain.values::<f64>()?, offset.values::<f64>()?];
            let centre = PerChannel::<T>::new(channels, |channel| mean[channel])?;
            let scale = PerChannel::new(channels, |channel| gain[channel] / (variance[channel] + epsilon).sqrt())?;
            let offset = PerChannel::new(channels, |channel| offset[channel])?;
            out.permute(&order).write(|out| {
                channels::map([&x], [&centre, &scale, &offset], out, |[x], [centre, scale, offset]| {
                    (x - centre) * scale + offset
                })
            })
        })
    })
}

fn copy_of(statistic: &Tensor) -> Result<Buffer<f64>> {
    let mut values = Buffer::dirty(statistic.len())?;
    TensorMut::of_slice(&mut values, statistic.shape())?.assign(statistic)?;
    Ok(values)
}

/// The gradients of `batch_norm_layer` for `x`, the gain and the offset, where the mean and variance are those of `x`.
#[op(table = Internal)]
fn batch_norm_layer_bp(
    call: Call,
    #[real] x: Tensor,
    #[real] gradient: Tensor,
    #[real] gain: Tensor,
    #[real] mean: Tensor,
    #[real] variance: Tensor,
    axis: i64,
    epsilon: f64,
) -> Outcome {
    let order = channels_last(&x, axis, [&gain, &mean, &variance])?;
    gradient.expect_shape(x.shape())?;
    let channels = gain.len();
    let count = (x.len() / channels) as f64;
    call.produce_all([x.spec(), gain.spec(), gain.spec()], |[for_x, for_gain, for_offset]| {
        with_real!(x.dtype(), T => {
            let [x, gradient] = [x.permute(&order).values::<T>()?, gradient.permute(&order).values::<T>()?];
            let [gain, mean, variance] = [gain.values::<f64>()?, mean.values::<f64>()?, variance.values::<f64>()?];
            let precision = |channel: usize| (variance[channel] + epsilon).sqrt().recip();
            let centres = PerChannel::new(channels, |channel| mean[channel])?;
            let [total, mut moment] =
                channels::sums(&x, &gradient, &centres, |deviation, slope| [slope, slope * deviation])?;
            moment.iter_mut().enumerate().for_each(|(channel, moment)| *moment *= precision(channel));
            for (out, sums) in [(for_gain, &moment), (for_offset, &total)] {
                let shape = Shape::from_slice(out.shape());
                out.assign(&Tensor::of_slice(sums, &shape)?)?;
            }

            let centre = PerChannel::<T>::new(channels, |channel| mean[channel])?;
            let level = PerChannel::new(channels, |channel| total[channel] / count)?;
            let tilt = PerChannel::new(channels, |channel| moment[channel] * precision(channel) / count)?;
            let scale = PerChannel::new(channels, |channel| gain[channel] * precision(channel))?;
            for_x.permute(&order).write(|out| {
                let parameters = [&centre, &level, &tilt, &scale];
                channels::map([&x, &gradient], parameters, out, |[x, slope], [centre, level, tilt, scale]| {
                    (slope - level - (x - centre) * tilt) * scale
                })
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::op::Table;
    use crate::op::testing::{assert_close, call_in};

    #[test]
    fn normalises_each_channel_by_its_own_moments() {
        let results = call_in(Table::Internal, "batch_norm_layer")
            .input(&[2, 2], &[1.0, 10.0, 3.0, 30.0])
            .input(&[2], &[2.0, 1.0])
            .input(&[2], &[0.5, 0.0])
            .integers(&[1])
            .floats(&[0.0])
            .run();
        assert_close(&results[0], &[2, 2], &[-1.5, -1.0, 2.5, 1.0]);
        assert_close(&results[1], &[2], &[2.0, 20.0]);
        assert_close(&results[2], &[2], &[1.0, 100.0]);
    }

    #[test]
    fn a_small_spread_survives_a_large_mean() {
        for [pixels, channels] in [[50_002, 3], [1_002, 300]] {
            let x: Vec<f32> = (0..pixels * channels).map(|at| 1e6 + (at / channels % 2) as f32).collect();
            let [mean, variance] = super::moments(&x, channels).unwrap();
            assert_eq!(mean[..], vec![1e6 + 0.5; channels]);
            assert_eq!(variance[..], vec![0.25; channels]);
        }
    }
}
