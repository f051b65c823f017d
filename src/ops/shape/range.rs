//! Arithmetic sequences.

use crate::kernel::random::tabulate;
use crate::memory;
use crate::ops::prelude::*;

/// The values from a start, 0 by default, in steps, 1 by default, up to but without a limit. They are given as
/// `[start,] limit [, step]` in the inputs, the integer arguments or the float arguments.
#[op(arity(-2, 1, -2, -2))]
fn range(
    call: Call,
    #[values] inputs: Option<Vec<Tensor>>,
    integers: &[i64],
    floats: &[f64],
    dtype: Option<DType>,
) -> Outcome {
    let call = call.converting();
    match inputs {
        Some(inputs) if inputs[0].dtype().is_real() => {
            let bounds = memory::try_collect(inputs.iter().map(Tensor::item))?;
            of_floats(call, &bounds, dtype.unwrap_or(inputs[0].dtype()))
        }
        Some(inputs) => {
            let bounds = memory::try_collect(inputs.iter().map(Tensor::item))?;
            of_integers(call, &bounds, dtype.unwrap_or(inputs[0].dtype()))
        }
        None if integers.is_empty() => of_floats(call, floats, dtype.unwrap_or(DType::F32)),
        None => {
            let narrow = integers.iter().take(2).all(|&bound| i32::try_from(bound).is_ok());
            of_integers(call, integers, dtype.unwrap_or(if narrow { DType::I32 } else { DType::I64 }))
        }
    }
}

fn start_limit_step<T: Number>(bounds: &[T]) -> Result<[T; 3]> {
    let [start, limit, step] = match *bounds {
        [] => return Err(mismatch!("limit", "an input, an integer argument or a float argument", Nothing)),
        [limit] => [T::ZERO, limit, T::ONE],
        [start, limit] => [start, limit, T::ONE],
        [start, limit, step, ..] => [start, limit, step],
    };
    let arrives = start == limit || start < limit && step > T::ZERO || start > limit && step < T::ZERO;
    ensure!(arrives, "step", "one that leads from {start:?} to {limit:?}", step);
    Ok([start, limit, step])
}

fn of_integers(call: Call, bounds: &[i64], dtype: DType) -> Outcome {
    let [start, limit, step] = start_limit_step(bounds)?;
    let len = limit.abs_diff(start).div_ceil(step.unsigned_abs().max(1)) as usize;
    call.elementwise(Spec::new(dtype, &[len]), |out| tabulate(out, 1, |index| start.plus(step.times(index as i64))))
}

fn of_floats(call: Call, bounds: &[f64], dtype: DType) -> Outcome {
    let [start, limit, step] = start_limit_step(bounds)?;
    let whole = if start == limit { 0.0 } else { ((limit - start) / step).floor() };
    let len = whole + f64::one_if(start != limit && (limit - (start + whole * step)) * step > 0.0);
    call.elementwise(Spec::new(dtype, &[len as usize]), |out| tabulate(out, 1, |index| start + step * index as f64))
}

/// A number of evenly spaced values from a start to a stop, both included. These are three inputs, which give the
/// type, or two float arguments and an integer.
#[op(arity(0, 1, 0, 0))]
fn lin_space(
    call: Call,
    #[numeric]
    #[values]
    start_array: Option<Tensor>,
    #[input] stop_array: Option<f64>,
    #[input] count_array: Option<usize>,
    bounds: Option<[f64; 2]>,
    count: Option<usize>,
    #[default(DType::F32)] dtype: DType,
) -> Outcome {
    let ([start, stop], count, dtype) = match (start_array, stop_array, count_array, bounds.zip(count)) {
        (Some(start), Some(stop), Some(count), _) => ([start.item()?, stop], count, start.dtype()),
        (None, .., Some((bounds, count))) => (bounds, count, dtype),
        _ => return Err(mismatch!("start, stop and count", "three inputs, or two floats and an integer", Nothing)),
    };
    let step = (stop - start) / (count.max(2) - 1) as f64;
    let value = |index: usize| if index > 0 && index + 1 == count { stop } else { start + step * index as f64 };
    call.converting().elementwise(Spec::new(dtype, &[count]), |out| tabulate(out, 1, value))
}
