//! The five compute types.

use std::iter::Sum;
use std::ops::{AddAssign, DivAssign, MulAssign, SubAssign};

use num_traits::{Float, FloatConst, PrimInt};

use super::Element;

/// Arithmetic that means the same for floats and integers, and never panics: integers wrap.
pub trait Number: Element + PartialOrd {
    /// What sums of this type accumulate in.
    type Wide: Number;

    const ZERO: Self;
    const ONE: Self;
    /// Minus infinity, or the smallest integer.
    const LOWEST: Self;
    const HIGHEST: Self;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// An integer over zero gives zero; ops refuse such divisors first.
    fn over(self, other: Self) -> Self;
    /// The remainder of [`Self::over`], which has the sign of `self`.
    fn modulo(self, other: Self) -> Self;
    fn power(self, exponent: Self) -> Self;
    fn magnitude(self) -> Self;
    fn negated(self) -> Self;
    fn floored(self) -> Self;
    fn ceiled(self) -> Self;
    /// Rounds halves away from zero.
    fn rounded(self) -> Self;

    /// A constant.
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::from_f64(value)
    }

    #[inline(always)]
    fn one_if(condition: bool) -> Self {
        if condition { Self::ONE } else { Self::ZERO }
    }

    #[inline(always)]
    fn is_unordered(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// `self` if it is greater, or else `other`: a NaN in `self` is skipped, and one in `other` is kept.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    /// The counterpart of [`Self::larger`].
    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if self < other { self } else { other }
    }
}

pub trait Integer: Number + PrimInt {}

/// `f32` or `f64`. Prefer `simd::math` to the inherited `exp`, `ln` and `tanh`, which do not vectorise.
pub trait Real: Number<Wide = f64> + Float + FloatConst + AddAssign + SubAssign + MulAssign + DivAssign + Sum {
    /// Stored bits of the significand.
    const FRACTION_BITS: u32;

    /// 2^n for a whole n within the normal exponents.
    fn two_to(n: Self) -> Self;
    /// `(m, e)` such that `self = m * 2^e` and `1 <= m < 2`, for a positive normal number.
    fn split_exponent(self) -> (Self, Self);
}

macro_rules! methods {
    ($($name:ident($($argument:ident),+) => $body:expr;)+) => {$(
        methods!(@one $name($($argument),+) => $body);
    )+};
    (@one $name:ident($own:ident $(, $other:ident)?) => $body:expr) => {
        #[inline(always)]
        fn $name(self $(, $other: Self)?) -> Self {
            let $own = self;
            $body
        }
    };
}

macro_rules! real {
    ($type:ty, $bits:ty) => {
        impl Number for $type {
            type Wide = f64;

            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            methods! {
                plus(a, b) => a + b;
                minus(a, b) => a - b;
                times(a, b) => a * b;
                over(a, b) => a / b;
                modulo(a, b) => a % b;
                power(a, b) => a.powf(b);
                magnitude(a) => a.abs();
                negated(a) => -a;
                floored(a) => a.floor();
                ceiled(a) => a.ceil();
                rounded(a) => a.round();
            }
        }

        // Adding 2^FRACTION_BITS to a small whole number leaves it in the low bits, without a conversion instruction.
        impl Real for $type {
            const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn two_to(n: Self) -> Self {
                const BIASED: $type =
                    (((1 as $bits) << <$type>::FRACTION_BITS) + <$type>::MAX_EXP as $bits - 1) as $type;
                Self::from_bits((n + BIASED).to_bits() << Self::FRACTION_BITS)
            }

            #[inline(always)]
            fn split_exponent(self) -> (Self, Self) {
                const UNIT: $bits = 1 << <$type>::FRACTION_BITS;
                let significand = Self::from_bits(self.to_bits() & (UNIT - 1) | Self::ONE.to_bits());
                let exponent = Self::from_bits(self.to_bits() >> Self::FRACTION_BITS | (UNIT as Self).to_bits());
                (significand, exponent - (UNIT + Self::MAX_EXP as $bits - 1) as Self)
            }
        }
    };
}

macro_rules! integer {
    ($type:ty, $wide:ty) => {
        impl Number for $type {
            type Wide = $wide;

            const ZERO: Self = 0;
            const ONE: Self = 1;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            methods! {
                plus(a, b) => a.wrapping_add(b);
                minus(a, b) => a.wrapping_sub(b);
                times(a, b) => a.wrapping_mul(b);
                over(a, b) => if b == 0 { 0 } else { a.wrapping_div(b) };
                modulo(a, b) => if b == 0 { 0 } else { a.wrapping_rem(b) };
                power(a, b) => match u32::try_from(b) {
                    Ok(exponent) => a.wrapping_pow(exponent),
                    Err(_) => (a as f64).powf(b as f64) as Self,
                };
                magnitude(a) => a.abs_diff(0) as Self;
                negated(a) => a.wrapping_neg();
                floored(a) => a;
                ceiled(a) => a;
                rounded(a) => a;
            }
        }

        impl Integer for $type {}
    };
}

real!(f32, u32);
real!(f64, u64);
integer!(i32, i64);
integer!(i64, i64);
integer!(u64, u64);
