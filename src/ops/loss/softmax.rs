//! The cross-entropy of a softmax.

use super::compute_type;
use super::weighted::{Loss, Weighted, weighted};
use crate::dtype::Real;
use crate::kernel::map::{COSTLY, many};
use crate::kernel::reduce::sum;
use crate::kernel::softmax::{Form, along, softmax};
use crate::kernel::statistics;
use crate::ops::prelude::*;
use crate::parallel;
use crate::simd::math::exp;

pub fn log_probabilities(logits: &Tensor, axis: usize, dtype: DType) -> Result<Tensor<'static>> {
    Tensor::build(&Spec::new(dtype, logits.shape()), |out| along(Form::Logarithms, logits, &[axis], out))
}

struct Entropy {
    axis: i64,
    smoothing: f64,
}

impl Entropy {
    /// The axis of the classes, the log-probabilities and the smoothed labels.
    fn terms<'a>(&self, logits: &Tensor, labels: &Tensor<'a>) -> Result<(usize, Tensor<'static>, Tensor<'a>)> {
        let axis = logits.axis("axis", self.axis)?;
        let logs = log_probabilities(logits, axis, compute_type(logits))?;
        if self.smoothing == 0.0 {
            return Ok((axis, logs, labels.clone()));
        }
        let kept = 1.0 - self.smoothing;
        let spread = self.smoothing / logits.shape()[axis] as f64;
        let smoothed = Tensor::build(&logs.spec(), |out| map!(out, CHEAP, f64, [labels] => labels * kept + spread))?;
        Ok((axis, logs, smoothed))
    }
}

impl Loss for Entropy {
    fn shape(&self, logits: &Tensor) -> Result<Shape> {
        Ok(layout::reduced(logits.shape(), &[logits.axis("axis", self.axis)?], true))
    }

    /// As in nd4j-native, the axis of the classes is dropped only while a matrix remains.
    fn outer_shape(&self, shape: &[usize]) -> Shape {
        layout::shape_of(match shape {
            [_] => &[1, 1],
            [outer @ .., _] if outer.len() >= 2 => outer,
            _ => shape,
        })
    }

    fn values(&self, logits: &Tensor, labels: &Tensor, out: &mut TensorMut) -> Result {
        let (axis, logs, labels) = self.terms(logits, labels)?;
        out.assign(&with_real!(logs.dtype(), T => sum!(&[axis], T, [logs, labels] => -logs * labels))?)
    }

    fn slopes(&self, logits: &Tensor, labels: &Tensor, scale: &Tensor, out: [&mut TensorMut; 2]) -> Result {
        let (axis, logs, labels) = self.terms(logits, labels)?;
        let mass = statistics::total(&labels, &[axis])?.cast(logs.dtype())?;
        let inputs = [&logs, &labels, &mass, scale];
        let kept = 1.0 - self.smoothing;
        with_real!(logs.dtype(), T => many(inputs, out, COSTLY, #[inline(always)] move |[log, y, mass, scale]: [T; 4]| {
            [(exp(log) * mass - y) * scale, -log * T::of(kept) * scale]
        }))
    }
}

weighted! {
    /// The weighted cross-entropy of logits along the last axis, with labels smoothed towards equal shares.
    softmax_cross_entropy_loss(1, 1),
    /// The gradients of `softmax_cross_entropy_loss` for its three inputs.
    softmax_cross_entropy_loss_grad, (smoothing: f64) => Entropy { axis: -1, smoothing }
}

/// The cross-entropy of logits along the axis.
#[op(arity(2, 1, 0, 0))]
fn softmax_cross_entropy_loss_with_logits(
    call: Call,
    logits: Tensor,
    labels: Tensor,
    #[default(-1)] axis: i64,
) -> Outcome {
    labels.expect_shape(logits.shape())?;
    let classes = logits.axis("axis", axis)?;
    call.produce(Spec::new(logits.dtype().or_real(), &layout::reduced(logits.shape(), &[classes], false)), |out| {
        Entropy { axis, smoothing: 0.0 }.values(&logits, &labels, &mut out.expand(classes))
    })
}

/// The gradients of the sum of `softmax_cross_entropy_loss_with_logits` for both inputs.
#[op(arity(2, 2, 0, 0))]
fn softmax_cross_entropy_loss_with_logits_grad(
    call: Call,
    logits: Tensor,
    labels: Tensor,
    #[default(-1)] axis: i64,
) -> Outcome {
    labels.expect_shape(logits.shape())?;
    logits.axis("axis", axis)?;
    let spec = logits.spec().with_dtype(logits.dtype().or_real());
    call.produce_all([spec.clone(), spec], |[grad_logits, grad_labels]| {
        Entropy { axis, smoothing: 0.0 }.slopes(&logits, &labels, &Tensor::scalar(1.0)?, [grad_logits, grad_labels])
    })
}

/// The axis of the classes, of logits that have a row for each label.
fn class_axis(labels: &Tensor, logits: &Tensor) -> Result<usize> {
    logits.expect_min_rank(1)?;
    labels.expect_shape(&logits.shape()[..logits.rank() - 1])?;
    Ok(labels.rank())
}

fn checked_labels(labels: &Tensor, classes: usize) -> Result<Ints> {
    let labels = labels.integers()?;
    for &label in labels.iter() {
        ensure!((0..classes as i64).contains(&label), "labels", "classes from 0 to below {classes}", label);
    }
    Ok(labels)
}

/// The cross-entropy of logits along the last axis, for labels that are the numbers of classes.
#[op(arity(2, 1, 0, 0))]
fn sparse_softmax_cross_entropy_loss_with_logits(
    call: Call,
    #[integer] labels: Tensor,
    #[real] logits: Tensor,
) -> Outcome {
    let axis = class_axis(&labels, &logits)?;
    call.produce(Spec::new(logits.dtype(), labels.shape()), |out| {
        let classes = logits.shape()[axis];
        let labels = checked_labels(&labels, classes)?;
        let logs = log_probabilities(&logits, axis, compute_type(&logits))?;
        with_real!(logs.dtype(), T => pick_negated::<T>(&logs.values()?, classes, &labels, out))
    })
}

fn pick_negated<T: Real>(logs: &[T], classes: usize, labels: &[i64], out: &mut TensorMut) -> Result {
    out.write(|losses: &mut [T]| {
        for ((loss, row), &label) in losses.iter_mut().zip(logs.chunks(classes)).zip(labels) {
            *loss = -row[label as usize];
        }
        Ok(())
    })
}

/// The gradient of the sum of `sparse_softmax_cross_entropy_loss_with_logits` for the logits.
#[op(arity(2, 1, 0, 0))]
fn sparse_softmax_cross_entropy_loss_with_logits_grad(
    call: Call,
    #[integer] labels: Tensor,
    #[real] logits: Tensor,
) -> Outcome {
    let classes = logits.shape()[class_axis(&labels, &logits)?];
    call.produce(Spec::new(logits.dtype(), logits.shape()), |out| {
        let labels = checked_labels(&labels, classes)?;
        with_real!(logits.dtype(), T => sparse_slopes::<T>(&logits.values()?, classes, &labels, out))
    })
}

fn sparse_slopes<T: Real>(logits: &[T], classes: usize, labels: &[i64], out: &mut TensorMut) -> Result {
    out.write(|slopes: &mut [T]| {
        parallel::rows(slopes, classes, logits.len() * COSTLY, |index, row| {
            softmax(&logits[index * classes..][..classes], row);
            row[labels[index] as usize] -= T::ONE;
            Ok(())
        })
    })
}
