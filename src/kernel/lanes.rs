//! Functions of whole sub-arrays, such as softmax, sorting and running sums.
//!
//! A lane is the elements along some axes, in row-major order. Lanes that do not lie like that, have another type or
//! are written in place pass through the cache a few at a time, so that no array is copied as a whole.

use std::ops::Range;

use smallvec::SmallVec;

use crate::dtype::Element;
use crate::error::Result;
use crate::layout::{Axes, Slabs};
use crate::parallel;
use crate::tensor::{Tensor, TensorMut, View};

/// How many elements are copied at a time, unless whole lanes are needed and are longer.
pub const SLAB_LEN: usize = 32 << 10;
/// Lanes that run across memory are read side by side, so as to use all of a cache line.
const ABREAST: usize = 16;

/// The permutation that moves `axes` to the end.
pub fn axes_last(rank: usize, axes: &[usize]) -> Axes {
    (0..rank).filter(|axis| !axes.contains(axis)).chain(axes.iter().copied()).collect()
}

/// Calls `function` with each lane of `x`, and the lane of `out` to write. `out` has the shape of `x` on the other
/// axes, and may be the output of an elementwise op. `cost` is the work for one element of `x`.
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
    let len = lane_len(x, axes);
    let result_len = lane_len(out, axes);
    zip_runs([x], axes, out, cost, &|[lanes], results| {
        function(&lanes[..results.len() / result_len * len], len, results)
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
    let lens = inputs.map(|input| lane_len(input, axes));
    let result_len = lane_len(out, axes);
    zip_runs(inputs, axes, out, cost, &|runs, results| {
        results.chunks_mut(result_len).enumerate().try_for_each(|(lane, result)| {
            function(std::array::from_fn(|input| &runs[input][lane * lens[input]..][..lens[input]]), result)
        })
    })
}

/// Whether the lanes can be read and written where they lie.
pub fn are_slices<T: Element, U: Element>(inputs: &[&Tensor], axes: &[usize], out: &mut TensorMut) -> bool {
    let order = axes_last(out.rank(), axes);
    out.permute(&order).lends_slice::<U>() && inputs.iter().all(|input| input.permute(&order).as_slice::<T>().is_some())
}

/// Calls `function` with runs of results, and with each input from the matching lane on.
fn zip_runs<T: Element, U: Element, const N: usize>(
    inputs: [&Tensor; N],
    axes: &[usize],
    out: &mut TensorMut,
    cost: usize,
    function: LaneFunction<T, U, N>,
) -> Result {
    let lens = inputs.map(|input| lane_len(input, axes));
    let result_len = lane_len(out, axes);
    let run = |inputs: &[Tensor], out: &mut TensorMut| {
        let work = inputs[0].len().max(out.len()).saturating_mul(cost);
        out.write_from::<T, U, N>(std::array::from_fn(|input| &inputs[input]), |values, results| {
            parallel::row_runs(results, result_len, work, &|first, results| {
                function(std::array::from_fn(|input| &values[input][first * lens[input]..]), results)
            })
        })
    };
    let is_small = inputs[0].len().max(out.len()) <= SLAB_LEN || out.is_empty();
    let (at_once, order) = (is_small || are_slices::<T, U>(&inputs, axes, out), axes_last(out.rank(), axes));
    let permuted = inputs.map(|input| input.permute(&order));
    let mut out = out.permute(&order);
    if at_once {
        return run(&permuted, &mut out);
    }
    by_slabs(&permuted, order.len() - axes.len(), &mut out, cost, &run)
}

type SlabFunction<'a> = &'a (dyn Fn(&[Tensor], &mut TensorMut) -> Result + Sync);

/// Calls `function` with a few lanes at a time, which follow the first `leading` axes.
fn by_slabs(inputs: &[Tensor], leading: usize, out: &mut TensorMut, cost: usize, function: SlabFunction) -> Result {
    let inputs = inputs.iter().map(|input| out.safe_to_read(input)).collect::<Result<SmallVec<[_; 2]>>>()?;
    let count = out.shape()[..leading].iter().product::<usize>();
    let len = inputs[0].len().max(out.len());
    let abreast = abreast(&inputs[0], leading).max(abreast(out, leading)).min(count / ABREAST);
    let slabs = Slabs::new(&out.shape()[..leading], (SLAB_LEN / (len / count)).max(abreast));
    parallel::each(out.slabs(&slabs), len.saturating_mul(cost), |(slices, mut out)| {
        function(&inputs.iter().map(|input| input.slice_axes(&slices)).collect::<SmallVec<[_; 2]>>(), &mut out)
    })
}

/// How many of the lanes after the first `leading` axes to read side by side.
fn abreast(array: &View, leading: usize) -> usize {
    let innermost = array.layout().strides()[leading..].iter().rfind(|&&stride| stride != 0);
    if innermost.is_some_and(|stride| stride.unsigned_abs() > 1) { ABREAST } else { 1 }
}

/// Some consecutive lanes.
pub struct Group<'a> {
    /// Their row-major numbers.
    pub lanes: Range<usize>,
    elements: Tensor<'a>,
    leading: usize,
}

impl<'a> Group<'a> {
    pub fn lane_len(&self) -> usize {
        self.elements.len() / self.lanes.len()
    }

    /// Consecutive ranges of positions, each with a small view of the elements at these positions, lane by lane.
    pub fn segments(&self) -> impl Iterator<Item = (Range<usize>, Tensor<'a>)> {
        let (outer, inner) = self.elements.shape().split_at(self.leading);
        let slabs = Slabs::new(inner, SLAB_LEN / self.lanes.len());
        (0..slabs.count()).map(move |index| {
            let (positions, mut slices) = slabs.get(index);
            slices.insert_many(0, outer.iter().map(|&size| (0..size).into()));
            (positions, self.elements.slice_axes(&slices))
        })
    }
}

/// For a function that needs only a segment of a lane at a time, so that lanes of any length take little memory.
/// Calls it with groups of the lanes of `x`, which is not empty, and with their equal shares of `results`.
pub fn summarise<R: Send>(
    x: &Tensor,
    axes: &[usize],
    mut results: &mut [R],
    cost: usize,
    function: &(dyn Fn(&Group, &mut [R]) -> Result + Sync),
) -> Result {
    let len = lane_len(x, axes);
    let leading = x.rank() - axes.len();
    let work = x.len().saturating_mul(cost);
    let (x, count) = (x.permute(&axes_last(x.rank(), axes)), x.len() / len);
    let most = (SLAB_LEN / len).min(parallel::piece_len(count, work)).max(abreast(&x, leading));
    let slabs = Slabs::new(&x.shape()[..leading], most);
    let share = results.len() / count;
    let groups = (0..slabs.count()).map(|index| {
        let (lanes, slices) = slabs.get(index);
        let own = results.split_off_mut(..lanes.len() * share).expect("each lane has its share");
        (Group { lanes, elements: x.slice_axes(&slices), leading }, own)
    });
    parallel::each(groups, work, |(group, results)| function(&group, results))
}
