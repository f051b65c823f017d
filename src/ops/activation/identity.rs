//! Ops that pass their inputs on.

use super::chain;
use crate::ops::prelude::*;

/// A copy of `x`.
#[op(arity(1, 1, 0, 0), in_place, aliases("linear"), view)]
fn identity(call: Call, #[any] x: Tensor) -> Outcome {
    call.view(&x, x.spec(), |x| Ok(x.clone()))
}

/// The gradient of `identity`.
#[op(arity(2, 1, 0, 0), in_place, aliases("LinearGrad"))]
fn identity_bp(call: Call, x: Tensor, gradient: Tensor) -> Outcome {
    chain(call, &x, &gradient, |_, [_, gradient], out| out.assign(gradient))
}

/// A copy of each input.
#[op(arity(1, 1, 0, 0), in_place, view)]
fn identity_n(call: Call, #[any] arrays: Vec<Tensor>) -> Outcome {
    call.give_many(&arrays)
}
