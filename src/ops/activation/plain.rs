//! Activations without parameters. Each gradient is the slope at `x`, times the gradient that comes back.

use super::chain;
use crate::kernel::{activation, unary};
use crate::ops::elementwise::unary_step;
use crate::ops::prelude::*;
use crate::simd::math;

macro_rules! activations {
    ($($(#[$doc:meta])* $name:ident: $function:ident;)+) => {$(
        $(#[$doc])*
        #[op(arity(1, 1, 0, 0), in_place)]
        fn $name(call: Call, x: Tensor) -> Outcome {
            unary_step(call, &x, x.dtype().or_real(), unary::$function)
        }
    )+};
}

activations! {
    /// The hyperbolic tangent.
    tanh: tanh;
    /// `x`, limited to -1 and 1.
    hardtanh: hard_tanh;
    /// A rational approximation of `1.7159 tanh(2x / 3)`.
    rationaltanh: rational_tanh;
    /// `tanh`, but at least 0.
    rectifiedtanh: rectified_tanh;
    /// `1 / (1 + e^-x)`
    sigmoid: sigmoid;
    /// `0.2 x + 0.5`, limited to 0 and 1.
    hardsigmoid: hard_sigmoid;
    /// `log(1 + e^x)`
    softplus: softplus;
    /// `x` over one plus its magnitude.
    softsign: softsign;
    /// The scaled exponential linear unit.
    selu: selu;
}

/// `x * x * x`
#[op(arity(1, 1, 0, 0), in_place)]
fn cube(call: Call, x: Tensor) -> Outcome {
    unary_step(call, &x, x.dtype(), unary::cube)
}

macro_rules! gradients {
    ($($(#[$doc:meta])* $name:ident $([$alias:literal])?: $cost:ident, $slope:expr;)+) => {$(
        $(#[$doc])*
        #[op(arity(2, 1, 0, 0), in_place, aliases($($alias)?))]
        fn $name(call: Call, x: Tensor, gradient: Tensor) -> Outcome {
            chain(call, &x, &gradient, |dtype, [x, gradient], out| {
                with_real!(dtype, T => map!(out, $cost, T, [x, gradient] => gradient * $slope(x)))
            })
        }
    )+};
}

gradients! {
    /// The gradient of `tanh`.
    tanh_bp ["TanhGrad"]: COSTLY, activation::tanh_slope;
    /// The gradient of `hardtanh`.
    hardtanh_bp: CHEAP, activation::hard_tanh_slope;
    /// The gradient of `rationaltanh`.
    rationaltanh_bp: COSTLY, activation::rational_tanh_slope;
    /// The gradient of `rectifiedtanh`.
    rectifiedtanh_bp: COSTLY, activation::rectified_tanh_slope;
    /// The gradient of `sigmoid`.
    sigmoid_bp: COSTLY, activation::sigmoid_slope;
    /// The gradient of `hardsigmoid`.
    hardsigmoid_bp: CHEAP, activation::hard_sigmoid_slope;
    /// The gradient of `softplus`.
    softplus_bp ["SoftplusGrad"]: COSTLY, math::sigmoid;
    /// The gradient of `softsign`.
    softsign_bp ["SoftsignGrad"]: CHEAP, activation::softsign_slope;
    /// The gradient of `selu`.
    selu_bp: COSTLY, activation::selu_slope;
    /// The gradient of `cube`.
    cube_bp: CHEAP, activation::cube_slope;
}
