//! Adam and its variants. Their settings are the rate, the decays of the momentum and of the squares, and epsilon.

use super::{Settings, fused};
use crate::ops::prelude::*;

/// How much weight an average that started at zero has gathered.
fn gathered(decay: f64, iteration: usize) -> f64 {
    1.0 - decay.powf(iteration as f64 + 1.0)
}

/// nd4j-native falls back on epsilon for a step size that is 0 or not finite.
fn usable(step_size: f64, epsilon: f64) -> f64 {
    if step_size.is_finite() && step_size != 0.0 { step_size } else { epsilon }
}

/// The settings, with the rate corrected for the bias of both averages.
fn corrected(Settings([rate, decay1, decay2, epsilon]): Settings<4>, iteration: usize) -> [f64; 4] {
    let rate = rate * gathered(decay2, iteration).sqrt() / gathered(decay1, iteration);
    [usable(rate, epsilon), decay1, decay2, epsilon]
}

/// Adam's update, and its new averages of the squared gradient and of the gradient.
#[op(arity(3, 3, 0, 0), in_place)]
fn adam_updater(
    call: Call,
    #[real] gradient: Tensor,
    #[real] squares: Tensor,
    #[real] momentum: Tensor,
    settings: Settings<4>,
    #[default(0)] iteration: usize,
) -> Outcome {
    let [rate, decay1, decay2, epsilon] = corrected(settings, iteration);
    fused!(call, [gradient, squares, momentum], [rate, decay1, decay2, epsilon] => {
        let momentum = decay1 * momentum + gradient * (1.0 - decay1);
        let squares = decay2 * squares + gradient * gradient * (1.0 - decay2);
        [momentum * rate / (squares.sqrt() + epsilon), squares, momentum]
    })
}

/// AdaBelief: Adam with the squares of the gradient's distance from the momentum.
#[op(arity(3, 3, 0, 0), in_place)]
fn adabelief_updater(
    call: Call,
    #[real] gradient: Tensor,
    #[real] squares: Tensor,
    #[real] momentum: Tensor,
    settings: Settings<4>,
    #[default(0)] iteration: usize,
) -> Outcome {
    let [rate, decay1, decay2, epsilon] = corrected(settings, iteration);
    fused!(call, [gradient, squares, momentum], [rate, decay1, decay2, epsilon] => {
        let momentum = decay1 * momentum + gradient * (1.0 - decay1);
        let squares = decay2 * squares + (gradient - momentum) * (gradient - momentum) * (1.0 - decay2) + epsilon;
        [momentum * rate / (squares.sqrt() + epsilon), squares, momentum]
    })
}

/// AMSGrad: Adam with the largest average of the squares so far.
#[op(arity(4, 4, 0, 0), in_place)]
fn ams_grad_updater(
    call: Call,
    #[real] gradient: Tensor,
    #[real] squares: Tensor,
    #[real] momentum: Tensor,
    #[real] peak: Tensor,
    settings: Settings<4>,
    #[default(0)] iteration: usize,
) -> Outcome {
    let [rate, decay1, decay2, epsilon] = corrected(settings, iteration);
    fused!(call, [gradient, squares, momentum, peak], [rate, decay1, decay2, epsilon] => {
        let momentum = decay1 * momentum + gradient * (1.0 - decay1);
        let squares = decay2 * squares + gradient * gradient * (1.0 - decay2);
        let peak = peak.larger(squares);
        [momentum * rate / (peak.sqrt() + epsilon), squares, momentum, peak]
    })
}

/// AdaMax: Adam with a decaying peak of the gradient's magnitude.
#[op(arity(3, 3, 0, 0), in_place)]
fn ada_max_updater(
    call: Call,
    #[real] gradient: Tensor,
    #[real] peak: Tensor,
    #[real] momentum: Tensor,
    settings: Settings<4>,
    #[default(0)] iteration: usize,
) -> Outcome {
    let Settings([rate, decay1, decay2, epsilon]) = settings;
    let rate = usable(rate / gathered(decay1, iteration), epsilon);
    fused!(call, [gradient, peak, momentum], [rate, decay1, decay2] => {
        let momentum = decay1 * momentum + gradient * (1.0 - decay1);
        let peak = (decay2 * peak).larger(gradient.abs()) + 1e-32;
        [momentum * rate / peak, peak, momentum]
    })
}

/// Nadam: Adam with Nesterov's momentum.
#[op(arity(3, 3, 0, 0), in_place)]
fn nadam_updater(
    call: Call,
    #[real] gradient: Tensor,
    #[real] squares: Tensor,
    #[real] momentum: Tensor,
    settings: Settings<4>,
    #[default(0)] iteration: usize,
) -> Outcome {
    let Settings([rate, decay1, decay2, epsilon]) = settings;
    let rate = rate / gathered(decay1, iteration);
    fused!(call, [gradient, squares, momentum], [rate, decay1, decay2, epsilon] => {
        let fresh = gradient * (1.0 - decay1);
        let momentum = decay1 * momentum + fresh;
        let squares = decay2 * squares + gradient * gradient * (1.0 - decay2);
        [(decay1 * momentum + fresh) * rate / (squares.sqrt() + epsilon), squares, momentum]
    })
}
