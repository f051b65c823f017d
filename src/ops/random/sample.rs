//! Random choices among the elements of an input.

use std::hint::select_unpredictable;

use super::draw_seeded;
use super::stream::Stream;
use crate::kernel::map::COSTLY;
use crate::kernel::random::Generator;
use crate::kernel::take::take;
use crate::memory::Buffer;
use crate::ops::prelude::*;
use crate::parallel;
use crate::simd::{math, vectorize};

/// The sub-arrays along the first axis, in a random order.
#[op(arity(1, 1, 0, 0), in_place, effect = Random)]
fn random_shuffle(call: Call, #[any] x: Tensor) -> Outcome {
    let Some(&len) = x.shape().first() else { return call.give(&x) };
    let generator = call.draw(len);
    call.produce(x.spec(), |out| {
        let mut order = Buffer::dirty(len)?;
        order.iter_mut().enumerate().for_each(|(index, place)| *place = index);
        for (index, last) in (1..len).rev().enumerate() {
            order.swap(last, (natural(generator, index as u64) % (last as u64 + 1)) as usize);
        }
        take(&x, 0, &order, out)
    })
}

/// A value below 2^63, as nd4j-native makes it.
fn natural(generator: Generator, index: u64) -> u64 {
    (u64::from(generator.bits(index)) << 32 | u64::from(generator.bits(index >> 32))) % i64::MAX as u64
}

/// A block of the given shape, from a random place.
#[op(arity(2, 1, 0, 0), effect = Random)]
fn random_crop(call: Call, #[any] x: Tensor, shape: Ints, seed: Option<i64>) -> Outcome {
    let shape = layout::sizes("shape", &shape)?;
    let fits = shape.len() == x.rank() && shape.iter().zip(x.shape()).all(|(size, whole)| size <= whole);
    ensure!(fits, "shape", "one that fits into {x:?}", shape);
    let generator = draw_seeded(&call, x.rank(), seed);
    call.give(&shape.iter().enumerate().fold(x, |x, (axis, &size)| {
        let start = Stream::new(generator, axis).below((x.shape()[axis] - size + 1) as u64) as usize;
        x.narrow(axis, start..start + size)
    }))
}

/// `count` classes for each vector of logits in a matrix. The integer arguments are the axis of the batch, 1 by
/// default, and the code of the result's type.
#[op(arity(2, 1, 0, 0), effect = Random)]
fn random_multinomial(
    call: Call,
    #[numeric] logits: Tensor,
    #[input] count: usize,
    #[default(1)] batch_axis: i64,
    #[default(-1)] type_code: i64,
) -> Outcome {
    logits.sizes::<2>()?;
    let batch_axis = logits.axis("batch_axis", batch_axis)?;
    let classes = logits.shape()[1 - batch_axis];
    ensure!(classes > 0, "logits", "at least one class", logits);
    let dtype = if type_code < 0 { DType::I64 } else { DType::from_code(type_code)? };
    ensure!(dtype.is_numeric(), "type_code", "a numeric type", dtype);
    let mut spec = logits.spec().with_dtype(dtype);
    spec.shape[1 - batch_axis] = count;
    let generator = call.draw(layout::count(&spec.shape)?.wrapping_mul(classes));
    call.produce(spec, |out| {
        let logits = logits.swap_axes(0, batch_axis).values::<f64>()?;
        out.swap_axes(0, batch_axis).write(|samples: &mut [i64]| {
            parallel::row_runs(
                samples,
                1,
                samples.len().saturating_mul(classes.saturating_mul(2 * COSTLY)),
                &|first, samples| {
                    let group = NOISE_LEN.div_ceil(classes);
                    let mut noise = Buffer::dirty(group * classes)?;
                    for (first, samples) in (first..).step_by(group).zip(samples.chunks_mut(group)) {
                        fill_gumbel(generator, first * classes, &mut noise[..samples.len() * classes]);
                        for ((number, sample), noise) in (first..).zip(samples).zip(noise.chunks(classes)) {
                            *sample = noisy_best(&logits[number / count * classes..], noise);
                        }
                    }
                    Ok(())
                },
            )
        })
    })
}

/// About as much noise as is drawn at once.
const NOISE_LEN: usize = 1024;

fn fill_gumbel(generator: Generator, first: usize, noise: &mut [f32]) {
    vectorize!(for (index, value) in noise.iter_mut().enumerate() {
        *value = -math::ln(-math::ln(generator.between(first + index, f32::MIN_POSITIVE, 1.0)));
    });
}

/// The largest logit after adding Gumbel noise has the wanted distribution.
fn noisy_best(logits: &[f64], noise: &[f32]) -> i64 {
    let scores = logits.iter().zip(noise).map(|(logit, &noise)| logit + f64::from(noise));
    (0..).zip(scores).fold((0, f64::NEG_INFINITY), |best, next| select_unpredictable(next.1 > best.1, next, best)).0
}
