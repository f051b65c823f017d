//! Random distributions, element for element as nd4j-native draws them. The output gives the shape and type.

use crate::kernel::random::{Generator, tabulate};
use crate::ops::prelude::*;
use crate::simd::math;

/// One op's share of the thread's stream.
struct Draw {
    generator: Generator,
    /// The output's, in the order in which the stream fills it: by memory if it is dense, or else row-major.
    spec: Spec,
}

impl Draw {
    fn new(call: &Call) -> Result<Self> {
        let output = call.supplied(0).ok_or_else(|| mismatch!("output", "an array to fill", Nothing))?;
        let by_columns = output.layout().is_dense(Order::F) && !output.layout().is_dense(Order::C);
        let spec = output.spec().with_order(if by_columns { Order::F } else { Order::C });
        Ok(Self { generator: call.draw(output.len()), spec })
    }

    /// A draw that is combined with `x`, and follows memory only if that lies like the output. Without an output, as
    /// in a plan, it is shaped like `x`.
    fn beside(call: &Call, x: &Tensor) -> Result<Self> {
        if call.supplied(0).is_none() {
            return Ok(Self { generator: call.draw(x.len()), spec: x.spec().with_order(Order::C) });
        }
        let mut draw = Self::new(call)?;
        x.expect_len(draw.len())?;
        if !x.layout().is_dense(Order::F) {
            draw.spec.order = Order::C;
        }
        Ok(draw)
    }

    fn len(&self) -> usize {
        self.spec.shape.iter().product()
    }

    /// Lets `fill` write a view of `out` whose row-major order is that of the stream.
    fn in_order(&self, out: &mut TensorMut, fill: impl FnOnce(&mut TensorMut) -> Result) -> Result {
        if self.spec.order == Order::F { fill(&mut out.transpose()) } else { fill(out) }
    }

    fn temporary(&self, dtype: DType, fill: impl FnOnce(&mut TensorMut) -> Result) -> Result<Tensor<'static>> {
        Tensor::build(&self.spec.clone().with_dtype(dtype), |out| self.in_order(out, fill))
    }

    fn units(&self) -> Result<Tensor<'static>> {
        let generator = self.generator;
        self.temporary(DType::F32, |out| tabulate(out, 2, move |index| generator.unit::<f32>(index)))
    }

    fn normals(&self) -> Result<Tensor<'static>> {
        with_real!(self.spec.dtype, T => {
            self.temporary(T::DTYPE, |out| out.write::<T>(|values| self.generator.fill_normal(values)))
        })
    }

    fn finish(&self, call: Call, body: impl FnOnce(&mut TensorMut) -> Result) -> Outcome {
        call.elementwise(self.spec.clone(), body)
    }

    /// A parameter given for each element, unless nd4j-api passed the output in its place; then it is `otherwise`.
    fn parameter<'a>(&self, call: &Call, given: Option<Tensor<'a>>, otherwise: f64) -> Result<Tensor<'a>> {
        match real_input(call, given) {
            Some(given) => given.reshape(&self.spec.shape),
            None => Tensor::scalar(otherwise),
        }
    }
}

fn real_input<'a>(call: &Call, given: Option<Tensor<'a>>) -> Option<Tensor<'a>> {
    given.filter(|given| call.supplied(0).is_none_or(|output| !output.coincides_with(given)))
}

/// Uniform between `from` and `to`.
#[op(table = Random, number = 0)]
fn distribution_uniform(call: Call, from: f64, to: f64) -> Outcome {
    let draw = Draw::new(&call)?;
    let generator = draw.generator;
    draw.finish(call, |out| {
        draw.in_order(
            out,
            |out| with_real!(out.dtype(), T => tabulate(out, 2, move |i| generator.between(i, T::of(from), T::of(to)))),
        )
    })
}

/// `scale * x + shift` with probability `keep`, and `dropped` otherwise.
fn drop_out(call: Call, x: &Tensor, keep: f64, [scale, shift, dropped]: [f64; 3]) -> Outcome {
    let draw = Draw::beside(&call, x)?;
    let x = x.reshape(&draw.spec.shape)?;
    draw.finish(call, |out| {
        let unit = draw.units()?;
        with_real!(x.dtype(), T => {
            let [keep, scale, shift, dropped] = [keep, scale, shift, dropped].map(T::of);
            map!(out, CHEAP, T, [x, unit] => if unit < keep { scale * x + shift } else { dropped })
        })
    })
}

/// Keeps each element with probability `keep`, and zeroes the rest.
#[op(table = Random, number = 1)]
fn dropout(call: Call, x: Tensor, keep: f64) -> Outcome {
    drop_out(call, &x, keep, [1.0, 0.0, 0.0])
}

/// `dropout` that divides the kept elements by `keep`.
#[op(table = Random, number = 2)]
fn dropout_inverted(call: Call, x: Tensor, keep: f64) -> Outcome {
    drop_out(call, &x, keep, [keep.recip(), 0.0, 0.0])
}

/// Replaces the dropped elements by `alpha`, then gives `a x + b`.
#[op(table = Random, number = 12)]
fn alpha_dropout(call: Call, x: Tensor, keep: f64, a: f64, b: f64, alpha: f64) -> Outcome {
    drop_out(call, &x, keep, [a, b, a * alpha + b])
}

/// `y` with the given probability, and `x` otherwise.
#[op(table = Random, number = 3)]
fn probablistic_merge(call: Call, x: Tensor, y: Tensor, probability: f64) -> Outcome {
    let draw = Draw::beside(&call, &x)?;
    let x = x.reshape(&draw.spec.shape)?;
    let y = y.reshape(&draw.spec.shape)?;
    draw.finish(call, |out| {
        let unit = draw.units()?;
        map!(out, CHEAP, f64, [x, y, unit] => if unit <= probability { y } else { x })
    })
}

/// Evenly spaced values: in steps of `step`, or if that is 0, up to `to`.
#[op(table = Random, number = 4)]
fn linspace_random(call: Call, from: f64, to: f64, #[default(0.0)] step: f64) -> Outcome {
    let draw = Draw::new(&call)?;
    let intervals = draw.len().saturating_sub(1).max(1) as f64;
    let value = move |index: usize| {
        let fraction = index as f64 / intervals;
        if step == 0.0 { from * (1.0 - fraction) + fraction * to } else { from + index as f64 * step }
    };
    draw.finish(call, |out| draw.in_order(out, |out| tabulate(out, 2, value)))
}

/// Elements of `source`, each with its probability.
#[op(table = Random, number = 5)]
fn choice(call: Call, source: Tensor, probabilities: Tensor) -> Outcome {
    let draw = Draw::new(&call)?;
    ensure!(!source.is_empty(), "source", "elements to choose from", source);
    probabilities.expect_len(source.len())?;
    draw.finish(call, |out| {
        with_real!(out.dtype(), T => {
            let source = source.to_dense(T::DTYPE)?.values::<T>()?;
            let probabilities = probabilities.values::<T>()?;
            let running = |total: &mut T, &probability: &T| {
                *total += probability;
                Some(*total)
            };
            let limits = crate::memory::collect(probabilities[..source.len() - 1].iter().scan(0.0, running))?;
            let pick = |index| source[limits.partition_point(|&limit| limit < draw.generator.unit(index))];
            draw.in_order(out, |out| tabulate(out, 16, pick))
        })
    })
}

/// Normal, around `mean` or around each of `means`.
#[op(table = Random, number = 6)]
fn distribution_gaussian(call: Call, _x: Option<Tensor>, means: Option<Tensor>, mean: f64, deviation: f64) -> Outcome {
    normal(call, means, mean, deviation, false)
}

/// `e` to the power of a normal value.
#[op(table = Random, number = 10)]
fn distribution_lognormal(call: Call, _x: Option<Tensor>, means: Option<Tensor>, mean: f64, deviation: f64) -> Outcome {
    normal(call, means, mean, deviation, true)
}

fn normal(call: Call, means: Option<Tensor>, mean: f64, deviation: f64, exponentiate: bool) -> Outcome {
    let draw = Draw::new(&call)?;
    let mean = draw.parameter(&call, means, mean)?;
    draw.finish(call, |out| {
        let normal = draw.normals()?;
        with_real!(out.dtype(), T => {
            let deviation = T::of(deviation);
            map!(out, CHEAP, T, [normal, mean] => {
                let value = normal * deviation + mean;
                if exponentiate { math::exp(value) } else { value }
            })
        })
    })
}

/// Normal within two deviations. A value outside is drawn once more, and is the mean if that fails too.
#[op(table = Random, number = 11)]
fn distribution_truncated(call: Call, _x: Option<Tensor>, means: Option<Tensor>, mean: f64, deviation: f64) -> Outcome {
    let draw = Draw::new(&call)?;
    let mean = draw.parameter(&call, means, mean)?;
    let half = draw.len().div_ceil(2);
    draw.finish(call, |out| {
        let normal = draw.temporary(DType::F64, |out| {
            out.write(|values: &mut [f64]| {
                draw.generator.fill_normal(values)?;
                for (index, value) in values.iter_mut().enumerate().filter(|(_, value)| value.abs() > 2.0) {
                    let again: f64 = draw.generator.normal_pair(index, index + half).0;
                    *value = if again.abs() > 2.0 { 0.0 } else { again };
                }
                Ok(())
            })
        })?;
        map!(out, CHEAP, f64, [normal, mean] => normal * deviation + mean)
    })
}

/// 1 with the probability, or with each of `probabilities`, and 0 otherwise.
#[op(table = Random, number = 7)]
fn distribution_bernoulli(call: Call, probabilities: Option<Tensor>, #[default(0.0)] probability: f64) -> Outcome {
    let draw = probabilities.as_ref().map_or_else(|| Draw::new(&call), |each| Draw::beside(&call, each))?;
    let probability =
        probabilities.map_or_else(|| Tensor::scalar(probability), |each| each.reshape(&draw.spec.shape))?;
    draw.finish(call, |out| {
        let unit = draw.units()?;
        with_real!(out.dtype(), T => map!(out, CHEAP, T, [probability, unit] => T::one_if(probability >= unit)))
    })
}

/// The successes in `trials` trials, which may each have their own probability.
#[op(table = Random, number = 8)]
fn distribution_binomial(
    call: Call,
    _x: Option<Tensor>,
    probabilities: Option<Tensor>,
    trials: f64,
    probability: f64,
) -> Outcome {
    binomial(call, probabilities, trials, probability, false)
}

/// The successes in `trials` trials, with a probability that may differ between the elements.
#[op(table = Random, number = 9)]
fn distribution_binomial_ex(
    call: Call,
    _x: Option<Tensor>,
    probabilities: Option<Tensor>,
    trials: f64,
    probability: f64,
) -> Outcome {
    binomial(call, probabilities, trials, probability, true)
}

fn binomial(call: Call, probabilities: Option<Tensor>, trials: f64, probability: f64, per_element: bool) -> Outcome {
    ensure!((0.0..=f64::from(i32::MAX)).contains(&trials), "trials", "a count", trials);
    let draw = Draw::new(&call)?;
    let trials = trials as usize;
    let each = real_input(&call, probabilities).map(|each| each.to_dense(DType::F64)?.values::<f64>()).transpose()?;
    let needed = if per_element { draw.len() } else { trials };
    ensure!(each.as_ref().is_none_or(|each| each.len() >= needed), "probabilities", "{needed} of them", each);
    let successes = |index: usize| {
        let chance =
            |trial: usize| each.as_ref().map_or(probability, |each| each[if per_element { index } else { trial }]);
        (0..trials)
            .filter(|&trial| draw.generator.unit::<f64>((index + 1).wrapping_mul(trial + 1)) < chance(trial))
            .count() as f64
    };
    draw.finish(call, |out| draw.in_order(out, |out| tabulate(out, trials, successes)))
}
