//! Connectionist temporal classification (Graves and others, 2006). Probabilities are logarithms in `f64`.

use std::ops::Range;

use super::softmax::log_probabilities;
use crate::kernel::map::{COSTLY, SLOW};
use crate::ops::prelude::*;
use crate::simd::{math, vectorize};
use crate::tensor::Values;
use crate::{memory, parallel};

pub const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

/// Enough logits to repay a call of the softmax.
const GROUP_LEN: usize = 4096;

/// `ln(e^a + e^b)`
pub fn log_add(a: f64, b: f64) -> f64 {
    match (a, b) {
        (IMPOSSIBLE, other) | (other, IMPOSSIBLE) => other,
        _ => a.max(b) + (-(a - b).abs()).exp().ln_1p(),
    }
}

/// The blank class; any negative number means the last one.
pub fn blank_class(blank: i64, classes: usize) -> Result<usize> {
    ensure!(classes > 0 && blank < classes as i64, "blank", "one of {classes} classes", blank);
    Ok(usize::try_from(blank).unwrap_or(classes - 1))
}

/// The length of each sequence, cut off at `most`.
pub fn lengths_up_to(lengths: &Tensor, most: usize) -> Result<Vec<usize>> {
    memory::try_collect(lengths.integers()?.iter().map(|&length| {
        ensure!(length >= 0, lengths.name(), "0 or more", length);
        Ok(most.min(length as usize))
    }))
}

/// The checked operands: labels, logits and the lengths of both.
struct Batch<'a> {
    logits: &'a Tensor<'a>,
    labels: Ints,
    label_lengths: Vec<usize>,
    frames: Vec<usize>,
    classes: usize,
    longest_label: usize,
    blank: usize,
}

impl<'a> Batch<'a> {
    fn check([labels, logits, label_lengths, frames]: [&Tensor; 4], blank: i64) -> Result<usize> {
        let [batch, _, classes] = logits.sizes()?;
        let [_, longest_label] = labels.sizes()?;
        labels.expect_shape(&[batch, longest_label])?;
        label_lengths.expect_shape(&[batch])?;
        frames.expect_shape(&[batch])?;
        blank_class(blank, classes)
    }

    fn read([labels, logits, label_lengths, frames]: [&'a Tensor<'a>; 4], blank: usize) -> Result<Self> {
        let [_, time, classes] = logits.sizes()?;
        let [_, longest_label] = labels.sizes()?;
        Ok(Self {
            logits,
            labels: labels.integers()?,
            label_lengths: lengths_up_to(label_lengths, longest_label)?,
            frames: lengths_up_to(frames, time)?,
            classes,
            longest_label,
            blank,
        })
    }

    fn work(&self) -> usize {
        self.frames.iter().sum::<usize>().saturating_mul(2 * SLOW * self.longest_label + 2 * COSTLY * self.classes)
    }

    /// The log-probabilities of these examples, up to the last frame that any of them has.
    fn logs(&self, examples: Range<usize>) -> Result<Values<'static, f64>> {
        let frames = self.frames[examples.clone()].iter().copied().max().unwrap_or(0);
        log_probabilities(&self.logits.narrow(0, examples).narrow(1, 0..frames), 2, DType::F64)?.values()
    }

    /// The classes that a path goes through: the labels, with blanks around each.
    fn states(&self, example: usize) -> Result<Vec<usize>> {
        let labels = &self.labels[example * self.longest_label..][..self.label_lengths[example]];
        let classes = self.classes;
        for &label in labels {
            ensure!((0..classes as i64).contains(&label), "labels", "classes from 0 to below {classes}", label);
        }
        memory::collect(labels.iter().flat_map(|&label| [self.blank, label as usize]).chain([self.blank]))
    }

    /// For the examples from number `first` on. Small ones are normalised together.
    fn losses(&self, first: usize, out: &mut [f64]) -> Result {
        let group = (GROUP_LEN / (self.logits.shape()[1] * self.classes).max(1)).max(1);
        for (first, out) in (first..).step_by(group).zip(out.chunks_mut(group)) {
            let logs = self.logs(first..first + out.len())?;
            let example_len = logs.len() / out.len();
            for (index, loss) in out.iter_mut().enumerate() {
                let frames = logs[index * example_len..].chunks(self.classes).take(self.frames[first + index]);
                *loss = -walk(&self.states(first + index)?, frames, |_| {})?;
            }
        }
        Ok(())
    }

    /// For the frames within the length. Labels that no path can spell have no gradient.
    fn gradient(&self, example: usize, out: &mut [f64]) -> Result {
        out.fill(0.0);
        let mut states = self.states(example)?;
        let frames = self.frames[example];
        let logs = self.logs(example..example + 1)?;
        let rows = logs.chunks(self.classes);
        let mut arrivals = Vec::<f64>::new();
        memory::reserve(&mut arrivals, frames.saturating_mul(states.len()))?;
        let total = walk(&states, rows.clone(), |arriving| arrivals.extend(arriving))?;
        if total == IMPOSSIBLE {
            return Ok(());
        }

        states.reverse();
        let mut frames = rows.clone().zip(out.chunks_mut(self.classes)).zip(arrivals.chunks(states.len())).rev();
        walk(&states, rows.clone().rev(), |leaving| {
            let Some(((logs, slopes), arriving)) = frames.next() else { return };
            vectorize!(slopes.iter_mut().zip(logs).for_each(|(slope, &log)| *slope = math::exp(log)));
            for ((&class, after), before) in states.iter().zip(leaving).zip(arriving.iter().rev()) {
                slopes[class] -= (before + logs[class] + after - total).exp();
            }
        })
        .map(drop)
    }
}

/// The probability of all paths through `states`. At each frame, `visit` sees the probability of arriving in each
/// state, before that frame's own is counted.
fn walk<'a>(states: &[usize], frames: impl Iterator<Item = &'a [f64]>, mut visit: impl FnMut(&[f64])) -> Result<f64> {
    let mut reach = memory::collect((0..states.len()).map(|state| if state == 0 { 0.0 } else { IMPOSSIBLE }))?;
    for logs in frames {
        for state in (1..states.len()).rev() {
            reach[state] = log_add(reach[state], reach[state - 1]);
            // The blank between two labels may be skipped, unless they are the same.
            if state >= 2 && states[state] != states[state - 2] {
                reach[state] = log_add(reach[state], reach[state - 2]);
            }
        }
        visit(&reach);
        reach.iter_mut().zip(states).for_each(|(reach, &class)| *reach += logs[class]);
    }
    Ok(reach.iter().rev().take(2).copied().fold(IMPOSSIBLE, log_add))
}

/// The negative log-likelihood of each example's labels, given logits or log-probabilities as `[batch, time, classes]`.
#[op(arity(4, 1, 1, 0))]
fn ctc_loss(
    call: Call,
    #[integer] labels: Tensor,
    #[real] logits: Tensor,
    #[integer] label_lengths: Tensor,
    #[integer] logit_lengths: Tensor,
    blank: i64,
) -> Outcome {
    let operands = [&labels, &logits, &label_lengths, &logit_lengths];
    let blank = Batch::check(operands, blank)?;
    call.produce(Spec::new(logits.dtype(), label_lengths.shape()), |out| {
        let batch = Batch::read(operands, blank)?;
        out.write(|losses| parallel::row_runs(losses, 1, batch.work(), &|first, losses| batch.losses(first, losses)))
    })
}

/// The gradient of the sum of `ctc_loss` for the logits.
#[op(arity(4, 1, 1, 0))]
fn ctc_loss_grad(
    call: Call,
    #[integer] labels: Tensor,
    #[real] logits: Tensor,
    #[integer] label_lengths: Tensor,
    #[integer] logit_lengths: Tensor,
    blank: i64,
) -> Outcome {
    let operands = [&labels, &logits, &label_lengths, &logit_lengths];
    let blank = Batch::check(operands, blank)?;
    call.produce(Spec::new(logits.dtype(), logits.shape()), |out| {
        let batch = Batch::read(operands, blank)?;
        out.clear()?;
        parallel::each(out.sub_arrays(1).enumerate(), batch.work(), |(example, mut out)| {
            out.narrow(0, 0..batch.frames[example]).write(|slopes| batch.gradient(example, slopes))
        })
    })
}
