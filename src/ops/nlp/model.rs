//! Word2Vec's tables, and gradient descent on them.
//!
//! Java threads update the same tables at once, without locks. So tables are used in the type that stores them, a row
//! at a time, and an index that is derived from one is read once and then checked. A call stays on its own thread.

use half::{bf16, f16};

use super::batch::Batch;
use super::vectors::{add_scaled, dot, exchange, fetch};
use crate::dtype::Real;
use crate::memory::Buffer;
use crate::ops::prelude::*;
use crate::simd::vectorize;

/// `exp_table` holds the logistic function from minus this to this.
const MAX_LOGIT: f64 = 6.0;

/// How many predictions are made before the first of them is corrected.
const GROUP: usize = 16;

pub struct Model<'a> {
    /// A vector for each word.
    pub syn0: TensorMut<'a>,
    /// A vector for each inner node of the Huffman tree.
    pub syn1: TensorMut<'a>,
    /// A vector for each word as a prediction.
    pub syn1_neg: TensorMut<'a>,
    pub exp_table: Tensor<'a>,
    /// Words, each as often as it should be drawn.
    pub neg_table: Tensor<'a>,
    /// If there is one, it joins every context, and nothing else changes.
    pub inference: TensorMut<'a>,
}

impl Model<'_> {
    pub fn train(mut self, call: Call, batch: &Batch) -> Outcome {
        let [words, width] = self.syn0.sizes()?;
        let dtype = self.syn0.dtype();
        ensure!(!self.syn0.is_empty(), "syn0", "some vectors", self.syn0);
        let rows = |table: &TensorMut| -> Result<usize> {
            if !table.is_empty() {
                table.expect_dtype(dtype)?;
                table.expect_shape(&[table.len() / width, width])?;
            }
            Ok(table.len() / width)
        };
        batch.check(words, rows(&self.syn1)?, rows(&self.syn1_neg)?)?;
        self.exp_table.expect_dtype(dtype)?;
        ensure!(!self.exp_table.is_empty(), "exp_table", "some values", self.exp_table);
        ensure!(!batch.samples() || !self.neg_table.is_empty(), "neg_table", "some words", self.neg_table);
        if !self.inference.is_empty() {
            self.inference.expect_len(width)?;
        }
        call.produce_many(&[], |_| match dtype {
            DType::F16 => self.descend::<f16, f32>(batch),
            DType::BF16 => self.descend::<bf16, f32>(batch),
            DType::F32 => self.descend::<f32, f32>(batch),
            _ => self.descend::<f64, f64>(batch),
        })
    }

    /// Tables store `S`, and sums are in `T`.
    fn descend<S: Element, T: Real>(&mut self, batch: &Batch) -> Result {
        let width = self.syn0.shape()[1];
        let frozen = !self.inference.is_empty();
        let logistic = self.exp_table.values::<S>()?;
        let noise = self.neg_table.flatten()?;
        // The table has up to 10^8 words, of which a call draws a few, so it is never converted as a whole.
        let direct = if noise.dtype() == S::DTYPE { Some(noise.values::<S>()?) } else { None };
        let word_at = |place: usize| match &direct {
            Some(words) => Ok(words[place].cast::<i64>()),
            None => noise.select(0, place).item::<i64>(),
        };
        let mut sums = Buffer::<T>::dirty(2 * width)?;
        let (hidden, error) = sums.split_at_mut(width);
        let mut lesson = Lesson {
            hidden,
            error,
            logistic: &logistic[..],
            alpha: 0.0,
            frozen,
            waiting: Vec::with_capacity(GROUP),
            waiting_bits: 0,
        };

        let tables = [&mut self.syn0, &mut self.syn1, &mut self.syn1_neg, &mut self.inference];
        TensorMut::update_all::<S, 4>(tables, |[syn0, syn1, syn1_neg, inference]| {
            for example in 0..batch.len {
                lesson.start(batch, example, syn0, inference);
                lesson.follow_path(batch, example, syn1);
                if batch.samples() {
                    lesson.sample(batch, example, syn1_neg, noise.len(), word_at)?;
                }
                lesson.finish(batch, example, syn0, inference);
            }
            Ok(())
        })
    }
}

/// The work on one example.
struct Lesson<'a, S, T> {
    /// The mean of the context's vectors.
    hidden: &'a mut [T],
    /// What will be added to each of them.
    error: &'a mut [T],
    logistic: &'a [S],
    alpha: f64,
    frozen: bool,
    /// Predictions by distinct rows of one table. None depends on another, so the CPU can overlap them.
    waiting: Vec<Prediction>,
    /// A bit for each of their rows, modulo 64.
    waiting_bits: u64,
}

#[derive(Clone, Copy)]
struct Prediction {
    row: usize,
    label: f64,
}

/// What becomes of a logit beyond the table of the logistic function.
#[derive(Clone, Copy, PartialEq)]
enum Saturated {
    Skipped,
    Clamped,
}

impl<S: Element, T: Real> Lesson<'_, S, T> {
    #[inline(always)]
    fn row<'t>(&self, table: &'t mut [S], index: usize) -> &'t mut [S] {
        &mut table[index * self.hidden.len()..][..self.hidden.len()]
    }

    fn start(&mut self, batch: &Batch, example: usize, syn0: &mut [S], inference: &[S]) {
        self.alpha = batch.alpha[example];
        self.hidden.fill(T::ZERO);
        self.error.fill(T::ZERO);
        let mut count = usize::from(self.frozen);
        for &word in batch.share(batch.context, example).iter().filter(|&&word| word >= 0) {
            let vector = self.row(syn0, word as usize);
            vectorize!(add_scaled(self.hidden, vector, T::ONE));
            count += 1;
        }
        if example + 1 < batch.len {
            for &word in batch.share(batch.context, example + 1).iter().filter(|&&word| word >= 0) {
                fetch(self.row(syn0, word as usize));
            }
        }
        if self.frozen {
            vectorize!(add_scaled(self.hidden, inference, T::ONE));
        }
        if count > 1 {
            self.hidden.iter_mut().for_each(|sum| *sum /= T::of(count as f64));
        }
    }

    /// Hierarchical softmax, which leaves saturated nodes alone.
    fn follow_path(&mut self, batch: &Batch, example: usize, syn1: &mut [S]) {
        let path = batch.share(batch.indices, example).iter().zip(batch.share(batch.codes, example));
        for (&node, &code) in path.filter(|&(&node, _)| node >= 0) {
            self.predict(syn1, Prediction { row: node as usize, label: 1.0 - code as f64 }, Saturated::Skipped);
        }
        self.correct(syn1, Saturated::Skipped);
    }

    /// Negative sampling, with the generator of the original word2vec.
    fn sample(
        &mut self,
        batch: &Batch,
        example: usize,
        syn1_neg: &mut [S],
        places: usize,
        word_at: impl Fn(usize) -> Result<i64>,
    ) -> Result {
        let positive = batch.positive[example] as usize;
        let words = syn1_neg.len() / self.hidden.len();
        self.predict(syn1_neg, Prediction { row: positive, label: 1.0 }, Saturated::Clamped);
        let mut state = batch.random[example];
        for _ in 0..batch.negatives {
            state = state.wrapping_mul(25_214_903_917).wrapping_add(11);
            let bits = |shift: u32| match batch.signed_random {
                true => (state >> shift).unsigned_abs() as usize,
                false => (state as u64 >> shift) as usize,
            };
            let drawn = usize::try_from(word_at(bits(16) % places)?).ok().filter(|&word| word < words);
            let word = drawn.unwrap_or_else(|| bits(0).checked_rem(words - 1).map_or(0, |word| word + 1));
            if word != positive {
                self.predict(syn1_neg, Prediction { row: word, label: 0.0 }, Saturated::Clamped);
            }
        }
        self.correct(syn1_neg, Saturated::Clamped);
        Ok(())
    }

    /// Queues a prediction. One by a row that is waiting already has to see that row corrected.
    #[inline(always)]
    fn predict(&mut self, table: &mut [S], prediction: Prediction, saturated: Saturated) {
        let bit = 1 << (prediction.row % 64);
        let repeats = self.waiting_bits & bit != 0 && self.waiting.iter().any(|other| other.row == prediction.row);
        if repeats || self.waiting.len() == GROUP {
            self.correct(table, saturated);
        }
        fetch(self.row(table, prediction.row));
        self.waiting_bits |= bit;
        self.waiting.push(prediction);
    }

    /// Makes the waiting predictions, and then corrects their rows and the error in the same order.
    #[inline(never)]
    fn correct(&mut self, table: &mut [S], saturated: Saturated) {
        let width = self.hidden.len();
        let mut logits = [T::ZERO; GROUP];
        let mut rates = [(0, T::ZERO); GROUP];
        let mut count = 0;
        vectorize!({
            for (logit, prediction) in logits.iter_mut().zip(&self.waiting) {
                *logit = dot(self.hidden, self.row(table, prediction.row));
            }
            for (logit, prediction) in logits.into_iter().zip(&self.waiting) {
                if let Some(predicted) = self.probability(logit.cast(), saturated) {
                    rates[count] = (prediction.row * width, T::of((prediction.label - predicted) * self.alpha));
                    count += 1;
                }
            }
            if self.frozen {
                for &(place, rate) in &rates[..count] {
                    add_scaled(self.error, &table[place..][..width], rate);
                }
            } else {
                exchange(self.error, self.hidden, table, &rates[..count]);
            }
        });
        self.waiting.clear();
        self.waiting_bits = 0;
    }

    #[inline(always)]
    fn probability(&self, logit: f64, saturated: Saturated) -> Option<f64> {
        if saturated == Saturated::Clamped && logit.abs() > MAX_LOGIT {
            return Some(f64::from(logit > 0.0));
        }
        let place = (logit + MAX_LOGIT) * (self.logistic.len() as f64 / (2.0 * MAX_LOGIT));
        self.logistic.get(place as i64 as usize).filter(|_| place >= 0.0).map(|&value| value.cast())
    }

    fn finish(&self, batch: &Batch, example: usize, syn0: &mut [S], inference: &mut [S]) {
        if self.frozen {
            return vectorize!(add_scaled(inference, self.error, T::ONE));
        }
        for word in batch.trained_words(example) {
            let vector = self.row(syn0, word);
            vectorize!(add_scaled(vector, self.error, T::ONE));
        }
    }
}
