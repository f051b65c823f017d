//! Activation functions and their gradients.

mod identity;
mod plain;
mod rectifier;

use crate::kernel::partial::{incoming, outgoing};
use crate::ops::prelude::*;

/// Plans the gradient with respect to `x`. `body` gets its type, `x`, and the incoming gradient in that shape.
fn chain(
    call: Call,
    x: &Tensor,
    gradient: &Tensor,
    body: impl Fn(DType, [&Tensor; 2], &mut TensorMut) -> Result + Send + Sync + 'static,
) -> Outcome {
    let spec = outgoing(x, gradient);
    let gradient = incoming(gradient, x.shape())?;
    let dtype = spec.dtype;
    call.elementwise_step([x, &gradient], spec, move |operands, out| body(dtype, operands, out))
}
