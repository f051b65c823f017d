//! Combining rows of updates into the rows of an array that indices name.
//!
//! Both sides count as row-major, and `updates` has a row for each index. An index beyond the last row drops its
//! update. Updates of one row apply in their order, however many threads there are.

use crate::dtype::{Element, Number, with_bits, with_number};
use crate::error::Result;
use crate::tensor::{Spec, Tensor, TensorMut};
use crate::{memory, parallel};

/// The index of an update that goes nowhere.
pub const NOWHERE: usize = usize::MAX;

/// Every thread reads all the indices, which only longer rows repay.
const SHORTEST_SHARED_ROW: usize = 16;

/// What moving one row there and back through views costs, in elements copied.
const VIEW_COST: usize = 512;

/// What becomes of a present value and its update.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combine {
    Add,
    Subtract,
    Multiply,
    Divide,
    ReverseSubtract,
    ReverseDivide,
    Assign,
    Max,
    Min,
}

type RowFunction<A, T> = fn(&mut [A], &[T]);

macro_rules! row_function {
    (|$present:pat_param, $update:ident| $value:expr) => {
        |row, updates| {
            for (place, &$update) in row.iter_mut().zip(updates) {
                let $present = *place;
                *place = $value;
            }
        }
    };
}

impl Combine {
    fn row_function<T: Number>(self) -> RowFunction<T, T> {
        match self {
            Self::Add => row_function!(|present, update| present.plus(update)),
            Self::Subtract => row_function!(|present, update| present.minus(update)),
            Self::Multiply => row_function!(|present, update| present.times(update)),
            Self::Divide => row_function!(|present, update| present.over(update)),
            Self::ReverseSubtract => row_function!(|present, update| update.minus(present)),
            Self::ReverseDivide => row_function!(|present, update| update.over(present)),
            Self::Assign => <[T]>::copy_from_slice,
            Self::Max => row_function!(|present, update| update.larger(present)),
            Self::Min => row_function!(|present, update| update.smaller(present)),
        }
    }
}

/// Combines `updates` into the rows of `out`.
pub fn scatter(combine: Combine, indices: &[usize], updates: &Tensor, out: &mut TensorMut) -> Result {
    if combine == Combine::Assign {
        let updates = updates.cast(out.dtype())?.bits();
        return with_bits!(out.dtype(), T => apply(<[T]>::copy_from_slice, indices, &updates, &mut out.bits()));
    }
    with_number!(out.dtype(), T => apply(combine.row_function::<T>(), indices, updates, out))
}

/// Whether [`scatter_few`] is quicker than copying all of `x`.
pub fn are_few(indices: &[usize], updates: &Tensor, x: &Tensor) -> bool {
    indices.len().saturating_mul(VIEW_COST).saturating_add(updates.len()) < x.len() - x.len() / 3
}

/// Writes `x` with `updates` combined into its sub-arrays over the axes after the first `leading`. It works on a copy
/// of those that change, so that `out` may be `x`, and the others are then not touched.
pub fn scatter_few(
    combine: Combine,
    indices: &[usize],
    updates: &Tensor,
    x: &Tensor,
    leading: usize,
    out: &mut TensorMut,
) -> Result {
    let mut touched = memory::collect(indices.iter().copied())?;
    touched.sort_unstable();
    touched.dedup();
    let places = memory::collect(indices.iter().map(|index| touched.partition_point(|other| other < index)))?;
    let changed = Tensor::build(&Spec::new(x.dtype(), &[&[touched.len()], &x.shape()[leading..]].concat()), |rows| {
        rows.sub_arrays(1).zip(&touched).try_for_each(|(mut row, &index)| row.assign(&x.sub_array(leading, index)))?;
        scatter(combine, &places, updates, rows)
    })?;
    out.assign(x)?;
    (0..).zip(touched).try_for_each(|(place, index)| out.sub_array(leading, index).assign(&changed.select(0, place)))
}

/// Adds `updates` to the rows of `out` in 64 bits, which keeps long sums accurate.
pub fn accumulate(indices: &[usize], updates: &Tensor, out: &mut TensorMut) -> Result {
    fn add<T: Number>() -> RowFunction<T::Wide, T> {
        row_function!(|present, update| present.plus(update.cast()))
    }
    with_number!(updates.dtype(), T => apply(add::<T>(), indices, updates, out))
}

fn apply<A: Element, T: Element>(
    function: RowFunction<A, T>,
    indices: &[usize],
    updates: &Tensor,
    out: &mut TensorMut,
) -> Result {
    if updates.is_empty() {
        return Ok(());
    }
    let (updates, row_len) = (updates.values::<T>()?, updates.len() / indices.len());
    let work = if row_len < SHORTEST_SHARED_ROW { 0 } else { updates.len() };
    out.update(|target| {
        parallel::row_runs(target, row_len, work, &|first, run| {
            let rows = first..first + run.len() / row_len;
            for (index, update) in indices.iter().zip(updates.chunks_exact(row_len)) {
                if rows.contains(index) {
                    function(&mut run[(index - first) * row_len..][..row_len], update);
                }
            }
            Ok(())
        })
    })
}
