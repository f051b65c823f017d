//! Dot products in AVX2's 16 registers.

use std::arch::x86_64::{__m256i, _mm256_add_epi32, _mm256_dpbusd_avx_epi32, _mm256_madd_epi16, _mm256_set1_epi32};

use super::Tile;
use super::vector::{self, Dot};
use crate::simd::{Feature, Level, level};

/// Twelve registers hold sums, two hold B and one holds A.
pub struct Vnni;

// SAFETY: the vector is plain words.
unsafe impl Dot for Vnni {
    type A = u8;
    type B = i8;
    type Vector = __m256i;

    const NAME: &str = "AVX-VNNI";
    const MR: usize = 6;
    const VECTORS: usize = 2;
    const L2_BYTES: usize = 1 << 20;

    fn is_available() -> bool {
        Feature::AvxVnni.is_available()
    }

    #[inline]
    #[target_feature(enable = "avx2,avxvnni")]
    unsafe fn dot(sums: __m256i, a: u32, b: __m256i) -> __m256i {
        _mm256_dpbusd_avx_epi32(sums, _mm256_set1_epi32(a.cast_signed()), b)
    }

    #[target_feature(enable = "avx2,avxvnni")]
    unsafe fn multiply(tile: Tile) {
        // SAFETY: the caller's promise.
        unsafe { vector::multiply::<Self, { Self::MR }, { Self::VECTORS }>(tile) }
    }
}

/// Bytes in 16-bit lanes, because `vpmaddubsw`, which takes them as they are, saturates. The products need the
/// sixteenth register.
pub struct Widened;

// SAFETY: the vector is plain words.
unsafe impl Dot for Widened {
    type A = i16;
    type B = i16;
    type Vector = __m256i;

    const NAME: &str = "AVX2";
    const MR: usize = 6;
    const VECTORS: usize = 2;
    const L2_BYTES: usize = 512 << 10;

    fn is_available() -> bool {
        level() >= Level::Avx2
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn dot(sums: __m256i, a: u32, b: __m256i) -> __m256i {
        _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_set1_epi32(a.cast_signed()), b))
    }

    #[target_feature(enable = "avx2")]
    unsafe fn multiply(tile: Tile) {
        // SAFETY: the caller's promise.
        unsafe { vector::multiply::<Self, { Self::MR }, { Self::VECTORS }>(tile) }
    }
}
