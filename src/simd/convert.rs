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
    let (from, to): (&[f32], &mut [f16]) = (cast_slice(from), cast_slice_mut(to));
    #[cfg(target_arch = "x86_64")]
    if super::level() >= super::Level::Avx2 {
        // SAFETY: that level includes F16C.
        return unsafe { narrow_with_f16c(from, to) };
    }
    to.convert_from_f32_slice(from);
}

/// `half`'s own loop makes a call for every eight elements, which takes twice as long.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,f16c")]
fn narrow_with_f16c(from: &[f32], to: &mut [f16]) {
    use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtps_ph};

    let (vectors, rest) = from.as_chunks::<8>();
    let (places, last_places) = to.as_chunks_mut::<8>();
    for (place, &vector) in places.iter_mut().zip(vectors) {
        *place = bytemuck::cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(bytemuck::cast(vector)));
    }
    last_places.convert_from_f32_slice(rest);
}
