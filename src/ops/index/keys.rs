//! Integers that compare as an array's elements do, so that ranking and hashing need no copy for each type.

use crate::ops::prelude::*;
use crate::tensor::Values;

/// The key of NaN, which comes last in either direction.
pub const NAN_KEY: u64 = u64::MAX;
const SIGN: u64 = 1 << 63;

/// A key for each element in row-major order: smallest for the smallest, or for the largest if `descending`.
pub fn keys(x: &Tensor, descending: bool) -> Result<Values<'static, u64>> {
    let flip = if descending { u64::MAX } else { 0 };
    let keys = Tensor::build(&Spec::new(DType::U64, x.shape()), |out| match x.dtype() {
        dtype if dtype.is_real() => map!(out, CHEAP, f64, [x] => {
            // Adding zero turns -0 into 0.
            let bits = (x + 0.0).to_bits();
            if x.is_nan() { NAN_KEY } else { flip ^ if bits & SIGN == 0 { bits | SIGN } else { !bits } }
        }),
        dtype => {
            let flip = if dtype == DType::U64 { flip } else { flip ^ SIGN };
            map!(out, CHEAP, u64, [x] => x ^ flip)
        }
    })?;
    keys.values()
}
