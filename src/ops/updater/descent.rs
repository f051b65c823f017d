//! Gradient descent, with momentum or with a rate for each element.

use super::{Settings, fused};
use crate::kernel::arithmetic;
use crate::ops::prelude::*;

/// The gradient times the rate.
#[op(arity(1, 1, 0, 0), in_place)]
fn sgd_updater(call: Call, #[real] gradient: Tensor, rate: Settings<1>) -> Outcome {
    let rate = Tensor::of_slice(&rate.0, &[])?;
    call.elementwise(gradient.spec(), |out| arithmetic::multiply(gradient.dtype(), &gradient, &rate, out))
}

/// The parameters, less the gradient times the rate.
#[op(arity(2, 1, 0, -2), in_place, aliases("ApplyGradientDescent"))]
fn apply_sgd(call: Call, #[real] parameters: Tensor, #[real] gradient: Tensor, rate: Settings<1>) -> Outcome {
    let Settings([rate]) = rate;
    gradient.expect_shape(parameters.shape())?;
    call.elementwise(parameters.spec(), |out| {
        arithmetic::axpy(-rate, &gradient.cast(parameters.dtype())?, &parameters, out)
    })
}

/// Nesterov's momentum. The settings are the rate and the momentum.
#[op(arity(2, 2, 0, 0), in_place)]
fn nesterovs_updater(call: Call, #[real] gradient: Tensor, #[real] velocity: Tensor, settings: Settings<2>) -> Outcome {
    let Settings([rate, momentum]) = settings;
    fused!(call, [gradient, velocity], [rate, momentum] => {
        let carried = momentum * velocity;
        let velocity = carried - rate * gradient;
        [carried - (1.0 + momentum) * velocity, velocity]
    })
}

/// AdaGrad. The settings are the rate and epsilon.
#[op(arity(2, 2, 0, 0), in_place)]
fn ada_grad_updater(call: Call, #[real] gradient: Tensor, #[real] squares: Tensor, settings: Settings<2>) -> Outcome {
    let Settings([rate, epsilon]) = settings;
    fused!(call, [gradient, squares], [rate, epsilon] => {
        let squares = squares + gradient * gradient;
        [rate * gradient / (squares.sqrt() + epsilon), squares]
    })
}

/// RMSProp. The settings are the rate, the decay and epsilon.
#[op(arity(2, 2, 0, 0), in_place)]
fn rms_prop_updater(call: Call, #[real] gradient: Tensor, #[real] squares: Tensor, settings: Settings<3>) -> Outcome {
    let Settings([rate, decay, epsilon]) = settings;
    fused!(call, [gradient, squares], [rate, decay, epsilon] => {
        let squares = decay * squares + gradient * gradient * (1.0 - decay);
        [rate * gradient / (squares.sqrt() + epsilon), squares]
    })
}

/// AdaDelta, which averages the squares of the gradient and of the update. The settings are the decay and epsilon.
#[op(arity(3, 3, 0, 0), in_place)]
fn ada_delta_updater(
    call: Call,
    #[real] gradient: Tensor,
    #[real] squares: Tensor,
    #[real] update_squares: Tensor,
    settings: Settings<2>,
) -> Outcome {
    let Settings([decay, epsilon]) = settings;
    fused!(call, [gradient, squares, update_squares], [decay, epsilon] => {
        let squares = decay * squares + gradient * gradient * (1.0 - decay);
        let update = gradient * ((update_squares + epsilon).sqrt() / (squares + epsilon).sqrt());
        [update, squares, decay * update_squares + update * update * (1.0 - decay)]
    })
}
