//! Elementary functions without branches or calls, so that loops over them vectorise.
//!
//! Each states its largest error in units of the last place, which `tests/math.rs` checks for both types.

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

#[inline(always)]
fn by_type<T: Real, V>(single: V, double: V) -> V {
    if size_of::<T>() == 4 { single } else { double }
}

/// Horner's rule over the first `len` coefficients.
#[inline(always)]
fn polynomial<T: Real>(x: T, coefficients: &[f64], len: usize) -> T {
    let mut sum = T::of(coefficients[len - 1]);
    for i in (0..len - 1).rev() {
        sum = sum * x + T::of(coefficients[i]);
    }
    sum
}

/// Rounds a value of moderate size with two additions, which every level can vectorise.
#[inline(always)]
fn nearest_whole<T: Real>(x: T) -> T {
    let shift = T::of((3u64 << (T::FRACTION_BITS - 1)) as f64);
    (x + shift) - shift
}

/// `(n, p)` such that `e^x = 2^n * (1 + p)`.
#[inline(always)]
fn exp_parts<T: Real>(x: T) -> (T, T) {
    let n = nearest_whole(x * T::LOG2_E());
    let r = (x - n * T::of(LN_2_HIGH)) - n * T::of(LN_2_LOW);
    (n, r + r * r * polynomial(r, &EXP_SERIES, by_type::<T, _>(6, 12)))
}

/// Limits `x`, and keeps a NaN.
#[inline(always)]
pub fn clamp<T: Real>(x: T, low: f64, high: f64) -> T {
    T::of(high).smaller(T::of(low).larger(x))
}

/// Within 2 ULP.
#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    let (low, high) = by_type::<T, _>((-104.0, 89.0), (-746.0, 710.0));
    let (n, p) = exp_parts(clamp(x, low, high));
    // Scaling twice reaches subnormal results and infinity.
    let half = nearest_whole(n * T::of(0.5));
    (T::ONE + p) * T::two_to(half) * T::two_to(n - half)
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
