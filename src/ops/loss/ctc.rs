//! Connectionist temporal classification (Graves and others, 2006). Probabilities are logarithms in `f64`.

use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use super::softmax::log_probabilities;
use crate::kernel::map::{COSTLY, SLOW};
use crate::memory::Buffer;
use crate::ops::prelude::*;
use crate::simd::{math, vectorize};
use crate::tensor::{Values, dense};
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

    /// The log-probabilities of these examples, for their first frames.
    fn logs(&self, examples: Range<usize>, frames: usize) -> Result<Values<'static, f64>> {
        log_probabilities(&self.logits.narrow(0, examples).narrow(1, 0..frames), 2, DType::F64)?.values()
    }

    /// The classes that a path goes through: the labels, with blanks around each.
    fn states(&self, example: usize) -> Result<Vec<usize>> {
        let labels = dense::view(&self.labels, [self.frames.len(), self.longest_label]);
        let labels = &dense::part(labels, example)[..self.label_lengths[example]];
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
            let examples = first..first + out.len();
            let longest = self.frames[examples.clone()].iter().copied().max().unwrap_or(0);
            let logs = self.logs(examples.clone(), longest)?;
            let logs = dense::view(&logs, [out.len(), longest, self.classes]);
            for ((example, logs), loss) in examples.zip(logs.outer_iter()).zip(out) {
                let (present, _) = logs.split_at(Axis(0), self.frames[example]);
                *loss = -walk(&self.states(example)?, present, |_, _| {})?;
            }
        }
        Ok(())
    }

    /// For the frames within the length. Labels that no path can spell have no gradient.
    fn gradient(&self, example: usize, out: &mut [f64]) -> Result {
        out.fill(0.0);
        let mut states = self.states(example)?;
        let frames = self.frames[example];
        let logs = self.logs(example..example + 1, frames)?;
        let mut logs = dense::view(&logs, [frames, self.classes]);
        let mut arrivals = Buffer::dirty(frames.saturating_mul(states.len()))?;
        let mut arrivals = dense::view_mut(&mut arrivals, [frames, states.len()]);
        let total = walk(&states, logs, |frame, arriving| {
            dense::part_mut(arrivals.view_mut(), frame).copy_from_slice(arriving);
        })?;
        if total == IMPOSSIBLE {
            return Ok(());
        }

        // The paths that leave a state are those that arrive in it when both time and the states run backwards.
        let mut slopes = dense::view_mut(out, [frames, self.classes]);
        states.reverse();
        logs.invert_axis(Axis(0));
        arrivals.invert_axis(Axis(0));
        slopes.invert_axis(Axis(0));
        walk(&states, logs, |frame, leaving| {
            let logs = dense::part(logs, frame);
            let arriving = dense::part(arrivals.view(), frame).iter().rev();
            let slopes = dense::part_mut(slopes.view_mut(), frame);
            vectorize!(slopes.iter_mut().zip(logs).for_each(|(slope, &log)| *slope = math::exp(log)));
            for ((&class, after), before) in states.iter().zip(leaving).zip(arriving) {
                slopes[class] -= (before + logs[class] + after - total).exp();
            }
        })
        .map(drop)
    }
}

/// The probability of all paths through `states`, from `logs` as `[frames, classes]`. At each frame, `visit` sees the
/// probability of arriving in each state, before that frame's own is counted.
fn walk(states: &[usize], logs: ArrayView2<f64>, mut visit: impl FnMut(usize, &[f64])) -> Result<f64> {
    let mut reach = memory::collect((0..states.len()).map(|state| if state == 0 { 0.0 } else { IMPOSSIBLE }))?;
    for frame in 0..logs.nrows() {
        for state in (1..states.len()).rev() {
            reach[state] = log_add(reach[state], reach[state - 1]);
            // The blank between two labels may be skipped, unless they are the same.
            if state >= 2 && states[state] != states[state - 2] {
                reach[state] = log_add(reach[state], reach[state - 2]);
            }
        }
        visit(frame, &reach);
        let logs = dense::part(logs, frame);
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

#[cfg(test)]
mod tests {
    use crate::op::testing::{TestCall, assert_close, call};

    /// The label 0 and the blank 1, over two frames and over one. Three paths spell it in two: 00, 01 and 10.
    fn one_label(op: &str) -> TestCall {
        let logs = [0.6, 0.4, 0.3, 0.7, 0.2, 0.8, 0.5, 0.5].map(f64::ln);
        call(op)
            .input(&[2, 1], &[0, 0])
            .input(&[2, 2, 2], &logs)
            .input(&[2], &[1, 1])
            .input(&[2], &[2, 1])
            .integers(&[1])
    }

    #[test]
    fn the_loss_sums_over_the_paths_that_spell_the_labels() {
        let paths: f64 = 0.6 * 0.3 + 0.6 * 0.7 + 0.4 * 0.3;
        assert_close(&one_label("ctc_loss").run()[0], &[2], &[-paths.ln(), -0.2_f64.ln()]);
    }

    #[test]
    fn the_gradient_is_each_probability_less_its_share_of_the_paths() {
        let first = 0.6 - (0.18 + 0.42) / 0.72;
        let second = 0.3 - (0.18 + 0.12) / 0.72;
        let expected = [first, -first, second, -second, -0.8, 0.8, 0.0, 0.0];
        assert_close(&one_label("ctc_loss_grad").run()[0], &[2, 2, 2], &expected);
    }
}
