//! Facts about an array.

use crate::ops::prelude::*;

/// Whether the array's type is a number, which booleans and strings are not.
#[op(arity(1, 1, 0, 0), in_place)]
fn is_numeric_tensor(call: Call, #[any] x: Tensor) -> Outcome {
    call.produce(Spec::scalar(DType::Bool), |out| out.fill(Bool::new(x.dtype().is_numeric())))
}
