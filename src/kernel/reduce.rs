//! The one driver of reductions.
//!
//! It reads along memory, whichever axes are reduced. The order of combining depends on the shapes and strides
//! alone, so a result is the same for any number of threads and on every CPU level.

use std::ops::Range;

use smallvec::SmallVec;

use super::map::{pick, sliced};
use crate::dtype::{Element, Number};
use crate::error::Result;
use crate::layout::{self, Axes, Layout, Loop, Nest, Shape};
use crate::memory::{self, Buffer};
use crate::parallel;
use crate::simd::{vectorize, without_mask};
use crate::tensor::{Runs, Spec, Tensor};

/// Independent accumulators, enough to hide the latency of vector additions.
const LANES: usize = 16;
/// The fewest elements in a segment of a long reduction, which threads can take separately.
const SEGMENT_LEN: usize = 32 << 10;
/// Segments are made only until there are this many pieces of work.
const ENOUGH_PIECES: usize = 64;
/// Rows shorter than this leave a vector loop idle.
const NARROW: usize = 64;
/// The totals of this many columns stay in the L1 cache.
const WIDEST_COLUMNS: usize = 3072;
const CHUNK: usize = Runs::<u8>::MAX_LEN;

/// Combines `term` of the elements of `inputs`, which broadcast to the first one's shape, along `axes`. The result
/// keeps those axes with size 1. `combine` must be associative and commutative, apart from rounding; it takes the
/// new term first.
pub fn reduce<T: Element, A: Number, const N: usize>(
    inputs: [&Tensor; N],
    axes: &[usize],
    identity: A,
    term: impl Fn([T; N]) -> A + Copy + Sync,
    combine: impl Fn(A, A) -> A + Copy + Sync,
) -> Result<Tensor<'static>> {
    let fold = |runs: [&[T]; N], len: usize, totals: &mut [A]| {
        vectorize!(for (row, total) in totals.iter_mut().enumerate() {
            *total = fold(sliced(runs, row * len..(row + 1) * len), *total, identity, term, combine);
        });
    };
    let fold_into = |runs: [&[T]; N], totals: &mut [A]| {
        vectorize!({
            let (term, runs) = (term, runs);
            let len = totals.len();
            let stored = without_mask();
            for (index, total) in (0..len).zip(totals) {
                *total = stored(combine(term(pick(runs, len, index)), *total));
            }
        });
    };
    let merge = |partial: &[A], totals: &mut [A]| {
        for row in partial.chunks(totals.len()) {
            totals.iter_mut().zip(row).for_each(|(total, &part)| *total = combine(part, *total));
        }
    };
    Reduction { inputs, identity, fold: &fold, fold_into: &fold_into, merge: &merge }.run(axes)
}

/// Combines `total` with the terms of dense runs. Call it under [`vectorize!`].
#[inline(always)]
pub fn fold<T: Element, A: Number, const N: usize>(
    runs: [&[T]; N],
    mut total: A,
    identity: A,
    term: impl Fn([T; N]) -> A,
    combine: impl Fn(A, A) -> A,
) -> A {
    let len = runs[0].len();
    let whole = len - len % LANES;
    if whole > 0 {
        let mut lanes = [identity; LANES];
        for start in (0..whole).step_by(LANES) {
            let runs = sliced(runs, start..start + LANES);
            for (index, lane) in lanes.iter_mut().enumerate() {
                *lane = combine(term(pick(runs, LANES, index)), *lane);
            }
        }
        // Through memory, or the compiler shapes the loop above for this tree and splits its vectors.
        let mut lanes = std::hint::black_box(lanes);
        for width in [8, 4, 2, 1] {
            for index in 0..width {
                lanes[index] = combine(lanes[index + width], lanes[index]);
            }
        }
        total = combine(lanes[0], total);
    }
    for index in whole..len {
        total = combine(term(pick(runs, len, index)), total);
    }
    total
}

/// Combines each total with the next row of this length.
type Fold<'a, T, A, const N: usize> = &'a (dyn Fn([&[T]; N], usize, &mut [A]) + Sync);
/// Combines each total with the next element.
type FoldInto<'a, T, A, const N: usize> = &'a (dyn Fn([&[T]; N], &mut [A]) + Sync);
/// Combines the totals with each row of partial results.
type Merge<'a, A> = &'a (dyn Fn(&[A], &mut [A]) + Sync);

struct Reduction<'a, T, A, const N: usize> {
    inputs: [&'a Tensor<'a>; N],
    identity: A,
    fold: Fold<'a, T, A, N>,
    fold_into: FoldInto<'a, T, A, N>,
    merge: Merge<'a, A>,
}

/// The loops of a reduction. Each result takes `steps` steps, which read a chunk of `run` each.
struct Walk {
    kept: Nest,
    reduced: Nest,
    /// The fastest loop, taken out of one of the nests.
    run: Loop,
    run_is_reduced: bool,
    steps: usize,
}

impl Walk {
    /// `kept_axes` come in the order of the first layout's memory, which the results then share.
    fn new(layouts: &[&Layout], kept_axes: &[usize], axes: &[usize]) -> Self {
        let shape = layouts[0].shape();
        let mut kept = Nest::in_order(shape, kept_axes.iter().copied(), layouts);
        let mut reduced = Nest::new(shape, axes.iter().copied(), layouts);
        let run_is_reduced = inner_cost(&reduced) <= inner_cost(&kept);
        let run = if run_is_reduced { reduced.take_inner() } else { kept.take_inner() };
        let steps = reduced.count() * if run_is_reduced { run.len.div_ceil(CHUNK) } else { 1 };
        Self { kept, reduced, run, run_is_reduced, steps }
    }
}

/// Roughly what an element costs if the nest's innermost loop is the run. A dense run is best, unless it is so short
/// that starting it costs more than a strided one would.
fn inner_cost(nest: &Nest) -> usize {
    const DENSE_ELEMENT: usize = 8;
    /// A strided element costs as many dense ones as its stride skips, from a gather's cost up to a cache line's.
    const STRIDED_FACTORS: [usize; 2] = [3, 16];
    const START_OF_RUN: usize = 50 * DENSE_ELEMENT;

    let Some(inner) = nest.loops().last() else { return usize::MAX };
    let [least, most] = STRIDED_FACTORS;
    let factor = if inner.strides[0] == 1 { 1 } else { inner.strides[0].unsigned_abs().clamp(least, most) };
    factor * DENSE_ELEMENT + START_OF_RUN / inner.len
}

/// The length of the segments of `len` elements, in whole rows. It follows from the sizes alone.
fn segment_len(len: usize, row_len: usize) -> usize {
    len.div_ceil((len / SEGMENT_LEN).clamp(1, ENOUGH_PIECES)).next_multiple_of(row_len)
}

impl<T: Element, A: Number, const N: usize> Reduction<'_, T, A, N> {
    fn run(&self, axes: &[usize]) -> Result<Tensor<'static>> {
        let x = self.inputs[0];
        self.inputs[1..].iter().try_for_each(|input| input.expect_broadcasts_to(x.shape()))?;
        self.inputs.iter().try_for_each(|input| input.expect_values())?;
        let spec = || Spec::new(A::DTYPE, &layout::reduced(x.shape(), axes, true));
        if x.is_empty() {
            return Tensor::scalar(self.identity)?.broadcast(&spec().shape);
        }
        if let Some(slices) = self.slices() {
            let len = axes.iter().map(|&axis| x.shape()[axis]).product();
            if axes.iter().all(|axis| axis + axes.len() >= x.rank()) && (2..SEGMENT_LEN).contains(&len) {
                return Tensor::build(&spec(), |out| out.write(|totals| self.fold_rows(slices, len, totals)));
            }
            if len == x.len() {
                return Tensor::build(&spec(), |out| out.write(|total| self.fold_all(slices, total)));
            }
            if axes.iter().all(|&axis| axis < axes.len()) && x.len() / len <= WIDEST_COLUMNS && len > 1 {
                return Tensor::build(&spec(), |out| out.write(|totals| self.fold_columns(slices, totals)));
            }
        }
        let kept_axes: Axes = x.layout().memory_order().into_iter().filter(|axis| !axes.contains(axis)).collect();
        let stored_shape: Shape = kept_axes.iter().map(|&axis| x.shape()[axis]).collect();

        let stored = Tensor::build(&Spec::new(A::DTYPE, &stored_shape), |out| {
            out.write(|totals| {
                totals.fill(self.identity);
                let layouts: SmallVec<[&Layout; 3]> = self.inputs.iter().map(|input| input.layout()).collect();
                self.accumulate(&Walk::new(&layouts, &kept_axes, axes), totals)
            })
        })?;
        let mut back: Axes = (0..kept_axes.len()).collect();
        back.sort_by_key(|&index| kept_axes[index]);
        stored.permute(&back).reshape(&layout::reduced(x.shape(), axes, true))
    }

    /// The inputs, if they are all row-major, and need no conversion and no broadcasting.
    fn slices(&self) -> Option<[&[T]; N]> {
        let mut slices: [&[T]; N] = [&[]; N];
        for (slice, input) in slices.iter_mut().zip(self.inputs) {
            *slice = input.as_slice().filter(|values| values.len() == self.inputs[0].len())?;
        }
        Some(slices)
    }

    /// For rows that are too short to cut.
    fn fold_rows(&self, rows: [&[T]; N], len: usize, totals: &mut [A]) -> Result {
        parallel::row_runs(totals, 1, rows[0].len(), &|first, totals| {
            totals.fill(self.identity);
            (self.fold)(sliced(rows, first * len..rows[0].len()), len, totals);
            Ok(())
        })
    }

    fn fold_all(&self, values: [&[T]; N], total: &mut [A]) -> Result {
        let len = values[0].len();
        let segment_len = segment_len(len, LANES);
        let mut partial = Buffer::filled(len.div_ceil(segment_len), self.identity)?;
        parallel::rows(&mut partial, 1, len, |segment, total| {
            let own = segment * segment_len..len.min((segment + 1) * segment_len);
            (self.fold)(sliced(values, own.clone()), own.len(), total);
            Ok(())
        })?;
        total.fill(self.identity);
        (self.merge)(&partial, total);
        Ok(())
    }

    /// Reads whole rows in order. Several count as one if they are too short for a vector loop.
    fn fold_columns(&self, rows: [&[T]; N], totals: &mut [A]) -> Result {
        let len = rows[0].len();
        let width = totals.len();
        let joined = if width < NARROW { (len / width).isqrt().min(4 * NARROW / width).next_multiple_of(8) } else { 1 };
        let wide = width * joined;
        let segment_len = segment_len(len, wide);
        let mut partial = Buffer::filled(len.div_ceil(segment_len) * wide, self.identity)?;
        parallel::rows(&mut partial, wide, len, |segment, totals| {
            for start in (segment * segment_len..len.min((segment + 1) * segment_len)).step_by(wide) {
                (self.fold_into)(sliced(rows, start..len), &mut totals[..wide.min(len - start)]);
            }
            Ok(())
        })?;
        totals.fill(self.identity);
        (self.merge)(&partial, totals);
        Ok(())
    }

    fn accumulate(&self, walk: &Walk, totals: &mut [A]) -> Result {
        let len = self.inputs[0].len();
        let results = totals.len();
        let pieces = if walk.run_is_reduced { results } else { results.div_ceil(CHUNK) };
        let segments = (len / pieces / SEGMENT_LEN).min(ENOUGH_PIECES / pieces).clamp(1, walk.steps);
        if segments == 1 {
            let unit = if walk.run_is_reduced { 1 } else { CHUNK };
            let piece = parallel::piece_len(results.div_ceil(unit), len) * unit;
            let pieces = totals.chunks_mut(piece).enumerate();
            return parallel::each(pieces, len, |(index, totals)| {
                self.take_steps(walk, 0..walk.steps, index * piece, totals)
            });
        }

        let mut partial = Buffer::filled(segments * results, self.identity)?;
        parallel::each(partial.chunks_mut(results).enumerate(), len, |(segment, totals)| {
            self.take_steps(walk, walk.steps * segment / segments..walk.steps * (segment + 1) / segments, 0, totals)
        })?;
        (self.merge)(&partial, totals);
        Ok(())
    }

    /// Takes `steps` for the results from number `first` on.
    fn take_steps(&self, walk: &Walk, steps: Range<usize>, first: usize, totals: &mut [A]) -> Result {
        memory::with_scratch(N * Runs::<T>::SCRATCH_LEN, |scratch| {
            let mut slots = scratch.chunks_mut(Runs::<T>::SCRATCH_LEN);
            let mut readers: [Runs<T>; N] = std::array::from_fn(|operand| {
                Runs::new(
                    self.inputs[operand],
                    walk.run.strides[operand],
                    slots.next().expect("there is a slot for each input"),
                )
            });
            let chunks = walk.run.len.div_ceil(CHUNK);
            let mut result = first;
            let mut totals = totals;
            while !totals.is_empty() {
                if walk.run_is_reduced {
                    let base = walk.kept.offsets(result);
                    for step in steps.clone() {
                        let (outer, start) =
                            if chunks == 1 { (step, 0) } else { (step / chunks, step % chunks * CHUNK) };
                        let runs = read(&mut readers, walk, base, outer, start..walk.run.len.min(start + CHUNK));
                        (self.fold)(runs, runs[0].len(), &mut totals[..1]);
                    }
                    (result, totals) = (result + 1, &mut totals[1..]);
                } else {
                    let base = walk.kept.offsets(result / walk.run.len);
                    let start = result % walk.run.len;
                    let len = CHUNK.min(walk.run.len - start).min(totals.len());
                    for step in steps.clone() {
                        (self.fold_into)(read(&mut readers, walk, base, step, start..start + len), &mut totals[..len]);
                    }
                    (result, totals) = (result + len, &mut totals[len..]);
                }
            }
            Ok(())
        })
    }
}

#[inline]
fn read<'r, T: Element, const N: usize>(
    readers: &'r mut [Runs<T>; N],
    walk: &Walk,
    base: [isize; layout::MAX_OPERANDS],
    outer: usize,
    range: Range<usize>,
) -> [&'r [T]; N] {
    let offsets = walk.reduced.offsets(outer);
    let mut runs: [&[T]; N] = [&[]; N];
    for (operand, reader) in readers.iter_mut().enumerate() {
        let offset = base[operand] + offsets[operand] + range.start as isize * walk.run.strides[operand];
        runs[operand] = reader.read(offset, range.len());
    }
    runs
}

/// `sum!(axes, T, [x, y] => x * y)` adds up an expression of the tensors' elements, as [`map!`](super::map::map) sees
/// them. Floats are added as `f64`, which keeps sums of any length accurate.
macro_rules! sum {
    ($axes:expr, $T:ty, [$($name:ident),+] => $term:expr) => {
        $crate::kernel::reduce::reduce::<$T, _, _>(
            [$(&$name),+],
            $axes,
            $crate::dtype::Number::ZERO,
            #[inline(always)]
            move |[$($name),+]| $crate::kernel::reduce::widen($term),
            $crate::dtype::Number::plus,
        )
    };
}

pub(crate) use sum;

#[inline(always)]
pub fn widen<T: Number>(value: T) -> T::Wide {
    value.cast()
}
