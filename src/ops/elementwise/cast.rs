//! Changing the type.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::ops::prelude::*;

fn convert(call: Call, x: &Tensor, dtype: DType) -> Outcome {
    let stays_text = (x.dtype() == DType::Utf8) == (dtype == DType::Utf8);
    ensure!(stays_text, "x", "an array that can become {dtype:?}", x);
    call.converting().elementwise_step([x], x.spec().with_dtype(dtype), |[x], out| out.assign(x))
}

/// Converts to a type, given as a data type argument or by its code.
#[op(arity(1, 1, -2, 0), aliases("Cast"))]
fn cast(call: Call, #[any] x: Tensor, dtype: Option<DType>, code: Option<i64>) -> Outcome {
    match (dtype, code) {
        (Some(dtype), _) => convert(call, &x, dtype),
        (None, Some(code)) => convert(call, &x, DType::from_code(code)?),
        (None, None) => Err(mismatch!("dtype", "a data type argument or an integer argument", Nothing)),
    }
}

macro_rules! conversions {
    ($($(#[$doc:meta])* $name:ident: $dtype:ident;)+) => {$(
        $(#[$doc])*
        #[op(arity(1, 1, 0, 0), in_place)]
        fn $name(call: Call, x: Tensor) -> Outcome {
            convert(call, &x, DType::$dtype)
        }
    )+};
}

conversions! {
    /// Converts to DOUBLE.
    to_double: F64;
    /// Converts to FLOAT.
    to_float32: F32;
    /// Converts to HALF.
    to_float16: F16;
    /// Converts to INT32.
    to_int32: I32;
    /// Converts to INT64.
    to_int64: I64;
    /// Converts to UINT32.
    to_uint32: U32;
    /// Converts to UINT64.
    to_uint64: U64;
}

/// The same bytes as the type with this code. A narrower type adds a last axis, and a wider one consumes it.
#[op(arity(1, 1, 1, 0), aliases("BitCast"))]
fn bitcast(call: Call, x: Tensor, code: i64) -> Outcome {
    let dtype = DType::from_code(code)?;
    ensure!(dtype != DType::Utf8, "code", "that of a numeric or boolean type", code);
    let from = x.dtype().width();
    let to = dtype.width();
    let mut shape = Shape::from_slice(x.shape());
    if from > to && !x.is_empty() {
        shape.push(from / to);
    } else if from < to && !x.is_empty() {
        let parts = to / from;
        ensure!(shape.pop() == Some(parts), "x", "a last axis of size {parts}", x);
    }
    call.produce(
        x.spec().with_dtype(dtype).with_shape(&shape),
        |out| with_bits!(x.dtype(), T => write_bytes(cast_slice(&x.bits().values::<T>()?), out)),
    )
}

fn write_bytes(bytes: &[u8], out: &mut TensorMut) -> Result {
    with_bits!(out.dtype(), T => out.bits().write(|values: &mut [T]| {
        cast_slice_mut(values).copy_from_slice(bytes);
        Ok(())
    }))
}
