//! Arrays of one value.

use super::reshape::order_named;
use crate::kernel::limits::{highest, lowest};
use crate::ops::prelude::*;

/// A value that may come from any list, and the type that it asks for.
fn value_of<'a>(
    array: Option<Tensor<'a>>,
    float: Option<f64>,
    integer: Option<i64>,
    boolean: Option<bool>,
) -> Result<(Tensor<'a>, DType)> {
    Ok(match (array, float, integer, boolean) {
        (Some(array), ..) => (array.squeeze_single()?, array.dtype()),
        (_, Some(float), ..) => (Tensor::scalar(float)?, DType::F32),
        (.., Some(integer), _) => (Tensor::scalar(integer)?, DType::I32),
        (.., Some(boolean)) => (Tensor::scalar(Bool::new(boolean))?, DType::Bool),
        _ => return Err(mismatch!("value", "a second input or an argument", Nothing)),
    })
}

/// An array of a shape, full of a value that is a second input, or a float, integer or boolean argument.
#[op(arity(1, 1, 0, -2))]
fn fill(
    call: Call,
    shape: Ints,
    #[any] value: Option<Tensor>,
    float: Option<f64>,
    integer: Option<i64>,
    boolean: Option<bool>,
) -> Outcome {
    let (value, dtype) = value_of(value, float, integer, boolean)?;
    call.converting().elementwise(Spec::new(dtype, &layout::sizes("shape", &shape)?), |out| out.assign(&value))
}

/// An array like the first, full of a value that is a second input, or a float or integer argument.
#[op(arity(1, 1, 0, 0), in_place, aliases("fill_like", "filllike"))]
fn fill_as(
    call: Call,
    #[any] x: Tensor,
    #[any] value: Option<Tensor>,
    float: Option<f64>,
    integer: Option<i64>,
) -> Outcome {
    let (value, _) = value_of(value, float, integer, None)?;
    call.elementwise(x.spec(), |out| out.assign(&value))
}

/// Zeros in the array's shape, and its type unless another is given.
#[op(arity(1, 1, 0, 0), aliases("zeros_like", "zeroslike"))]
fn zeros_as(call: Call, #[any] x: Tensor, dtype: Option<DType>) -> Outcome {
    call.converting().elementwise(x.spec().with_dtype(dtype.unwrap_or(x.dtype())), |out| out.clear())
}

/// Ones in the array's shape, and its type unless another is given.
#[op(arity(1, 1, 0, 0))]
fn ones_as(call: Call, #[any] x: Tensor, dtype: Option<DType>) -> Outcome {
    call.converting().elementwise(x.spec().with_dtype(dtype.unwrap_or(x.dtype())), |out| out.fill(1))
}

/// Zeros of a shape, in the order `'c'` or `'f'` and the type with a code.
#[op(arity(1, 1, 1, 0))]
fn create(call: Call, shape: Ints, order: i64, type_code: i64) -> Outcome {
    let spec = Spec::new(DType::from_code(type_code)?, &layout::sizes("shape", &shape)?);
    call.elementwise(spec.with_order(order_named(order)?), |out| out.clear())
}

/// The least finite value of the type with a code, or its greatest if the flag is set.
#[op(arity(-2, 1, 2, 0))]
fn min_max_datatype(call: Call, type_code: i64, #[flag] greatest: bool) -> Outcome {
    let dtype = DType::from_code(type_code)?;
    call.give(&if greatest { highest(dtype)? } else { lowest(dtype)? })
}
