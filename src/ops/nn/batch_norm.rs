//! Batch normalisation.

use super::{add_up, along, channel_axis, like};
use crate::kernel::arithmetic::{apply, multiply, subtract};
use crate::kernel::statistics::{self, finish};
use crate::ops::prelude::*;

/// The statistics and parameters, each under a shape that broadcasts to the input.
struct Normaliser<'a> {
    mean: Tensor<'a>,
    variance: Tensor<'a>,
    gain: Tensor<'a>,
    offset: Tensor<'a>,
}

impl<'a> Normaliser<'a> {
    /// `arrays` holds the mean, the variance, and the gain and the offset if their flags are set.
    fn new(x: &Tensor, arrays: &[Tensor<'a>], flags: [i64; 2], axes: &[i64]) -> Result<Self> {
        let axes = layout::axes("axes", if axes.is_empty() { &[-1] } else { axes }, x.rank())?;
        let mut arrays = arrays.iter();
        let mut next = |name| {
            let array = arrays.next().ok_or_else(|| mismatch!(name, "an input array", Nothing))?;
            along(&array.clone().named(name), x, &axes)
        };
        let (mean, variance) = (next("mean")?, next("variance")?);
        let gain = if flags[0] != 0 { next("gain")? } else { Tensor::scalar(1.0)? };
        let offset = if flags[1] != 0 { next("offset")? } else { Tensor::scalar(0.0)? };
        Ok(Self { mean, variance, gain, offset })
    }

    fn operands<'s>(&'s self, x: &'s Tensor<'a>) -> [&'s Tensor<'a>; 5] {
        [x, &self.mean, &self.variance, &self.gain, &self.offset]
    }
}

/// One over the standard deviation.
fn precision(variance: &Tensor, epsilon: f64) -> Result<Tensor<'static>> {
    finish(variance, |variance| (variance + epsilon).sqrt().recip())
}

fn normalise([x, mean, variance, gain, offset]: [&Tensor; 5], epsilon: f64, out: &mut TensorMut) -> Result {
    let dtype = x.dtype().compute();
    let mean = mean.cast(dtype)?;
    let offset = offset.cast(dtype)?;
    let scale = apply(multiply, &precision(variance, epsilon)?, gain)?.cast(dtype)?;
    with_real!(dtype, T => map!(out, CHEAP, T, [x, mean, scale, offset] => (x - mean) * scale + offset))
}

/// Normalises by a given mean and variance along the axes, the last by default. A gain and an offset follow those
/// if the two flags say so.
#[op(arity(3, 1, 2, 1))]
fn batchnorm(
    call: Call,
    #[real] x: Tensor,
    #[real]
    #[values]
    arrays: Vec<Tensor>,
    flags: [i64; 2],
    axes: &[i64],
    epsilon: f64,
) -> Outcome {
    let normaliser = Normaliser::new(&x, &arrays, flags, axes)?;
    call.elementwise_step(normaliser.operands(&x), x.spec(), move |operands, out| normalise(operands, epsilon, out))
}

/// The gradients of `batchnorm` for each of its inputs. The incoming gradient is the last input.
#[op(arity(4, 3, 2, 1))]
fn batchnorm_bp(
    call: Call,
    #[real] x: Tensor,
    #[real]
    #[values]
    arrays: Vec<Tensor>,
    flags: [i64; 2],
    axes: &[i64],
    epsilon: f64,
) -> Outcome {
    gradients(call, &x, &arrays, flags, (axes, epsilon), Statistics::Given)
}

/// `batchnorm_bp` where the mean and the variance are those of `x`, so that its gradient also passes through them.
#[op(table = Internal)]
fn training_batchnorm_bp(
    call: Call,
    #[real] x: Tensor,
    #[real]
    #[values]
    arrays: Vec<Tensor>,
    flags: [i64; 2],
    axes: &[i64],
    epsilon: f64,
) -> Outcome {
    gradients(call, &x, &arrays, flags, (axes, epsilon), Statistics::OfBatch)
}

#[derive(Clone, Copy)]
enum Statistics {
    Given,
    OfBatch,
}

fn gradients(
    call: Call,
    x: &Tensor,
    arrays: &[Tensor],
    flags: [i64; 2],
    (axes, epsilon): (&[i64], f64),
    statistics: Statistics,
) -> Outcome {
    let (gradient, arrays) = arrays.split_last().ok_or_else(|| mismatch!("gradient", "an input array", Nothing))?;
    let gradient = gradient.clone().named("gradient");
    let Normaliser { mean, variance, gain, .. } = Normaliser::new(x, arrays, flags, axes)?;
    gradient.expect_shape(x.shape())?;
    let parameters = 2 + flags.iter().filter(|&&flag| flag != 0).count();
    let mut specs = vec![arrays[0].spec().with_dtype(x.dtype()); 1 + parameters];
    specs[0] = x.spec();

    call.produce_many(&specs, |outputs| {
        let precision = precision(&variance, epsilon)?;
        let scale = apply(multiply, &precision, &gain)?;
        let centred = like(x, |out| subtract(x.dtype(), x, &mean, out))?;
        let total = statistics::total_to_shape(&gradient, mean.shape())?;
        let moment = statistics::total_to_shape(&apply(multiply, &centred, &gradient)?, mean.shape())?;

        match statistics {
            Statistics::Given => multiply(x.dtype(), &gradient, &scale, &mut outputs[0])?,
            Statistics::OfBatch => {
                let share = mean.len() as f64 / x.len() as f64;
                map!(&mut outputs[0], CHEAP, f64, [gradient, centred, total, moment, scale, precision] => {
                    scale * (gradient - share * (total + centred * moment * precision * precision))
                })?;
            }
        }
        outputs[1].reshaped(mean.shape(), |out| map!(out, CHEAP, f64, [total, scale] => -total * scale))?;
        outputs[2].reshaped(
            mean.shape(),
            |out| map!(out, CHEAP, f64, [moment, scale, precision] => -0.5 * moment * scale * precision * precision),
        )?;
        if flags[0] != 0 {
            outputs[3].reshaped(mean.shape(), |out| multiply(DType::F64, &moment, &precision, out))?;
        }
        if flags[1] != 0 { add_up(&total, &mean, &mut outputs[parameters]) } else { Ok(()) }
    })
}

/// TensorFlow's batch normalisation of images. In training it uses the batch's own statistics, and also gives its
/// mean and corrected variance; otherwise those are two more inputs, and the last two outputs are 0.
#[op(arity(3, 3, 2, 0))]
fn fused_batch_norm(
    call: Call,
    #[real] images: Tensor,
    #[real] gain: Tensor,
    #[real] offset: Tensor,
    mean_and_variance: Option<Vec<Tensor>>,
    #[flag] nchw: bool,
    #[flag] training: bool,
    #[default(1e-3)] epsilon: f64,
) -> Outcome {
    // TensorFlow's floor, which comes from cuDNN.
    const LEAST_EPSILON: f64 = 1.001e-5;
    let channels = channel_axis(&images, nchw)?;
    gain.expect_len(images.sizes::<4>()?[channels])?;
    let others: Axes = (0..4).filter(|&axis| axis != channels).collect();
    call.produce_all([images.spec(), gain.spec(), gain.spec()], |[out, batch_mean, batch_variance]| {
        let [mean, variance] = match mean_and_variance.as_deref() {
            _ if training => statistics::moments(&images, &others, false)?,
            Some([mean, variance, ..]) => [mean.clone(), variance.clone()],
            other => return Err(mismatch!("mean and variance", "two more inputs, unless training", other)),
        };
        let len = statistics::reduced_len(&images, &others) as f64;
        let report = |out: &mut TensorMut, statistic: &Tensor, factor: f64| match training {
            true => out.assign(&finish(statistic, |value| value * factor)?.reshape(out.shape())?),
            false => out.clear(),
        };
        report(batch_mean, &mean, 1.0)?;
        report(batch_variance, &variance, len / (len - 1.0).max(1.0))?;
        let arrays = [mean, variance, gain.clone(), offset];
        let normaliser = Normaliser::new(&images, &arrays, [1, 1], &[channels as i64])?;
        normalise(normaliser.operands(&images), epsilon.max(LEAST_EPSILON), out)
    })
}
