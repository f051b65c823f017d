//! The gradients of arithmetic on two arrays.

use crate::kernel::arithmetic::broadcast_spec;
use crate::kernel::partial::Partial::{self, Constant, Other};
use crate::kernel::partial::{incoming, outgoing, partial};
use crate::ops::prelude::*;
use crate::simd::math;

const DIVIDEND: Partial = partial!(CHEAP, |_x, y, gradient| gradient / y);
const DIVISOR: Partial = partial!(CHEAP, |y, x, gradient| -gradient * (x / y) / y);
const MODULUS: Partial = partial!(CHEAP, |y, x, gradient| -gradient * (x / y).floor());
const SQUARED_DIFFERENCE: Partial = partial!(CHEAP, |own, other, gradient| 2.0 * gradient * (own - other));
const BASE: Partial = partial!(SLOW, |x, y, gradient| if y == 0.0 { 0.0 } else { gradient * y * x.powf(y - 1.0) });
/// Zero where the base has no logarithm, as in TensorFlow.
const EXPONENT: Partial =
    partial!(SLOW, |y, x, gradient| if x <= 0.0 { 0.0 } else { gradient * x.powf(y) * math::ln(x) });
// In a tie, both operands get the whole gradient, as in nd4j-native.
const LARGER: Partial = partial!(CHEAP, |own, other, gradient| if own >= other { gradient } else { 0.0 });
const SMALLER: Partial = partial!(CHEAP, |own, other, gradient| if own <= other { gradient } else { 0.0 });

fn chain(call: Call, x: &Tensor, y: &Tensor, gradient: &Tensor, [by_x, by_y]: [Partial; 2]) -> Outcome {
    let gradient = incoming(gradient, &broadcast_spec(x.dtype(), x, y)?.shape)?;
    call.produce_all([outgoing(x, &gradient), outgoing(y, &gradient)], |[x_gradient, y_gradient]| {
        by_x.apply(x, y, &gradient, x_gradient)?;
        by_y.apply(y, x, &gradient, y_gradient)
    })
}

macro_rules! gradients {
    ($($(#[$doc:meta])* $name:ident $(as $spelling:literal)?: $by_x:expr, $by_y:expr;)+) => {$(
        $(#[$doc])*
        #[op(arity(3, 2, 0, 0) $(, name = $spelling)?)]
        fn $name(call: Call, x: Tensor, y: Tensor, gradient: Tensor) -> Outcome {
            chain(call, &x, &y, &gradient, [$by_x, $by_y])
        }
    )+};
}

gradients! {
    /// The gradients of `add`.
    add_bp: Constant(1.0), Constant(1.0);
    /// The gradients of `subtract`.
    subtract_bp: Constant(1.0), Constant(-1.0);
    /// The gradients of `reversesubtract`.
    reversesubtract_bp: Constant(-1.0), Constant(1.0);
    /// The gradients of `squaredsubtract`.
    squaredsubtract_bp: SQUARED_DIFFERENCE, SQUARED_DIFFERENCE;
    /// The gradients of `multiply`.
    multiply_bp: Other, Other;
    /// The gradients of `divide`.
    divide_bp: DIVIDEND, DIVISOR;
    /// The gradients of `realdiv`.
    realdiv_bp: DIVIDEND, DIVISOR;
    /// The gradients of `reversedivide`.
    reversedivide_bp: DIVISOR, DIVIDEND;
    /// The gradients of `floordiv`, which are zero.
    floordiv_bp: Constant(0.0), Constant(0.0);
    /// The gradients of `floormod`.
    floormod_bp: Constant(1.0), MODULUS;
    /// The gradients of `mod`.
    mod_bp: Constant(1.0), MODULUS;
    /// The gradients of `reversemod`.
    reversemod_bp: MODULUS, Constant(1.0);
    /// The gradients of `Pow`.
    power_bp as "Pow_bp": BASE, EXPONENT;
    /// The gradients of `maximum`.
    maximum_bp: LARGER, LARGER;
    /// The gradients of `minimum`.
    minimum_bp: SMALLER, SMALLER;
    /// The gradients of `assign`.
    assign_bp: Constant(0.0), Constant(1.0);
}
