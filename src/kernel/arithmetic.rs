//! The elementwise functions of two arrays that several tables of ops offer. Each loop is compiled once, here.

use super::map::{map, updating, with_exceptions};
use super::statistics;
use crate::dtype::{Bool, DType, Element, Number, with_number, with_real};
use crate::error::{Result, ensure};
use crate::layout;
use crate::simd::{math, without_mask};
use crate::tensor::{Spec, Tensor, TensorMut};

/// Writes a function of `x` and `y`, computed as the given type's compute type.
pub type Binary = fn(DType, &Tensor, &Tensor, &mut TensorMut) -> Result;

/// The array that `x` and `y` broadcast to, in the order of the one that has its shape.
pub fn broadcast_spec(dtype: DType, x: &Tensor, y: &Tensor) -> Result<Spec> {
    if x.is_shapeless() || y.is_shapeless() {
        return Ok(Spec::shapeless(dtype));
    }
    if y.rank() == 0 || layout::same(x.shape(), y.shape()) {
        return Ok(x.spec().with_dtype(dtype));
    }
    let shape = layout::broadcast(y.name(), x.shape(), y.shape())?;
    let model = if x.shape() != &shape[..] && y.shape() == &shape[..] { y } else { x };
    Ok(Spec { dtype, shape, order: model.layout().order(), shapeless: false })
}

/// `function(x, y)` as a temporary, in the compute type: for composing ops that are not worth a fused loop.
pub fn apply(function: Binary, x: &Tensor, y: &Tensor) -> Result<Tensor<'static>> {
    let dtype = x.dtype().paired_with(y.dtype()).compute();
    Tensor::build(&broadcast_spec(dtype, x, y)?, |out| function(dtype, x, y, out))
}

/// Refuses an integer division by zero, before anything is written.
pub fn check_divisor(dtype: DType, divisor: &Tensor) -> Result {
    if !dtype.is_real() {
        let zeros = statistics::count_zeros(&divisor.cast(dtype.compute())?, &statistics::every_axis(divisor))?;
        ensure!(zeros.item::<i64>()? == 0, divisor.name(), "no zero in an integer divisor", 0);
    }
    Ok(())
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident: $with:ident, $cost:ident, $(divides $check:ident,)?
       |$x:ident, $y:ident| $body:expr;)+) => {$(
        $(#[$doc])*
        pub fn $name(dtype: DType, $x: &Tensor, $y: &Tensor, out: &mut TensorMut) -> Result {
            $(check_divisor(dtype, $check)?;)?
            $with!(dtype, T => map!(out, $cost, T, [$x, $y] => $body))
        }
    )+};
}

pub fn add(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    with_number!(dtype, T => updating([x, y], out, T::plus))
}

pub fn subtract(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    with_number!(dtype, T => updating([x, y], out, T::minus))
}

pub fn multiply(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    with_number!(dtype, T => updating([x, y], out, T::times))
}

pub fn divide(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    check_divisor(dtype, y)?;
    with_number!(dtype, T => updating([x, y], out, T::over))
}

binary! {
    general_fmod: with_number, SLOW, divides y, |x, y| x.modulo(y);
    general_power: with_number, SLOW, |x, y| x.power(y);
    maximum: with_number, CHEAP, |x, y| x.larger(y);
    minimum: with_number, CHEAP, |x, y| x.smaller(y);
    /// Whichever is further from zero.
    abs_maximum: with_number, CHEAP, |x, y| if x.magnitude() > y.magnitude() { x } else { y };
    /// Whichever is nearer to zero.
    abs_minimum: with_number, CHEAP, |x, y| if x.magnitude() < y.magnitude() { x } else { y };
    /// The logarithm of `x` to the base `y`.
    log_base: with_real, COSTLY, |x, y| math::ln(x) / math::ln(y);
    /// `x`, times `y` where it is negative.
    leaky_relu: with_number, CHEAP, |x, y| if T::ZERO.larger(x) == x { x } else { y.times(x) };

    equal: with_number, CHEAP, |x, y| Bool::new(x == y);
    not_equal: with_number, CHEAP, |x, y| Bool::new(x != y);
    greater: with_number, CHEAP, |x, y| Bool::new(x > y);
    greater_equal: with_number, CHEAP, |x, y| Bool::new(x >= y);
    /// Within 1e-12.
    nearly_equal: with_number, CHEAP, |x, y| Bool::new(x.larger(y).minus(y.smaller(x)).cast::<f64>().abs() <= 1e-12);
}

macro_rules! logical {
    ($($name:ident: $operator:tt;)+) => {$(
        /// Any value but 0 is true.
        pub fn $name(_: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
            map!(out, CHEAP, Bool, [x, y] => Bool::new(x.get() $operator y.get()))
        }
    )+};
}

logical! {
    and: &;
    or: |;
    xor: ^;
}

/// The remainder of the quotient rounded to the nearest whole number, as in IEEE 754.
pub fn remainder(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    if dtype.compute() == DType::F32 {
        return single_remainder([x, y], out, f64::round_ties_even, |[x, y]| libm::remainderf(x, y));
    }
    check_divisor(dtype, y)?;
    map!(out, SLOW, f64, [x, y] => libm::remainder(x, y))
}

/// The remainder with the sign of `x`.
pub fn fmod(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    match dtype.compute() {
        DType::F32 => single_remainder([x, y], out, f64::trunc, |[x, y]| x % y),
        _ => general_fmod(dtype, x, y, out),
    }
}

/// In `f64`, the remainder of two `f32` is exact while their quotient is short.
fn single_remainder(
    inputs: [&Tensor; 2],
    out: &mut TensorMut,
    whole: impl Fn(f64) -> f64 + Copy + Sync,
    exact: fn([f32; 2]) -> f32,
) -> Result {
    with_exceptions(
        inputs,
        out,
        #[inline(always)]
        move |[x, y]| {
            let rest = (f64::from(x) - whole(f64::from(x) / f64::from(y)) * f64::from(y)) as f32;
            if rest == 0.0 { rest.copysign(x) } else { rest }
        },
        |[x, y]| !((x.abs() < y.abs() * 1e7) & y.is_finite()),
        exact,
    )
}

pub fn power(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    // Squares are by far the commonest powers, and a product is exact where `pow` is slow.
    if y.len() == 1 && y.item::<f64>()? == 2.0 {
        return multiply(dtype, x, x, out);
    }
    if dtype.compute() == DType::F32 {
        return with_exceptions([x, y], out, single_power, is_unusual_power, |[x, y]| x.powf(y));
    }
    general_power(dtype, x, y, out)
}

/// The slope of [`power`] in `x`.
pub fn power_slope(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    if dtype.compute() != DType::F32 {
        return with_number!(dtype, T => map!(out, SLOW, T, [x, y] => y.times(x.power(y.minus(T::ONE)))));
    }
    with_exceptions(
        [x, y],
        out,
        #[inline(always)]
        |[x, y]| y * single_power([x, y - 1.0]),
        |[x, y]| is_unusual_power([x, y - 1.0]),
        |[x, y]| y * x.powf(y - 1.0),
    )
}

#[inline(always)]
fn is_unusual_power([x, y]: [f32; 2]) -> bool {
    !(x.is_finite() & y.is_finite()) | (y == 0.0)
}

/// For finite arguments, and a `y` other than 0.
#[inline(always)]
fn single_power([x, y]: [f32; 2]) -> f32 {
    let size = math::power(x.abs(), y);
    let is_whole = y.trunc() == y;
    let is_even = (y * 0.5).trunc() * 2.0 == y;
    let signed = if is_whole & !is_even { size.copysign(x) } else { size };
    if !is_whole & (x < 0.0) { f32::NAN } else { signed }
}

/// `alpha * x + y`
pub fn axpy(alpha: f64, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    with_number!(x.dtype(), T => {
        let alpha = T::of(alpha);
        map!(out, CHEAP, T, [x, y] => alpha.times(x).plus(y))
    })
}

/// `x`, but at least `low` and at most `high`. NaN stays.
pub fn clamp(dtype: DType, x: &Tensor, low: &Tensor, high: &Tensor, out: &mut TensorMut) -> Result {
    with_number!(dtype, T => map!(out, CHEAP, T, [x, low, high] => high.smaller(low.larger(x))))
}

/// `x`, but at least `low`.
pub fn relu(dtype: DType, x: &Tensor, low: &Tensor, out: &mut TensorMut) -> Result {
    with_number!(dtype, T => {
        let stored = without_mask();
        updating([x, low], out, move |x: T, low| stored(low.larger(x)))
    })
}

/// `x`, but at least `low` and at most 6.
pub fn relu6(dtype: DType, x: &Tensor, low: &Tensor, out: &mut TensorMut) -> Result {
    clamp(dtype, x, low, &Tensor::of_slice(&[6], &[])?, out)
}

/// `y`, whatever `x` is.
pub fn second(dtype: DType, _: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    if y.len() == 1 { out.assign(&y.cast(dtype)?) } else { out.assign(y) }
}

macro_rules! reversed {
    ($($name:ident: $function:ident;)+) => {$(
        #[doc = concat!("[`", stringify!($function), "`] with its operands swapped.")]
        pub fn $name(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
            $function(dtype, y, x, out)
        }
    )+};
}

reversed! {
    reverse_subtract: subtract;
    reverse_divide: divide;
    less: greater;
    less_equal: greater_equal;
}
