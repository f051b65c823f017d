//! Activation functions and their slopes, as branch-free scalar code for [`map!`](super::map::map).

use crate::dtype::Real;
use crate::simd::math::{clamp, exp, exp_m1, sigmoid, softplus, tanh};

const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
pub const GELU_STEEPNESS: f64 = 1.702;
/// The weight of the cube in the approximation by `tanh`.
pub const GELU_CUBIC: f64 = 0.044_715;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),+) $body:block)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Real>($($argument: T),+) -> T $body
    )+};
}

functions! {
    tanh_slope(x) {
        let y = tanh(x);
        T::ONE - y * y
    }

    sigmoid_slope(x) {
        let small = exp(-x.abs());
        small / ((T::ONE + small) * (T::ONE + small))
    }

    cube_slope(x) {
        T::of(3.0) * x * x
    }

    hard_tanh(x) {
        clamp(x, -1.0, 1.0)
    }

    hard_tanh_slope(x) {
        T::one_if(x.abs() <= T::ONE)
    }

    hard_sigmoid(x) {
        clamp(T::of(0.2) * x + T::of(0.5), 0.0, 1.0)
    }

    hard_sigmoid_slope(x) {
        if x.abs() > T::of(2.5) { T::ZERO } else { T::of(0.2) }
    }

    softsign(x) {
        x / (T::ONE + x.abs())
    }

    softsign_slope(x) {
        ((T::ONE + x.abs()) * (T::ONE + x.abs())).recip()
    }

    /// `1.7159 tanh(2x / 3)`, with the rational approximation of tanh by Anguita and others.
    rational_tanh(x) {
        let y = (x * T::of(2.0 / 3.0)).abs();
        (T::of(1.7159) * (T::ONE - rational_denominator(y).recip())).copysign(x)
    }

    rational_denominator(y) {
        T::ONE + y + y * y * (T::ONE + T::of(1.41645) * y * y)
    }

    rational_tanh_slope(x) {
        let y = (x * T::of(2.0 / 3.0)).abs();
        let denominator = rational_denominator(y);
        let growth = T::ONE + y * (T::of(2.0) + T::of(4.0 * 1.41645) * y * y);
        T::of(1.7159 * 2.0 / 3.0) * growth / (denominator * denominator)
    }

    rectified_tanh(x) {
        T::ZERO.larger(tanh(x))
    }

    rectified_tanh_slope(x) {
        let slope = tanh_slope(x);
        if x > T::ZERO { slope } else { T::ZERO }
    }

    leaky_relu(x, alpha) {
        if x < T::ZERO { alpha * x } else { x }
    }

    leaky_relu_slope(x, alpha) {
        if x >= T::ZERO { T::ONE } else { alpha }
    }

    elu(x, alpha) {
        let negative = alpha * exp_m1(x);
        if x >= T::ZERO { x } else { negative }
    }

    elu_slope(x, alpha) {
        let negative = alpha * exp(x);
        if x >= T::ZERO { T::ONE } else { negative }
    }

    selu(x) {
        T::of(SELU_SCALE) * elu(x, T::of(SELU_ALPHA))
    }

    selu_slope(x) {
        let negative = T::of(SELU_ALPHA) * exp(x);
        T::of(SELU_SCALE) * if x > T::ZERO { T::ONE } else { negative }
    }

    swish(x) {
        x * sigmoid(x)
    }

    swish_slope(x) {
        sigmoid(x) + x * sigmoid_slope(x)
    }

    /// The sigmoid approximation of GELU.
    gelu(x) {
        x * sigmoid(T::of(GELU_STEEPNESS) * x)
    }

    gelu_slope(x) {
        swish_slope(T::of(GELU_STEEPNESS) * x)
    }

    /// The tanh approximation of GELU, written with the sigmoid, which does not cancel for negative `x`.
    precise_gelu(x) {
        x * sigmoid(T::of(2.0) * T::FRAC_2_PI().sqrt() * (x + T::of(GELU_CUBIC) * x * x * x))
    }

    precise_gelu_slope(x) {
        let scale = T::of(2.0) * T::FRAC_2_PI().sqrt();
        let inner = scale * (x + T::of(GELU_CUBIC) * x * x * x);
        sigmoid(inner) + x * sigmoid_slope(inner) * scale * (T::ONE + T::of(3.0 * GELU_CUBIC) * x * x)
    }

    mish(x) {
        x * tanh(softplus(x))
    }

    mish_slope(x) {
        let gate = tanh(softplus(x));
        gate + x * (T::ONE - gate * gate) * sigmoid(x)
    }
}
