//! Convolutions: plain, depthwise and transposed, each with its gradient.

use super::geometry::{Convolution, Kind, Settings, bias_and_gradient, gradient_specs};
use crate::kernel::arithmetic;
use crate::kernel::finish::{Activation, Finish};
use crate::ops::prelude::*;

fn forward(call: Call, convolution: Convolution, x: &Tensor, weights: &Tensor, bias: Option<&Tensor>) -> Outcome {
    convolution.check_bias(bias, &convolution.output)?;
    let spec = x.spec().with_shape(&convolution.output).with_dtype(weights.dtype());
    call.step_with([x, weights], bias, spec, move |[x, weights], bias, out| convolution.forward(x, weights, bias, out))
}

fn backward(
    call: Call,
    convolution: Convolution,
    [x, weights, gradient]: [&Tensor; 3],
    bias: Option<&Tensor>,
) -> Outcome {
    convolution.check_bias(bias, &convolution.output)?;
    gradient.expect_shape(&convolution.output)?;
    call.produce_many(&gradient_specs([x, weights].into_iter().chain(bias), gradient), |outputs| {
        convolution.input_gradient(weights, gradient, &mut outputs[0])?;
        convolution.weight_gradient(x, gradient, &mut outputs[1])?;
        convolution.bias_gradient(gradient, outputs.get_mut(2))
    })
}

fn transposed(call: Call, convolution: Convolution, x: &Tensor, weights: &Tensor, bias: Option<&Tensor>) -> Outcome {
    convolution.check_bias(bias, &convolution.input)?;
    let spec = x.spec().with_shape(&convolution.input).with_dtype(weights.dtype());
    call.step_with([x, weights], bias, spec.clone(), move |[x, weights], bias, out| {
        let Some(bias) = bias else { return convolution.input_gradient(weights, x, out) };
        let dtype = spec.dtype.compute();
        let spread = Tensor::build(&spec.clone().with_dtype(dtype), |out| convolution.input_gradient(weights, x, out))?;
        arithmetic::add(dtype, &spread, &convolution.aligned(bias)?, out)
    })
}

fn transposed_backward(
    call: Call,
    convolution: Convolution,
    [x, weights, gradient]: [&Tensor; 3],
    bias: Option<&Tensor>,
) -> Outcome {
    convolution.check_bias(bias, &convolution.input)?;
    gradient.expect_shape(&convolution.input)?;
    call.produce_many(&gradient_specs([x, weights].into_iter().chain(bias), gradient), |outputs| {
        convolution.forward(gradient, weights, None, &mut outputs[0])?;
        convolution.weight_gradient(gradient, x, &mut outputs[1])?;
        convolution.bias_gradient(gradient, outputs.get_mut(2))
    })
}

macro_rules! convolutions {
    ($($(#[$doc:meta])* $name:ident, $gradient_name:ident, $axes:literal, $integers:literal:
       $forward:ident, $backward:ident, |$settings:ident, $images:ident, $weights:ident| $convolution:expr;)+) => {$(
        $(#[$doc])*
        #[op(arity(2, 1, $integers, 0), packs)]
        fn $name(
            call: Call,
            #[numeric] $images: Tensor,
            #[real] $weights: Tensor,
            #[real] bias: Option<Tensor>,
            $settings: Settings<$axes>,
        ) -> Outcome {
            $forward(call, $convolution?, &$images, &$weights, bias.as_ref())
        }

        /// The gradients for the images, the weights and any bias.
        #[op(arity(3, 2, $integers, 0))]
        fn $gradient_name(
            call: Call,
            #[numeric] $images: Tensor,
            #[real] $weights: Tensor,
            #[real] bias: Tensor,
            #[real] gradient: Option<Tensor>,
            $settings: Settings<$axes>,
        ) -> Outcome {
            let (bias, gradient) = bias_and_gradient(bias, gradient);
            $backward(call, $convolution?, [&$images, &$weights, &gradient], bias.as_ref())
        }
    )+};
}

convolutions! {
    /// Convolution along one axis, with valid, same or causal padding.
    conv1d, conv1d_bp, 1, 5: forward, backward,
        |settings, images, weights| settings.convolution(Kind::Full, images.shape(), &weights);
    /// Convolution of images.
    conv2d, conv2d_bp, 2, 9: forward, backward,
        |settings, images, weights| settings.convolution(Kind::Full, images.shape(), &weights);
    /// Convolution of volumes.
    conv3dnew, conv3dnew_bp, 3, 13: forward, backward,
        |settings, images, weights| settings.convolution(Kind::Full, images.shape(), &weights);
    /// Convolution of each channel by itself.
    depthwise_conv2d, depthwise_conv2d_bp, 2, 9: forward, backward,
        |settings, images, weights| settings.convolution(Kind::Depthwise, images.shape(), &weights);
    /// Transposed convolution of images.
    deconv2d, deconv2d_bp, 2, 9: transposed, transposed_backward,
        |settings, images, weights| settings.transposed(&images, &weights);
    /// Transposed convolution of volumes.
    deconv3d, deconv3d_bp, 3, 13: transposed, transposed_backward,
        |settings, images, weights| settings.transposed(&images, &weights);
}

/// `conv2d` and an activation, whose number comes before the other integers.
#[op(table = Internal, packs)]
fn activated_conv2d(
    call: Call,
    #[real] images: Tensor,
    #[real] weights: Tensor,
    #[real] bias: Option<Tensor>,
    activation: i64,
    settings: Settings<2>,
) -> Outcome {
    let activation = Activation::from_code(activation)?;
    let convolution = settings.convolution(Kind::Full, images.shape(), &weights)?;
    convolution.check_bias(bias.as_ref(), &convolution.output)?;
    let spec = images.spec().with_shape(&convolution.output).with_dtype(weights.dtype());
    call.step_with([&images, &weights], bias.as_ref(), spec, move |[images, weights], bias, out| {
        convolution.finished(images, weights, &Finish { activation, ..Finish::bias(bias) }, out)
    })
}

/// Convolution with a kernel of one pixel.
#[op(arity(2, 1, 0, 0), packs)]
fn pointwise_conv2d(
    call: Call,
    #[numeric] images: Tensor,
    #[real] weights: Tensor,
    #[real] bias: Option<Tensor>,
    #[flag]
    #[default(false)]
    nhwc: bool,
    #[default(0)] weight_format: i64,
) -> Outcome {
    let convolution =
        Settings::<2>::pointwise(nhwc, weight_format).convolution(Kind::Full, images.shape(), &weights)?;
    forward(call, convolution, &images, &weights, bias.as_ref())
}

fn to_shape(call: Call, shape: &[i64], weights: &Tensor, gradient: &Tensor, settings: &Settings<2>) -> Outcome {
    let convolution = settings.convolution(Kind::Full, &layout::sizes("shape", shape)?, weights)?;
    gradient.expect_shape(&convolution.output)?;
    transposed(call, convolution, gradient, weights, None)
}

/// The gradient of `conv2d` for images of the given shape.
#[op(arity(3, 1, 9, 0), packs)]
fn conv2d_input_bp(
    call: Call,
    shape: Ints,
    #[real] weights: Tensor,
    #[real] gradient: Tensor,
    settings: Settings<2>,
) -> Outcome {
    to_shape(call, &shape, &weights, &gradient, &settings)
}

/// Transposed convolution to the given shape, as in TensorFlow.
#[op(arity(3, 1, 9, 0), packs)]
fn deconv2d_tf(
    call: Call,
    shape: Ints,
    #[real] weights: Tensor,
    #[real] images: Tensor,
    settings: Settings<2>,
) -> Outcome {
    to_shape(call, &shape, &weights, &images, &settings)
}
