//! The four operations.

use crate::kernel::arithmetic::{self, Binary, broadcast_spec};
use crate::ops::prelude::*;

fn broadcast(call: Call, x: &Tensor, y: &Tensor, function: Binary) -> Outcome {
    let dtype = x.dtype().paired_with(y.dtype());
    // nd4j-api sends `ints.addi(floats)` here, and expects the fractions to be cut off.
    call.converting().elementwise(broadcast_spec(dtype, x, y)?, |out| function(dtype, x, y, out))
}

/// `x + y`
#[op(arity(2, 1, 0, 0))]
fn add(call: Call, x: Tensor, y: Tensor) -> Outcome {
    broadcast(call, &x, &y, arithmetic::add)
}

/// `x - y`
#[op(arity(2, 1, 0, 0), aliases("Sub", "sub"))]
fn subtract(call: Call, x: Tensor, y: Tensor) -> Outcome {
    broadcast(call, &x, &y, arithmetic::subtract)
}

/// `y - x`
#[op(arity(2, 1, 0, 0), aliases("RSub"))]
fn reversesubtract(call: Call, x: Tensor, y: Tensor) -> Outcome {
    broadcast(call, &x, &y, arithmetic::reverse_subtract)
}

/// `x * y`
#[op(arity(2, 1, 0, 0), aliases("Mul"))]
fn multiply(call: Call, x: Tensor, y: Tensor) -> Outcome {
    broadcast(call, &x, &y, arithmetic::multiply)
}

/// `x / y`
#[op(arity(2, 1, 0, 0), aliases("Div"))]
fn divide(call: Call, x: Tensor, y: Tensor) -> Outcome {
    broadcast(call, &x, &y, arithmetic::divide)
}

/// `y / x`
#[op(arity(2, 1, 0, 0), aliases("RDiv"))]
fn reversedivide(call: Call, x: Tensor, y: Tensor) -> Outcome {
    broadcast(call, &x, &y, arithmetic::reverse_divide)
}
