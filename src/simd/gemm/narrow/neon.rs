//! Dot products in NEON's 32 registers.

use std::arch::aarch64::{int32x4_t, vdupq_n_u32};
use std::arch::asm;

use super::Tile;
use super::vector::{self, Dot};
use crate::simd::Feature;

/// Twenty registers hold sums, four hold B and five hold A.
pub struct Sdot;

// SAFETY: the vector is plain words.
unsafe impl Dot for Sdot {
    type A = i8;
    type B = i8;
    type Vector = int32x4_t;

    const NAME: &str = "NEON dot product";
    const MR: usize = 5;
    const VECTORS: usize = 4;
    const L2_BYTES: usize = 512 << 10;

    fn is_available() -> bool {
        Feature::NeonDot.is_available()
    }

    #[inline]
    #[target_feature(enable = "neon,dotprod")]
    unsafe fn dot(mut sums: int32x4_t, a: u32, b: int32x4_t) -> int32x4_t {
        // SAFETY: the caller vouches for the instruction, which touches only these registers. Its intrinsic is unstable.
        unsafe {
            asm!(
                "sdot {sums:v}.4s, {a:v}.16b, {b:v}.16b",
                sums = inout(vreg) sums,
                a = in(vreg) vdupq_n_u32(a),
                b = in(vreg) b,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums
    }

    #[target_feature(enable = "neon,dotprod")]
    unsafe fn multiply(tile: Tile) {
        // SAFETY: the caller's promise.
        unsafe { vector::multiply::<Self, { Self::MR }, { Self::VECTORS }>(tile) }
    }
}
