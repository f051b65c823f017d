//! Activations that keep large values and change the others.

use super::chain;
use crate::kernel::activation;
use crate::kernel::arithmetic::{self, Binary};
use crate::kernel::partial::{LEAKY_RELU, Partial, incoming, outgoing, partial};
use crate::ops::elementwise::binary_step;
use crate::ops::prelude::*;

const ABOVE_CUTOFF: Partial = partial!(CHEAP, |x, cutoff, gradient| if x > cutoff { gradient } else { 0.0 });
const BELOW_SIX: Partial = partial!(CHEAP, |x, cutoff, gradient| if x > cutoff && x < 6.0 { gradient } else { 0.0 });
const ELU: Partial = partial!(COSTLY, |x, alpha, gradient| gradient * activation::elu_slope(x, alpha));
const LEAK: Partial = partial!(CHEAP, |_alpha, x, gradient| if x < 0.0 { gradient * x } else { 0.0 });

fn forward(call: Call, dtype: DType, x: &Tensor, parameter: f64, function: Binary) -> Outcome {
    call.elementwise_step([x], x.spec().with_dtype(dtype), move |[x], out| {
        function(dtype, x, &Tensor::of_slice(&[parameter], &[])?, out)
    })
}

fn backward(call: Call, x: &Tensor, parameter: f64, gradient: &Tensor, slope: Partial) -> Outcome {
    chain(call, x, gradient, move |_, [x, gradient], out| {
        slope.apply(x, &Tensor::of_slice(&[parameter], &[])?, gradient, out)
    })
}

/// `x`, but at least the cutoff.
#[op(arity(1, 1, 0, 1), in_place)]
fn relu(call: Call, x: Tensor, #[default(0.0)] cutoff: f64) -> Outcome {
    forward(call, x.dtype(), &x, cutoff, arithmetic::relu)
}

/// The gradient of `relu`.
#[op(arity(2, 1, 0, 0), in_place, aliases("ReluGrad"))]
fn relu_bp(call: Call, x: Tensor, gradient: Tensor, #[default(0.0)] cutoff: f64) -> Outcome {
    backward(call, &x, cutoff, &gradient, ABOVE_CUTOFF)
}

/// `x`, but at least the cutoff and at most 6.
#[op(arity(1, 1, 0, 1), in_place)]
fn relu6(call: Call, x: Tensor, #[default(0.0)] cutoff: f64) -> Outcome {
    forward(call, x.dtype(), &x, cutoff, arithmetic::relu6)
}

/// The gradient of `relu6`.
#[op(arity(2, 1, 0, 0), in_place)]
fn relu6_bp(call: Call, x: Tensor, gradient: Tensor, #[default(0.0)] cutoff: f64) -> Outcome {
    backward(call, &x, cutoff, &gradient, BELOW_SIX)
}

/// `x` where it exceeds the cutoff, and 0 elsewhere.
#[op(arity(1, 1, 0, 0), in_place)]
fn thresholdedrelu(call: Call, #[real] x: Tensor, #[default(0.0)] cutoff: f64) -> Outcome {
    forward(call, x.dtype(), &x, cutoff, |_, x, cutoff, out| ABOVE_CUTOFF.apply(x, cutoff, x, out))
}

/// The gradient of `thresholdedrelu`.
#[op(arity(2, 1, 0, 0), in_place)]
fn thresholdedrelu_bp(call: Call, x: Tensor, gradient: Tensor, #[default(0.0)] cutoff: f64) -> Outcome {
    backward(call, &x, cutoff, &gradient, ABOVE_CUTOFF)
}

/// `x`, times `alpha` where it is negative.
#[op(arity(1, 1, 0, -2), in_place)]
fn lrelu(call: Call, x: Tensor, #[default(0.01)] alpha: f64) -> Outcome {
    forward(call, x.dtype().or_real(), &x, alpha, arithmetic::leaky_relu)
}

/// The gradient of `lrelu`.
#[op(arity(2, 1, 0, -2), in_place)]
fn lrelu_bp(call: Call, x: Tensor, gradient: Tensor, #[default(0.01)] alpha: f64) -> Outcome {
    backward(call, &x, alpha, &gradient, LEAKY_RELU)
}

/// `x`, or `alpha (e^x - 1)` where it is negative.
#[op(arity(1, 1, 0, -2), in_place)]
fn elu(call: Call, x: Tensor, #[default(1.0)] alpha: f64) -> Outcome {
    let elu: Binary =
        |dtype, x, alpha, out| with_real!(dtype, T => map!(out, COSTLY, T, [x, alpha] => activation::elu(x, alpha)));
    forward(call, x.dtype().or_real(), &x, alpha, elu)
}

/// The gradient of `elu`.
#[op(arity(2, 1, 0, -2), in_place)]
fn elu_bp(call: Call, x: Tensor, gradient: Tensor, #[default(1.0)] alpha: f64) -> Outcome {
    backward(call, &x, alpha, &gradient, ELU)
}

/// `alpha` in the shape of one example, with size 1 on the shared axes.
fn leak_of_example<'a>(x: &Tensor, alpha: &Tensor<'a>, shared_axes: &[i64]) -> Result<Tensor<'a>> {
    x.expect_min_rank(2)?;
    let mut shape = Shape::from_slice(&x.shape()[1..]);
    let last = shape.len() as i64;
    for &given in shared_axes {
        // nd4j-native counts back from 0, which is the last axis.
        let axis = if given <= 0 { given + last } else { given };
        ensure!((1..=last).contains(&axis), "shared_axes", "axes from 1 to {last}", given);
        shape[axis as usize - 1] = 1;
    }
    alpha.reshape(&shape)
}

/// `lrelu` with an `alpha` for each element of an example, except along the shared axes.
#[op(arity(2, 1, 0, 0), in_place)]
fn prelu(call: Call, x: Tensor, #[real] alpha: Tensor, shared_axes: &[i64]) -> Outcome {
    let dtype = x.dtype().paired_with(alpha.dtype());
    let alpha = leak_of_example(&x, &alpha, shared_axes)?;
    binary_step(call, [&x, &alpha], x.spec().with_dtype(dtype), dtype, arithmetic::leaky_relu)
}

/// The gradients of `prelu`.
#[op(arity(3, 2, 0, 0), in_place)]
fn prelu_bp(call: Call, x: Tensor, #[real] alpha: Tensor, gradient: Tensor, shared_axes: &[i64]) -> Outcome {
    let leak = leak_of_example(&x, &alpha, shared_axes)?;
    let gradient = incoming(&gradient, x.shape())?;
    call.produce_all([outgoing(&x, &gradient), alpha.spec()], |[x_gradient, alpha_gradient]| {
        LEAKY_RELU.apply(&x, &leak, &gradient, x_gradient)?;
        alpha_gradient.reshaped(leak.shape(), |out| LEAK.apply(&leak, &x, &gradient, out))
    })
}

/// The last axis, its size, and the shape in which it is twice as long.
fn doubled(x: &Tensor) -> Result<(usize, usize, Shape)> {
    x.expect_min_rank(1)?;
    let axis = x.rank() - 1;
    let mut shape = Shape::from_slice(x.shape());
    shape[axis] *= 2;
    Ok((axis, x.shape()[axis], shape))
}

/// `relu` of `x` and of `-x`, joined along the last axis.
#[op(arity(1, 1, 0, 0))]
fn crelu(call: Call, #[real] x: Tensor) -> Outcome {
    let (axis, size, shape) = doubled(&x)?;
    call.produce(x.spec().with_shape(&shape), |out| {
        [(0, 1.0), (size, -1.0)].into_iter().try_for_each(|(start, sign)| {
            let mut half = out.narrow(axis, start..start + size);
            with_real!(x.dtype(), T => map!(&mut half, CHEAP, T, [x] => T::ZERO.larger(T::of(sign) * x)))
        })
    })
}

/// The gradient of `crelu`.
#[op(arity(2, 1, 0, 0))]
fn crelu_bp(call: Call, #[real] x: Tensor, gradient: Tensor) -> Outcome {
    let (axis, size, shape) = doubled(&x)?;
    let gradient = incoming(&gradient, &shape)?;
    let above = gradient.narrow(axis, 0..size);
    let below = gradient.narrow(axis, size..2 * size);
    call.elementwise(x.spec(), |out| {
        with_real!(x.dtype(), T => map!(out, CHEAP, T, [x, above, below] => {
            (if x > 0.0 { above } else { 0.0 }) - (if x < 0.0 { below } else { 0.0 })
        }))
    })
}
