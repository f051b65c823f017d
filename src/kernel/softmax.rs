//! Softmax over one dense lane. The largest element is subtracted first, so nothing overflows.

use super::reduce::{fold, widen};
use crate::dtype::{Number, Real};
use crate::simd::{math, vectorize};

/// Writes `e^(x - max)`, and returns the maximum and the sum.
#[inline(always)]
fn exponentials<T: Real>(lane: &[T], out: &mut [T]) -> (T, f64) {
    let max = fold([lane], T::LOWEST, T::LOWEST, |[x]| x, T::larger);
    for (result, &x) in out.iter_mut().zip(lane) {
        *result = math::exp(x - max);
    }
    (max, fold([out], 0.0, 0.0, |[x]| widen(x), f64::plus))
}

pub fn softmax<T: Real>(lane: &[T], out: &mut [T]) {
    vectorize!({
        let scale = T::of(exponentials(lane, out).1.recip());
        out.iter_mut().for_each(|result| *result *= scale);
    });
}

pub fn log_softmax<T: Real>(lane: &[T], out: &mut [T]) {
    vectorize!({
        let (max, sum) = exponentials(lane, out);
        let log_sum = T::of(sum.ln());
        out.iter_mut().zip(lane).for_each(|(result, &x)| *result = x - max - log_sum);
    });
}

/// Turns a softmax, in `lane`, into `scale` times the gradient for its argument.
pub fn pull_back<T: Real>(gradient: &[T], scale: T, lane: &mut [T]) {
    vectorize!({
        let mean = T::of(fold([lane, gradient], 0.0, 0.0, |[y, gradient]| widen(y * gradient), f64::plus));
        lane.iter_mut().zip(gradient).for_each(|(y, &gradient)| *y *= (gradient - mean) * scale);
    });
}
