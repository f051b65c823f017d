//! Combining any number of arrays of one shape.

use crate::dtype::Class;
use crate::kernel::arithmetic::{self, Binary};
use crate::kernel::partial::outgoing;
use crate::memory::{self, Buffer};
use crate::ops::prelude::*;

/// The first array's description, if all have its shape.
fn common_spec(arrays: &[Tensor]) -> Result<Spec> {
    arrays.iter().try_for_each(|array| array.expect_shape(arrays[0].shape()))?;
    Ok(arrays[0].spec())
}

/// Only the last step writes to `out`, which may therefore be one of the arrays.
fn fold(function: Binary, arrays: &[Tensor], out: &mut TensorMut) -> Result {
    let [first, middle @ .., last] = arrays else { return out.assign(&arrays[0]) };
    let so_far = middle.iter().try_fold(first.clone(), |so_far, next| arithmetic::apply(function, &so_far, next))?;
    function(so_far.dtype().paired_with(last.dtype()), &so_far, last, out)
}

/// The sum of the arrays.
#[op(arity(-1, 1, 0, 0), aliases("accumulate_n", "accumulaten", "add_n", "addn", "mergesum"))]
fn mergeadd(call: Call, arrays: Vec<Tensor>) -> Outcome {
    call.elementwise(common_spec(&arrays)?, |out| fold(arithmetic::add, &arrays, out))
}

/// The mean of the arrays.
#[op(arity(-1, 1, 0, 0))]
fn mergeavg(call: Call, #[real] arrays: Vec<Tensor>) -> Outcome {
    let dtype = arrays[0].dtype().compute();
    call.elementwise(common_spec(&arrays)?, |out| {
        let total = Tensor::build(&arrays[0].spec().with_dtype(dtype), |total| fold(arithmetic::add, &arrays, total))?;
        arithmetic::divide(dtype, &total, &Tensor::scalar(arrays.len() as f64)?, out)
    })
}

/// The largest of the arrays' elements at each position, skipping NaN.
#[op(arity(-1, 1, 0, 0), aliases("MergeMax"))]
fn mergemax(call: Call, arrays: Vec<Tensor>) -> Outcome {
    call.elementwise(common_spec(&arrays)?, |out| fold(larger, &arrays, out))
}

fn larger(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    with_number!(dtype, T => map!(out, CHEAP, T, [x, y] => if x.is_unordered() { y } else { y.larger(x) }))
}

/// Which array is the first to have the largest element at each position, in the type with this code.
#[op(arity(-1, 1, 0, 0), aliases("MergeMaxIndex"))]
fn mergemaxindex(call: Call, arrays: Vec<Tensor>, #[default(DType::I32 as i64)] code: i64) -> Outcome {
    let dtype = DType::from_code(code)?;
    ensure!(Class::Integer.contains(dtype), "code", "that of an integer type", dtype);
    call.produce(common_spec(&arrays)?.with_dtype(dtype), |out| write_winners(&arrays, out))
}

fn write_winners(arrays: &[Tensor], out: &mut TensorMut) -> Result {
    let dtype = arrays.iter().fold(arrays[0].dtype(), |dtype, array| dtype.common(array.dtype()));
    out.write(|winners| with_number!(dtype, T => find_winners::<T>(arrays, winners)))
}

fn find_winners<T: Number>(arrays: &[Tensor], winners: &mut [i32]) -> Result {
    let mut largest = Buffer::filled(winners.len(), T::LOWEST)?;
    winners.fill(0);
    for (array, index) in arrays.iter().zip(0..) {
        for ((winner, largest), &value) in winners.iter_mut().zip(largest.iter_mut()).zip(array.values::<T>()?.iter()) {
            (*winner, *largest) = if value > *largest { (index, value) } else { (*winner, *largest) };
        }
    }
    Ok(())
}

/// Plans a gradient for each input but the last, which is the gradient that comes back.
fn chain(call: Call, inputs: &[Tensor], body: impl FnOnce(&[Tensor], &Tensor, &mut [TensorMut]) -> Result) -> Outcome {
    ensure!(inputs.len() >= 2, "inputs", "one or more arrays and a gradient", inputs.len());
    common_spec(inputs)?;
    let arrays = &inputs[..inputs.len() - 1];
    let gradient = &inputs[inputs.len() - 1];
    let specs = memory::collect(arrays.iter().map(|array| outgoing(array, gradient)))?;
    call.produce_many(&specs, |outputs| body(arrays, gradient, outputs))
}

/// The gradients of `mergeadd`.
#[op(arity(2, 1, 0, 0))]
fn mergeadd_bp(call: Call, inputs: Vec<Tensor>) -> Outcome {
    chain(call, &inputs, |_, gradient, outputs| outputs.iter_mut().try_for_each(|out| out.assign(gradient)))
}

/// The gradients of `mergeavg`.
#[op(arity(2, 1, 0, 0))]
fn mergeavg_bp(call: Call, inputs: Vec<Tensor>) -> Outcome {
    chain(call, &inputs, |arrays, gradient, outputs| {
        let count = Tensor::scalar(arrays.len() as f64)?;
        outputs.iter_mut().try_for_each(|out| arithmetic::divide(out.dtype(), gradient, &count, out))
    })
}

/// The gradients of `mergemax`. In a tie, the first array gets the gradient.
#[op(arity(2, 1, 0, 0))]
fn mergemax_bp(call: Call, inputs: Vec<Tensor>) -> Outcome {
    chain(call, &inputs, |arrays, gradient, outputs| {
        let winner = Tensor::build(&Spec::new(DType::I32, gradient.shape()), |out| write_winners(arrays, out))?;
        outputs.iter_mut().enumerate().try_for_each(|(index, out)| {
            with_real!(out.dtype(), T => {
                map!(out, CHEAP, T, [winner, gradient] => if winner == index as T { gradient } else { 0.0 })
            })
        })
    })
}
