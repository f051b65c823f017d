//! Dot products in AVX-512's 32 registers.
//!
//! A tile has 16 vectors of sums, which hides the latency of two pipes. A larger one would only pad more.

use std::arch::x86_64::{
    __cpuid, __m256bh, __m512, __m512bh, __m512i, _mm512_cvtneps_pbh, _mm512_dpbf16_ps, _mm512_dpbusd_epi32,
    _mm512_set1_epi32,
};
use std::mem::transmute;
use std::sync::LazyLock;

use half::bf16;

use super::Tile;
use super::vector::{self, Dot};
use crate::simd::Feature;

/// `vpdpbusd` wraps, unlike `vpdpbusds`.
pub struct Vnni;

// SAFETY: the vector is plain words.
unsafe impl Dot for Vnni {
    type A = u8;
    type B = i8;
    type Vector = __m512i;

    const NAME: &str = "AVX-512 VNNI";
    const MR: usize = 8;
    const VECTORS: usize = 2;
    const L2_BYTES: usize = 1 << 20;

    fn is_available() -> bool {
        Feature::Avx512Vnni.is_available()
    }

    #[inline]
    #[target_feature(enable = "avx512f,avx512vnni")]
    unsafe fn dot(sums: __m512i, a: u32, b: __m512i) -> __m512i {
        _mm512_dpbusd_epi32(sums, _mm512_set1_epi32(a.cast_signed()), b)
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    unsafe fn multiply(tile: Tile) {
        // SAFETY: the caller's promise.
        unsafe { vector::multiply::<Self, { Self::MR }, { Self::VECTORS }>(tile) }
    }
}

/// `vdpbf16ps` takes subnormal numbers for zero, and gives none.
pub struct Bf16;

// SAFETY: the vector is plain words.
unsafe impl Dot for Bf16 {
    type A = bf16;
    type B = bf16;
    type Vector = __m512;

    const NAME: &str = "AVX-512 BF16";
    const MR: usize = 8;
    const VECTORS: usize = 2;
    const L2_BYTES: usize = 1 << 20;

    fn is_available() -> bool {
        Feature::Avx512Bf16.is_available()
    }

    /// By published peak rates, it has twice FLOAT's throughput on AMD's cores, but half on Intel's.
    fn repays() -> bool {
        static IS_AMD: LazyLock<bool> = LazyLock::new(|| __cpuid(0).ebx.to_le_bytes() == *b"Auth");
        *IS_AMD
    }

    #[inline]
    #[target_feature(enable = "avx512f,avx512bf16")]
    unsafe fn dot(sums: __m512, a: u32, b: __m512) -> __m512 {
        // SAFETY: all these types are any 512 bits.
        unsafe { _mm512_dpbf16_ps(sums, transmute::<[u32; 16], __m512bh>([a; 16]), transmute::<__m512, __m512bh>(b)) }
    }

    #[target_feature(enable = "avx512f,avx512bf16")]
    unsafe fn multiply(tile: Tile) {
        // SAFETY: the caller's promise.
        unsafe { vector::multiply::<Self, { Self::MR }, { Self::VECTORS }>(tile) }
    }
}

/// Rounds whole vectors of sums to the nearest BFLOAT16, and subnormal ones to zero.
#[target_feature(enable = "avx512f,avx512bf16")]
pub fn round(sums: &[[f32; 16]], rounded: &mut [[bf16; 16]]) {
    for (&sums, rounded) in sums.iter().zip(rounded) {
        // SAFETY: all these types are any bits of their size.
        *rounded =
            unsafe { transmute::<__m256bh, [bf16; 16]>(_mm512_cvtneps_pbh(transmute::<[f32; 16], __m512>(sums))) };
    }
}
