//! Loss functions and their gradients.

mod beam;
mod ctc;
mod per_example;
mod pointwise;
mod softmax;
mod weighted;

use crate::ops::prelude::*;

/// The type in which a loss of these predictions is computed.
fn compute_type(predictions: &Tensor) -> DType {
    predictions.dtype().or_real().compute()
}
