//! Getting many arrays into and out of a list at once.

use super::store::{Handle, List};
use crate::kernel::join::{concatenate, concatenated_shape, stacked};
use crate::kernel::split::{unstacked, with_sizes};
use crate::kernel::take::check_indices;
use crate::memory;
use crate::ops::prelude::*;

/// Joins the list's arrays along their first axis, in which they may differ.
#[op(arity(1, 1, 0, 0), hash_of = "stack_list", aliases("TensorArrayConcatV3"), effect = State)]
fn tensorarrayconcatv3(call: Call, list: Handle) -> Outcome {
    let list = list.lock();
    let elements = list.read_all(call.strings())?;
    let dtype = list.dtype.unwrap_or(DType::F32);
    drop(list);
    elements.iter().try_for_each(|element| element.expect_min_rank(1))?;
    let shape = if elements.is_empty() { Shape::from_slice(&[0]) } else { concatenated_shape(&elements, 0)? };
    call.produce(Spec::new(dtype, &shape), |out| concatenate(&elements, 0, out))
}

/// Stacks the arrays at the indices, or all of them, along a new first axis.
fn give_stacked(call: Call, list: &Handle, indices: Option<&[i64]>) -> Outcome {
    let list = list.lock();
    let strings = call.strings();
    let elements = match indices {
        Some(indices) => {
            memory::try_collect(check_indices("indices", indices, list.len)?.iter().map(|&at| list.read(at, strings)))?
        }
        None => list.read_all(strings)?,
    };
    let dtype = list.dtype.unwrap_or(DType::F32);
    drop(list);
    let (layers, shape) =
        if elements.is_empty() { (elements, Shape::from_slice(&[0])) } else { stacked(&elements, 0)? };
    call.produce(Spec::new(dtype, &shape), |out| concatenate(&layers, 0, out))
}

/// Stacks the list's arrays, which have one shape, along a new first axis.
#[op(arity(1, 1, 0, 0), effect = State)]
fn stack_list(call: Call, list: Handle) -> Outcome {
    give_stacked(call, &list, None)
}

/// Stacks the arrays at the indices along a new first axis.
#[op(arity(2, 1, -2, 0), aliases("TensorArrayGatherV3", "tensorarraygatherv3"), effect = State)]
fn gather_list(call: Call, list: Handle, indices: Ints) -> Outcome {
    give_stacked(call, &list, Some(&indices))
}

/// `gather_list` with indices that are a second input or the integer arguments.
#[op(arity(1, 1, -2, 0), effect = State)]
fn pick_list(call: Call, list: Handle, indices_array: Option<Ints>, indices: &[i64]) -> Outcome {
    ensure!(indices_array.is_some() || !indices.is_empty(), "indices", "a second input or integer arguments", Nothing);
    give_stacked(call, &list, Some(indices_array.as_deref().unwrap_or(indices)))
}

/// The list that is the first input and the inputs after it, or a new list if there are only `N` inputs.
fn target<'a, const N: usize>(inputs: &[Tensor<'a>], names: [&'static str; N]) -> Result<(Handle, [Tensor<'a>; N])> {
    ensure!(inputs.len() >= N, "inputs", "{names:?}, after a list if there is one", inputs.len());
    let (list, rest) = match inputs.len() > N {
        true => (Handle::of(&inputs[0].clone().named("list"))?, &inputs[1..]),
        false => (Handle::new(List::new(None, 0, true)), inputs),
    };
    Ok((list, std::array::from_fn(|index| rest[index].clone().named(names[index]))))
}

/// Stores each part at its index, or in order. If one is refused, none is stored.
fn store(call: Call, list: Handle, parts: &[Tensor], indices: Option<&[usize]>) -> Outcome {
    let placed = || parts.iter().enumerate().map(|(number, part)| (indices.map_or(number, |at| at[number]), part));
    placed().try_for_each(|(index, part)| list.lock().check_write(index, part))?;
    let strings = call.strings();
    list.give(call, &[], |list, _| placed().try_for_each(|(index, part)| list.write(index, part, strings)))
}

/// Stores the sub-arrays of an array along an axis, 0 by default, in the list before it or a new one. Gives the handle.
#[op(arity(1, 1, 0, 0), effect = State)]
fn unstack_list(call: Call, #[any] inputs: Vec<Tensor>, #[default(0)] axis: i64) -> Outcome {
    let (list, [x]) = target(&inputs, ["x"])?;
    store(call, list, &unstacked(&x, x.axis("axis", axis)?)?, None)
}

/// Takes indices and an array, and stores its rows at them, in the list before them or a new one. Gives the handle.
#[op(arity(1, 1, -2, 0), aliases("TensorArrayScatterV3", "tensorarrayscatterv3"), effect = State)]
fn scatter_list(call: Call, #[any] inputs: Vec<Tensor>) -> Outcome {
    let (list, [indices, x]) = target(&inputs, ["indices", "x"])?;
    x.expect_min_rank(1)?;
    indices.expect_len(x.shape()[0])?;
    let indices = check_indices("indices", &indices.integers()?, i32::MAX as usize)?;
    store(call, list, &unstacked(&x, 0)?, Some(&indices))
}

/// Takes an array and sizes, and stores its parts with that many rows in the list before them or a new one. Gives
/// the handle.
#[op(arity(2, 1, -2, 0), aliases("TensorArraySplitV3", "tensorarraysplitv3"), effect = State)]
fn split_list(call: Call, #[any] inputs: Vec<Tensor>) -> Outcome {
    let (list, [x, sizes]) = target(&inputs, ["x", "sizes"])?;
    x.expect_min_rank(1)?;
    store(call, list, &with_sizes(&x, 0, &sizes.integers()?)?, None)
}
