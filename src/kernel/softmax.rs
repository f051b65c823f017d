//! Softmax over dense lanes. The largest element is subtracted first, so nothing overflows.

use super::lanes;
use super::map::{COSTLY, map};
use super::reduce::{fold, sum, widen};
use super::statistics::{self, finish, reduced_len};
use crate::dtype::{Number, Real, with_real};
use crate::error::Result;
use crate::simd::{math, vectorize};
use crate::tensor::{Tensor, TensorMut};

/// Lanes shorter than this go through each step in batches, whose exponentials and logarithms fill the vectors.
const SHORT: usize = 128;
const BATCH_LANES: usize = 64;
const BATCH_LEN: usize = 1024;
/// A lane longer than this is not copied.
const LONG: usize = 8 * lanes::SLAB_LEN;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Probabilities,
    Logarithms,
}

/// The softmax along `axes`, in the compute type of `x`.
pub fn along(form: Form, x: &Tensor, axes: &[usize], out: &mut TensorMut) -> Result {
    if reduced_len(x, axes) > LONG && !with_real!(x.dtype(), T => lanes::are_slices::<T, T>(&[x], axes, out)) {
        return with_real!(x.dtype(), T => in_passes::<T>(form, x, axes, out));
    }
    with_real!(x.dtype(), T => lanes::map_runs(x, axes, out, COSTLY, &|lanes: &[T], len, out: &mut [T]| {
        of_lanes(form, lanes, len, out);
        Ok(())
    }))
}

/// For lanes of this length that follow each other.
pub fn of_lanes<T: Real>(form: Form, lanes: &[T], len: usize, out: &mut [T]) {
    let batch_len = len * (BATCH_LEN / len).clamp(1, BATCH_LANES);
    for (lanes, out) in lanes.chunks(batch_len).zip(out.chunks_mut(batch_len)) {
        of_batch::<T, BATCH_LANES>(form, lanes, len, out);
    }
}

/// Reads the lanes where they lie, at the price of taking each exponential twice.
fn in_passes<T: Real>(form: Form, x: &Tensor, axes: &[usize], out: &mut TensorMut) -> Result {
    let max = statistics::max(x, axes)?;
    let sums = sum!(axes, T, [x, max] => math::exp(x - max))?;
    if form == Form::Probabilities {
        let scale = finish(&sums, f64::recip)?;
        map!(out, CHEAP, T, [x, max, scale] => math::exp(x - max) * scale)
    } else {
        let log_sum = finish(&sums, math::ln)?;
        map!(out, CHEAP, T, [x, max, log_sum] => x - max - log_sum)
    }
}

pub fn softmax<T: Real>(lane: &[T], out: &mut [T]) {
    of_batch::<T, 1>(Form::Probabilities, lane, lane.len().max(1), out);
}

/// For up to `LANES` lanes of this length.
fn of_batch<T: Real, const LANES: usize>(form: Form, lanes: &[T], len: usize, out: &mut [T]) {
    let (mut maxima, mut sums) = ([T::ZERO; LANES], [0.0; LANES]);
    let sums = &mut sums[..lanes.len() / len];
    let is_short = len < SHORT;
    vectorize!(widest: {
        for ((lane, out), max) in lanes.chunks_exact(len).zip(out.chunks_exact_mut(len)).zip(&mut maxima) {
            *max = fold([lane], T::LOWEST, T::LOWEST, |[x]| x, T::larger);
            let max = *max;
            if is_short {
                out.iter_mut().zip(lane).for_each(|(result, &x)| *result = x - max);
            } else {
                for (result, &x) in out.iter_mut().zip(lane) {
                    *result = math::exp(x - max);
                }
            }
        }
        if is_short {
            for result in &mut *out {
                *result = math::exp(*result);
            }
        }
        for (out, sum) in out.chunks_exact(len).zip(&mut *sums) {
            *sum = fold([out], 0.0, 0.0, |[x]| widen(x), f64::plus);
        }
        if form == Form::Probabilities {
            for (out, sum) in out.chunks_exact_mut(len).zip(sums) {
                let scale = T::of(sum.recip());
                out.iter_mut().for_each(|result| *result *= scale);
            }
        } else {
            for sum in &mut *sums {
                *sum = math::ln(*sum);
            }
            let shifts = maxima.iter().zip(sums).map(|(&max, log_sum)| (max, T::of(*log_sum)));
            for ((lane, out), (max, log_sum)) in lanes.chunks_exact(len).zip(out.chunks_exact_mut(len)).zip(shifts) {
                out.iter_mut().zip(lane).for_each(|(result, &x)| *result = x - max - log_sum);
            }
        }
    });
}

/// Turns a softmax, in `lane`, into `scale` times the gradient for its argument.
pub fn pull_back<T: Real>(gradient: &[T], scale: T, lane: &mut [T]) {
    vectorize!({
        let mean = T::of(fold([lane, gradient], 0.0, 0.0, |[y, gradient]| widen(y * gradient), f64::plus));
        lane.iter_mut().zip(gradient).for_each(|(y, &gradient)| *y *= (gradient - mean) * scale);
    });
}
