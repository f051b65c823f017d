//! Making copies, and telling whether they are still true.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::ops::prelude::*;
use crate::parallel;

/// The copy behind `detach`, `leverageTo` and a buffer's `dup`, which has its own name for the sake of profiles.
#[op(table = Internal)]
fn copy_buffer(call: Call, source: Tensor) -> Outcome {
    call.elementwise(source.spec(), |out| out.assign(&source))
}

/// Whether two arrays have the same type, shape and bits.
#[op(table = Internal)]
fn identical(call: Call, a: Tensor, b: Tensor) -> Outcome {
    call.produce(Spec::scalar(DType::Bool), |out| {
        if !a.has_type_and_shape_of(&b.spec()) {
            return out.clear();
        }
        // In this order, arrays that are laid out alike are read where they lie.
        let axes = a.layout().memory_order();
        let [a, b] = [&a, &b].map(|array| array.permute(&axes).bits());
        let differs = AtomicBool::new(false);
        with_bits!(a.dtype(), T => {
            let [a, b] = [a.values::<T>()?, b.values::<T>()?];
            let [a, b] = [&a[..], &b[..]];
            parallel::ranges(a.len(), a.len(), &|range| {
                differs.fetch_or(a[range.clone()] != b[range], Relaxed);
                Ok(())
            })
        })?;
        out.fill(u8::from(!differs.into_inner()))
    })
}

#[cfg(test)]
mod tests {
    use crate::op::Table;
    use crate::op::testing::call_in;

    fn identical(shape: &[usize], values: &[f64]) -> bool {
        let call = call_in(Table::Internal, "identical").input(&[2], &[f64::NAN, 0.0]).input(shape, values);
        call.run()[0].item::<i32>().unwrap() == 1
    }

    #[test]
    fn compares_shapes_and_bits() {
        assert!(identical(&[2], &[f64::NAN, 0.0]));
        assert!(!identical(&[2], &[f64::NAN, -0.0]));
        assert!(!identical(&[1, 2], &[f64::NAN, 0.0]));
    }
}
