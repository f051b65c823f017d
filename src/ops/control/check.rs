//! Ops that fail unless their input passes a test.

use crate::kernel::condition::{Condition, count};
use crate::kernel::statistics::count_zeros;
use crate::ops::prelude::*;

/// Fails if the condition has a false element, and otherwise gives it back.
#[op(name = "Assert", arity(1, 1, 0, 0), effect = Report)]
fn assert_true(call: Call, condition: Tensor) -> Outcome {
    call.elementwise(condition.spec(), |out| {
        match count_zeros(&condition, &layout::axes("", &[], condition.rank())?)?.item::<i64>()? {
            0 => out.assign(&condition),
            _ => Err(Error::failed("the assertion failed")),
        }
    })
}

/// Fails with the message if an element is NaN or infinite, and otherwise gives the array back.
#[op(arity(2, 1, 0, 0), in_place, effect = Report)]
fn check_numerics(call: Call, #[numeric] x: Tensor, #[text] message: Tensor) -> Outcome {
    let message = call.strings().get(message.bits().item()?)?;
    call.elementwise(x.spec(), |out| {
        let finite = count(&Condition::FINITE, &x, &layout::axes("", &[], x.rank())?)?.item::<i64>()?;
        match x.len() as i64 - finite {
            0 => out.assign(&x),
            bad => Err(Error::failed(format_args!(
                "{}: {x:?} has {bad} element(s) that are NaN or infinite",
                String::from_utf8_lossy(&message)
            ))),
        }
    })
}
