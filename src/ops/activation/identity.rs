//! Ops that pass their inputs on.

use super::chain;
use crate::memory;
use crate::ops::prelude::*;

/// A copy of `x`.
#[op(arity(1, 1, 0, 0), in_place, aliases("linear"))]
fn identity(call: Call, #[any] x: Tensor) -> Outcome {
    call.elementwise(x.spec(), |out| out.assign(&x))
}

/// The gradient of `identity`.
#[op(arity(2, 1, 0, 0), in_place, aliases("LinearGrad"))]
fn identity_bp(call: Call, x: Tensor, gradient: Tensor) -> Outcome {
    chain(call, &x, &gradient, |_, gradient, out| out.assign(gradient))
}

/// A copy of each input.
#[op(arity(1, 1, 0, 0), in_place)]
fn identity_n(call: Call, #[any] arrays: Vec<Tensor>) -> Outcome {
    call.produce_many(&memory::collect(arrays.iter().map(|x| x.spec()))?, |outputs| {
        outputs.iter_mut().zip(&arrays).try_for_each(|(out, x)| out.assign(x))
    })
}
