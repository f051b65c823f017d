//! A convolution that a plan has fused with what follows it.

use super::geometry::{Kind, Settings};
use crate::kernel::finish::Finish;
use crate::ops::internal::fused::layer_step;
use crate::ops::prelude::*;

/// `activation(conv2d(images, weights) + bias + residual)`, or the same for `depthwise_conv2d`.
#[op(table = Internal, packs)]
fn convolve(
    call: Call,
    #[real] images: Tensor,
    #[real] weights: Tensor,
    finish: Finish,
    depthwise: bool,
    settings: Settings<2>,
) -> Outcome {
    let kind = if depthwise { Kind::Depthwise } else { Kind::Full };
    let convolution = settings.convolution(kind, images.shape(), &weights)?;
    convolution.check_bias(finish.bias.as_ref(), &convolution.output)?;
    let spec = Spec::new(weights.dtype(), &convolution.output);
    layer_step(call, [&images, &weights], &finish, spec, move |[images, weights], finish, out| {
        let residual = finish.residual.as_ref().map(|residual| convolution.with_channels_last(residual));
        convolution.finished(images, weights, &Finish { residual, ..finish }, out)
    })
}
