//! Word2Vec's tables, and gradient descent on them.
//!
//! Java threads update the same tables at once, without locks. So tables are used in the type that stores them, a row
//! at a time, and an index that is derived from one is read once and then checked. A call stays on its own thread.

use half::{bf16, f16};

use super::batch::Batch;
use crate::dtype::Real;
use crate::memory::Buffer;
use crate::ops::prelude::*;
use crate::simd::vectorize;

/// `exp_table` holds the logistic function from minus this to this.
const MAX_LOGIT: f64 = 6.0;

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
        let mut lesson = Lesson { hidden, error, logistic: &logistic[..], alpha: 0.0, frozen };

        let tables = [&mut self.syn0, &mut self.syn1, &mut self.syn1_neg, &mut self.inference];
        TensorMut::update_all::<S, 4>(tables, |[syn0, syn1, syn1_neg, inference]| {
            for example in 0..batch.len {
                lesson.start(batch, example, syn0, inference);
                lesson.follow_path(batch, example, syn1);
                if batch.samples() {
                    lesson.sample(batch, example, syn1_neg, noise.len(), &word_at)?;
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
}

impl<S: Element, T: Real> Lesson<'_, S, T> {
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
            add_scaled(self.hidden, vector, T::ONE);
            count += 1;
        }
        add_scaled(self.hidden, inference, T::ONE);
        if count > 1 {
            self.hidden.iter_mut().for_each(|sum| *sum /= T::of(count as f64));
        }
    }

    /// Hierarchical softmax, which leaves saturated nodes alone.
    fn follow_path(&mut self, batch: &Batch, example: usize, syn1: &mut [S]) {
        let path = batch.share(batch.indices, example).iter().zip(batch.share(batch.codes, example));
        for (&node, &code) in path.filter(|&(&node, _)| node >= 0) {
            let vector = self.row(syn1, node as usize);
            if let Some(predicted) = self.probability(dot(self.hidden, vector)) {
                self.correct(vector, 1.0 - code as f64 - predicted);
            }
        }
    }

    /// Negative sampling, with the generator of the original word2vec.
    fn sample(
        &mut self,
        batch: &Batch,
        example: usize,
        syn1_neg: &mut [S],
        places: usize,
        word_at: &dyn Fn(usize) -> Result<i64>,
    ) -> Result {
        let positive = batch.positive[example] as usize;
        let words = syn1_neg.len() / self.hidden.len();
        self.classify(self.row(syn1_neg, positive), 1.0);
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
                self.classify(self.row(syn1_neg, word), 0.0);
            }
        }
        Ok(())
    }

    fn classify(&mut self, vector: &mut [S], label: f64) {
        let logit = dot(self.hidden, vector);
        let saturated = (logit.abs() > MAX_LOGIT).then(|| f64::from(logit > 0.0));
        if let Some(predicted) = saturated.or_else(|| self.probability(logit)) {
            self.correct(vector, label - predicted);
        }
    }

    fn probability(&self, logit: f64) -> Option<f64> {
        let place = (logit + MAX_LOGIT) * (self.logistic.len() as f64 / (2.0 * MAX_LOGIT));
        self.logistic.get(place as usize).filter(|_| place >= 0.0).map(|&value| value.cast())
    }

    fn correct(&mut self, vector: &mut [S], miss: f64) {
        let rate = T::of(miss * self.alpha);
        add_scaled(self.error, vector, rate);
        if !self.frozen {
            add_scaled(vector, self.hidden, rate);
        }
    }

    fn finish(&self, batch: &Batch, example: usize, syn0: &mut [S], inference: &mut [S]) {
        if self.frozen {
            return add_scaled(inference, self.error, T::ONE);
        }
        for word in batch.trained_words(example) {
            add_scaled(self.row(syn0, word), self.error, T::ONE);
        }
    }
}

fn add_scaled<A: Element, B: Element, T: Real>(sums: &mut [A], terms: &[B], factor: T) {
    vectorize!({
        for (sum, &term) in sums.iter_mut().zip(terms) {
            *sum = (sum.cast::<T>() + factor * term.cast::<T>()).cast();
        }
    })
}

fn dot<T: Real, S: Element>(a: &[T], b: &[S]) -> f64 {
    const LANES: usize = 16;
    let (a, a_rest) = a.as_chunks::<LANES>();
    let (b, b_rest) = b.as_chunks::<LANES>();
    vectorize!({
        let mut sums = [T::ZERO; LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                sums[lane] += a[lane] * b[lane].cast::<T>();
            }
        }
        let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| a * b.cast::<T>());
        sums.into_iter().chain(rest).sum::<T>().cast()
    })
}
