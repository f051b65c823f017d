//! Conversion between dense runs of any two types.

use bytemuck::{cast_slice, cast_slice_mut};
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::vectorize;
use crate::dtype::{DType, Element, with_element};

/// Converts the elements in the first bytes into as many in the second.
pub type Converter = fn(&[u8], &mut [u8]);

pub fn converter(from: DType, to: DType) -> Converter {
    match (from, to) {
        (DType::F16, DType::F32) => |from, to| cast_slice::<_, f16>(from).convert_to_f32_slice(cast_slice_mut(to)),
        (DType::F32, DType::F16) => narrow_to_half,
        _ => with_element!(from, S => with_element!(to, D => convert::<S, D> as Converter)),
    }
}

fn convert<S: Element, D: Element>(from: &[u8], to: &mut [u8]) {
    let (from, to): (&[S], &mut [D]) = (cast_slice(from), cast_slice_mut(to));
    if const { matches!(S::DTYPE, DType::F32 | DType::F64) && D::DTYPE.is_integer() } && truncate(from, to) {
        return;
    }
    vectorize!(to.iter_mut().zip(from).for_each(|(to, from)| *to = from.cast()));
}

/// Saturating conversions do not vectorise, so this converts as if no value needed it, and returns whether none did.
fn truncate<S: Element, D: Element>(from: &[S], to: &mut [D]) -> bool {
    vectorize!(to.iter_mut().zip(from).fold(true, |all_fit, (to, from)| {
        let fits = from.cast::<f32>().abs() < i32::MAX as f32;
        let value = if fits { *from } else { S::zeroed() };
        // SAFETY: the value is finite, and its whole part fits.
        let whole: i32 = unsafe {
            if size_of::<S>() == 4 {
                value.cast::<f32>().to_int_unchecked()
            } else {
                value.cast::<f64>().to_int_unchecked()
            }
        };
        *to = whole.cast();
        all_fit & fits
    }))
}

fn narrow_to_half(from: &[u8], to: &mut [u8]) {
    // Inlining `half`'s F16C routine into a loop of the same features spares a call for every eight elements.
    vectorize!(cast_slice_mut::<_, f16>(to).convert_from_f32_slice(cast_slice(from)));
}
