//! Elementary functions without branches or calls, so that loops over them vectorise.
//!
//! Each states its largest error in units of the last place, which `tests/math.rs` checks for both types.

mod circular;
mod error_function;
mod exponential;

pub use circular::{REDUCIBLE, acos, asin, atan, atan2, cos, sin, tan};
pub use error_function::{erf, erfc, normal_cdf};
pub use exponential::{acosh, asinh, atanh, cosh, exp, exp_m1, ln, ln_1p, power, sigmoid, sinh, softplus, tanh};

use crate::dtype::Real;

/// The coefficients of a function's Chebyshev interpolant, from the constant term up, for each type.
struct Fit {
    single: &'static [f64],
    double: &'static [f64],
}

impl Fit {
    #[inline(always)]
    fn at<T: Real>(&self, x: T) -> T {
        let coefficients = by_type::<T, _>(self.single, self.double);
        polynomial(x, coefficients, coefficients.len())
    }
}

#[inline(always)]
fn by_type<T: Real, V>(single: V, double: V) -> V {
    if size_of::<T>() == 4 { single } else { double }
}

/// The first `len` coefficients, by Horner's rule in `x²`: the even and the odd terms do not wait for each other.
#[inline(always)]
fn polynomial<T: Real>(x: T, coefficients: &[f64], len: usize) -> T {
    let mut sums = [T::ZERO; 2];
    for i in (1..len).rev() {
        sums[i % 2] = if i + 2 < len { sums[i % 2] * (x * x) + T::of(coefficients[i]) } else { T::of(coefficients[i]) };
    }
    T::of(coefficients[0]) + (sums[1] + sums[0] * x) * x
}

/// Rounds a value of moderate size with two additions, which every level can vectorise.
#[inline(always)]
fn nearest_whole<T: Real>(x: T) -> T {
    let shift = T::of((3u64 << (T::FRACTION_BITS - 1)) as f64);
    (x + shift) - shift
}

/// Limits `x`, and keeps a NaN.
#[inline(always)]
pub fn clamp<T: Real>(x: T, low: f64, high: f64) -> T {
    T::of(high).smaller(T::of(low).larger(x))
}
