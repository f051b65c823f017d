//! Elementwise functions, over any layouts and types.
//!
//! Inputs are converted to the function's argument type and broadcast to the output's shape, and results are
//! converted to the output's type. Mark a closure `#[inline(always)]` if it is more than a few operations, or its
//! loop will not be vectorised; [`map!`] does.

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
    map_runs(&inputs, &mut outputs, Types { input: T::DTYPE, output: U::DTYPE }, cost, &|inputs, outputs| {
        vectorize!({
            // A copy of the captured values can stay in registers.
            let (function, len) = (function, outputs[0].len() / size_of::<U>());
            let mut columns: [&[T]; N] = [&[]; N];
            for (column, input) in columns.iter_mut().zip(inputs) {
                *column = &cast_slice(input)[..len];
            }
            let mut results: [&mut [U]; M] = std::array::from_fn(|_| Default::default());
            for (result, output) in results.iter_mut().zip(outputs) {
                *result = &mut cast_slice_mut(output)[..len];
            }
            for index in 0..len {
                let mut arguments = [T::zeroed(); N];
                for operand in 0..N {
                    arguments[operand] = columns[operand][index];
                }
                let values = function(arguments);
                for operand in 0..M {
                    results[operand][index] = values[operand];
                }
            }
        });
    })
}

/// `map!(out, CHEAP, T, [x, y] => x * y)` writes `out` from the tensors named `x` and `y`. In the expression, those
/// names stand for their elements, as `T`.
macro_rules! map {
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
