//! ND4J's `Condition`: a test of each value against a constant.

use super::map::map;
use super::reduce::sum;
use super::statistics::real_type;
use crate::dtype::{Bool, DType, Element, Number, Real, with_number, with_real};
use crate::error::{Result, ensure};
use crate::tensor::{Tensor, TensorMut};

#[derive(Clone, Copy)]
pub struct Condition {
    mode: u8,
    value: f64,
    tolerance: f64,
}

impl Condition {
    pub const NOT_ZERO: Self = Self::of_mode(11);
    pub const INFINITE: Self = Self::of_mode(8);
    pub const NAN: Self = Self::of_mode(9);
    pub const FINITE: Self = Self::of_mode(14);

    const fn of_mode(mode: u8) -> Self {
        Self { mode, value: 0.0, tolerance: 0.0 }
    }

    /// `mode` is the index of a `Conditions.ConditionMode`.
    pub fn new(mode: f64, value: f64, tolerance: f64) -> Result<Self> {
        ensure!((0.0..16.0).contains(&mode), "mode", "a condition from 0 to 15", mode);
        Ok(Self { mode: mode as u8, value, tolerance })
    }

    /// The test for elements of `dtype`, to whose precision the constant is rounded if that holds fractions.
    #[inline]
    pub fn test<T: Real>(&self, dtype: DType) -> Test<T> {
        let value: T = match dtype {
            DType::F16 => self.value.cast::<half::f16>().cast(),
            DType::BF16 => self.value.cast::<half::bf16>().cast(),
            _ => self.value.cast(),
        };
        let mode = self.mode;
        let bottom = T::LOWEST;
        let top = T::HIGHEST;
        let plain = |low, high| (T::ZERO, false, low, high);
        let magnitude = |low, high| (T::ZERO, true, low, high);
        let ((centre, by_magnitude, low, high), inside) = match mode {
            // An infinite constant has no neighbourhood, and subtracting it would give NaN.
            0 | 1 if value.is_infinite() => (plain(value, value), mode == 0),
            0 | 1 => ((value, true, bottom, T::of(self.tolerance)), mode == 0),
            2 | 5 => (plain(value, top), mode == 5),
            3 | 4 => (plain(bottom, value), mode == 4),
            6 | 12 => (magnitude(value, top), mode == 12),
            7 | 13 => (magnitude(bottom, value), mode == 13),
            8 | 14 | 15 => (magnitude(top, top), mode != 14),
            9 => (plain(bottom, top), false),
            _ => (plain(value, value), mode == 10),
        };
        Test { centre, by_magnitude, low, high, inside, holds_for_nan: matches!(mode, 9 | 11 | 15) }
    }
}

/// Each of the sixteen modes asks whether a value, or its distance from a centre, is inside or outside an interval.
/// So one branch-free loop serves them all.
#[derive(Clone, Copy)]
pub struct Test<T> {
    centre: T,
    by_magnitude: bool,
    low: T,
    high: T,
    inside: bool,
    holds_for_nan: bool,
}

impl<T: Real> Test<T> {
    #[inline(always)]
    pub fn holds(&self, value: T) -> bool {
        let tested = if self.by_magnitude { (value - self.centre).abs() } else { value };
        let inside = (tested >= self.low) & (tested <= self.high);
        let outside = (tested < self.low) | (tested > self.high);
        (inside & self.inside) | (outside & !self.inside) | (value.is_nan() & self.holds_for_nan)
    }
}

/// Writes whether each element meets the condition.
pub fn mask(condition: &Condition, x: &Tensor, out: &mut TensorMut) -> Result {
    with_real!(real_type(x), T => {
        let test = condition.test::<T>(x.dtype());
        map!(out, CHEAP, T, [x] => Bool::new(test.holds(x)))
    })
}

/// [`mask`] with each element of `y` in place of the condition's constant.
pub fn mask_against(condition: &Condition, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    let condition = *condition;
    map!(out, COSTLY, f64, [x, y] => Bool::new(Condition { value: y, ..condition }.test(DType::F64).holds(x)))
}

/// Counts the elements that meet the condition along `axes`, which stay with size 1.
pub fn count(condition: &Condition, x: &Tensor, axes: &[usize]) -> Result<Tensor<'static>> {
    with_real!(real_type(x), T => {
        let test = condition.test::<T>(x.dtype());
        sum!(axes, T, [x] => i64::from(test.holds(x)))
    })
}

/// Writes `met` where `tested` meets the condition and `otherwise` elsewhere, in the compute type of `otherwise`.
pub fn replace(
    condition: &Condition,
    tested: &Tensor,
    met: &Tensor,
    otherwise: &Tensor,
    out: &mut TensorMut,
) -> Result {
    if otherwise.dtype().is_real() && tested.dtype() == otherwise.dtype() {
        return with_real!(tested.dtype(), T => {
            let test = condition.test::<T>(tested.dtype());
            map!(out, CHEAP, T, [tested, met, otherwise] => if test.holds(tested) { met } else { otherwise })
        });
    }
    let chosen = Tensor::build(&tested.spec().with_dtype(DType::Bool), |chosen| mask(condition, tested, chosen))?;
    select(otherwise.dtype(), &chosen, met, otherwise, out)
}

/// Writes `x` where `chosen` is not 0 and `y` elsewhere, in the compute type of `dtype`.
pub fn select(dtype: DType, chosen: &Tensor, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    let chosen = chosen.cast(DType::Bool)?;
    with_number!(dtype, T => map!(out, CHEAP, T, [chosen, x, y] => if chosen == T::ZERO { y } else { x }))
}
