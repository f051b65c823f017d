//! Means and variances, and the sums that they come from.

use super::along::{Along, store};
use crate::kernel::map::{CHEAP, many};
use crate::kernel::statistics;
use crate::ops::prelude::*;

/// The mean and the uncorrected variance along the axes.
#[op(arity(1, 2, -2, 0))]
fn moments(call: Call, x: Tensor, along: Along) -> Outcome {
    let (axes, spec) = along.plan(x.dtype().or_real(), &x)?;
    call.produce_all([spec.clone(), spec], |outputs| {
        statistics::moments(&x, &axes, false)?.iter().zip(outputs).try_for_each(|(moment, out)| store(moment, out))
    })
}

/// The count, the sum and the sum of the squares along the axes. A shift is only passed on, as a fourth output.
#[op(arity(2, 3, 0, 0))]
fn sufficient_statistics(call: Call, #[numeric] x: Tensor, axes: Ints, shift: Option<f64>) -> Outcome {
    let axes = layout::axes("axes", &axes, x.rank())?;
    let scalar = Spec::scalar(x.dtype());
    let sums = Spec::new(x.dtype(), &layout::reduced(x.shape(), &axes, false));
    let specs = [scalar.clone(), sums.clone(), sums, scalar];
    call.produce_many(&specs[..3 + usize::from(shift.is_some())], |outputs| {
        outputs[0].fill(statistics::reduced_len(&x, &axes) as i64)?;
        store(&statistics::total(&x, &axes)?, &mut outputs[1])?;
        store(&squares(&x, &axes)?, &mut outputs[2])?;
        shift.map_or(Ok(()), |shift| outputs[3].fill(shift))
    })
}

fn squares(x: &Tensor, axes: &[usize]) -> statistics::Reduced {
    if x.dtype().is_real() {
        return statistics::squared_norm(x, axes);
    }
    let squares = Tensor::build(&x.spec(), |squares| crate::kernel::unary::square(x, squares))?;
    statistics::total(&squares, axes)
}

/// The mean and the variance, from the count, sum and sum of squares of values from which `shift` was subtracted.
#[op(arity(3, 2, 0, 1))]
fn normalize_moments(
    call: Call,
    #[input] count: f64,
    sums: Tensor,
    squares: Tensor,
    #[default(0.0)] shift: f64,
) -> Outcome {
    let spec = sums.spec().with_dtype(sums.dtype().or_real());
    let squares = squares.reshape(sums.shape())?;
    call.elementwise_all([spec.clone(), spec], |outputs| {
        many([&sums, &squares], outputs.each_mut(), CHEAP, move |[sum, squares]: [f64; 2]| {
            let mean = sum / count;
            [mean + shift, squares / count - mean * mean]
        })
    })
}
