//! Word2Vec. The ops change their tables in place and have no outputs.

mod batch;
mod model;
mod vectors;

use crate::ops::prelude::*;
use batch::Batch;
use model::Model;

/// Trains each target word's vector, or else an inference vector, to predict a word by hierarchical softmax, negative
/// sampling or both.
#[op(arity(12, 12, 0, 0), in_place)]
fn skipgram(
    call: Call,
    #[integer] target: Ints,
    #[integer] positive: Ints,
    #[integer] indices: Ints,
    #[integer] codes: Ints,
    #[real] syn0: TensorMut,
    syn1: TensorMut,
    syn1_neg: TensorMut,
    exp_table: Tensor,
    neg_table: Tensor,
    #[real] alpha: Tensor,
    #[integer] random: Ints,
    inference: TensorMut,
    _workers: Option<i64>,
    #[default(0)] negatives: usize,
) -> Outcome {
    let len = target.len().max(positive.len());
    ensure!(target.len() == len || !inference.is_empty(), "target", "{len} word(s)", target);
    // Skip-gram is CBOW with a context of one word, for which an inference vector stands in.
    let batch = Batch {
        len,
        context: if inference.is_empty() { &target[..] } else { &[] },
        locked: &[],
        trained: None,
        indices: &indices,
        codes: &codes,
        positive: &positive,
        negatives,
        alpha: &alpha.values::<f64>()?,
        random: &random,
        signed_random: len == 1,
    };
    Model { syn0, syn1, syn1_neg, exp_table, neg_table, inference }.train(call, &batch)
}

/// Trains the mean of each context's vectors to predict a word by hierarchical softmax, negative sampling or both.
/// With an inference vector, only that changes.
#[op(arity(15, 15, 0, 0), in_place)]
fn cbow(
    call: Call,
    _target: Tensor,
    #[integer] positive: Ints,
    #[integer] context: Tensor,
    #[integer] indices: Ints,
    #[integer] codes: Ints,
    #[real] syn0: TensorMut,
    syn1: TensorMut,
    syn1_neg: TensorMut,
    exp_table: Tensor,
    neg_table: Tensor,
    #[real] alpha: Tensor,
    #[integer] random: Ints,
    #[integer] labels: Ints,
    #[integer] locked: Ints,
    inference: TensorMut,
    _workers: Option<i64>,
    #[default(0)] negatives: usize,
    #[default(true)] train_words: bool,
) -> Outcome {
    ensure!(context.rank() <= 2, "context", "rank 2 or less", context);
    let batch = Batch {
        len: if context.rank() == 2 { context.shape()[0] } else { 1 },
        context: &context.integers()?,
        locked: &locked,
        trained: (!train_words).then_some(&labels[..]),
        indices: &indices,
        codes: &codes,
        positive: &positive,
        negatives,
        alpha: &alpha.values::<f64>()?,
        random: &random,
        signed_random: context.rank() < 2,
    };
    Model { syn0, syn1, syn1_neg, exp_table, neg_table, inference }.train(call, &batch)
}
