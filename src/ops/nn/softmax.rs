//! Softmax and its relatives, along one axis: the last by default.

use crate::kernel::softmax::{self as kernel, Form};
use crate::kernel::{lanes, map::COSTLY, partial};
use crate::ops::prelude::*;

/// Runs a function of the lanes of `x`, of the incoming gradient and of the output, in their compute type.
macro_rules! backward {
    ($call:expr, $axis:expr, [$x:ident, $gradient:ident], $T:ident, |$out:ident| $body:expr) => {{
        let axes = layout::axes("axis", &[$axis], $x.rank())?;
        let $gradient = partial::incoming(&$gradient, $x.shape())?;
        $call.elementwise($x.spec(), |out| {
            with_real!($x.dtype(), $T => {
                lanes::zip::<$T, $T, _>([&$x, &$gradient], &axes, out, COSTLY, &|[$x, $gradient], $out| {
                    $body;
                    Ok(())
                })
            })
        })
    }};
}

fn forward(call: Call, form: Form, x: &Tensor, axis: i64) -> Outcome {
    let axes = layout::axes("axis", &[axis], x.rank())?;
    call.elementwise_step([x], x.spec(), move |[x], out| kernel::along(form, x, &axes, out))
}

/// `e^x`, scaled to a sum of 1 along the axis.
#[op(arity(1, 1, 0, 0), in_place)]
fn softmax(call: Call, #[real] x: Tensor, #[default(-1)] axis: i64) -> Outcome {
    forward(call, Form::Probabilities, &x, axis)
}

/// The logarithm of `softmax`.
#[op(arity(1, 1, 0, 0), in_place)]
fn log_softmax(call: Call, #[real] x: Tensor, #[default(-1)] axis: i64) -> Outcome {
    forward(call, Form::Logarithms, &x, axis)
}

/// The gradient of `softmax`.
#[op(arity(2, 1, 0, 0), in_place)]
fn softmax_bp(call: Call, #[real] x: Tensor, #[real] gradient: Tensor, #[default(-1)] axis: i64) -> Outcome {
    backward!(call, axis, [x, gradient], T, |out| {
        kernel::softmax(x, out);
        kernel::pull_back(gradient, 1.0, out);
    })
}

/// The gradient of `log_softmax`.
#[op(arity(2, 1, 0, 0), in_place)]
fn log_softmax_bp(call: Call, #[real] x: Tensor, #[real] gradient: Tensor, #[default(-1)] axis: i64) -> Outcome {
    backward!(call, axis, [x, gradient], T, |out| {
        kernel::softmax(x, out);
        let total: T = gradient.iter().sum();
        out.iter_mut().zip(gradient).for_each(|(y, g)| *y = g - *y * total);
    })
}
