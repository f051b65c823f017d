//! Exponentials, logarithms, and the hyperbolic functions that follow from them.

use super::{by_type, clamp, nearest_whole, polynomial};
use crate::dtype::Real;

/// ln 2 in two parts, the first so short that its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_145_751_953_125;
const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;

/// 1/2!, 1/3!, ...
const EXP_SERIES: [f64; 12] = {
    let mut terms = [0.5; 12];
    let mut i = 1;
    while i < terms.len() {
        terms[i] = terms[i - 1] / (i + 2) as f64;
        i += 1;
    }
    terms
};

/// 2/3, 2/5, ...
const ATANH_SERIES: [f64; 10] = {
    let mut terms = [0.0; 10];
    let mut i = 0;
    while i < terms.len() {
        terms[i] = 2.0 / (2 * i + 3) as f64;
        i += 1;
    }
    terms
};

/// `(n, p)` such that `e^x = 2^n * (1 + p)`.
#[inline(always)]
fn exp_parts<T: Real>(x: T) -> (T, T) {
    let n = nearest_whole(x * T::LOG2_E());
    let r = (x - n * T::of(LN_2_HIGH)) - n * T::of(LN_2_LOW);
    (n, r + r * r * polynomial(r, &EXP_SERIES, by_type::<T, _>(6, 12)))
}

/// `e^x / 2^halvings`, for 0 or 1 of them.
#[inline(always)]
fn halved_exp<T: Real>(x: T, halvings: f64) -> T {
    let (low, high) = by_type::<T, _>((-104.0, 90.0), (-746.0, 711.0));
    let (n, p) = exp_parts(clamp(x, low, high));
    // Scaling twice reaches subnormal results and infinity.
    let half = nearest_whole(n * T::of(0.5));
    (T::ONE + p) * T::two_to(half) * T::two_to(n - half - T::of(halvings))
}

/// Within 2 ULP.
#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    halved_exp(x, 0.0)
}

/// `e^x - 1` for `|x| <= 40`.
#[inline(always)]
fn exp_m1_of_small<T: Real>(x: T) -> T {
    let (n, p) = exp_parts(x);
    let scale = T::two_to(n);
    scale * p + (scale - T::ONE)
}

/// `e^x - 1`, within 2 ULP.
#[inline(always)]
pub fn exp_m1<T: Real>(x: T) -> T {
    let (large, small) = (exp(x), exp_m1_of_small(clamp(x, -40.0, 40.0)));
    if x > T::of(40.0) { large } else { small }
}

/// Within 3 ULP.
#[inline(always)]
pub fn tanh<T: Real>(x: T) -> T {
    let grown = exp_m1_of_small(T::of(40.0).smaller(x.abs() + x.abs()));
    (grown / (grown + T::of(2.0))).copysign(x)
}

/// `1 / (1 + e^-x)`, within 3 ULP.
#[inline(always)]
pub fn sigmoid<T: Real>(x: T) -> T {
    let small = exp(-x.abs());
    (if x < T::ZERO { small } else { T::ONE }) / (T::ONE + small)
}

/// Within 2 ULP.
#[inline(always)]
pub fn ln<T: Real>(x: T) -> T {
    let subnormal = x < T::min_positive_value();
    let (m, e) = (if subnormal { x * T::of((1u64 << 60) as f64) } else { x }).split_exponent();
    let above = m > T::SQRT_2();
    let f = (if above { m * T::of(0.5) } else { m }) - T::ONE;
    let e = e + T::one_if(above) - if subnormal { T::of(60.0) } else { T::ZERO };
    // ln(1 + f) = 2 atanh(s) = f - s (f - tail), where s = f / (2 + f).
    let s = f / (T::of(2.0) + f);
    let tail = s * s * polynomial(s * s, &ATANH_SERIES, by_type::<T, _>(4, 10));
    let finite = e * T::of(LN_2_HIGH) + (f - (s * (f - tail) - e * T::of(LN_2_LOW)));
    let not_positive = if x == T::ZERO { T::neg_infinity() } else { T::nan() };
    let positive = if x == T::infinity() { x } else { finite };
    if x > T::ZERO { positive } else { not_positive }
}

/// `ln(1 + x)`, within 2 ULP.
#[inline(always)]
pub fn ln_1p<T: Real>(x: T) -> T {
    let sum = T::ONE + x;
    let lost = (x - (sum - T::ONE)) / sum;
    ln(sum) + if lost.is_nan() { T::ZERO } else { lost }
}

/// `ln(1 + e^x)`, within 3 ULP.
#[inline(always)]
pub fn softplus<T: Real>(x: T) -> T {
    T::ZERO.larger(x) + ln_1p(exp(-x.abs()))
}

/// Within 3 ULP.
#[inline(always)]
pub fn sinh<T: Real>(x: T) -> T {
    let grown = exp_m1_of_small(T::of(40.0).smaller(x.abs()));
    let (large, small) = (halved_exp(x.abs(), 1.0), T::of(0.5) * (grown + grown / (grown + T::ONE)));
    (if x.abs() > T::of(40.0) { large } else { small }).copysign(x)
}

/// Within 2 ULP.
#[inline(always)]
pub fn cosh<T: Real>(x: T) -> T {
    let half = halved_exp(x.abs(), 1.0);
    half + T::of(0.25) / half
}

/// `ln(1 + near)`, or `ln(2x)` where `x` is so large that `near` may have overflowed.
#[inline(always)]
fn area<T: Real>(x: T, near: T) -> T {
    let large = x > T::of(1e18);
    ln_1p(if large { x } else { near }) + if large { T::LN_2() } else { T::ZERO }
}

/// Within 3 ULP.
#[inline(always)]
pub fn asinh<T: Real>(x: T) -> T {
    area(x.abs(), x.abs() + x * x / (T::ONE + (T::ONE + x * x).sqrt())).copysign(x)
}

/// Within 3 ULP.
#[inline(always)]
pub fn acosh<T: Real>(x: T) -> T {
    let excess = if x < T::ONE { T::nan() } else { x - T::ONE };
    area(x, excess + (excess * (excess + T::of(2.0))).sqrt())
}

/// Within 3 ULP.
#[inline(always)]
pub fn atanh<T: Real>(x: T) -> T {
    (T::of(0.5) * ln_1p((x.abs() + x.abs()) / (T::ONE - x.abs()))).copysign(x)
}
