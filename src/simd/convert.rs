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
    vectorize!(to.iter_mut().zip(from).for_each(|(to, from)| *to = from.cast()));
}

fn narrow_to_half(from: &[u8], to: &mut [u8]) {
    // Inlining `half`'s F16C routine into a loop of the same features spares a call for every eight elements.
    vectorize!(cast_slice_mut::<_, f16>(to).convert_from_f32_slice(cast_slice(from)));
}
