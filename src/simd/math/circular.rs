//! The circular functions and their inverses.

use super::{Fit, nearest_whole};
use crate::dtype::Real;

/// [`sin`], [`cos`] and [`tan`] hold only for angles up to this size.
pub const REDUCIBLE: f64 = 1e6;

/// π/2 in parts, all but the last so short that their products with a count of quarter turns are exact.
#[allow(clippy::approx_constant, reason = "the first part is short on purpose")]
const QUARTER_TURN: [f64; 4] =
    [1.5707963267341256e0, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32];

/// `(sin(x) / x - 1) / x²` in `x²`, for `|x|` up to a little over π/2.
#[rustfmt::skip]
const SINE: Fit = Fit {
    single: &[
        -1.6666667e-1, 8.333333e-3, -1.9841084e-4, 2.7536253e-6, -2.4075323e-8,
    ],
    double: &[
        -1.6666666666666666e-1, 8.333333333333316e-3, -1.9841269841254513e-4, 2.755731921903942e-6,
        -2.5052107601268488e-8, 1.6058976295353712e-10, -7.643937905979405e-13, 2.731041918097912e-15,
    ],
};

/// `(atan(x) / x - 1) / x²` in `x²`, for `|x| <= 1`.
#[rustfmt::skip]
const ARC: Fit = Fit {
    single: &[
        -3.333333e-1, 1.999974e-1, -1.4278568e-1, 1.10337645e-1, -8.65688e-2, 6.250169e-2, -3.587154e-2, 1.3507771e-2,
        -2.3869972e-3,
    ],
    double: &[
        -3.333333333333333e-1, 1.9999999999999554e-1, -1.4285714285648404e-1, 1.1111111107234799e-1,
        -9.090908969557403e-2, 7.692305354678655e-2, -6.666636435777692e-2, 5.882074956371294e-2, -5.261265735709454e-2,
        4.752086773576656e-2, -4.308119655330471e-2, 3.872640214042632e-2, -3.3750132001619734e-2,
        2.7567942297344678e-2, -2.0238706986393514e-2, 1.2756172907694298e-2, -6.575683344151699e-3,
        2.622977891906089e-3, -7.518472526973822e-4, 1.368724853148122e-4, -1.1832505417555692e-5,
    ],
};

/// `sin(x + ahead * π/2)`, for 0 or 1 quarter turns ahead.
#[inline(always)]
fn sine<T: Real>(x: T, ahead: f64) -> T {
    let x: f64 = x.cast();
    let half_turns = nearest_whole(x * std::f64::consts::FRAC_1_PI + ahead / 2.0);
    let quarters = 2.0 * half_turns - ahead;
    let mut rest = x;
    for part in &QUARTER_TURN[..super::by_type::<T, _>(2, 4)] {
        rest -= quarters * part;
    }
    let is_even = nearest_whole(half_turns * 0.5) == half_turns * 0.5;
    let rest = T::of(if is_even { rest } else { -rest });
    (rest + rest * (rest * rest * SINE.at(rest * rest))).copysign(rest)
}

/// Within 3 ULP.
#[inline(always)]
pub fn sin<T: Real>(x: T) -> T {
    sine(x, 0.0)
}

/// Within 3 ULP.
#[inline(always)]
pub fn cos<T: Real>(x: T) -> T {
    sine(x, 1.0)
}

/// Within 5 ULP.
#[inline(always)]
pub fn tan<T: Real>(x: T) -> T {
    sin(x) / cos(x)
}

/// The angle of the point `(x, y)`, within 3 ULP.
#[inline(always)]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    let rise = y.abs();
    let run = x.abs();
    let steep = rise > run;
    let ratio = (if steep { run } else { rise }) / if steep { rise } else { run };
    // Two zeros, or two infinities, have no ratio.
    let ratio = if rise == run { T::one_if(rise != T::ZERO) } else { ratio };
    let angle = ratio + ratio * (ratio * ratio * ARC.at(ratio * ratio));
    let angle = if steep { T::FRAC_PI_2() - angle } else { angle };
    (if x.is_sign_negative() { T::PI() - angle } else { angle }).copysign(y)
}

/// Within 2 ULP.
#[inline(always)]
pub fn atan<T: Real>(x: T) -> T {
    atan2(x, T::ONE)
}

/// The other side of a right triangle whose longest is 1.
#[inline(always)]
fn other_side<T: Real>(x: T) -> T {
    ((T::ONE - x) * (T::ONE + x)).sqrt()
}

/// Within 4 ULP.
#[inline(always)]
pub fn asin<T: Real>(x: T) -> T {
    atan2(x, other_side(x))
}

/// Within 4 ULP.
#[inline(always)]
pub fn acos<T: Real>(x: T) -> T {
    atan2(other_side(x), x)
}
