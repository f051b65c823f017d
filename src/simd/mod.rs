//! Vector code, chosen at run time.
//!
//! Most loops are written once in plain Rust, and [`vectorize!`] compiles them for the baseline and for AVX2, and
//! costly ones for AVX-512. They fuse no multiplications and additions, so their results are the same on all levels.
//! Products and convolutions are written over an explicit [`vector`], which does fuse, and has an AVX-512 form too.

pub mod block;
pub mod convert;
pub mod depthwise;
mod features;
pub mod gemm;
pub mod math;
pub mod stream;
#[cfg(target_arch = "x86_64")]
mod transpose;
pub mod vector;
pub mod winograd;

pub use features::Feature;

use std::sync::LazyLock;

use crate::dtype::Number;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Level {
    /// SSE2 on x86-64, NEON on aarch64.
    Baseline,
    /// AVX2 with FMA and F16C.
    Avx2,
    /// AVX-512 F and VL.
    Avx512,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline if cfg!(target_arch = "aarch64") => "NEON",
            Self::Baseline => "baseline",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        }
    }

    fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c") {
            let wide = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vl");
            return if wide { Self::Avx512 } else { Self::Avx2 };
        }
        Self::Baseline
    }
}

/// The highest level that `ND4J_RUST_CPU` allows.
fn cap() -> Level {
    match std::env::var("ND4J_RUST_CPU") {
        Ok(cap) if cap.eq_ignore_ascii_case("baseline") => Level::Baseline,
        Ok(cap) if cap.eq_ignore_ascii_case("avx2") => Level::Avx2,
        _ => Level::Avx512,
    }
}

/// The best level of this CPU, unless `ND4J_RUST_CPU` lowers it to `baseline` or `avx2`.
#[inline]
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| Level::detect().min(cap()));
    *LEVEL
}

/// Runs `body` with the instructions of this CPU's level. That reaches only what is inlined: use [`vectorize!`].
#[inline(always)]
pub fn at_best_level<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if level() >= Level::Avx2 {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn with_avx2<R>(body: impl FnOnce() -> R) -> R {
            let result = body();
            // LLVM leaves this out where only operands in memory were wide, and Intel's cores then stall in SSE code.
            std::arch::x86_64::_mm256_zeroupper();
            result
        }
        // SAFETY: the level says that this CPU has these features.
        return unsafe { with_avx2(body) };
    }
    body()
}

/// The same, and with AVX-512 too. That repays its code only where arithmetic, not memory, takes the time.
#[inline(always)]
pub fn at_widest_level<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if level() == Level::Avx512 {
        #[target_feature(enable = "avx512f,avx512vl")]
        fn with_avx512<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: the level says that this CPU has these features.
        return unsafe { with_avx512(body) };
    }
    at_best_level(body)
}

/// The identity, but the compiler cannot tell. It would store a result that may be the old value, such as a maximum in
/// place, under a mask; and with AVX2, AMD's cores take ten times as long for that.
#[inline(always)]
pub fn without_mask<T: Number>() -> impl Fn(T) -> T + Copy {
    let neutral = std::hint::black_box(T::of(-0.0));
    move |value| value.plus(neutral)
}

/// Compiles an expression for each CPU level, and runs the best. What it calls must be `#[inline(always)]` or tiny.
macro_rules! vectorize {
    (widest: $body:expr) => {
        $crate::simd::at_widest_level(
            #[inline(always)]
            || $body,
        )
    };
    ($body:expr) => {
        $crate::simd::at_best_level(
            #[inline(always)]
            || $body,
        )
    };
}

pub(crate) use vectorize;
