//! The sparse format: a word for each element that is sent, which is its number from 1 with its sign.

use super::{Format, HEADER_LEN, by_columns, change, check_encodable, header, parse, step};
use crate::dtype::Real;
use crate::kernel::scatter::{Combine, are_few, scatter, scatter_few};
use crate::memory;
use crate::ops::prelude::*;
use crate::simd::vectorize;

/// Moves up to `limit` elements that reach the threshold towards 0 by that much, and gives the updates and a message
/// that lists them. A single element is not worth a message. A supplied message sets the limit by its length.
#[op(arity(1, 2, 0, 1), in_place)]
fn encode_threshold(call: Call, #[real] updates: TensorMut, threshold: f64, limit: Option<usize>) -> Outcome {
    let mut updates = updates;
    check_encodable(&updates, threshold)?;
    let dtype = updates.dtype();
    let by_columns = by_columns(&updates);
    let step = step(threshold, dtype)?;
    let count = match call.supplied(1) {
        Some(encoded) => encoded.len().saturating_sub(HEADER_LEN),
        None => {
            let reaching = with_real!(dtype, T => count_reaching::<T>(&updates.as_tensor().values()?, T::of(step)));
            Some(reaching.min(limit.unwrap_or(usize::MAX))).filter(|&count| count > 1).unwrap_or(0)
        }
    };
    call.produce_all([updates.spec(), Spec::new(DType::I32, &[HEADER_LEN + count])], |[rest, encoded]| {
        encoded.write(|encoded: &mut [i32]| {
            let (start, words) = encoded.split_at_mut(HEADER_LEN);
            start.copy_from_slice(&header(count, updates.len(), threshold, Format::Threshold));
            with_real!(dtype, T => change(&mut updates, by_columns, |values| encode(values, T::of(step), words)))
        })?;
        rest.assign(&updates.as_tensor())
    })
}

fn count_reaching<T: Real>(values: &[T], step: T) -> usize {
    vectorize!(values.iter().map(|value| usize::from(value.abs() >= step)).sum())
}

fn encode<T: Real>(values: &mut [T], step: T, words: &mut [i32]) -> Result {
    words.fill(0);
    let reaching = values.iter_mut().zip(1..=i32::MAX).filter(|(value, _)| value.abs() >= step);
    for (word, (value, number)) in words.iter_mut().zip(reaching) {
        (*word, *value) = if *value >= step { (number, *value - step) } else { (-number, *value + step) };
    }
    Ok(())
}

/// The updates plus what a message from `encode_threshold` holds.
#[op(arity(2, 1, 0, 0), in_place)]
fn decode_threshold(call: Call, #[real] updates: Tensor, #[values] encoded: Tensor) -> Outcome {
    encoded.expect_dtype(DType::I32)?;
    let encoded = encoded.to_dense(DType::I32)?.values::<i32>()?;
    let (count, threshold, words) = parse(&encoded, &updates, Format::Threshold)?;
    let found = words.len();
    let words = words.get(..count as usize).ok_or_else(|| mismatch!("encoded", "{count} entries", found))?;
    let len = updates.len();
    let stray = words.iter().find(|word| word.unsigned_abs() as usize > len);
    stray.map_or(Ok(()), |word| Err(mismatch!("encoded", "entries within ±{len}", word)))?;
    let step = step(threshold, updates.dtype())?;
    // Zeros fill a message that had room to spare.
    let sent = || words.iter().filter(|&&word| word != 0);
    let places = memory::collect(sent().map(|word| word.unsigned_abs() as usize - 1))?;
    let steps = memory::collect(sent().map(|&word| step.copysign(word.into())))?;
    let steps = Tensor::of_slice(&steps, &[steps.len()])?;
    let order: Axes =
        if by_columns(&updates) { (0..updates.rank()).rev().collect() } else { (0..updates.rank()).collect() };
    if are_few(&places, &steps, &updates) {
        return call.elementwise(updates.spec(), |out| {
            scatter_few(Combine::Add, &places, &steps, &updates.permute(&order), order.len(), &mut out.permute(&order))
        });
    }
    call.produce(updates.spec(), |out| {
        out.assign(&updates)?;
        scatter(Combine::Add, &places, &steps, &mut out.permute(&order))
    })
}
