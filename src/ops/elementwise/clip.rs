//! Limiting and quantising values.

use crate::dtype::Real;
use crate::kernel::arithmetic;
use crate::ops::prelude::*;

/// Limits each element to a range, given as two float arguments or two more inputs.
#[op(arity(-2, 1, 0, -2), in_place, aliases("ClipByValue"))]
fn clipbyvalue(call: Call, x: Tensor, low: Option<Tensor>, high: Option<Tensor>, range: Option<[f64; 2]>) -> Outcome {
    if let Some([low, high]) = range {
        ensure!(low <= high, "range", "its lower end first", [low, high]);
    }
    let [low, high] = limits(&x, low, high, range)?;
    call.elementwise(x.spec(), |out| arithmetic::clamp(x.dtype(), &x, &low, &high, out))
}

fn limits<'a>(
    x: &Tensor,
    low: Option<Tensor<'a>>,
    high: Option<Tensor<'a>>,
    range: Option<[f64; 2]>,
) -> Result<[Tensor<'a>; 2]> {
    let limits = match (range, low, high) {
        (Some([low, high]), ..) => [Tensor::scalar(low)?, Tensor::scalar(high)?],
        (None, Some(low), Some(high)) => [low.squeeze_single()?, high.squeeze_single()?],
        _ => return Err(mismatch!("range", "two float arguments or two more inputs", Nothing)),
    };
    limits.iter().try_for_each(|limit| limit.expect_broadcasts_to(x.shape()))?;
    Ok(limits)
}

/// Rounds to the levels that so many bits give a range, which is two more inputs or two float arguments.
#[op(arity(1, 1, 0, 0), in_place, aliases("fake_quant_with_min_max_args"))]
fn fake_quant_with_min_max_vars(
    call: Call,
    #[real] x: Tensor,
    min: Option<Tensor>,
    max: Option<Tensor>,
    range: Option<[f64; 2]>,
    #[default(8)] bits: i64,
    #[default(false)] narrow: bool,
) -> Outcome {
    let range = range.filter(|_| max.is_none());
    let [min, max] = limits(&x, min, max, range)?;
    fake_quantize(call, [&x, &min, &max], bits, narrow)
}

/// `fake_quant_with_min_max_vars`, with a range for each index of the last axis.
#[op(arity(3, 1, 0, 0), in_place, aliases("fake_quant_with_min_max_args_per_channel"))]
fn fake_quant_with_min_max_vars_per_channel(
    call: Call,
    #[real] x: Tensor,
    min: Tensor,
    max: Tensor,
    #[default(8)] bits: i64,
    #[default(false)] narrow: bool,
) -> Outcome {
    x.expect_min_rank(1)?;
    [&min, &max].iter().try_for_each(|limit| limit.expect_shape(&x.shape()[x.rank() - 1..]))?;
    fake_quantize(call, [&x, &min, &max], bits, narrow)
}

fn fake_quantize(call: Call, [x, min, max]: [&Tensor; 3], bits: i64, narrow: bool) -> Outcome {
    ensure!((2..=16).contains(&bits), "bits", "2 to 16", bits);
    let levels = [f64::one_if(narrow), f64::from((1 << bits) - 1)];
    call.elementwise(
        x.spec(),
        |out| with_real!(x.dtype(), T => map!(out, COSTLY, T, [x, min, max] => nearest_level(x, min, max, levels))),
    )
}

/// The range is first shifted a little, so that zero is one of the levels.
#[inline(always)]
fn nearest_level<T: Real>(x: T, min: T, max: T, [first, last]: [f64; 2]) -> T {
    let first = T::of(first);
    let last = T::of(last);
    let step = (max - min) / (last - first);
    let zero = last.smaller(first.larger(first - min / step)).round();
    let low = (first - zero) * step;
    let high = (last - zero) * step;
    let level = ((high.smaller(low.larger(x)) - low) / step + T::of(0.5)).floor();
    if step == T::ZERO { T::ZERO } else { level * step + low }
}
