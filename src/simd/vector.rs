//! Explicit vectors, for the kernels that must decide for themselves what stays in registers.
//!
//! Such a kernel is written once, over any [`Vector`], and [`Vectorized::run`] picks the widest that the CPU has.

use std::ops::{Add, Mul, Sub};

use crate::dtype::Real;

/// Making a vector is unsafe, as the CPU may lack its instructions. Computing with one that exists is then safe.
///
/// # Safety
/// The type is `LANES` elements side by side, and nothing else.
pub unsafe trait Vector: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    type Element: Real;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Element>();
    const REGISTERS: usize;

    /// # Safety
    /// The CPU has this vector's instructions.
    unsafe fn splat(value: Self::Element) -> Self;

    /// # Safety
    /// As for [`Self::splat`], and `from` is valid for `LANES` elements.
    #[inline(always)]
    unsafe fn load(from: *const Self::Element) -> Self {
        // SAFETY: the caller's promise; a vector is its elements side by side.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    /// # Safety
    /// `to` is valid for `LANES` elements.
    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Element) {
        // SAFETY: as in `load`.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }

    /// `self * factor + addend`, rounded once where the CPU can.
    fn mul_add(self, factor: Self, addend: Self) -> Self;

    /// A constant of the same kind as this vector.
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        // SAFETY: `self` exists, so the CPU has these instructions.
        unsafe { Self::splat(crate::dtype::Number::of(value)) }
    }
}

/// Code over any vector of `T`. All that it calls with vectors must be `#[inline(always)]`, closures too.
pub trait Kernel<T> {
    /// # Safety
    /// The CPU has `V`'s instructions.
    unsafe fn run<V: Vector<Element = T>>(self);
}

/// A type that has vectors.
pub trait Vectorized: Real {
    fn run(kernel: impl Kernel<Self>);
}

macro_rules! vectors {
    ($($name:ident($register:ty): $element:ty, $registers:literal, $splat:ident, [$add:ident, $sub:ident, $mul:ident],
       |$a:ident, $b:ident, $c:ident| $mul_add:expr;)+) => {$(
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($register);

        // SAFETY: the register is its elements.
        unsafe impl Vector for $name {
            type Element = $element;
            const REGISTERS: usize = $registers;

            #[inline(always)]
            unsafe fn splat(value: $element) -> Self {
                // SAFETY: the caller's promise.
                Self(unsafe { $splat(value) })
            }

            #[inline(always)]
            fn mul_add(self, Self($b): Self, Self($c): Self) -> Self {
                let $a = self.0;
                // SAFETY: `self` exists, so the CPU has these instructions.
                Self(unsafe { $mul_add })
            }
        }

        vectors!(@operator $name, Add, add, $add);
        vectors!(@operator $name, Sub, sub, $sub);
        vectors!(@operator $name, Mul, mul, $mul);
    )+};
    (@operator $name:ident, $trait:ident, $method:ident, $instruction:ident) => {
        impl $trait for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: `self` exists, so the CPU has these instructions.
                Self(unsafe { $instruction(self.0, other.0) })
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::x86_64::*;

    use super::{Add, Kernel, Mul, Sub, Vector, Vectorized};
    use crate::simd::{Level, level};

    vectors! {
        Sse2Single(__m128): f32, 16, _mm_set1_ps, [_mm_add_ps, _mm_sub_ps, _mm_mul_ps],
            |a, b, c| _mm_add_ps(_mm_mul_ps(a, b), c);
        Sse2Double(__m128d): f64, 16, _mm_set1_pd, [_mm_add_pd, _mm_sub_pd, _mm_mul_pd],
            |a, b, c| _mm_add_pd(_mm_mul_pd(a, b), c);
        Avx2Single(__m256): f32, 16, _mm256_set1_ps, [_mm256_add_ps, _mm256_sub_ps, _mm256_mul_ps],
            |a, b, c| _mm256_fmadd_ps(a, b, c);
        Avx2Double(__m256d): f64, 16, _mm256_set1_pd, [_mm256_add_pd, _mm256_sub_pd, _mm256_mul_pd],
            |a, b, c| _mm256_fmadd_pd(a, b, c);
        Avx512Single(__m512): f32, 32, _mm512_set1_ps, [_mm512_add_ps, _mm512_sub_ps, _mm512_mul_ps],
            |a, b, c| _mm512_fmadd_ps(a, b, c);
        Avx512Double(__m512d): f64, 32, _mm512_set1_pd, [_mm512_add_pd, _mm512_sub_pd, _mm512_mul_pd],
            |a, b, c| _mm512_fmadd_pd(a, b, c);
    }

    #[target_feature(enable = "avx2,fma")]
    fn with_avx2<V: Vector>(kernel: impl Kernel<V::Element>) {
        // SAFETY: this function runs only with AVX2, and is given only its vectors.
        unsafe { kernel.run::<V>() }
    }

    #[target_feature(enable = "avx512f,avx512vl")]
    fn with_avx512<V: Vector>(kernel: impl Kernel<V::Element>) {
        // SAFETY: this function runs only with AVX-512, and is given only its vectors.
        unsafe { kernel.run::<V>() }
    }

    macro_rules! vectorized {
        ($type:ty: $sse2:ty, $avx2:ty, $avx512:ty) => {
            impl Vectorized for $type {
                fn run(kernel: impl Kernel<Self>) {
                    // SAFETY: the level says that this CPU has these instructions.
                    unsafe {
                        match level() {
                            Level::Baseline => kernel.run::<$sse2>(),
                            Level::Avx2 => with_avx2::<$avx2>(kernel),
                            Level::Avx512 => with_avx512::<$avx512>(kernel),
                        }
                    }
                }
            }
        };
    }

    vectorized!(f32: Sse2Single, Avx2Single, Avx512Single);
    vectorized!(f64: Sse2Double, Avx2Double, Avx512Double);
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use std::arch::aarch64::*;

    use super::{Add, Kernel, Mul, Sub, Vector, Vectorized};

    vectors! {
        NeonSingle(float32x4_t): f32, 32, vdupq_n_f32, [vaddq_f32, vsubq_f32, vmulq_f32], |a, b, c| vfmaq_f32(c, a, b);
        NeonDouble(float64x2_t): f64, 32, vdupq_n_f64, [vaddq_f64, vsubq_f64, vmulq_f64], |a, b, c| vfmaq_f64(c, a, b);
    }

    macro_rules! vectorized {
        ($type:ty: $neon:ty) => {
            impl Vectorized for $type {
                fn run(kernel: impl Kernel<Self>) {
                    // SAFETY: every aarch64 CPU has NEON.
                    unsafe { kernel.run::<$neon>() }
                }
            }
        };
    }

    vectorized!(f32: NeonSingle);
    vectorized!(f64: NeonDouble);
}

/// Asks for the cache line at this address, which need not be valid. On aarch64 that is left to the hardware.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault, and every x86-64 CPU has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// Like [`prefetch`], but only as far as the L2 cache: for a line that the L1 cache would lose again before its use.
#[inline(always)]
pub fn prefetch_far<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as in `prefetch`.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}
