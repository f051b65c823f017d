//! Biases and fully connected layers.

use super::{add_up, along, channel_axis};
use crate::kernel::arithmetic;
use crate::kernel::finish::{Activation, Finish};
use crate::kernel::matmul::{dense_layer, matmul, product};
use crate::ops::prelude::*;

/// Adds a bias to each channel, along the last axis or, with the flag, axis 1.
#[op(arity(2, 1, 0, 0), in_place, aliases("bias_add"))]
fn biasadd(call: Call, #[numeric] x: Tensor, #[real] bias: Tensor, #[default(false)] nchw: bool) -> Outcome {
    let bias = along(&bias, &x, &[channel_axis(&x, nchw)?])?;
    let spec = x.spec().with_dtype(bias.dtype());
    call.elementwise_step([&x, &bias], spec, |[x, bias], out| arithmetic::add(bias.dtype(), x, bias, out))
}

/// The gradients of `biasadd` for both inputs.
#[op(arity(3, 2, 0, 0), aliases("BiasAddGrad"))]
fn biasadd_bp(call: Call, x: Tensor, bias: Tensor, #[real] gradient: Tensor, #[default(false)] nchw: bool) -> Outcome {
    let aligned = along(&bias, &x, &[channel_axis(&x, nchw)?])?;
    gradient.expect_shape(x.shape())?;
    call.produce_all([x.spec(), bias.spec()], |[grad_x, grad_bias]| {
        grad_x.assign(&gradient)?;
        add_up(&gradient, &aligned, grad_bias)
    })
}

/// The weights as `[inputs, outputs]`, the bias as a row, and the spec of the result.
fn layer<'a>(
    x: &Tensor,
    weights: &Tensor<'a>,
    bias: &Tensor<'a>,
    transposed: bool,
) -> Result<(Tensor<'a>, Tensor<'a>, Spec)> {
    let weights = if transposed { weights.transpose() } else { weights.clone() };
    let [rows, inputs] = x.sizes()?;
    let [_, outputs] = weights.sizes()?;
    weights.expect_shape(&[inputs, outputs])?;
    Ok((weights, bias.reshape(&[1, outputs])?, Spec::new(x.dtype(), &[rows, outputs])))
}

/// `x * weights + bias`; the flag says that the weights are transposed.
#[op(arity(3, 1, 0, 0), packs)]
fn xw_plus_b(
    call: Call,
    #[real] x: Tensor,
    #[numeric] weights: Tensor,
    #[numeric] bias: Tensor,
    #[flag]
    #[default(false)]
    transposed: bool,
) -> Outcome {
    let (weights, bias, spec) = layer(&x, &weights, &bias, transposed)?;
    call.step([&x, &weights, &bias], spec, |[x, weights, bias], out| {
        dense_layer(x, weights, &Finish::bias(Some(bias)), out)
    })
}

/// The gradients of `xw_plus_b` for its three inputs.
#[op(arity(4, 3, 0, 0))]
fn xw_plus_b_bp(
    call: Call,
    #[real] x: Tensor,
    #[real] weights: Tensor,
    #[real] bias: Tensor,
    #[real] gradient: Tensor,
    #[flag]
    #[default(false)]
    transposed: bool,
) -> Outcome {
    let (matrix, row, result) = layer(&x, &weights, &bias, transposed)?;
    gradient.expect_shape(&result.shape)?;
    call.produce_all([x.spec(), weights.spec(), bias.spec()], |[grad_x, grad_weights, grad_bias]| {
        matmul(&gradient, &matrix.transpose(), 1.0, 0.0, grad_x)?;
        let [left, right] = if transposed { [&gradient, &x] } else { [&x, &gradient] };
        matmul(&left.transpose(), right, 1.0, 0.0, grad_weights)?;
        add_up(&gradient, &row, grad_bias)
    })
}

/// `xw_plus_b`, but at least the cutoff.
#[op(arity(3, 1, 0, 0), packs)]
fn relu_layer(
    call: Call,
    #[real] x: Tensor,
    #[numeric] weights: Tensor,
    #[numeric] bias: Tensor,
    #[default(0.0)] cutoff: f64,
) -> Outcome {
    let (weights, bias, spec) = layer(&x, &weights, &bias, false)?;
    call.step([&x, &weights, &bias], spec, move |[x, weights, bias], out| {
        if cutoff == 0.0 {
            return dense_layer(x, weights, &Finish { activation: Activation::Relu, ..Finish::bias(Some(bias)) }, out);
        }
        let sums = product(x, weights)?;
        with_real!(x.dtype(), T => map!(out, CHEAP, T, [sums, bias] => T::of(cutoff).larger(sums + bias)))
    })
}
