//! Facts about an array.

use crate::memory;
use crate::ops::prelude::*;

/// Whether the array's type is a number, which booleans and strings are not.
#[op(arity(1, 1, 0, 0), in_place)]
fn is_numeric_tensor(call: Call, #[any] x: Tensor) -> Outcome {
    call.produce(Spec::scalar(DType::Bool), |out| out.fill(Bool::new(x.dtype().is_numeric())))
}

/// The shape that Java sees, in which `Nd4j.empty` has no axes.
fn sizes_of(x: &Tensor, dtype: DType) -> Result<Tensor<'static>> {
    super::rules::vector(if x.is_shapeless() { &[] } else { x.shape() }, dtype)
}

/// The size of each axis, as INT64 or the type whose code is the integer argument.
#[op(arity(1, 1, 0, 0), aliases("shape"))]
fn shape_of(call: Call, #[any] x: Tensor, type_code: Option<i64>) -> Outcome {
    call.give(&sizes_of(&x, type_code.map_or(Ok(DType::I64), DType::from_code)?)?)
}

/// The shape of each input.
#[op(arity(-1, -1, 0, 0), aliases("shape_n"))]
fn shapes_of(call: Call, #[any] arrays: Vec<Tensor>) -> Outcome {
    call.give_many(&memory::try_collect(arrays.iter().map(|array| sizes_of(array, DType::I64)))?)
}

/// The number of axes, as an INT32 scalar.
#[op(arity(1, 1, 0, 0))]
fn rank(call: Call, #[any] x: Tensor) -> Outcome {
    call.give(&Tensor::scalar(if x.is_shapeless() { 0 } else { x.rank() as i32 })?)
}

/// The number of elements, as an INT64 scalar.
#[op(arity(1, 1, 0, 0))]
fn size(call: Call, #[any] x: Tensor) -> Outcome {
    call.give(&Tensor::scalar(x.len() as i64)?)
}

/// The size of one axis, as an INT64 scalar.
#[op(arity(1, 1, 1, 0))]
fn size_at(call: Call, #[any] x: Tensor, axis: i64) -> Outcome {
    call.give(&Tensor::scalar(x.shape()[x.axis("axis", axis)?] as i64)?)
}
