//! The prefix beam search that decodes connectionist temporal classification.

use std::collections::HashMap;

use ndarray::Axis;

use super::ctc::{IMPOSSIBLE, blank_class, lengths_up_to, log_add};
use super::softmax::log_probabilities;
use crate::kernel::map::SLOW;
use crate::ops::prelude::*;
use crate::tensor::dense;
use crate::{memory, parallel};

/// A sequence of labels, as the number of the one before its last label, and that label. `None` is the empty one.
type Prefix = Option<(usize, usize)>;

/// A prefix, and the log-probabilities of the paths that spell it and end in a blank or in its last label.
#[derive(Clone, Copy)]
struct Beam {
    prefix: Prefix,
    blank: f64,
    label: f64,
    total: f64,
}

impl Beam {
    fn new(prefix: Prefix, blank: f64, label: f64) -> Self {
        Self { prefix, blank, label, total: log_add(blank, label) }
    }
}

/// The prefixes that have been in the beam, each under one number.
#[derive(Default)]
struct Search {
    prefixes: Vec<Prefix>,
    numbers: HashMap<Prefix, usize>,
    /// The likeliest first.
    beams: Vec<Beam>,
}

impl Search {
    fn number(&mut self, prefix: Prefix) -> Result<usize> {
        self.numbers.try_reserve(1).map_err(|_| Error::OutOfMemory(size_of_val(&self.prefixes[..])))?;
        memory::reserve(&mut self.prefixes, 1)?;
        Ok(*self.numbers.entry(prefix).or_insert_with(|| {
            self.prefixes.push(prefix);
            self.prefixes.len() - 1
        }))
    }

    fn advance(&mut self, logs: &[f64], blank: usize, width: usize) -> Result {
        let beams = std::mem::take(&mut self.beams);
        let numbers = memory::try_collect(beams.iter().map(|beam| self.number(beam.prefix)))?;

        // Each beam has a candidate for each class: itself for the blank, and otherwise one that is a label longer.
        let mut next = Vec::new();
        memory::reserve(&mut next, beams.len().saturating_mul(logs.len()))?;
        for (beam, &number) in beams.iter().zip(&numbers) {
            let last = beam.prefix.map(|(_, label)| label);
            next.extend(logs.iter().enumerate().map(|(class, log)| {
                if class == blank {
                    return Beam::new(
                        beam.prefix,
                        beam.total + log,
                        last.map_or(IMPOSSIBLE, |last| beam.label + logs[last]),
                    );
                }
                let label = log + if last == Some(class) { beam.blank } else { beam.total };
                Beam { prefix: Some((number, class)), blank: IMPOSSIBLE, label, total: label }
            }));
        }

        // A beam whose parent is a beam too has been reached twice.
        let mut places = memory::collect(numbers.iter().copied().zip(0_usize..))?;
        places.sort_unstable();
        let mut candidates = dense::view_mut(&mut next, [beams.len(), logs.len()]);
        for (place, beam) in beams.iter().enumerate() {
            let Some((parent, label)) = beam.prefix else { continue };
            if let Ok(found) = places.binary_search_by_key(&parent, |&(number, _)| number) {
                let own = [place, blank];
                let twin = [places[found].1, label];
                let both = log_add(candidates[own].label, candidates[twin].label);
                candidates[own] = Beam::new(beam.prefix, candidates[own].blank, both);
                candidates[twin].total = IMPOSSIBLE;
            }
        }

        next.retain(|beam| beam.total != IMPOSSIBLE);
        let likelier = |a: &Beam, b: &Beam| b.total.total_cmp(&a.total).then(a.prefix.cmp(&b.prefix));
        if next.len() > width {
            next.select_nth_unstable_by(width, likelier);
            next.truncate(width);
        }
        next.sort_unstable_by(likelier);
        self.beams = next;
        Ok(())
    }

    /// Writes the labels of a beam at the start of `out`, and returns their number.
    fn spell(&self, beam: &Beam, out: &mut [i64]) -> usize {
        let backwards = std::iter::successors(beam.prefix, |&(parent, _)| self.prefixes[parent]);
        let len = backwards.zip(out.iter_mut()).map(|((_, label), slot)| *slot = label as i64).count();
        out[..len].reverse();
        len
    }
}

/// The `best` likeliest label sequences of each example, padded with zeros; their log-probabilities; their lengths.
/// The input holds log-probabilities as `[batch, time, classes]`, or with `normalize`, logits.
#[op(arity(2, 3, -2, 0))]
fn ctc_beam(
    call: Call,
    #[real] logits: Tensor,
    #[integer] lengths: Tensor,
    #[default(-1)] blank: i64,
    #[default(25)] width: usize,
    #[default(1)] best: usize,
    #[default(false)] normalize: bool,
) -> Outcome {
    let [batch, time, classes] = logits.sizes()?;
    ensure!(time > 0, "logits", "at least one frame", logits);
    lengths.expect_shape(&[batch])?;
    ensure!((1..=width).contains(&best), "best", "1 to the beam's width, {width}", best);
    let blank = blank_class(blank, classes)?;
    let specs = [
        Spec::new(lengths.dtype(), &[batch, best, time]),
        Spec::new(logits.dtype(), &[batch, best]),
        Spec::new(lengths.dtype(), &[batch, best]),
    ];
    call.produce_all(specs, |[sequences, scores, sizes]| {
        let lengths = lengths_up_to(&lengths, time)?;
        let logs =
            if normalize { log_probabilities(&logits, 2, DType::F64)? } else { logits.clone() }.values::<f64>()?;
        let logs = dense::view(&logs, [batch, time, classes]);
        sequences.clear()?;
        scores.fill(IMPOSSIBLE)?;
        sizes.clear()?;
        let outputs = sequences.sub_arrays(1).zip(scores.sub_arrays(1)).zip(sizes.sub_arrays(1));
        let work = logs.len().saturating_mul(width.min(SLOW));
        parallel::each(outputs.enumerate(), work, |(example, ((mut sequences, mut scores), mut sizes))| {
            let mut search = Search { beams: vec![Beam::new(None, 0.0, IMPOSSIBLE)], ..Search::default() };
            let logs = logs.index_axis_move(Axis(0), example);
            for frame in 0..lengths[example] {
                search.advance(dense::part(logs, frame), blank, width)?;
            }
            search.beams.iter().take(best).enumerate().try_for_each(|(rank, beam)| {
                scores.select(0, rank).fill(beam.total)?;
                sequences.select(0, rank).update(|labels| sizes.select(0, rank).fill(search.spell(beam, labels) as i64))
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::op::testing::{assert_close, call};

    /// Two blanks are the likeliest path, at 0.42, but three others spell the label 1, and have 0.58 together.
    #[test]
    fn paths_that_spell_the_same_labels_count_together() {
        let logs = [0.6, 0.4, 0.7, 0.3].map(f64::ln);
        let results = call("ctc_beam").input(&[1, 2, 2], &logs).input(&[1], &[2]).integers(&[0, 4, 2]).run();
        assert_close(&results[0], &[1, 2, 2], &[1.0, 0.0, 0.0, 0.0]);
        assert_close(&results[1], &[1, 2], &[0.58, 0.42].map(f64::ln));
        assert_close(&results[2], &[1, 2], &[1.0, 0.0]);
    }
}
