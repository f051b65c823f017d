//! Activation functions and their gradients.

mod identity;
mod plain;
mod rectifier;

use crate::kernel::partial::{incoming, outgoing};
use crate::ops::prelude::*;

/// Plans the gradient with respect to `x`. `body` gets its type, and the gradient that comes back in the shape of `x`.
fn chain(
    call: Call,
    x: &Tensor,
    gradient: &Tensor,
    body: impl FnOnce(DType, &Tensor, &mut TensorMut) -> Result,
) -> Outcome {
    let spec = outgoing(x, gradient);
    let gradient = incoming(gradient, x.shape())?;
    let dtype = spec.dtype;
    call.elementwise(spec, |out| body(dtype, &gradient, out))
}
