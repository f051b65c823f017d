//! Functions of each element, with broadcasting.

mod arithmetic;
mod bits;
mod cast;
mod clip;
mod compare;
mod gradient;
mod merge;
mod special;

use crate::kernel::arithmetic::{Binary, broadcast_spec};
use crate::kernel::unary::Unary;
use crate::ops::prelude::*;

/// Declares ops of two arrays that differ only in what they pass to `$run`, after the arrays.
macro_rules! pair_ops {
    ($run:ident $parameters:tt, $($(#[$doc:meta])* $name:ident $(($($option:tt)+))? => $function:expr;)+) => {$(
        pair_ops!(@op $run $parameters, $(#[$doc])* $name ($($($option)+)?) => $function);
    )+};
    (@op $run:ident($($(#[$class:meta])* $array:ident),+),
     $(#[$doc:meta])* $name:ident ($($option:tt)*) => $function:expr) => {
        $(#[$doc])*
        #[op(arity(2, 1, 0, 0), $($option)*)]
        fn $name(call: Call, $($(#[$class])* $array: Tensor),+) -> Outcome {
            $run(call, $(&$array,)+ $function)
        }
    };
}

use pair_ops;

/// Runs `function` in the type of `x`, which the result has too.
fn same_type(call: Call, x: &Tensor, y: &Tensor, function: Binary) -> Outcome {
    binary_step(call.converting(), [x, y], broadcast_spec(x.dtype(), x, y)?, x.dtype(), function)
}

/// Ends an op whose result is `function` of each element, and has the type `dtype`.
#[inline]
pub(super) fn unary_step(call: Call, x: &Tensor, dtype: DType, function: Unary) -> Outcome {
    call.elementwise_step([x], x.spec().with_dtype(dtype), move |[x], out| function(x, out))
}

/// Ends an op whose result is `function` of each pair of elements, taken as `dtype`.
#[inline]
pub(super) fn binary_step(call: Call, operands: [&Tensor; 2], spec: Spec, dtype: DType, function: Binary) -> Outcome {
    call.elementwise_step(operands, spec, move |[x, y], out| function(dtype, x, y, out))
}
