//! Pooling.

use super::{Window, channels_first};
use crate::kernel::window::pool::{self, Pooling};
use crate::ops::prelude::*;

/// Pools `images`, or if the gradient of that result is given, writes the gradient for the images.
fn run<const N: usize>(
    call: Call,
    pooling: Pooling,
    images: &Tensor,
    gradient: Option<&Tensor>,
    window: &Window<N>,
    channels_last: bool,
) -> Outcome {
    let order = channels_first(images.rank(), channels_last);
    let x = images.permute(&order);
    let spans = window.spans(&x)?;
    let mut shape = Shape::from_slice(images.shape());
    order[2..].iter().zip(&spans).for_each(|(&axis, span)| shape[axis] = span.output);

    let Some(gradient) = gradient else {
        return call.produce(images.spec().with_shape(&shape), |out| {
            pool::pool(pooling, &x, &spans, &mut out.permute(&order))
        });
    };
    gradient.expect_shape(&shape)?;
    call.produce(images.spec().with_dtype(gradient.dtype()), |out| {
        pool::pool_gradient(pooling, &x, &gradient.permute(&order), &spans, &mut out.permute(&order))
    })
}

/// The largest element of each window.
#[op(arity(1, 1, 9, 0), aliases("MaxPool", "MaxPool2D", "maxpool"))]
fn maxpool2d(
    call: Call,
    #[numeric] images: Tensor,
    window: Window<2>,
    _unused: Option<i64>,
    #[flag]
    #[default(false)]
    nhwc: bool,
) -> Outcome {
    run(call, Pooling::Max, &images, None, &window, nhwc)
}

/// The gradient of `maxpool2d`, which goes to the first largest element of each window.
#[op(arity(2, 1, 10, 0), aliases("MaxPool2D_bp", "MaxPool_bp"))]
fn maxpool2d_bp(
    call: Call,
    #[numeric] images: Tensor,
    #[real] gradient: Tensor,
    window: Window<2>,
    _unused: Option<i64>,
    #[flag]
    #[default(false)]
    nhwc: bool,
) -> Outcome {
    run(call, Pooling::Max, &images, Some(&gradient), &window, nhwc)
}

/// The mean of each window.
#[op(arity(1, 1, 10, 0), aliases("AvgPool", "AvgPool2D", "avgpool"))]
fn avgpool2d(
    call: Call,
    #[real] images: Tensor,
    window: Window<2>,
    #[flag] counts_padding: bool,
    #[flag]
    #[default(false)]
    nhwc: bool,
) -> Outcome {
    run(call, Pooling::Average { counts_padding }, &images, None, &window, nhwc)
}

/// The gradient of `avgpool2d`.
#[op(arity(2, 1, 10, 0))]
fn avgpool2d_bp(
    call: Call,
    #[real] images: Tensor,
    #[real] gradient: Tensor,
    window: Window<2>,
    #[flag] counts_padding: bool,
    #[flag]
    #[default(false)]
    nhwc: bool,
) -> Outcome {
    run(call, Pooling::Average { counts_padding }, &images, Some(&gradient), &window, nhwc)
}

fn norm(power: i64) -> Result<Pooling> {
    ensure!(power > 0, "power", "1 or more", power);
    Ok(Pooling::Norm { power: power as f64 })
}

/// The p-norm of each window.
#[op(arity(1, 1, 10, 0), aliases("PnormPool", "PnormPool2D", "pnormpool"))]
fn pnormpool2d(
    call: Call,
    #[real] images: Tensor,
    window: Window<2>,
    power: i64,
    #[flag]
    #[default(false)]
    nhwc: bool,
) -> Outcome {
    run(call, norm(power)?, &images, None, &window, nhwc)
}

/// The gradient of `pnormpool2d`.
#[op(arity(2, 1, 10, 1))]
fn pnormpool2d_bp(
    call: Call,
    #[real] images: Tensor,
    #[real] gradient: Tensor,
    window: Window<2>,
    power: i64,
    #[flag]
    #[default(false)]
    nhwc: bool,
) -> Outcome {
    run(call, norm(power)?, &images, Some(&gradient), &window, nhwc)
}
