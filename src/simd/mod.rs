//! Vector code, chosen at run time.
//!
//! Most loops are written once in plain Rust and compiled for each CPU level by [`vectorize!`]. Only matrix products
//! fuse multiplications and additions, so every other result is the same on all levels.

pub mod block;
pub mod convert;
pub mod gemm;
pub mod math;
#[cfg(target_arch = "x86_64")]
mod transpose;

use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Level {
    /// SSE2 on x86-64, NEON on aarch64.
    Baseline,
    /// AVX2 with FMA and F16C.
    Avx2,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline if cfg!(target_arch = "aarch64") => "NEON",
            Self::Baseline => "baseline",
            Self::Avx2 => "AVX2",
        }
    }

    fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c") {
            return Self::Avx2;
        }
        Self::Baseline
    }
}

/// The best level of this CPU, unless `ND4J_RUST_CPU=baseline` lowers it.
#[inline]
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var("ND4J_RUST_CPU") {
        Ok(cap) if cap.eq_ignore_ascii_case("baseline") => Level::Baseline,
        _ => Level::detect(),
    });
    *LEVEL
}

/// Runs `body` with the instructions of this CPU's level. That reaches only what is inlined: use [`vectorize!`].
#[inline(always)]
pub fn at_best_level<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if level() >= Level::Avx2 {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn with_avx2<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: the level says that this CPU has these features.
        return unsafe { with_avx2(body) };
    }
    body()
}

/// Compiles an expression for each CPU level, and runs the best. What it calls must be `#[inline(always)]` or tiny.
macro_rules! vectorize {
    ($body:expr) => {
        $crate::simd::at_best_level(
            #[inline(always)]
            || $body,
        )
    };
}

pub(crate) use vectorize;
