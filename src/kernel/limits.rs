//! The ends of each type's finite range, as scalars of that type.

use half::{bf16, f16};

use crate::dtype::DType;
use crate::error::Result;
use crate::tensor::Tensor;

/// The largest finite value, if the type holds fractions.
fn highest_real(dtype: DType) -> Option<f64> {
    match dtype {
        DType::F16 => Some(f16::MAX.into()),
        DType::BF16 => Some(bf16::MAX.into()),
        DType::F32 => Some(f32::MAX.into()),
        DType::F64 => Some(f64::MAX),
        _ => None,
    }
}

fn is_signed_integer(dtype: DType) -> bool {
    dtype.is_integer() && !dtype.is_unsigned()
}

pub fn highest(dtype: DType) -> Result<Tensor<'static>> {
    match highest_real(dtype) {
        Some(highest) => Tensor::constant(dtype, &[], highest),
        None => {
            Tensor::scalar(u64::MAX >> (64 - 8 * dtype.width() + usize::from(is_signed_integer(dtype))))?.cast(dtype)
        }
    }
}

pub fn lowest(dtype: DType) -> Result<Tensor<'static>> {
    match highest_real(dtype) {
        Some(highest) => Tensor::constant(dtype, &[], -highest),
        None if is_signed_integer(dtype) => Tensor::scalar(i64::MIN >> (64 - 8 * dtype.width()))?.cast(dtype),
        None => Tensor::zero(dtype),
    }
}
