//! The ends of each type's finite range, as scalars of that type.

use half::{bf16, f16};

use crate::dtype::DType;
use crate::error::Result;
use crate::tensor::Tensor;

/// The smallest positive normal value and the largest finite one, if the type holds fractions.
pub fn real_range(dtype: DType) -> Option<[f64; 2]> {
    match dtype {
        DType::F16 => Some([f16::MIN_POSITIVE, f16::MAX].map(f64::from)),
        DType::BF16 => Some([bf16::MIN_POSITIVE, bf16::MAX].map(f64::from)),
        DType::F32 => Some([f32::MIN_POSITIVE, f32::MAX].map(f64::from)),
        DType::F64 => Some([f64::MIN_POSITIVE, f64::MAX]),
        _ => None,
    }
}

fn is_signed_integer(dtype: DType) -> bool {
    dtype.is_integer() && !dtype.is_unsigned()
}

pub fn highest(dtype: DType) -> Result<Tensor<'static>> {
    match real_range(dtype) {
        Some([_, highest]) => Tensor::constant(dtype, &[], highest),
        None => {
            Tensor::scalar(u64::MAX >> (64 - 8 * dtype.width() + usize::from(is_signed_integer(dtype))))?.cast(dtype)
        }
    }
}

pub fn lowest(dtype: DType) -> Result<Tensor<'static>> {
    match real_range(dtype) {
        Some([_, highest]) => Tensor::constant(dtype, &[], -highest),
        None if is_signed_integer(dtype) => Tensor::scalar(i64::MIN >> (64 - 8 * dtype.width()))?.cast(dtype),
        None => Tensor::zero(dtype),
    }
}
