//! Counting elements into bins.

use crate::kernel::statistics::{self, every_axis};
use crate::memory::Buffer;
use crate::ops::prelude::*;

const FEW_BINS: usize = 256;

/// Adds 1, or the next weight, to each of `bins`, and skips those that `out` does not have.
fn tally(bins: impl Iterator<Item = usize>, weights: Option<&Tensor>, out: &mut TensorMut) -> Result {
    fn add<T: Number>(bins: impl Iterator<Item = usize>, weights: Option<&Tensor>, totals: &mut [T]) -> Result {
        let weights = weights.map(Tensor::values::<T>).transpose()?;
        totals.fill(T::ZERO);
        for (index, bin) in bins.enumerate() {
            if let Some(total) = totals.get_mut(bin) {
                *total = total.plus(weights.as_ref().map_or(T::ONE, |weights| weights[index]));
            }
        }
        Ok(())
    }
    match out.dtype().is_real() {
        true => out.write(|totals| add::<f64>(bins, weights, totals)),
        false => out.write(|totals| add::<i64>(bins, weights, totals)),
    }
}

/// One more than the largest of the values, which may not be negative.
fn class_count(name: &str, values: &[i64]) -> Result<usize> {
    values.iter().try_fold(0, |count: usize, &value| {
        ensure!(value >= 0, name, "no negative element", value);
        Ok(count.max(value as usize + 1))
    })
}

/// How often each whole number from 0 occurs, or the sum of its weights. The least and the greatest length of the
/// result are integer arguments, or two inputs after the optional weights.
#[op(arity(1, 1, 0, 0))]
fn bincount(
    call: Call,
    #[integer]
    #[values]
    values: Tensor,
    #[values] rest: Option<Vec<Tensor>>,
    min_len: Option<i64>,
    max_len: Option<usize>,
    #[default(DType::I32 as i64)] code: i64,
) -> Outcome {
    let rest = rest.unwrap_or_default();
    let bins = values.integers()?;
    let (weights, lengths) = match &rest[..] {
        [] => (None, None),
        [weights] => (Some(weights), None),
        [min, max] => (None, Some((min, max))),
        [weights, min, max, ..] => (Some(weights), Some((min, max))),
    };
    let (min_len, max_len) = match lengths {
        Some((min, max)) => (min.item()?, if max.is_empty() { min } else { max }.item::<i64>()?.max(0) as usize),
        None => (min_len.unwrap_or(0), max_len.unwrap_or(usize::MAX)),
    };
    let len = class_count("values", &bins)?.max(min_len.max(0) as usize).min(max_len);
    let weights = weights.filter(|weights| !weights.is_empty()).map(|weights| spread(weights, &values)).transpose()?;
    let dtype = rest.first().map_or_else(|| DType::from_code(code), |second| Ok(second.dtype()))?;
    ensure!(dtype.is_numeric(), "result", "a numeric type", dtype);
    call.produce(Spec::new(dtype, &[len]), |out| tally(bins.iter().map(|&bin| bin as usize), weights.as_ref(), out))
}

/// A weight for each of the values.
fn spread<'a>(weights: &Tensor<'a>, values: &Tensor) -> Result<Tensor<'a>> {
    if weights.len() != 1 {
        weights.expect_shape(values.shape())?;
    }
    weights.squeeze_single()?.broadcast(values.shape())
}

/// How often each label (row) was predicted as each class (column), or the sum of the weights of those cases.
#[op(arity(2, 1, -2, 0))]
fn confusion_matrix(
    call: Call,
    #[values] labels: Tensor,
    #[values] predictions: Tensor,
    weights: Option<Tensor>,
    classes: Option<usize>,
    #[default(DType::I64)] dtype: DType,
) -> Outcome {
    let dtype = call.supplied(0).map_or(dtype, |output| output.dtype());
    ensure!(dtype.is_numeric(), "result", "a numeric type", dtype);
    predictions.expect_shape(labels.shape())?;
    let weights = weights.map(|weights| spread(&weights, &labels)).transpose()?;
    let labels = labels.integers()?;
    let predictions = predictions.integers()?;
    let seen = class_count("labels", &labels)?.max(class_count("predictions", &predictions)?);
    let classes = classes.unwrap_or(seen);
    ensure!(seen <= classes, "classes", "at least the {seen} that the labels and predictions need", classes);
    call.produce(Spec::new(dtype, &[classes, classes]), |out| {
        let cells = labels.iter().zip(predictions.iter());
        tally(cells.map(|(&row, &column)| row as usize * classes + column as usize), weights.as_ref(), out)
    })
}

/// Counts into bins of equal width. The outer ones also take what lies beyond them, and the first takes NaN.
fn count_between(x: &Tensor, low: f64, high: f64, out: &mut TensorMut) -> Result {
    let last = (out.len() - 1) as f64;
    let width = (high - low) / out.len() as f64;
    let bins = Tensor::build(
        &Spec::new(DType::I64, x.shape()),
        |bins| map!(bins, CHEAP, f64, [x] => ((x - low) / width).larger(0.0).smaller(last)),
    )?;
    // With several counters for each bin, a run of like values does not wait on one.
    let copies = if out.len() <= FEW_BINS { 8 } else { 1 };
    let mut counters = Buffer::<i64>::zeroed(out.len() * copies)?;
    for (index, &bin) in bins.values::<i64>()?.iter().enumerate() {
        counters[bin as usize * copies + (index & (copies - 1))] += 1;
    }
    out.write(|totals: &mut [i64]| {
        totals.iter_mut().zip(counters.chunks(copies)).for_each(|(total, parts)| *total = parts.iter().sum());
        Ok(())
    })
}

fn counts(bins: usize) -> Result<Spec> {
    ensure!(bins > 0, "bins", "1 or more", bins);
    Ok(Spec::new(DType::I64, &[bins]))
}

/// Counts the elements in bins of equal width, from the smallest element to the largest.
#[op(arity(1, 1, 1, 0))]
fn histogram(call: Call, #[numeric] x: Tensor, bins: usize) -> Outcome {
    call.produce(counts(bins)?, |out| {
        let axes = every_axis(&x);
        count_between(&x, statistics::min(&x, &axes)?.item()?, statistics::max(&x, &axes)?.item()?, out)
    })
}

/// Counts the elements in bins of equal width over a range. Those outside it go to the nearest bin.
#[op(arity(2, 1, 0, 0))]
fn histogram_fixed_width(
    call: Call,
    x: Tensor,
    #[values] range: Tensor,
    #[input] bins_array: Option<usize>,
    #[default(100)] bins: usize,
) -> Outcome {
    range.expect_len(2)?;
    let range = range.values::<f64>()?;
    ensure!(range[0] < range[1], "range", "a lower end and a higher one", range);
    call.produce(counts(bins_array.unwrap_or(bins))?, |out| count_between(&x, range[0], range[1], out))
}
