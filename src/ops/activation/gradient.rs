//! The gradients of activations without parameters: the slope at `x`, times the gradient that comes back.

use crate::kernel::activation;
use crate::ops::prelude::*;

macro_rules! gradients {
    ($($(#[$doc:meta])* $name:ident $([$($alias:literal),+])?: $cost:ident, |$x:ident, $gradient:ident| $body:expr;)+) => {$(
        $(#[$doc])*
        #[op(arity(2, 1, 0, 0), in_place, aliases($($($alias),+)?))]
        fn $name(call: Call, #[numeric] $x: Tensor, #[numeric] $gradient: Tensor) -> Outcome {
            let $gradient = $gradient.reshape($x.shape())?;
            call.elementwise($x.spec(), |out| with_real!($x.dtype(), T => map!(out, $cost, T, [$x, $gradient] => $body)))
        }
    )+};
}

gradients! {
    /// The gradient of `relu`.
    relu_bp ["ReluGrad"]: CHEAP, |x, gradient| if x > 0.0 { gradient } else { 0.0 };
    /// The gradient of `tanh`.
    tanh_bp ["TanhGrad"]: COSTLY, |x, gradient| gradient * activation::tanh_slope(x);
    /// The gradient of `sigmoid`.
    sigmoid_bp: COSTLY, |x, gradient| gradient * activation::sigmoid_slope(x);
}
