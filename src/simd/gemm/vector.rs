//! The few vector operations that the products need, for each instruction set.

use crate::dtype::Real;

/// # Safety
/// Every method needs a CPU with the implementation's instructions; pointers cover `LANES` elements.
pub trait Vector: Copy {
    type Element: Real;
    const LANES: usize;

    unsafe fn splat(value: Self::Element) -> Self;
    unsafe fn load(from: *const Self::Element) -> Self;
    unsafe fn store(self, to: *mut Self::Element);
    /// `self * factor + addend`
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self;
}

macro_rules! vector {
    ($type:ty, $element:ty, $splat:ident, $load:ident, $store:ident, |$a:ident, $b:ident, $c:ident| $mul_add:expr) => {
        #[allow(unused_unsafe)]
        impl Vector for $type {
            type Element = $element;
            const LANES: usize = size_of::<Self>() / size_of::<$element>();

            #[inline(always)]
            unsafe fn splat(value: $element) -> Self {
                // SAFETY: the trait's contract.
                unsafe { $splat(value) }
            }

            #[inline(always)]
            unsafe fn load(from: *const $element) -> Self {
                // SAFETY: the trait's contract.
                unsafe { $load(from) }
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut $element) {
                // SAFETY: the trait's contract.
                unsafe { $store(to, self) }
            }

            #[inline(always)]
            unsafe fn mul_add(self, $b: Self, $c: Self) -> Self {
                let $a = self;
                // SAFETY: the trait's contract.
                unsafe { $mul_add }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::x86_64::*;

    use super::Vector;

    pub type BaselineSingle = __m128;
    pub type BaselineDouble = __m128d;

    vector!(__m128, f32, _mm_set1_ps, _mm_loadu_ps, _mm_storeu_ps, |a, b, c| _mm_add_ps(_mm_mul_ps(a, b), c));
    vector!(__m128d, f64, _mm_set1_pd, _mm_loadu_pd, _mm_storeu_pd, |a, b, c| _mm_add_pd(_mm_mul_pd(a, b), c));
    vector!(__m256, f32, _mm256_set1_ps, _mm256_loadu_ps, _mm256_storeu_ps, |a, b, c| _mm256_fmadd_ps(a, b, c));
    vector!(__m256d, f64, _mm256_set1_pd, _mm256_loadu_pd, _mm256_storeu_pd, |a, b, c| _mm256_fmadd_pd(a, b, c));
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use std::arch::aarch64::*;

    use super::Vector;

    pub type BaselineSingle = float32x4_t;
    pub type BaselineDouble = float64x2_t;

    vector!(float32x4_t, f32, vdupq_n_f32, vld1q_f32, vst1q_f32, |a, b, c| vfmaq_f32(c, a, b));
    vector!(float64x2_t, f64, vdupq_n_f64, vld1q_f64, vst1q_f64, |a, b, c| vfmaq_f64(c, a, b));
}

pub use arch::{BaselineDouble, BaselineSingle};
