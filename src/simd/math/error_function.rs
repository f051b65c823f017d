//! The error function and its complement.

use super::exponential::{exp_m1_by_terms, exp_of_moderate};
use super::{Fit, by_type, exp, nearest_whole, polynomial};
use crate::dtype::Real;

/// `erf(x) / x - 1` in `x²`, for `|x| <= 1`.
#[rustfmt::skip]
const NEAR_ZERO: Fit = Fit {
    single: &[
        1.2837917e-1, -3.7612626e-1, 1.1283594e-1, -2.6854211e-2, 5.1890872e-3, -8.0168643e-4, 7.875875e-5,
    ],
    double: &[
        1.2837916709551256e-1, -3.7612638903183543e-1, 1.1283791670945006e-1, -2.686617064323777e-2,
        5.2239776071164225e-3, -8.548325975389692e-4, 1.2055294904839707e-4, -1.492473690741966e-5,
        1.6447424703317362e-6, -1.6208483801871705e-7, 1.3720064546777686e-8, -7.795898827002142e-10,
    ],
};

/// `(1 + 2x) e^(x²) erfc(x) - 1` in `(x - 3) / (x + 3)`, from 0 to where `erfc` underflows.
#[rustfmt::skip]
const TAIL: Fit = Fit {
    single: &[
        2.5300807e-1, -1.3562115e-1, -4.756228e-2, 1.2964657e-1, -1.1927265e-1, 6.829351e-2, -2.3790235e-2,
        2.5794348e-3, 1.9944746e-3, -7.9833914e-4, -2.773269e-4,
    ],
    double: &[
        2.5300805826972966e-1, -1.3562110612458067e-1, -4.7562294353446846e-2, 1.2964515870270404e-1,
        -1.1927366341550479e-1, 6.830802734585574e-2, -2.3770514914689324e-2, 2.529391787439232e-3,
        1.888690316398722e-3, -7.798320304284554e-4, -1.0515951430802023e-4, 1.2509811046590528e-4,
        4.948225243188312e-6, -2.0096488951806807e-5, -7.277331693189205e-7, 3.4636901087184284e-6,
        3.491325343220638e-7, -6.045980671336693e-7, -1.3114298770307867e-7, 9.156244231434985e-8,
        3.2852433981759875e-8, -8.405721805214884e-9, -4.1709678137948285e-9,
    ],
};

/// `e^(x²) erfc(x)`, for `x >= 0`.
#[inline(always)]
fn scaled_tail<T: Real>(x: T) -> T {
    (T::ONE + TAIL.at((x - T::of(3.0)) / (x + T::of(3.0)))) / (T::ONE + x + x)
}

#[inline(always)]
fn near_zero<T: Real>(x: T) -> T {
    x + x * NEAR_ZERO.at(x * x)
}

/// Within 2 ULP.
#[inline(always)]
pub fn erf<T: Real>(x: T) -> T {
    let size = T::of(6.0).smaller(x.abs());
    let near = near_zero(size);
    let far = T::ONE - exp(-size * size) * scaled_tail(size);
    (if size < T::ONE { near } else { far }).copysign(x)
}

/// The logarithm of the normal distribution's upper tail from 0 to 6, fitted for the error of the tail itself.
#[rustfmt::skip]
const LOG_TAIL: [f64; 9] = [
    -6.9314712e-1, -7.9788842e-1, -3.1827012e-1, -3.6486249e-2, 5.0552637e-3, -2.2837867e-4, -6.982568e-5,
    1.4209456e-5, -8.4227942e-7,
];

/// The normal distribution function, `(1 + erf(x / √2)) / 2`, within an epsilon of 1 as that sum is. So FLOAT needs
/// none of the care that [`erf`] takes over small results.
#[inline(always)]
pub fn normal_cdf<T: Real>(x: T) -> T {
    if size_of::<T>() > 4 {
        return T::of(0.5) * (T::ONE + erf(x * T::FRAC_1_SQRT_2()));
    }
    let end = T::of(6.0);
    let tail = exp_of_moderate(polynomial(end.smaller(x.abs()), &LOG_TAIL, LOG_TAIL.len()));
    let tail = if x.abs() > end { T::ZERO } else { tail };
    if x < T::ZERO { tail } else { T::ONE - tail }
}

/// `1 - erf(x)`, within 5 ULP.
#[inline(always)]
pub fn erfc<T: Real>(x: T) -> T {
    // The exponential would magnify the rounding of `x²`, so it takes the exact square of a short part of `x`.
    let (underflow, steps) = by_type::<T, _>((10.1, 256.0), (27.3, 1_048_576.0));
    let size = T::of(underflow).smaller(x.abs());
    let steps = T::of(steps);
    let short = nearest_whole(size * steps) / steps;
    let scaled = scaled_tail(size);
    let tail = (scaled + scaled * exp_m1_by_terms((short - size) * (short + size), 3)) * exp(-short * short);
    let near = T::ONE - near_zero(x);
    let far = if x < T::ZERO { T::of(2.0) - tail } else { tail };
    if size < T::of(0.85) { near } else { far }
}
