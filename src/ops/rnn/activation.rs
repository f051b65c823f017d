//! The activation functions that an LSTM may choose from, over slices.

use crate::dtype::Real;
use crate::kernel::activation::{
    elu, elu_slope, hard_sigmoid, hard_sigmoid_slope, leaky_relu, leaky_relu_slope, sigmoid_slope, softsign,
    softsign_slope, tanh_slope,
};
use crate::ops::prelude::*;
use crate::simd::math::{sigmoid, softplus, tanh};
use crate::simd::vectorize;

macro_rules! activations {
    (|$x:ident| $($code:literal $name:ident { $($parameter:ident),* } => $value:expr, $slope:expr;)+) => {
        #[derive(Clone, Copy)]
        pub enum Activation {
            $($name { $($parameter: f64),* },)+
        }

        impl Activation {
            /// Takes from `floats` as many parameters as the function has.
            pub fn read(code: i64, floats: &mut &[f64]) -> Result<Self> {
                let mut next = || {
                    let expected = || mismatch!("parameters", "a float argument for activation {code}", Nothing);
                    floats.split_off_first().copied().ok_or_else(expected)
                };
                match code {
                    $($code => Ok(Self::$name { $($parameter: next()?),* }),)+
                    _ => Err(mismatch!("activation", "0 to 10", code)),
                }
            }

            pub fn apply<T: Real>(self, from: &[T], to: &mut [T]) {
                match self {$(
                    Self::$name { $($parameter),* } => {
                        $(let $parameter = T::of($parameter);)*
                        vectorize!(for (to, &$x) in to.iter_mut().zip(from) { *to = $value });
                    }
                )+}
            }

            /// Multiplies `gradient` by the slope at `at`.
            #[allow(unused_variables, reason = "not every slope depends on every parameter")]
            pub fn chain<T: Real>(self, at: &[T], gradient: &mut [T]) {
                match self {$(
                    Self::$name { $($parameter),* } => {
                        $(let $parameter = T::of($parameter);)*
                        vectorize!(for (gradient, &$x) in gradient.iter_mut().zip(at) { *gradient *= $slope });
                    }
                )+}
            }
        }
    };
}

activations! { |x|
    0 Tanh {} => tanh(x), tanh_slope(x);
    1 Relu {} => T::ZERO.larger(x), T::one_if(x > T::ZERO);
    2 Sigmoid {} => sigmoid(x), sigmoid_slope(x);
    3 Affine { alpha, beta } => alpha * x + beta, alpha;
    4 LeakyRelu { alpha } => leaky_relu(x, alpha), leaky_relu_slope(x, alpha);
    5 ThresholdedRelu { alpha } => if x > alpha { x } else { T::ZERO }, T::one_if(x > alpha);
    6 ScaledTanh { alpha, beta } => alpha * tanh(beta * x), alpha * beta * tanh_slope(beta * x);
    7 HardSigmoid {} => hard_sigmoid(x), hard_sigmoid_slope(x);
    8 Elu { alpha } => elu(x, alpha), elu_slope(x, alpha);
    9 Softsign {} => softsign(x), softsign_slope(x);
    10 Softplus {} => softplus(x), sigmoid(x);
}
