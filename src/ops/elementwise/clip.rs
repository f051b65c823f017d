//! Limiting values.

use crate::ops::prelude::*;

/// Limits each element to a range, given as two float arguments or two more inputs.
#[op(arity(-2, 1, 0, -2), in_place, aliases("ClipByValue"))]
fn clipbyvalue(call: Call, x: Tensor, low: Option<Tensor>, high: Option<Tensor>, range: Option<[f64; 2]>) -> Outcome {
    let (low, high) = match (range, low, high) {
        (Some([low, high]), ..) => {
            ensure!(low <= high, "range", "its lower end first", [low, high]);
            (Tensor::scalar(low)?, Tensor::scalar(high)?)
        }
        (None, Some(low), Some(high)) => (low.squeeze_single()?, high.squeeze_single()?),
        _ => return Err(mismatch!("range", "two float arguments or two more inputs", Nothing)),
    };
    [&low, &high].iter().try_for_each(|limit| limit.expect_broadcasts_to(x.shape()))?;
    call.elementwise(
        x.spec(),
        |out| with_number!(x.dtype(), T => map!(out, CHEAP, T, [x, low, high] => high.smaller(low.larger(x)))),
    )
}
