//! Softmax and its relatives, along one axis: the last by default.

use crate::kernel::{lanes, map::COSTLY, partial, softmax as kernel};
use crate::ops::prelude::*;

/// Runs a function of the lanes of inputs of one shape, in their compute type.
macro_rules! along {
    ($call:expr, $axis:expr, [$x:ident $(, $other:ident)?], $T:ident, |$out:ident| $body:expr) => {{
        let axes = layout::axes("axis", &[$axis], $x.rank())?;
        $(let $other = partial::incoming(&$other, $x.shape())?;)?
        $call.produce($x.spec(), |out| {
            with_real!($x.dtype(), $T => {
                lanes::zip::<$T, $T, _>([&$x $(, &$other)?], &axes, out, COSTLY, &|[$x $(, $other)?], $out| {
                    $body;
                    Ok(())
                })
            })
        })
    }};
}

/// `e^x`, scaled to a sum of 1 along the axis.
#[op(arity(1, 1, 0, 0), in_place)]
fn softmax(call: Call, #[real] x: Tensor, #[default(-1)] axis: i64) -> Outcome {
    along!(call, axis, [x], T, |out| kernel::softmax(x, out))
}

/// The logarithm of `softmax`.
#[op(arity(1, 1, 0, 0), in_place)]
fn log_softmax(call: Call, #[real] x: Tensor, #[default(-1)] axis: i64) -> Outcome {
    along!(call, axis, [x], T, |out| kernel::log_softmax(x, out))
}

/// The gradient of `softmax`.
#[op(arity(2, 1, 0, 0), in_place)]
fn softmax_bp(call: Call, #[real] x: Tensor, #[real] gradient: Tensor, #[default(-1)] axis: i64) -> Outcome {
    along!(call, axis, [x, gradient], T, |out| {
        kernel::softmax(x, out);
        kernel::pull_back(gradient, 1.0, out);
    })
}

/// The gradient of `log_softmax`.
#[op(arity(2, 1, 0, 0), in_place)]
fn log_softmax_bp(call: Call, #[real] x: Tensor, #[real] gradient: Tensor, #[default(-1)] axis: i64) -> Outcome {
    along!(call, axis, [x, gradient], T, |out| {
        kernel::softmax(x, out);
        let total: T = gradient.iter().sum();
        out.iter_mut().zip(gradient).for_each(|(y, g)| *y = g - *y * total);
    })
}
