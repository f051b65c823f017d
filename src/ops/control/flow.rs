//! Ops that pass arrays on, and the graph constructs, which SameDiff runs itself.

use crate::ops::prelude::*;

/// Does nothing, and has no outputs.
#[op(arity(-2, -2, 0, 0), in_place)]
fn noop(call: Call) -> Outcome {
    call.give_many(&[])
}

/// A copy, through which SameDiff passes no gradient.
#[op(arity(1, 1, 0, 0), in_place, aliases("StopGradient"), view)]
fn stop_gradient(call: Call, #[any] x: Tensor) -> Outcome {
    call.view(&x, x.spec(), |x| Ok(x.clone()))
}

/// A copy of each input.
#[op(arity(-2, -2, 0, 0), in_place, aliases("Enter", "enter"), view)]
fn expose(call: Call, #[any] arrays: Option<Vec<Tensor>>) -> Outcome {
    call.give_many(&arrays.unwrap_or_default())
}

/// Copies the array to the second output if the condition holds, and otherwise to the first. The other gets zeros.
#[op(name = "Switch", arity(2, 2, 0, 0), in_place, aliases("if", "switch"))]
fn switch(call: Call, #[any] x: Tensor, #[input] condition: bool) -> Outcome {
    call.produce_all([x.spec(), x.spec()], |outputs| {
        outputs[usize::from(!condition)].clear()?;
        outputs[usize::from(condition)].assign(&x)
    })
}

macro_rules! graph_only {
    ($($(#[$doc:meta])* $name:ident($($option:tt)+);)+) => {$(
        $(#[$doc])*
        /// Only SameDiff can run it.
        #[op($($option)+)]
        fn $name(_call: Call) -> Outcome {
            Err(Error::failed("it is part of a graph's structure, and only SameDiff can run it"))
        }
    )+};
}

graph_only! {
    /// A branch.
    conditional(name = "Conditional", hash_of = "", arity(1, 1, 0, 0), in_place, aliases("cond"));
    /// A loop.
    repeat_while(name = "While", hash_of = "", arity(1, 1, 0, 0), in_place, aliases("while"));
    /// The body of a branch or a loop.
    scope(name = "Scope", hash_of = "", arity(1, 1, 0, 0), in_place, aliases("scope"));
    /// The result of a scope.
    leave_scope(name = "Return", hash_of = "", arity(1, 1, 0, 0), in_place, aliases("return"));
    /// A call of another graph.
    invoke(arity(2, 2, 0, 0));
}
