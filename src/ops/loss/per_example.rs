//! Losses that compare whole vectors.

use super::compute_type;
use super::weighted::{Loss, Weighted, weighted};
use crate::kernel::arithmetic::{apply, multiply, subtract};
use crate::kernel::statistics;
use crate::ops::prelude::*;

struct Cosine {
    axis: i64,
}

impl Loss for Cosine {
    fn shape(&self, predictions: &Tensor) -> Result<Shape> {
        Ok(layout::reduced(predictions.shape(), &[predictions.axis("axis", self.axis)?], true))
    }

    fn values(&self, predictions: &Tensor, labels: &Tensor, out: &mut TensorMut) -> Result {
        let cosines = statistics::dot(predictions, labels, &[predictions.axis("axis", self.axis)?])?;
        subtract(DType::F64, &Tensor::scalar(1.0)?, &cosines, out)
    }

    fn slopes(&self, predictions: &Tensor, labels: &Tensor, scale: &Tensor, out: [&mut TensorMut; 2]) -> Result {
        let scale = apply(multiply, scale, &Tensor::scalar(-1.0)?)?;
        multiply(scale.dtype(), labels, &scale, out[0])?;
        multiply(scale.dtype(), predictions, &scale, out[1])
    }
}

weighted! {
    /// One minus the dot product along the axis, of vectors that are taken to have length 1.
    cosine_distance_loss(2, 0),
    /// The gradients of `cosine_distance_loss` for its three inputs.
    cosine_distance_loss_grad, (axis: i64) => Cosine { axis }
}

/// The sum over all pairs is a multiple of the variance of an example's errors, so no pair is ever formed.
struct Pairwise;

impl Pairwise {
    fn axes(predictions: &Tensor) -> Axes {
        (1..predictions.rank()).collect()
    }

    /// The errors less their example's mean, and the factor that turns the sum of their squares into the loss.
    fn deviations(predictions: &Tensor, labels: &Tensor) -> Result<(Tensor<'static>, f64)> {
        let axes = Self::axes(predictions);
        let errors = apply(subtract, &predictions.cast(compute_type(predictions))?, labels)?;
        let factor = match statistics::reduced_len(predictions, &axes) {
            0 | 1 => 0.0,
            len => 4.0 / (len - 1) as f64,
        };
        Ok((apply(subtract, &errors, &statistics::mean(&errors, &axes)?)?, factor))
    }
}

impl Loss for Pairwise {
    fn shape(&self, predictions: &Tensor) -> Result<Shape> {
        Ok(layout::reduced(predictions.shape(), &Self::axes(predictions), true))
    }

    fn values(&self, predictions: &Tensor, labels: &Tensor, out: &mut TensorMut) -> Result {
        if out.len() == predictions.len() {
            // An example with a single error has no pairs.
            return out.clear();
        }
        let (deviations, factor) = Self::deviations(predictions, labels)?;
        let squares = statistics::squared_norm(&deviations, &Self::axes(predictions))?;
        multiply(DType::F64, &squares, &Tensor::scalar(factor)?, out)
    }

    fn slopes(&self, predictions: &Tensor, labels: &Tensor, scale: &Tensor, out: [&mut TensorMut; 2]) -> Result {
        let (deviations, factor) = Self::deviations(predictions, labels)?;
        out.into_iter().zip([2.0 * factor, -2.0 * factor]).try_for_each(|(out, factor)| {
            multiply(scale.dtype(), &deviations, &apply(multiply, scale, &Tensor::scalar(factor)?)?, out)
        })
    }
}

weighted! {
    /// For each example, twice the mean squared difference between pairs of its errors.
    mean_pairwssqerr_loss(1, 0),
    /// The gradients of `mean_pairwssqerr_loss` for its three inputs.
    mean_pairwssqerr_loss_grad, () => Pairwise
}
