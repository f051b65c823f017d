//! Functions of whole sub-arrays, such as softmax, sorting and running sums.

use crate::dtype::Element;
use crate::error::Result;
use crate::layout::Axes;
use crate::parallel;
use crate::tensor::{Tensor, TensorMut, View};

/// The permutation that moves `axes` to the end.
pub fn axes_last(rank: usize, axes: &[usize]) -> Axes {
    (0..rank).filter(|axis| !axes.contains(axis)).chain(axes.iter().copied()).collect()
}

/// Calls `function` with each lane of `x`, its elements along `axes` in row-major order, and the lane of `out` to
/// write. `out` has the shape of `x` on the other axes. `cost` is the work for one element of `x`.
pub fn map<T: Element, U: Element>(
    x: &Tensor,
    axes: &[usize],
    out: &mut TensorMut,
    cost: usize,
    function: &(dyn Fn(&[T], &mut [U]) -> Result + Sync),
) -> Result {
    zip([x], axes, out, cost, &|[lane], result| function(lane, result))
}

/// Takes whole lanes one after the other, their length, and their results.
pub type RunFunction<'a, T, U> = &'a (dyn Fn(&[T], usize, &mut [U]) -> Result + Sync);

/// [`map`] over several lanes at a time, for a function that a call for each short lane would slow.
pub fn map_runs<T: Element, U: Element>(
    x: &Tensor,
    axes: &[usize],
    out: &mut TensorMut,
    cost: usize,
    function: RunFunction<T, U>,
) -> Result {
    let order = axes_last(out.rank(), axes);
    let (values, len, result_len) = (x.permute(&order).values()?, lane_len(x, axes), lane_len(out, axes));
    let work = x.len().max(out.len()).saturating_mul(cost);
    out.permute(&order).write(|results| {
        parallel::row_runs(results, result_len, work, &|first, results| {
            function(&values[first * len..][..results.len() / result_len * len], len, results)
        })
    })
}

fn lane_len(array: &View, axes: &[usize]) -> usize {
    axes.iter().map(|&axis| array.shape()[axis]).product()
}

pub type LaneFunction<'a, T, U, const N: usize> = &'a (dyn Fn([&[T]; N], &mut [U]) -> Result + Sync);

/// [`map`] over the lanes of several inputs.
pub fn zip<T: Element, U: Element, const N: usize>(
    inputs: [&Tensor; N],
    axes: &[usize],
    out: &mut TensorMut,
    cost: usize,
    function: LaneFunction<T, U, N>,
) -> Result {
    let order = axes_last(out.rank(), axes);
    let mut lanes = smallvec::SmallVec::<[_; N]>::new();
    for input in inputs {
        lanes.push((input.permute(&order).values::<T>()?, lane_len(input, axes)));
    }
    let (result_len, work) = (lane_len(out, axes), inputs[0].len().max(out.len()).saturating_mul(cost));
    out.permute(&order).write(|results| {
        parallel::rows(results, result_len, work, |index, result| {
            function(std::array::from_fn(|input| &lanes[input].0[index * lanes[input].1..][..lanes[input].1]), result)
        })
    })
}
