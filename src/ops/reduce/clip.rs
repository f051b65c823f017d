//! Scaling arrays down to a norm.

use super::along::Along;
use crate::dtype::Class;
use crate::kernel::arithmetic::{apply, multiply};
use crate::kernel::norm;
use crate::kernel::partial::{incoming, outgoing};
use crate::kernel::statistics::{self, every_axis, finish, reduced_len};
use crate::memory;
use crate::op::{Argument, Arguments, source};
use crate::ops::prelude::*;

/// The largest norm to allow: an input, or else a float argument.
struct Limit(f64);

impl<'a> Argument<'a> for Limit {
    const KIND: &'static str = "a float argument or an input array";
    const BY_VALUE: bool = true;

    fn take(arguments: &mut Arguments<'a>, name: &'static str, class: Class) -> Result<Option<Self>> {
        let input = arguments.read::<source::Input, Option<f64>>(name, class)?;
        Ok(input.or(arguments.next(name)?).map(Self))
    }
}

impl Limit {
    /// The same limit on the norm, if this one is on the norm over the number of elements.
    fn of_average(&self, x: &Tensor, along: &Along) -> Result<Self> {
        Ok(Self(self.0 * reduced_len(x, &along.axes(x)?) as f64))
    }

    fn factor(&self, norm: f64) -> f64 {
        if norm > self.0 { self.0 / norm } else { 1.0 }
    }

    fn forward(&self, call: Call, x: &Tensor, along: &Along) -> Outcome {
        let axes = along.axes(x)?;
        call.elementwise(x.spec(), |out| {
            multiply(x.dtype(), x, &finish(&norm::norm(x, &axes)?, |norm| self.factor(norm))?, out)
        })
    }

    /// Where `x` was scaled, the part of the gradient along `x` is lost.
    fn backward(&self, call: Call, x: &Tensor, gradient: &Tensor, along: &Along) -> Outcome {
        let axes = along.axes(x)?;
        let gradient = incoming(gradient, x.shape())?;
        call.elementwise(outgoing(x, &gradient), |out| {
            let norm = norm::norm(x, &axes)?;
            let factor = finish(&norm, |norm| self.factor(norm))?;
            let weight = finish(&norm, |norm| if norm > self.0 { norm.powi(-2) } else { 0.0 })?;
            let share = apply(multiply, &weight, &statistics::dot(x, &gradient, &axes)?)?;
            with_real!(x.dtype(), T => {
                map!(out, CHEAP, T, [x, gradient, factor, share] => factor * (gradient - x * share))
            })
        })
    }
}

/// Scales down each sub-array over the axes whose Euclidean norm exceeds the limit.
#[op(arity(1, 1, 0, 1), in_place)]
fn clipbynorm(call: Call, #[real] x: Tensor, limit: Limit, along: Along) -> Outcome {
    limit.forward(call, &x, &along)
}

/// The gradient of `clipbynorm`.
#[op(arity(2, 1, 0, 1))]
fn clipbynorm_bp(call: Call, #[real] x: Tensor, gradient: Tensor, limit: Limit, along: Along) -> Outcome {
    limit.backward(call, &x, &gradient, &along)
}

/// `clipbynorm` with a limit on the norm over the number of elements.
#[op(arity(-1, 1, 0, -2), in_place)]
fn clipbyavgnorm(call: Call, #[real] x: Tensor, limit: Limit, along: Along) -> Outcome {
    limit.of_average(&x, &along)?.forward(call, &x, &along)
}

/// The gradient of `clipbyavgnorm`.
#[op(arity(-2, 1, 0, -1))]
fn clipbyavgnorm_bp(call: Call, #[real] x: Tensor, gradient: Tensor, limit: Limit, along: Along) -> Outcome {
    limit.of_average(&x, &along)?.backward(call, &x, &gradient, &along)
}

/// Scales all arrays down alike if their joint Euclidean norm exceeds the limit. That norm is the last output.
#[op(arity(1, 2, 0, 1), in_place)]
fn clip_by_global_norm(call: Call, #[real] arrays: Vec<Tensor>, limit: f64) -> Outcome {
    let specs = memory::collect(arrays.iter().map(|x| x.spec()).chain([Spec::scalar(arrays[0].dtype())]))?;
    call.produce_many(&specs, |outputs| {
        let norms = memory::try_collect(arrays.iter().map(|x| norm::norm(x, &every_axis(x))?.item::<f64>()))?;
        let norm = norm::norm(&Tensor::of_slice(&norms, &[norms.len()])?, &[0])?.item()?;
        let factor = Tensor::scalar(Limit(limit).factor(norm))?;
        arrays.iter().zip(&mut *outputs).try_for_each(|(x, out)| multiply(x.dtype(), x, &factor, out))?;
        outputs[arrays.len()].fill(norm)
    })
}
