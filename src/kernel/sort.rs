//! Sorting lanes, and selecting by rank.

use std::cmp::Ordering;

use super::{lanes, map::COSTLY};
use crate::dtype::Number;
use crate::error::Result;
use crate::memory::Buffer;
use crate::tensor::{Tensor, TensorMut};

/// NaN comes last in either direction.
pub fn sort<T: Number>(values: &mut [T], descending: bool) {
    let values = ordered_part(values);
    values.sort_unstable_by(compare);
    if descending {
        values.reverse();
    }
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
