//! The reductions that several ops offer. Each keeps the reduced axes with size 1, and returns a wide type that the
//! op then rounds once.

use std::hint::select_unpredictable;

use super::lanes;
use super::map::map;
use super::reduce::{fold, reduce, sum, widen};
use crate::dtype::{Bool, DType, Number, with_number, with_real};
use crate::error::Result;
use crate::layout;
use crate::simd::vectorize;
use crate::tensor::{Spec, Tensor, TensorMut};

pub type Reduced = Result<Tensor<'static>>;

/// The type in which to read values for a result that is a fraction.
pub fn real_type(x: &Tensor) -> DType {
    if x.dtype().compute() == DType::F32 { DType::F32 } else { DType::F64 }
}

/// How many elements go into each result.
pub fn reduced_len(x: &Tensor, axes: &[usize]) -> usize {
    axes.iter().map(|&axis| x.shape()[axis]).product()
}

pub fn every_axis(x: &Tensor) -> layout::Axes {
    (0..x.rank()).collect()
}

/// Applies a last step to the results of a reduction.
pub fn finish(totals: &Tensor, function: impl Fn(f64) -> f64 + Copy + Sync) -> Reduced {
    Tensor::build(&totals.spec().with_dtype(DType::F64), |out| map!(out, CHEAP, f64, [totals] => function(totals)))
}

/// Whether the sums would run along many short rows, so that it is quicker to add up the first axis beforehand.
fn adds_planes_first(x: &Tensor, axes: &[usize]) -> bool {
    const MANY_PLANES: usize = 16;
    const SHORT_ROW: usize = 128;
    if axes.len() < 2 || axes.len() == x.rank() || !axes.contains(&0) || x.shape()[0] < MANY_PLANES {
        return false;
    }
    let row = (0..x.rank()).rev().take_while(|axis| axes.contains(axis)).map(|axis| x.shape()[axis]);
    (2..SHORT_ROW).contains(&row.product()) && x.layout().is_dense(layout::Order::C)
}

pub fn total(x: &Tensor, axes: &[usize]) -> Reduced {
    if adds_planes_first(x, axes) {
        return total(&total(x, &[0])?, axes);
    }
    with_number!(x.dtype(), T => sum!(axes, T, [x] => x))
}

/// Sums a gradient down to `shape`, from which its array was broadcast.
pub fn total_to_shape<'a>(x: &Tensor<'a>, shape: &[usize]) -> Result<Tensor<'a>> {
    Tensor::constant(x.dtype().compute(), shape, 0.0)?.expect_broadcasts_to(x.shape())?;
    let added = x.rank() - shape.len();
    let stretched = |&axis: &usize| x.shape()[axis] != axis.checked_sub(added).map_or(1, |own| shape[own]);
    let axes: layout::Axes = (0..x.rank()).filter(stretched).collect();
    if axes.is_empty() { x.reshape(shape) } else { total(x, &axes)?.reshape(shape) }
}

pub fn abs_total(x: &Tensor, axes: &[usize]) -> Reduced {
    with_number!(x.dtype(), T => sum!(axes, T, [x] => x.magnitude()))
}

pub fn product(x: &Tensor, axes: &[usize]) -> Reduced {
    with_number!(x.dtype(), T => reduce([x], axes, Number::ONE, |[x]: [T; 1]| widen(x), Number::times))
}

/// Skips NaN.
pub fn max(x: &Tensor, axes: &[usize]) -> Reduced {
    with_number!(x.dtype(), T => reduce([x], axes, T::LOWEST, |[x]: [T; 1]| x, Number::larger))
}

/// Skips NaN.
pub fn min(x: &Tensor, axes: &[usize]) -> Reduced {
    with_number!(x.dtype(), T => reduce([x], axes, T::HIGHEST, |[x]: [T; 1]| x, Number::smaller))
}

pub fn abs_max(x: &Tensor, axes: &[usize]) -> Reduced {
    with_number!(x.dtype(), T => reduce([x], axes, T::ZERO, |[x]: [T; 1]| x.magnitude(), Number::larger))
}

pub fn abs_min(x: &Tensor, axes: &[usize]) -> Reduced {
    with_number!(x.dtype(), T => reduce([x], axes, T::HIGHEST, |[x]: [T; 1]| x.magnitude(), Number::smaller))
}

pub fn count_zeros(x: &Tensor, axes: &[usize]) -> Reduced {
    with_real!(real_type(x), T => sum!(axes, T, [x] => i64::from(x == 0.0)))
}

/// NaN counts.
pub fn count_non_zeros(x: &Tensor, axes: &[usize]) -> Reduced {
    with_real!(real_type(x), T => sum!(axes, T, [x] => i64::from(x != 0.0)))
}

pub fn mean(x: &Tensor, axes: &[usize]) -> Reduced {
    let len = reduced_len(x, axes) as f64;
    finish(&total(x, axes)?, |total| total / len)
}

pub fn dot(x: &Tensor, y: &Tensor, axes: &[usize]) -> Reduced {
    with_real!(real_type(x), T => sum!(axes, T, [x, y] => widen(x) * widen(y)))
}

pub fn squared_norm(x: &Tensor, axes: &[usize]) -> Reduced {
    with_real!(real_type(x), T => sum!(axes, T, [x] => widen(x) * widen(x)))
}

pub fn squared_distance(x: &Tensor, y: &Tensor, axes: &[usize]) -> Reduced {
    with_real!(real_type(x), T => sum!(axes, T, [x, y] => (widen(x) - widen(y)).powi(2)))
}

/// The mean and the variance, in two passes. With one element, the corrected variance is 0.
pub fn moments(x: &Tensor, axes: &[usize], bias_corrected: bool) -> Result<[Tensor<'static>; 2]> {
    let len = reduced_len(x, axes) as f64;
    let mean = mean(x, axes)?;
    // The deviations are taken from the mean as rounded to the type of `x`; `shift` accounts for that exactly.
    let centre = mean.cast(real_type(x))?;
    let squares = if adds_planes_first(x, axes) {
        let plane = centre.broadcast(&layout::reduced(x.shape(), &[0], true))?.dense(centre.dtype())?;
        total(&squared_distance(x, &plane, &[0])?, axes)?
    } else {
        squared_distance(x, &centre, axes)?
    };
    let divisor = if bias_corrected && len > 1.0 { len - 1.0 } else { len };
    let variance = Tensor::build(&mean.spec(), |out| {
        map!(out, CHEAP, f64, [squares, mean, centre] => {
            let shift = mean - centre;
            0.0.larger(squares - len * shift * shift) / divisor
        })
    })?;
    Ok([mean, variance])
}

pub fn variance(x: &Tensor, axes: &[usize], bias_corrected: bool) -> Reduced {
    moments(x, axes, bias_corrected).map(|[_, variance]| variance)
}

/// What [`position_of`] looks for.
#[derive(Clone, Copy)]
pub enum Extreme {
    Max,
    Min,
    AbsMax,
    AbsMin,
}

/// Writes the row-major position of the first extreme within each sub-array over `axes`, skipping NaN. `out` keeps
/// those axes with size 1.
pub fn position_of(extreme: Extreme, x: &Tensor, axes: &[usize], out: &mut TensorMut) -> Result {
    with_number!(x.dtype(), T => {
        if x.len() <= lanes::SLAB_LEN || lanes::are_slices::<T, i64>(&[x], axes, out) {
            return lanes::map_runs(x, axes, out, 1, &|lanes: &[T], len, positions| {
                extreme.locate(lanes, len, positions);
                Ok(())
            });
        }
        out.write(|positions| {
            lanes::summarise(x, axes, positions, 2, &|group, positions| extreme.locate_in_segments::<T>(group, positions))
        })
    })
}

impl Extreme {
    fn locate<T: Number>(self, lanes: &[T], len: usize, positions: &mut [i64]) {
        match self {
            Self::Max => first_bests(lanes, len, positions, T::LOWEST, |x| x, T::larger),
            Self::Min => first_bests(lanes, len, positions, T::HIGHEST, |x| x, T::smaller),
            Self::AbsMax => first_bests(lanes, len, positions, T::ZERO, T::magnitude, T::larger),
            Self::AbsMin => first_bests(lanes, len, positions, T::HIGHEST, T::magnitude, T::smaller),
        }
    }

    fn locate_in_segments<T: Number>(self, group: &lanes::Group, positions: &mut [i64]) -> Result {
        let (mut winners, mut found) = (Vec::<[T; 2]>::new(), Vec::new());
        for (range, segment) in group.segments() {
            let values = segment.values::<T>()?;
            let len = range.len();
            if range.start == 0 {
                self.locate(&values, len, positions);
                if len < group.lane_len() {
                    winners.extend(values.chunks(len).zip(&*positions).map(|(lane, &at)| [lane[at as usize]; 2]));
                }
                continue;
            }
            // Each lane's winner so far meets that of this segment, as a lane of two.
            found.resize(2 * positions.len(), 0);
            let (places, verdicts) = found.split_at_mut(positions.len());
            self.locate(&values, len, places);
            for ((pair, lane), &place) in winners.iter_mut().zip(values.chunks(len)).zip(&*places) {
                pair[1] = lane[place as usize];
            }
            self.locate(winners.as_flattened(), 2, verdicts);
            for lane in (0..positions.len()).filter(|&lane| verdicts[lane] == 1) {
                (winners[lane][0], positions[lane]) = (winners[lane][1], range.start as i64 + places[lane]);
            }
        }
        Ok(())
    }
}

/// A boolean array that is true where [`position_of`] points.
pub fn mask_of(extreme: Extreme, x: &Tensor, axes: &[usize]) -> Result<Tensor<'static>> {
    Tensor::build(&Spec::new(DType::Bool, x.shape()), |mask| {
        let spec = Spec::new(DType::I64, &layout::reduced(x.shape(), axes, true));
        let positions = Tensor::build(&spec, |positions| position_of(extreme, x, axes, positions))?;
        lanes::map(&positions, axes, mask, 1, &|position: &[i64], lane: &mut [Bool]| {
            lane.fill(Bool::new(false));
            lane[position[0] as usize] = Bool::new(true);
            Ok(())
        })
    })
}

/// In a long lane, vectors find the best key and the first block that has it, and only there the element is sought.
fn first_bests<T: Number>(
    lanes: &[T],
    len: usize,
    positions: &mut [i64],
    worst: T,
    key: impl Fn(T) -> T,
    better: impl Fn(T, T) -> T,
) {
    const BLOCK: usize = 32;
    const SHORT: usize = 16;
    if len < SHORT {
        for (index, position) in positions.iter_mut().enumerate() {
            // Backwards, so that the first of equals wins; and without a branch, which would often be mispredicted.
            let step = |(best, first), (place, &x)| {
                let best = better(key(x), best);
                (best, select_unpredictable(key(x) == best, place, first))
            };
            *position = lanes[index * len..][..len].iter().enumerate().rfold((worst, 0), step).1 as i64;
        }
        return;
    }
    vectorize!(for (lane, position) in lanes.chunks_exact(len).zip(positions) {
        let best = fold([lane], worst, worst, |[x]| key(x), &better);
        let has_best = |block: &[T]| block.iter().fold(false, |found, &x| found | (key(x) == best));
        let start = lane.chunks(BLOCK).position(has_best).map_or(0, |block| block * BLOCK);
        *position = (start + lane[start..].iter().position(|&x| key(x) == best).unwrap_or(0)) as i64;
    });
}
