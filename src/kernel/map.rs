//! Elementwise functions, over any layouts and types.
//!
//! Inputs are converted to the function's argument type and broadcast to the output's shape, and results are
//! converted to the output's type. Mark a closure `#[inline(always)]` if it is more than a few operations, or its
//! loop will not be vectorised; [`map!`] does.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::dtype::Element;
use crate::error::Result;
use crate::simd::vectorize;
use crate::tensor::{Tensor, TensorMut, Types, map_runs};

/// The work of one element, in the units of [`crate::parallel`], for plain arithmetic.
pub const CHEAP: usize = 1;
/// The same for a vectorised function such as `exp`.
pub const COSTLY: usize = 4;
/// The same for a call into a scalar maths library.
pub const SLOW: usize = 24;

/// The general form: `N` inputs and `M` outputs in one pass.
pub fn many<T: Element, U: Element, const N: usize, const M: usize>(
    inputs: [&Tensor; N],
    mut outputs: [&mut TensorMut; M],
    cost: usize,
    function: impl Fn([T; N]) -> [U; M] + Copy + Sync,
) -> Result {
    map_runs(&inputs, &mut outputs, Types::new(T::DTYPE, U::DTYPE), cost, &|inputs, outputs| {
        vectorize!(apply(function, inputs, outputs));
    })
}

/// A [`COSTLY`] function, whose loop is compiled for the widest vectors too.
pub fn costly<T: Element, U: Element, const N: usize>(
    inputs: [&Tensor; N],
    out: &mut TensorMut,
    function: impl Fn([T; N]) -> [U; 1] + Copy + Sync,
) -> Result {
    map_runs(&inputs, &mut [out], Types::new(T::DTYPE, U::DTYPE), COSTLY, &|inputs, outputs| {
        vectorize!(widest: apply(function, inputs, outputs));
    })
}

/// A function of two inputs, with a loop of its own for when `out` is `x`, which spares staging each tile.
pub fn updating<T: Element>(
    [x, y]: [&Tensor; 2],
    out: &mut TensorMut,
    function: impl Fn(T, T) -> T + Copy + Sync,
) -> Result {
    if x.dtype() != out.dtype() || !x.coincides_with(out) {
        return map!(out, CHEAP, T, [x, y] => function(x, y));
    }
    map_runs(&[y], &mut [out], Types { updates: true, ..Types::new(T::DTYPE, T::DTYPE) }, CHEAP, &|inputs, outputs| {
        vectorize!(for (x, &y) in cast_slice_mut(outputs[0]).iter_mut().zip(cast_slice(inputs[0])) {
            *x = function(*x, y);
        });
    })
}

/// [`many`] for a function that gives a new value for each of its inputs, with a loop of its own for when each output is
/// that input.
pub fn updating_all<T: Element, const N: usize>(
    inputs: [&Tensor; N],
    mut outputs: [&mut TensorMut; N],
    cost: usize,
    function: impl Fn([T; N]) -> [T; N] + Copy + Sync,
) -> Result {
    if !inputs.iter().zip(&outputs).all(|(input, out)| input.dtype() == out.dtype() && input.coincides_with(out)) {
        return many(inputs, outputs, cost, function);
    }
    map_runs(&[], &mut outputs, Types { updates: true, ..Types::new(T::DTYPE, T::DTYPE) }, cost, &|_, outputs| {
        vectorize!(update(function, outputs));
    })
}

/// A vectorised function of `N` inputs, with a scalar one for the few arguments that it does not cover.
pub fn with_exceptions<T: Element, const N: usize>(
    inputs: [&Tensor; N],
    out: &mut TensorMut,
    usual: impl Fn([T; N]) -> T + Copy + Sync,
    is_exception: impl Fn([T; N]) -> bool + Copy + Sync,
    exception: fn([T; N]) -> T,
) -> Result {
    map_runs(&inputs, &mut [out], Types::new(T::DTYPE, T::DTYPE), COSTLY, &|inputs, outputs| {
        let results: &mut [T] = cast_slice_mut(outputs[0]);
        let (columns, mut any) = (columns::<T, N>(inputs, results.len()), false);
        vectorize!({
            let (columns, len, mut found) = (columns, results.len(), false);
            for (index, result) in (0..len).zip(&mut *results) {
                let arguments = pick(columns, len, index);
                *result = usual(arguments);
                found |= is_exception(arguments);
            }
            any = found;
        });
        let len = if any { results.len() } else { 0 };
        for index in (0..len).filter(|&index| is_exception(pick(columns, len, index))) {
            results[index] = exception(pick(columns, len, index));
        }
    })
}

/// `function` comes by value, as a copy of what it captured can stay in registers.
#[inline(always)]
fn apply<T: Element, U: Element, const N: usize, const M: usize>(
    function: impl Fn([T; N]) -> [U; M],
    inputs: &[&[u8]],
    outputs: &mut [&mut [u8]],
) {
    let len = outputs[0].len() / size_of::<U>();
    let columns = columns::<T, N>(inputs, len);
    let mut results: [&mut [U]; M] = std::array::from_fn(|_| Default::default());
    for (result, output) in results.iter_mut().zip(&mut outputs[..M]) {
        *result = &mut cast_slice_mut(output)[..len];
    }
    for index in 0..len {
        let values = function(pick(columns, len, index));
        for (result, &value) in results.iter_mut().zip(&values) {
            result[..len][index] = value;
        }
    }
}

#[inline(always)]
fn update<T: Element, const N: usize>(function: impl Fn([T; N]) -> [T; N], outputs: &mut [&mut [u8]]) {
    let len = outputs[0].len() / size_of::<T>();
    let mut runs: [&mut [T]; N] = std::array::from_fn(|_| Default::default());
    for (run, output) in runs.iter_mut().zip(&mut outputs[..N]) {
        *run = &mut cast_slice_mut(output)[..len];
    }
    for index in 0..len {
        let mut values = [T::zeroed(); N];
        for (value, run) in values.iter_mut().zip(&runs) {
            *value = run[..len][index];
        }
        for (run, value) in runs.iter_mut().zip(function(values)) {
            run[..len][index] = value;
        }
    }
}

#[inline(always)]
fn columns<'a, T: Element, const N: usize>(inputs: &[&'a [u8]], len: usize) -> [&'a [T]; N] {
    let mut columns: [&[T]; N] = [&[]; N];
    for (column, input) in columns.iter_mut().zip(&inputs[..N]) {
        *column = &cast_slice(input)[..len];
    }
    columns
}

/// The same part of each run.
#[inline(always)]
pub(super) fn sliced<T, const N: usize>(mut runs: [&[T]; N], range: Range<usize>) -> [&[T]; N] {
    for run in &mut runs {
        *run = &run[range.clone()];
    }
    runs
}

/// The same element of each run, in a loop to `len`. Cutting to that moves the bounds check out of the loop; left
/// inside, it would make the compiler compute the last vectors element by element.
#[inline(always)]
pub(super) fn pick<T: Element, const N: usize>(runs: [&[T]; N], len: usize, index: usize) -> [T; N] {
    let mut values = [T::zeroed(); N];
    for operand in 0..N {
        values[operand] = runs[operand][..len][index];
    }
    values
}

/// `map!(out, CHEAP, T, [x, y] => x * y)` writes `out` from the tensors named `x` and `y`. In the expression, those
/// names stand for their elements, as `T`.
macro_rules! map {
    ($out:expr, COSTLY, $T:ty, [$($name:ident),+] => $body:expr) => {
        $crate::kernel::map::costly::<$T, _, _>(
            [$(&$name),+],
            $out,
            #[inline(always)]
            move |[$($name),+]| [$body],
        )
    };
    ($out:expr, $cost:ident, $T:ty, [$($name:ident),+] => $body:expr) => {
        $crate::kernel::map::many::<$T, _, _, 1>(
            [$(&$name),+],
            [$out],
            $crate::kernel::map::$cost,
            #[inline(always)]
            move |[$($name),+]| [$body],
        )
    };
}

pub(crate) use map;
