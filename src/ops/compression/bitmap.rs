//! The dense format: a word for every 16 elements. Its low half marks whole steps, and its high half negative ones;
//! a mark in the high half alone is half a step down.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Format, HEADER_LEN, by_columns, change, check_encodable, header, parse, step};
use crate::dtype::Real;
use crate::ops::prelude::*;
use crate::parallel;
use crate::simd::vectorize;

const GROUP: usize = 16;

/// Moves each element that reaches the threshold towards 0 by that much, and by half of it if it is negative and
/// reaches that. Gives the updates, a message with two bits for each element, and how many were moved.
#[op(arity(1, 3, 0, 1), in_place)]
fn encode_bitmap(call: Call, #[real] updates: TensorMut, threshold: f64) -> Outcome {
    let mut updates = updates;
    check_encodable(&updates, threshold)?;
    let dtype = updates.dtype();
    let len = updates.len();
    let by_columns = by_columns(&updates);
    let step = step(threshold, dtype)?;
    let specs = [updates.spec(), Spec::new(DType::I32, &[HEADER_LEN + len / GROUP + 1]), Spec::scalar(DType::I32)];
    call.produce_all(specs, |[rest, encoded, count]| {
        let moved = AtomicUsize::new(0);
        encoded.write(|encoded: &mut [i32]| {
            let (start, words) = encoded.split_at_mut(HEADER_LEN);
            start.copy_from_slice(&header(len, len, threshold, Format::Bitmap));
            words[len / GROUP] = 0;
            with_real!(dtype, T => change(&mut updates, by_columns, |all| encode(all, T::of(step), words, &moved)))
        })?;
        count.fill(moved.into_inner() as i32)?;
        rest.assign(&updates.as_tensor())
    })
}

/// What the two bits of an element stand for.
#[inline(always)]
fn amount<T: Real>(whole: bool, negative: bool, step: T) -> T {
    let size = select_unpredictable(whole, step, select_unpredictable(negative, step * T::of(0.5), T::ZERO));
    select_unpredictable(negative, -size, size)
}

fn encode<T: Real>(values: &mut [T], step: T, words: &mut [i32], moved: &AtomicUsize) -> Result {
    let work = values.len() * 2;
    let piece = parallel::piece_len(words.len(), work);
    parallel::each(values.chunks_mut(piece * GROUP).zip(words.chunks_mut(piece)), work, |(values, words)| {
        let (groups, rest) = values.as_chunks_mut::<GROUP>();
        let count = vectorize!({
            for (group, word) in groups.iter_mut().zip(&mut *words) {
                *word = encode_group(group, step);
            }
            if !rest.is_empty() {
                words[groups.len()] = encode_group(rest, step);
            }
            words.iter().map(|&word| ((word | word >> GROUP) as u16).count_ones() as usize).sum()
        });
        moved.fetch_add(count, Relaxed);
        Ok(())
    })
}

#[inline(always)]
fn encode_group<T: Real>(group: &mut [T], step: T) -> i32 {
    let mut word = 0;
    for (bit, value) in (0..GROUP as i32).zip(group) {
        let whole = value.abs() >= step;
        let negative = (*value < T::ZERO) & (*value <= step * T::of(-0.5));
        word |= (i32::from(whole) | i32::from(negative) << GROUP) << bit;
        *value -= amount(whole, negative, step);
    }
    word
}

/// The updates plus what a message from `encode_bitmap` holds.
#[op(arity(2, 1, 0, 0), in_place)]
fn decode_bitmap(call: Call, #[real] updates: Tensor, #[values] encoded: Tensor) -> Outcome {
    encoded.expect_dtype(DType::I32)?;
    let encoded = encoded.values::<i32>()?;
    let (_, threshold, words) = parse(&encoded, &updates, Format::Bitmap)?;
    let needed = updates.len().div_ceil(GROUP);
    ensure!(words.len() >= needed, "encoded", "{needed} elements after its header", words.len());
    let step = step(threshold, updates.dtype())?;
    call.produce(updates.spec(), |out| {
        out.assign(&updates)?;
        with_real!(out.dtype(), T => change(out, by_columns(&updates), |values| decode(words, T::of(step), values)))
    })
}

fn decode<T: Real>(words: &[i32], step: T, values: &mut [T]) -> Result {
    let work = values.len();
    parallel::rows(values, GROUP, work, |index, group| {
        for (bit, value) in group.iter_mut().enumerate() {
            *value += amount(words[index] >> bit & 1 != 0, words[index] >> (bit + GROUP) & 1 != 0, step);
        }
        Ok(())
    })
}
