//! Dot products in plain Rust, for any CPU.

use std::array::from_fn;

use super::Tile;
use super::vector::{self, Dot};

/// Bytes in 16-bit lanes, whose products SSE2 and NEON both widen. Sums take half of SSE2's 16 registers.
pub struct Widened;

// SAFETY: the vector is plain words.
unsafe impl Dot for Widened {
    type A = i16;
    type B = i16;
    type Vector = [i32; 4];

    const NAME: &str = "baseline";
    const MR: usize = 4;
    const VECTORS: usize = 2;
    const L2_BYTES: usize = 512 << 10;

    fn is_available() -> bool {
        true
    }

    #[inline(always)]
    unsafe fn dot(sums: [i32; 4], a: u32, b: [i32; 4]) -> [i32; 4] {
        let a = a.cast_signed();
        let low = |word: i32| word << 16 >> 16;
        let high = |word: i32| word >> 16;
        from_fn(|word| sums[word].wrapping_add(low(a) * low(b[word]) + high(a) * high(b[word])))
    }

    unsafe fn multiply(tile: Tile) {
        // SAFETY: the caller's promise.
        unsafe { vector::multiply::<Self, { Self::MR }, { Self::VECTORS }>(tile) }
    }
}
