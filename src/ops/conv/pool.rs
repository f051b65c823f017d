//! Pooling.

use super::Window;
use crate::dtype::Class;
use crate::kernel::window::Span;
use crate::kernel::window::pool::{self, Pooling};
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

/// A [`Window`], an integer whose meaning depends on the kind of pooling, and whether the channels come last.
struct Settings<const N: usize> {
    window: Window<N>,
    extra: i64,
    channels_last: bool,
}

impl<'a, const N: usize> Argument<'a> for Settings<N> {
    const KIND: &'static str = "integer arguments";

    fn take(from: &mut Arguments<'a>, name: &'static str, _: Class) -> Result<Option<Self>> {
        let window = from.next(name)?;
        let mut optional = |name| from.next::<Option<i64>>(name).map(Option::unwrap_or_default);
        Ok(Some(Self { window, extra: optional("extra")?, channels_last: optional("data_format")? != 0 }))
    }
}

impl<const N: usize> Settings<N> {
    fn max(&self) -> Result<Pooling> {
        Ok(Pooling::Max)
    }

    fn average(&self) -> Result<Pooling> {
        Ok(Pooling::Average { counts_padding: self.extra != 0 })
    }

    fn norm(&self) -> Result<Pooling> {
        ensure!(self.extra > 0, "power", "1 or more", self.extra);
        Ok(Pooling::Norm { power: self.extra as f64 })
    }

    /// The order of axes that puts the channels second, the window's span on each spatial axis, and the result's shape.
    fn plan(&self, images: &Tensor) -> Result<(Axes, [Span; N], Shape)> {
        let mut order: Axes = (0..images.rank()).collect();
        if self.channels_last && images.rank() > 1 {
            order[1..].rotate_right(1);
        }
        let spans = self.window.spans(&images.permute(&order))?;
        let mut shape = Shape::from_slice(images.shape());
        order[2..].iter().zip(&spans).for_each(|(&axis, span)| shape[axis] = span.output);
        Ok((order, spans, shape))
    }

    /// Pools `images`, or if the gradient of that result is given, writes the gradient for the images.
    fn run(&self, call: Call, pooling: Pooling, images: &Tensor, gradient: Option<&Tensor>) -> Outcome {
        let (order, spans, shape) = self.plan(images)?;
        let x = images.permute(&order);
        let Some(gradient) = gradient else {
            let spec = images.spec().with_shape(&shape);
            return call.step([&x], spec, move |[x], out| pool::pool(pooling, x, &spans, &mut out.permute(&order)));
        };
        gradient.expect_shape(&shape)?;
        call.produce(images.spec().with_dtype(gradient.dtype()), |out| {
            pool::pool_gradient(pooling, &x, &gradient.permute(&order), &spans, &mut out.permute(&order))
        })
    }
}

macro_rules! poolings {
    ($($(#[$doc:meta])* $name:ident $options:tt, $gradient_name:ident $gradient_options:tt:
       $axes:literal, $pooling:ident;)+) => {$(
        $(#[$doc])*
        #[op $options]
        fn $name(call: Call, #[numeric] images: Tensor, settings: Settings<$axes>) -> Outcome {
            settings.run(call, settings.$pooling()?, &images, None)
        }

        /// The gradient for the images.
        #[op $gradient_options]
        fn $gradient_name(
            call: Call,
            #[numeric] images: Tensor,
            #[real] gradient: Tensor,
            settings: Settings<$axes>,
        ) -> Outcome {
            settings.run(call, settings.$pooling()?, &images, Some(&gradient))
        }
    )+};
}

poolings! {
    /// The largest element of each window. Of equal ones, the first gets the gradient.
    maxpool2d(arity(1, 1, 9, 0), aliases("MaxPool", "MaxPool2D", "maxpool")),
    maxpool2d_bp(arity(2, 1, 10, 0), aliases("MaxPool2D_bp", "MaxPool_bp")): 2, max;
    /// The mean of each window, with or without its padding.
    avgpool2d(arity(1, 1, 10, 0), aliases("AvgPool", "AvgPool2D", "avgpool")),
    avgpool2d_bp(arity(2, 1, 10, 0)): 2, average;
    /// The p-norm of each window.
    pnormpool2d(arity(1, 1, 10, 0), aliases("PnormPool", "PnormPool2D", "pnormpool")),
    pnormpool2d_bp(arity(2, 1, 10, 1)): 2, norm;
    /// `maxpool2d` for volumes.
    maxpool3dnew(arity(1, 1, 14, 0)),
    maxpool3dnew_bp(arity(2, 1, 14, 0)): 3, max;
    /// `avgpool2d` for volumes.
    avgpool3dnew(arity(1, 1, 14, 0)),
    avgpool3dnew_bp(arity(2, 1, 14, 0)): 3, average;
}

/// `maxpool2d`, and the row-major position of each result within its image.
#[op(arity(1, 2, 9, 0))]
fn max_pool_with_argmax(
    call: Call,
    #[numeric] images: Tensor,
    settings: Settings<2>,
    #[default(DType::I64)] dtype: DType,
) -> Outcome {
    let (order, spans, shape) = settings.plan(&images)?;
    let x = images.permute(&order);
    call.produce_all([Spec::new(images.dtype(), &shape), Spec::new(dtype, &shape)], |[values, positions]| {
        pool::pool(Pooling::Max, &x, &spans, &mut values.permute(&order))?;
        pool::positions_of_max(&x, &spans, settings.channels_last, &mut positions.permute(&order))
    })
}
