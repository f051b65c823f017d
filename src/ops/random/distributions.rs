//! Arrays of independent values, in a shape that the first input holds.

use super::stream::Stream;
use super::{at_position, draw_seeded};
use crate::dtype::Real;
use crate::kernel::map::{COSTLY, SLOW};
use crate::kernel::random::{Generator, tabulate};
use crate::ops::prelude::*;
use crate::simd::math;
use crate::tensor::Values;

/// How many values [`Generator::unit`] can take.
const UNIT_STEPS: u64 = 1 << 23;
/// Up to this rate, summing a Poisson distribution's terms is quick and accurate.
const MAX_SUMMED_RATE: f64 = 64.0;

/// The output, in the type of a supplied one or else FLOAT, and its share of the stream.
fn plan(call: &Call, shape: &[i64]) -> Result<(Spec, Generator)> {
    let shape = layout::sizes("shape", shape)?;
    let dtype = call.supplied(0).map_or(DType::F32, |output| output.dtype().or_real());
    Ok((Spec::new(dtype, &shape), call.draw(shape.iter().product())))
}

/// Normal values.
#[op(arity(1, 1, 0, 2), in_place, aliases("randomnormal"), effect = Random)]
fn random_normal(call: Call, shape: Ints, mean: f64, deviation: f64) -> Outcome {
    fn fill<T: Real>(generator: Generator, mean: T, deviation: T, values: &mut [T]) -> Result {
        generator.fill_normal(values)?;
        values.iter_mut().for_each(|value| *value = *value * deviation + mean);
        Ok(())
    }
    let (spec, generator) = plan(&call, &shape)?;
    call.produce(
        spec,
        |out| with_real!(out.dtype(), T => out.write(|values| fill(generator, T::of(mean), T::of(deviation), values))),
    )
}

/// 1 with the probability, and 0 otherwise.
#[op(arity(1, 1, 0, 1), in_place, effect = Random)]
fn random_bernoulli(call: Call, shape: Ints, probability: f64) -> Outcome {
    let (spec, generator) = plan(&call, &shape)?;
    let success = move |index| probability > 0.0 && probability as f32 >= generator.unit(index);
    call.converting().produce(spec, |out| tabulate(out, 2, move |index| f32::one_if(success(index))))
}

/// Exponential values, whose mean is 1 over the rate.
#[op(arity(1, 1, 0, 1), in_place, effect = Random)]
fn random_exponential(call: Call, shape: Ints, rate: f64) -> Outcome {
    ensure!(rate > 0.0, "rate", "more than 0", rate);
    let (spec, generator) = plan(&call, &shape)?;
    call.produce(spec, |out| {
        with_real!(out.dtype(), T => tabulate(out, COSTLY, move |index| {
            -math::ln(generator.between(index, T::MIN_POSITIVE, 1.0)) / T::of(rate)
        }))
    })
}

/// Uniform values from a lower bound up to but without an upper one. The bounds are further inputs or the float
/// arguments; by default they are 0 and 1, or 0 and the largest value for integers. The integer arguments are the
/// code of the type, and a seed that replaces the thread's stream unless it is 0.
#[op(arity(-1, 1, -2, 0), in_place, effect = Random)]
fn randomuniform(
    call: Call,
    shape: Ints,
    #[numeric]
    #[values]
    low: Option<Tensor>,
    #[numeric]
    #[values]
    high: Option<Tensor>,
    type_code: Option<i64>,
    #[default(0)] seed: i64,
    bounds: Option<[f64; 2]>,
) -> Outcome {
    let (spec, drawn) = plan(&call, &shape)?;
    let generator = if seed == 0 { drawn } else { Generator::seeded(seed) };
    let dtype = type_code.map_or(Ok(spec.dtype), DType::from_code)?;
    ensure!(dtype.is_numeric(), "type_code", "a numeric type", dtype);
    let largest = if dtype.is_real() { 1 } else { i64::MAX >> (64 - 8 * dtype.width()) };
    let bound = |given: Option<_>, index: usize, otherwise: i64| match (given, bounds) {
        (Some(given), _) => Ok(given),
        (None, Some(bounds)) => Tensor::scalar(bounds[index]),
        (None, None) => Tensor::scalar(otherwise),
    };
    let low = bound(low, 0, 0)?;
    let high = bound(high, 1, largest)?;
    let spec = spec.with_dtype(dtype);
    if dtype.is_real() {
        return with_real!(dtype, T => {
            let low = low.item::<T>()?;
            let high = high.item::<T>()?;
            call.produce(spec, |out| tabulate(out, 2, move |index| generator.between(index, low, high)))
        });
    }

    let low = low.item::<i64>()?;
    let high = high.item::<i64>()?;
    ensure!(low <= high, "high", "{low} or more", high);
    let width = high.abs_diff(low);
    let offset = move |index| match width <= UNIT_STEPS {
        true => (generator.unit::<f64>(index) * width as f64) as u64,
        false => Stream::new(generator, index).below(width),
    };
    call.produce(spec, |out| tabulate(out, COSTLY, move |index| low.wrapping_add_unsigned(offset(index))))
}

/// The output with `shape` values for each set of parameters, whose axes come last.
fn plan_for_each(shape: &[i64], parameters: &[usize], dtype: DType) -> Result<(Spec, usize)> {
    let mut shape = layout::sizes("shape", shape)?;
    shape.extend_from_slice(parameters);
    ensure!(dtype.is_numeric(), "dtype", "a numeric type", dtype);
    Ok((Spec::new(dtype, &shape), layout::count(&shape)?))
}

/// A copy of the parameters, so that no other thread can change them after their check.
fn checked(parameters: &Tensor, range: &str, within: fn(f64) -> bool) -> Result<Values<'static, f64>> {
    let values = parameters.to_dense(DType::F64)?.values::<f64>()?;
    for &value in values.iter() {
        ensure!(value.is_finite() && within(value), parameters.name(), "finite values {range}", value);
    }
    Ok(values)
}

/// Gamma values for each concentration `alpha` and rate `beta`, which broadcast.
#[op(arity(2, 1, 0, 0), effect = Random)]
fn random_gamma(
    call: Call,
    shape: Ints,
    #[real] alpha: Tensor,
    #[real] beta: Option<Tensor>,
    seed: Option<i64>,
    dtype: Option<DType>,
) -> Outcome {
    let beta = beta.map_or_else(|| Tensor::scalar(1.0), Ok)?;
    let each = layout::broadcast("beta", alpha.shape(), beta.shape())?;
    let (spec, len) = plan_for_each(&shape, &each, dtype.unwrap_or(alpha.dtype()))?;
    let generator = draw_seeded(&call, len, seed);
    call.produce(spec, |out| {
        let positive = |x: &Tensor| checked(&x.broadcast(&each)?, "above 0", |value| value > 0.0);
        let alphas = positive(&alpha)?;
        let betas = positive(&beta)?;
        tabulate(out, 4 * SLOW, |index| {
            Stream::new(generator, index).gamma(alphas[index % alphas.len()]) / betas[index % betas.len()]
        })
    })
}

/// Poisson values for each rate. With a seed, even 0, a call repeats its values until the thread's seed changes.
#[op(arity(2, 1, 0, 0), effect = Random)]
fn random_poisson(call: Call, shape: Ints, #[real] rates: Tensor, seed: Option<i64>, dtype: Option<DType>) -> Outcome {
    let (spec, len) = plan_for_each(&shape, rates.shape(), dtype.unwrap_or(rates.dtype()))?;
    let generator = seed.map_or_else(|| call.draw(len), |seed| at_position(&call, seed));
    call.produce(spec, |out| {
        let rates = checked(&rates, "of 0 or more", |rate| rate >= 0.0)?;
        tabulate(out, 2 * SLOW, |index| match rates[index % rates.len()] {
            rate @ ..=MAX_SUMMED_RATE => poisson_quantile(rate, generator.unit(index)),
            rate => Stream::new(generator, index).poisson(rate),
        })
    })
}

fn poisson_quantile(rate: f64, probability: f64) -> f64 {
    let mut count = 0.0;
    let mut term = (-rate).exp();
    let mut total = term;
    while total < probability {
        count += 1.0;
        term *= rate / count;
        total += term;
    }
    count
}
