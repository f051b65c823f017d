//! Sorting lanes, and selecting by rank.

use std::cmp::Ordering;

use bytemuck::cast_slice_mut;
use num_traits::PrimInt;

use super::{lanes, map::COSTLY};
use crate::dtype::{DType, Number};
use crate::error::Result;
use crate::memory::Buffer;
use crate::parallel;
use crate::tensor::{Tensor, TensorMut};

/// The work of sorting, for each element, in the units of [`parallel`].
const WORK_PER_ELEMENT: usize = 16;

/// NaN comes last in either direction.
pub fn sort<T: Number>(values: &mut [T], descending: bool) -> Result {
    let values = ordered_part(values);
    match T::DTYPE {
        DType::F32 => sort_by_bits::<i32>(cast_slice_mut(values))?,
        DType::F64 => sort_by_bits::<i64>(cast_slice_mut(values))?,
        DType::I32 => sort_integers::<i32>(cast_slice_mut(values))?,
        DType::I64 => sort_integers::<i64>(cast_slice_mut(values))?,
        _ => sort_integers::<u64>(cast_slice_mut(values))?,
    }
    if descending {
        values.reverse();
    }
    Ok(())
}

/// Sorts floats as integers, which compare more quickly. Only a negative float's bits count the wrong way.
fn sort_by_bits<I: PrimInt + Send>(bits: &mut [I]) -> Result {
    let flip_negatives = |bits: &mut [I]| {
        bits.iter_mut().for_each(|bits| *bits = if *bits < I::zero() { *bits ^ I::max_value() } else { *bits });
    };
    flip_negatives(bits);
    sort_integers(bits)?;
    flip_negatives(bits);
    Ok(())
}

/// Threads take the halves on either side of the median.
fn sort_integers<I: PrimInt + Send>(values: &mut [I]) -> Result {
    let work = values.len().saturating_mul(WORK_PER_ELEMENT);
    if parallel::free_threads_for(work) == 1 {
        values.sort_unstable();
        return Ok(());
    }
    let (lower, _, upper) = values.select_nth_unstable(values.len() / 2);
    parallel::each([lower, upper].into_iter(), work, sort_integers)
}

/// Writes the element that [`sort`] would put at position `n` of each lane. `out` keeps the axes with size 1.
pub fn nth_along<T: Number>(x: &Tensor, axes: &[usize], n: usize, descending: bool, out: &mut TensorMut) -> Result {
    lanes::map_runs(x, axes, out, COSTLY, &|lanes: &[T], len, results: &mut [T]| {
        let mut copy = Buffer::dirty(len)?;
        for (lane, result) in lanes.chunks_exact(len).zip(results) {
            copy.copy_from_slice(lane);
            *result = nth(&mut copy, n, descending);
        }
        Ok(())
    })
}

fn nth<T: Number>(values: &mut [T], n: usize, descending: bool) -> T {
    let ordered = ordered_part(values);
    if n >= ordered.len() {
        return values[n];
    }
    *ordered.select_nth_unstable_by(if descending { ordered.len() - 1 - n } else { n }, compare).1
}

/// Moves NaN to the end, and returns what comes before.
fn ordered_part<T: Number>(values: &mut [T]) -> &mut [T] {
    let mut ordered = values.len();
    for index in (0..values.len()).rev() {
        if values[index].is_unordered() {
            ordered -= 1;
            values.swap(index, ordered);
        }
    }
    &mut values[..ordered]
}

fn compare<T: Number>(a: &T, b: &T) -> Ordering {
    if a < b { Ordering::Less } else { (a > b).cmp(&false) }
}

#[cfg(test)]
mod tests {
    use super::sort;

    #[test]
    fn sorts_floats_of_either_sign_with_nan_last() {
        let specials = [f32::NAN, f32::INFINITY, -0.0, 0.0, f32::NEG_INFINITY, -1e-40, -f32::NAN];
        let mut values: Vec<f32> =
            (0..50_000).map(|index| (index * 7919 % 10_007 - 5000) as f32).chain(specials).collect();
        let mut expected: Vec<f32> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        expected.sort_by(|a, b| b.total_cmp(a));
        sort(&mut values, true).unwrap();
        let (ordered, rest) = values.split_at(expected.len());
        assert!(ordered == expected && rest.iter().all(|value| value.is_nan()));
    }
}
