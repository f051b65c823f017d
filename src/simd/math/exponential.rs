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
    exp_parts_by_terms(x, by_type::<T, _>(6, 12))
}

#[inline(always)]
fn exp_parts_by_terms<T: Real>(x: T, terms: usize) -> (T, T) {
    let n = nearest_whole(x * T::LOG2_E());
    let r = (x - n * T::of(LN_2_HIGH)) - n * T::of(LN_2_LOW);
    (n, exp_m1_by_terms(r, terms))
}

/// The Taylor series of `e^x - 1`, with this many terms after the first.
#[inline(always)]
pub(super) fn exp_m1_by_terms<T: Real>(x: T, terms: usize) -> T {
    x + x * x * polynomial(x, &EXP_SERIES, terms)
}

/// `x * 2^n`. Scaling twice reaches subnormal results and infinity.
#[inline(always)]
fn scaled<T: Real>(x: T, n: T) -> T {
    let half = nearest_whole(n * T::of(0.5));
    x * T::two_to(half) * T::two_to(n - half)
}

/// `e^x / 2^halvings`, for 0 or 1 of them.
#[inline(always)]
fn halved_exp<T: Real>(x: T, halvings: f64) -> T {
    let (low, high) = by_type::<T, _>((-104.0, 90.0), (-746.0, 711.0));
    let (n, p) = exp_parts(clamp(x, low, high));
    scaled(T::ONE + p, n - T::of(halvings))
}

/// Within 2 ULP.
#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    halved_exp(x, 0.0)
}

/// `e^x` for `|x| <= 40`.
#[inline(always)]
pub(super) fn exp_of_moderate<T: Real>(x: T) -> T {
    let (n, p) = exp_parts(x);
    T::two_to(n) * (p + T::ONE)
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
    let (n, p) = exp_parts(clamp(x, -40.0, by_type::<T, _>(90.0, 711.0)));
    let scale = T::two_to(n);
    let large = scaled(T::ONE + p, n);
    let small = scale * p + (scale - T::ONE);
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

/// `ln(x / 2^halvings)`, for a positive normal `x`.
#[inline(always)]
fn ln_by_terms<T: Real>(x: T, halvings: T, terms: usize) -> T {
    let (m, e) = x.split_exponent();
    let above = m > T::SQRT_2();
    let f = (if above { m * T::of(0.5) } else { m }) - T::ONE;
    let e = e + T::one_if(above) - halvings;
    // ln(1 + f) = 2 atanh(s) = f - s (f - tail), where s = f / (2 + f).
    let s = f / (T::of(2.0) + f);
    let tail = s * s * polynomial(s * s, &ATANH_SERIES, terms);
    e * T::of(LN_2_HIGH) + (f - (s * (f - tail) - e * T::of(LN_2_LOW)))
}

/// `x^y` for a finite `x` of 0 or more and a finite `y` other than 0, within 1 ULP. It is computed in `f64`, which has
/// the digits that the logarithm's product loses, but with shorter series.
#[inline(always)]
pub fn power(x: f32, y: f32) -> f32 {
    let log = if x == 0.0 { f64::NEG_INFINITY } else { ln_by_terms(f64::from(x), 0.0, 7) };
    let (n, p) = exp_parts_by_terms(clamp(f64::from(y) * log, -110.0, 110.0), 9);
    ((1.0 + p) * f64::two_to(n)) as f32
}

/// Within 2 ULP.
#[inline(always)]
pub fn ln<T: Real>(x: T) -> T {
    let subnormal = x < T::min_positive_value();
    let (normal, halvings) = if subnormal { (x * T::of((1u64 << 60) as f64), T::of(60.0)) } else { (x, T::ZERO) };
    let finite = ln_by_terms(normal, halvings, by_type::<T, _>(4, 10));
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
    let large = halved_exp(x.abs(), 1.0);
    let small = T::of(0.5) * (grown + grown / (grown + T::ONE));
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
