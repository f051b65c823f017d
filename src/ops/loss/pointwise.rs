//! Losses of single elements.

use super::compute_type;
use super::weighted::{Loss, Weighted, weighted};
use crate::dtype::Real;
use crate::kernel::map::{COSTLY, many};
use crate::kernel::statistics;
use crate::ops::prelude::*;
use crate::simd::math::{exp, ln, sigmoid, softplus};

trait Pointwise: Copy + Sync {
    /// The loss of a prediction `p` and a label `y`, then its slopes for both. What a loop does not use is dropped
    /// when this is inlined.
    fn at<T: Real>(self, p: T, y: T) -> [T; 3];
}

impl<P: Pointwise> Loss for P {
    fn shape(&self, predictions: &Tensor) -> Result<Shape> {
        Ok(layout::shape_of(predictions.shape()))
    }

    fn values(&self, p: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
        let loss = *self;
        with_real!(compute_type(p), T => map!(out, COSTLY, T, [p, y] => loss.at(p, y)[0]))
    }

    fn slopes(&self, p: &Tensor, y: &Tensor, scale: &Tensor, out: [&mut TensorMut; 2]) -> Result {
        let loss = *self;
        let inputs = [p, y, scale];
        with_real!(compute_type(p), T => many(inputs, out, COSTLY, #[inline(always)] move |[p, y, scale]: [T; 3]| {
            let [_, grad_p, grad_y] = loss.at(p, y);
            [grad_p * scale, grad_y * scale]
        }))
    }
}

macro_rules! pointwise {
    ($($name:ident { $($field:ident: $type:ty)? } |$p:ident, $y:ident| $body:block)+) => {$(
        #[derive(Clone, Copy)]
        struct $name { $($field: $type)? }

        impl Pointwise for $name {
            #[inline(always)]
            fn at<T: Real>(self, $p: T, $y: T) -> [T; 3] {
                let Self { $($field)? } = self;
                $body
            }
        }
    )+};
}

pointwise! {
    Absolute {} |p, y| {
        let sign = T::one_if(p > y) - T::one_if(p < y);
        [(p - y).abs(), sign, -sign]
    }

    Squared {} |p, y| {
        let error = p - y;
        [error * error, error + error, -(error + error)]
    }

    Huber { delta: f64 } |p, y| {
        let error = p - y;
        let delta = T::of(delta);
        let slope = delta.smaller((-delta).larger(error));
        [slope * (error - T::of(0.5) * slope), slope, -slope]
    }

    Hinge {} |p, y| {
        let side = y + y - T::ONE;
        let margin = T::ONE - side * p;
        let counts = T::one_if(margin > T::ZERO);
        [T::ZERO.larger(margin), -side * counts, -(p + p) * counts]
    }

    Log { epsilon: f64 } |p, y| {
        let yes = p + T::of(epsilon);
        let no = T::ONE - p + T::of(epsilon);
        [-y * ln(yes) - (T::ONE - y) * ln(no), (T::ONE - y) / no - y / yes, ln(no) - ln(yes)]
    }

    LogPoisson { full: bool } |p, y| {
        // Stirling's approximation of ln(y!), which is 0 for a count of 0.
        let stirling = [y * ln(y) - y + T::of(0.5) * ln(T::TAU() * y), ln(y) + T::of(0.5) / y];
        let [term, slope] = if full && y != T::ZERO { stirling } else { [T::ZERO; 2] };
        [exp(p) - y * p + term, exp(p) - y, slope - p]
    }

    SigmoidEntropy { smoothing: f64 } |p, y| {
        let kept = T::of(1.0 - smoothing);
        let y = y * kept + T::of(0.5 * smoothing);
        [T::ZERO.larger(p) - p * y + softplus(-p.abs()), sigmoid(p) - y, -p * kept]
    }
}

weighted! {
    /// The weighted absolute error.
    absolute_difference_loss(1, 0),
    /// The gradients of `absolute_difference_loss` for its three inputs.
    absolute_difference_loss_grad, () => Absolute {}
}

weighted! {
    /// The weighted squared error.
    mean_sqerr_loss(1, 0),
    /// The gradients of `mean_sqerr_loss` for its three inputs.
    mean_sqerr_loss_grad, () => Squared {}
}

weighted! {
    /// Half the squared error up to `delta`, and linear beyond it.
    huber_loss(1, 1),
    /// The gradients of `huber_loss` for its three inputs.
    huber_loss_grad, (delta: f64) => Huber { delta }
}

weighted! {
    /// The hinge loss of logits, for labels that are 0 or 1.
    hinge_loss(1, 0),
    /// The gradients of `hinge_loss` for its three inputs.
    hinge_loss_grad, () => Hinge {}
}

weighted! {
    /// The binary cross-entropy of probabilities, with `epsilon` added inside the logarithms.
    log_loss(1, 1),
    /// The gradients of `log_loss` for its three inputs.
    log_loss_grad, (epsilon: f64) => Log { epsilon }
}

weighted! {
    /// The Poisson loss of logarithmic predictions; `full` adds the term that depends on the labels alone.
    log_poisson_loss(1, 0, in_place),
    /// The gradients of `log_poisson_loss` for its three inputs.
    log_poisson_loss_grad, (#[flag] #[default(false)] full: bool) => LogPoisson { full }
}

weighted! {
    /// The binary cross-entropy of logits, with labels smoothed towards a half.
    sigm_cross_entropy_loss(1, 1),
    /// The gradients of `sigm_cross_entropy_loss` for its three inputs.
    sigm_cross_entropy_loss_grad, (smoothing: f64) => SigmoidEntropy { smoothing }
}

/// The binary cross-entropy of logits, with a weight on positive targets: one number, or one for each class.
#[op(arity(3, 1, 0, 0), in_place)]
fn weighted_cross_entropy_with_logits(call: Call, #[real] targets: Tensor, logits: Tensor, weights: Tensor) -> Outcome {
    logits.expect_shape(targets.shape())?;
    let weights = weights.flatten()?.squeeze_single()?.broadcast(targets.shape())?;
    call.elementwise(targets.spec(), |out| {
        with_real!(targets.dtype(), T => map!(out, COSTLY, T, [targets, logits, weights] => {
            (1.0 - targets) * softplus(logits) + weights * targets * softplus(-logits)
        }))
    })
}

/// Half the sum of the squares.
#[op(arity(1, 1, 0, 0))]
fn l2_loss(call: Call, #[real] x: Tensor) -> Outcome {
    call.produce(Spec::scalar(x.dtype()), |out| {
        out.fill(statistics::squared_norm(&x, &statistics::every_axis(&x))?.item::<f64>()? / 2.0)
    })
}
