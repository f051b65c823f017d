//! The weights and reductions that most losses share.

use super::compute_type;
use crate::kernel::statistics::{self, every_axis};
use crate::kernel::{arithmetic, partial};
use crate::ops::prelude::*;

/// A loss before it is weighted and reduced. Predictions and labels have one shape.
pub trait Loss {
    /// The shape of the losses, which is that of the predictions with size 1 on the axes that one loss sums over.
    fn shape(&self, predictions: &Tensor) -> Result<Shape>;

    /// The shape in which unreduced losses are returned, and to which weights broadcast.
    fn outer_shape(&self, shape: &[usize]) -> Shape {
        layout::shape_of(shape)
    }

    fn values(&self, predictions: &Tensor, labels: &Tensor, out: &mut TensorMut) -> Result;

    /// Writes the slopes for the predictions and the labels, times `scale`, which broadcasts to the losses.
    fn slopes(&self, predictions: &Tensor, labels: &Tensor, scale: &Tensor, out: [&mut TensorMut; 2]) -> Result;
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reduction {
    None,
    Sum,
    MeanByWeight,
    MeanByNonzeroCount,
}

/// A loss and its checked arguments.
pub struct Weighted<'a> {
    loss: &'a dyn Loss,
    predictions: &'a Tensor<'a>,
    labels: &'a Tensor<'a>,
    weights: &'a Tensor<'a>,
    /// The shape of the weights, with the rank of the losses.
    weights_shape: Shape,
    /// The weights, as they broadcast to the losses.
    aligned: Tensor<'a>,
    shape: Shape,
    reduction: Reduction,
}

impl<'a> Weighted<'a> {
    pub fn new(loss: &'a dyn Loss, [predictions, weights, labels]: [&'a Tensor<'a>; 3], mode: i64) -> Result<Self> {
        let reduction = match mode {
            0 => Reduction::None,
            1 => Reduction::Sum,
            2 => Reduction::MeanByWeight,
            3 => Reduction::MeanByNonzeroCount,
            _ => return Err(mismatch!("reduction", "0, 1, 2 or 3", mode)),
        };
        labels.expect_shape(predictions.shape())?;
        let shape = loss.shape(predictions)?;
        let ranked = with_rank_of(weights, &shape)?;
        let weights_shape = layout::shape_of(ranked.shape());
        let aligned = one_for_each_loss(ranked, &shape)?;
        Ok(Self { loss, predictions, labels, weights, weights_shape, aligned, shape, reduction })
    }

    pub fn value(&self, call: Call) -> Outcome {
        let dtype = self.predictions.dtype().or_real();
        if self.reduction != Reduction::None {
            return call.produce(Spec::scalar(dtype), |out| out.fill(self.reduce(&self.losses()?, self.factor()?)?));
        }
        call.produce(Spec::new(dtype, &self.loss.outer_shape(&self.shape)), |out| {
            let losses = self.losses()?;
            let weights = &self.aligned;
            out.reshaped(&self.shape, |out| arithmetic::multiply(losses.dtype(), &losses, weights, out))
        })
    }

    /// The gradients for the predictions, the weights and the labels. Without an incoming gradient, unreduced losses
    /// count as their sum.
    pub fn gradients(&self, call: Call, incoming: Option<Tensor>) -> Outcome {
        let dtype = self.predictions.dtype().or_real();
        let (of_total, of_each) = match incoming {
            None => (None, None),
            Some(incoming) if self.reduction == Reduction::None => {
                (None, Some(partial::incoming(&incoming, &self.shape)?))
            }
            Some(incoming) => {
                incoming.expect_len(1)?;
                (Some(incoming), None)
            }
        };
        let times_incoming = |values: Tensor<'static>| match &of_each {
            Some(of_each) => arithmetic::apply(arithmetic::multiply, &values, of_each),
            None => Ok(values),
        };
        let specs = [self.predictions, self.weights, self.labels].map(|input| input.spec().with_dtype(dtype));
        call.produce_all(specs, |[grad_predictions, grad_weights, grad_labels]| {
            if self.predictions.is_empty() {
                return grad_weights.clear();
            }
            let of_total: f64 = of_total.map_or(Ok(1.0), |incoming| incoming.item())?;
            let factor = self.factor()?;
            let losses = self.losses()?;
            let weights = &self.aligned;
            let scale = Tensor::build(&Spec::new(losses.dtype(), weights.shape()), |out| {
                affine(weights, factor * of_total, 0.0, out)
            })?;
            self.loss.slopes(
                self.predictions,
                self.labels,
                &times_incoming(scale)?,
                [grad_predictions, grad_labels],
            )?;

            // In a mean by weight, each weight is also part of the divisor.
            let shift = match self.reduction {
                Reduction::MeanByWeight if weights.len() == 1 => return grad_weights.clear(),
                Reduction::MeanByWeight => -self.reduce(&losses, factor)? * self.repeats() * factor,
                _ => 0.0,
            };
            let losses = times_incoming(losses)?;
            let totals = statistics::total_to_shape(&losses, weights.shape())?.broadcast(&self.weights_shape)?;
            let share = of_total * weights.len() as f64 / self.weights.len() as f64;
            grad_weights.reshaped(&self.weights_shape, |out| affine(&totals, factor * share, shift * share, out))
        })
    }

    fn losses(&self) -> Result<Tensor<'static>> {
        Tensor::build(&Spec::new(compute_type(self.predictions), &self.shape), |out| {
            match self.predictions.is_empty() {
                true => out.clear(),
                false => self.loss.values(self.predictions, self.labels, out),
            }
        })
    }

    fn reduce(&self, losses: &Tensor, factor: f64) -> Result<f64> {
        if factor == 0.0 {
            return Ok(0.0);
        }
        if self.aligned.len() == 1 {
            let weight: f64 = self.aligned.item()?;
            return Ok(statistics::total(losses, &every_axis(losses))?.item::<f64>()? * weight * factor);
        }
        Ok(statistics::dot(losses, &self.aligned, &every_axis(losses))?.item::<f64>()? * factor)
    }

    /// How many losses share a weight.
    fn repeats(&self) -> f64 {
        (self.shape.iter().product::<usize>() / self.aligned.len().max(1)) as f64
    }

    /// What the weighted sum is multiplied by. A mean without any weight is 0.
    fn factor(&self) -> Result<f64> {
        let weights = &self.aligned;
        let axes = every_axis(&self.aligned);
        let total = match self.reduction {
            Reduction::None | Reduction::Sum => return Ok(1.0),
            Reduction::MeanByWeight => statistics::total(weights, &axes)?.item::<f64>()?,
            Reduction::MeanByNonzeroCount => {
                weights.len() as f64 - statistics::count_zeros(weights, &axes)?.item::<f64>()?
            }
        };
        let divisor = total * self.repeats();
        Ok(if divisor == 0.0 { 0.0 } else { divisor.recip() })
    }
}

/// Weights are one number, or broadcast with the losses; where those have a last axis of size 1, they may omit it.
fn with_rank_of<'a>(weights: &Tensor<'a>, shape: &[usize]) -> Result<Tensor<'a>> {
    let aligned = match (shape, weights.shape()) {
        _ if weights.len() == 1 => weights.reshape(&shape.iter().map(|_| 1).collect::<Shape>())?,
        ([_, 1], [1, _]) => weights.transpose(),
        ([outer @ .., 1], own) if own.len() == outer.len() => weights.expand(own.len()),
        _ => weights.clone(),
    };
    let agree = |(&own, &size): (&usize, &usize)| own == size || own == 1 || size == 1 && own > 1;
    let fits = aligned.rank() == shape.len() && aligned.shape().iter().zip(shape).all(agree);
    ensure!(fits, "weights", "one element, or a shape of the same rank that broadcasts with {shape:?}", weights);
    Ok(aligned)
}

/// A loss with several weights, as when those are shaped like the labels, takes their mean.
fn one_for_each_loss<'a>(weights: Tensor<'a>, shape: &[usize]) -> Result<Tensor<'a>> {
    let surplus: Axes = (0..shape.len()).filter(|&axis| shape[axis] == 1 && weights.shape()[axis] > 1).collect();
    if surplus.is_empty() { Ok(weights) } else { statistics::mean(&weights.cast(DType::F64)?, &surplus) }
}

fn affine(x: &Tensor, factor: f64, shift: f64, out: &mut TensorMut) -> Result {
    map!(out, CHEAP, f64, [x] => x * factor + shift)
}

/// Declares a weighted loss and its gradient, from the arguments after the reduction and the [`Loss`] that they make.
macro_rules! weighted {
    ($(#[doc = $doc:literal])+ $name:ident($integers:tt, $floats:tt $(, $option:ident)?),
     $(#[doc = $gradient_doc:literal])+ $gradient:ident, ($($parameters:tt)*) => $loss:expr) => {
        $(#[doc = $doc])+
        #[op(arity(3, 1, $integers, $floats) $(, $option)?)]
        fn $name(
            call: Call, predictions: Tensor, #[values] weights: Tensor, labels: Tensor, reduction: i64, $($parameters)*
        ) -> Outcome {
            Weighted::new(&$loss, [&predictions, &weights, &labels], reduction)?.value(call)
        }

        $(#[doc = $gradient_doc])+
        #[op(arity(3, 3, $integers, $floats))]
        fn $gradient(
            call: Call, predictions: Tensor, #[values] weights: Tensor, labels: Tensor, gradient: Option<Tensor>, reduction: i64,
            $($parameters)*
        ) -> Outcome {
            Weighted::new(&$loss, [&predictions, &weights, &labels], reduction)?.gradients(call, gradient)
        }
    };
}

pub(super) use weighted;
