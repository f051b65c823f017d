//! A depthwise convolution followed by a pointwise one.

use super::geometry::{Convolution, Kind, Settings, gradient_specs};
use crate::ops::prelude::*;

struct Separable<'a> {
    depthwise: Convolution,
    pointwise: Option<(Convolution, Tensor<'a>)>,
    bias: Option<Tensor<'a>>,
}

impl<'a> Separable<'a> {
    /// Either optional input may be left out; the pointwise weights are the one of rank 4.
    fn new(settings: &Settings<2>, x: &Tensor, weights: &Tensor, optional: [Option<Tensor<'a>>; 2]) -> Result<Self> {
        let depthwise = settings.convolution(Kind::Depthwise, x.shape(), weights)?;
        let (pointwise, bias) = match optional {
            [Some(bias), None] if bias.rank() != 4 => (None, Some(bias.named("bias"))),
            [pointwise, bias] => (pointwise, bias),
        };
        let one_pixel = Settings::<2>::pointwise(settings.channels_last, settings.weight_format);
        let follow = |weights| Ok((one_pixel.convolution(Kind::Full, &depthwise.output, &weights)?, weights));
        let separable = Self { pointwise: pointwise.map(follow).transpose()?, depthwise, bias };
        separable.depthwise.check_bias(separable.bias.as_ref(), separable.output())?;
        Ok(separable)
    }

    fn output(&self) -> &[usize] {
        &self.pointwise.as_ref().map_or(&self.depthwise, |(pointwise, _)| pointwise).output
    }
}

/// Separable convolution. Without pointwise weights, it is `depthwise_conv2d`.
#[op(arity(2, 1, 9, 0), packs)]
fn sconv2d(
    call: Call,
    #[numeric] images: Tensor,
    #[real] weights: Tensor,
    #[real] pointwise_weights: Option<Tensor>,
    #[real] bias: Option<Tensor>,
    settings: Settings<2>,
) -> Outcome {
    let separable = Separable::new(&settings, &images, &weights, [pointwise_weights, bias])?;
    let spec = images.spec().with_shape(separable.output()).with_dtype(weights.dtype());
    let Separable { depthwise, pointwise, bias } = separable;
    let Some((pointwise, mixing)) = pointwise else {
        return call.step_with([&images, &weights], bias.as_ref(), spec, move |[images, weights], bias, out| {
            depthwise.forward(images, weights, bias, out)
        });
    };
    call.step_with([&images, &weights, &mixing], bias.as_ref(), spec, move |[images, weights, mixing], bias, out| {
        let filtered = depthwise.temporary_output(out.dtype(), |out| depthwise.forward(images, weights, None, out))?;
        pointwise.forward(&filtered, mixing, bias, out)
    })
}

/// The gradients of `sconv2d` for the images, and for each array of weights or bias.
#[op(arity(3, 2, 9, 0))]
fn sconv2d_bp(
    call: Call,
    #[numeric] images: Tensor,
    #[real] gradient: Tensor,
    #[real] weights: Tensor,
    #[real] pointwise_weights: Option<Tensor>,
    #[real] bias: Option<Tensor>,
    settings: Settings<2>,
) -> Outcome {
    let separable = Separable::new(&settings, &images, &weights, [pointwise_weights, bias])?;
    let Separable { depthwise, pointwise, bias } = &separable;
    let dtype = gradient.dtype();
    gradient.expect_shape(separable.output())?;
    let arrays = [&images, &weights].into_iter().chain(pointwise.as_ref().map(|(_, mixing)| mixing)).chain(bias);
    call.produce_many(&gradient_specs(arrays, &gradient), |outputs| {
        depthwise.bias_gradient(&gradient, outputs.last_mut().filter(|_| bias.is_some()))?;
        let mut gradient = gradient.clone();
        if let Some((pointwise, mixing)) = pointwise {
            let filtered = depthwise.temporary_output(dtype, |out| depthwise.forward(&images, &weights, None, out))?;
            pointwise.weight_gradient(&filtered, &gradient, &mut outputs[2])?;
            gradient = depthwise.temporary_output(dtype, |out| pointwise.input_gradient(mixing, &gradient, out))?;
        }
        depthwise.input_gradient(&weights, &gradient, &mut outputs[0])?;
        depthwise.weight_gradient(&images, &gradient, &mut outputs[1])
    })
}
