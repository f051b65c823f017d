//! Pooling over images `[batch, channels, ...]` with one to three further axes.
//!
//! Planes are pooled side by side, each in a lane of the vectors, so that any window vectorises. Unless the channels
//! come last, a group of planes is transposed for that while it is in the cache.

use std::hint::select_unpredictable;

use super::sweep::{Sweep, group};
use super::taps::{Pixel, Taps};
use super::{Span, add};
use crate::dtype::{Number, Real, with_number, with_real};
use crate::error::Result;
use crate::kernel::statistics::real_type;
use crate::layout::{Axes, Grid, Order, Slice};
use crate::memory::{self, Buffer};
use crate::parallel;
use crate::simd::vectorize;
use crate::tensor::{Tensor, TensorMut};

const FEWEST_LANES: usize = 16;
const MOST_LANES: usize = 64;
/// The elements that a group of planes should not exceed.
const GROUP_LEN: usize = 48 << 10;

#[derive(Clone, Copy)]
pub enum Pooling {
    Max,
    Average { counts_padding: bool },
    Norm { power: f64 },
}

/// Takes the inputs and the output as `[..., images, channels]`, and the number of planes.
type GroupFunction<'a, const N: usize> = &'a (dyn Fn([Tensor; N], &mut TensorMut, usize) -> Result + Sync);

fn for_each_group<const N: usize>(
    inputs: [&Tensor; N],
    out: &mut TensorMut,
    taps: &Taps,
    body: GroupFunction<N>,
) -> Result {
    let x = inputs[0];
    let [images, channels] = [out.shape()[0], out.shape()[1]];
    let lanes = match x.layout().strides()[1] {
        1 if channels >= FEWEST_LANES => channels,
        _ => (GROUP_LEN / taps.inputs.max(1)).clamp(FEWEST_LANES, MOST_LANES) / FEWEST_LANES * FEWEST_LANES,
    };
    let grid = Grid { sizes: [images, channels], block: [(lanes / channels).max(1), lanes.min(channels)] };
    let (order, work): (Axes, _) = ((2..out.rank()).chain([0, 1]).collect(), 2 * (x.len() + out.len()));
    parallel::each(out.blocks(grid), work, |(ranges, mut out)| {
        let lanes = ranges[0].len() * ranges[1].len();
        let slices = ranges.map(Slice::from);
        body(inputs.map(|input| input.slice_axes(&slices).permute(&order)), &mut out.permute(&order), lanes)
    })
}

fn divisor<T: Real>(taps: &Taps, inside: usize, counts_padding: bool) -> T {
    T::of((if counts_padding { taps.len } else { inside }) as f64)
}

#[inline(always)]
fn raised<T: Real>(x: T, power: T) -> T {
    match power {
        _ if power == T::ONE => x,
        _ if power == T::of(2.0) => x * x,
        _ if power == T::of(0.5) => x.sqrt(),
        _ => x.powf(power),
    }
}

/// `spans` is for the axes after the first two.
pub fn pool(pooling: Pooling, x: &Tensor, spans: &[Span], out: &mut TensorMut) -> Result {
    let halves = |span: &Span| {
        (span.kernel, span.stride, span.dilation, span.padding, span.output) == (2, 2, 1, 0, span.input / 2)
    };
    if let (Pooling::Max, &[rows, columns]) = (pooling, spans)
        && spans.iter().all(halves)
        && columns.output >= FEWEST_LANES
        && x.layout().is_dense(Order::C)
    {
        return with_number!(x.dtype(), T => halve_by_max::<T>(x, [rows, columns], out));
    }
    let taps = &Taps::new(spans)?;
    for_each_group([x], out, taps, &|[x], out, lanes| match pooling {
        Pooling::Max => with_number!(x.dtype(), T => {
            let sweep = Sweep { taps, images: &x.values()?, weights: None, start: &Buffer::filled(lanes, T::LOWEST)? };
            out.write(|out| sweep.run(out, |best, x, _| x.larger(best), |best, _| best))
        }),
        Pooling::Average { counts_padding } => with_real!(real_type(&x), T => {
            let sweep = Sweep::<T> { taps, images: &x.values()?, weights: None, start: &Buffer::zeroed(lanes)? };
            let mean = |total, inside| total / divisor::<T>(taps, inside, counts_padding);
            out.write(|out| sweep.run(out, |total, x, _| total + x, mean))
        }),
        Pooling::Norm { power } => with_real!(real_type(&x), T => {
            let images = x.values::<T>()?;
            out.write(|norms| {
                taps.for_each(0..taps.outputs, |number, pixel| {
                    write_norms(pixel, &images, T::of(power), &mut norms[number * lanes..][..lanes]);
                });
                Ok(())
            })
        }),
    })
}

#[inline(always)]
fn write_norms<T: Real>(pixel: &Pixel, images: &[T], power: T, norms: &mut [T]) {
    norms.fill(T::ZERO);
    pixel.for_each(|_, input| {
        let values = &images[input * norms.len()..];
        norms.iter_mut().zip(values).for_each(|(total, x)| *total += raised(x.abs(), power));
    });
    norms.iter_mut().for_each(|total| *total = raised(*total, power.recip()));
}

/// Squares of two by two, by far the commonest pooling, vectorise along the rows as they lie.
fn halve_by_max<T: Number>(x: &Tensor, [rows, columns]: [Span; 2], out: &mut TensorMut) -> Result {
    let planes = x.values::<T>()?;
    out.write(|results: &mut [T]| {
        parallel::rows(results, rows.output * columns.output, planes.len(), |index, result| {
            let plane = &planes[index * rows.input * columns.input..];
            vectorize!(for (rows, result) in plane.chunks(2 * columns.input).zip(result.chunks_mut(columns.output)) {
                let (upper, lower) = rows.split_at(columns.input);
                // Whole vectors are spelt out, as rows are short. The last moves back to overlap its neighbour.
                for first in (0..columns.output).step_by(8).map(|first| first.min(columns.output - 8)) {
                    let [upper, lower] = [&upper[2 * first..][..16], &lower[2 * first..][..16]];
                    let mut taller = [T::LOWEST; 16];
                    for place in 0..16 {
                        taller[place] = lower[place].larger(upper[place].larger(T::LOWEST));
                    }
                    for (place, result) in result[first..][..8].iter_mut().enumerate() {
                        *result = taller[2 * place + 1].larger(taller[2 * place]);
                    }
                }
            });
            Ok(())
        })
    })
}

/// Writes the gradient for `x`, given that for the result of [`pool`].
pub fn pool_gradient(pooling: Pooling, x: &Tensor, gradient: &Tensor, spans: &[Span], out: &mut TensorMut) -> Result {
    let taps = &Taps::new(spans)?;
    for_each_group([x, gradient], out, taps, &|[x, gradient], out, lanes| {
        with_real!(real_type(&x), T => {
            let gradient = gradient.values::<T>()?;
            let spread = Spread { taps, lanes, gradient: &gradient };
            out.write(|sums| {
                sums.fill(T::ZERO);
                match pooling {
                    Pooling::Max => spread.onto_largest(&x.values()?, sums),
                    Pooling::Average { counts_padding } => spread.evenly(counts_padding, sums),
                    Pooling::Norm { power } => spread.by_norm(&x.values()?, power, sums),
                }
            })
        })
    })
}

/// The gradient for the windows of a group of planes, to be added to the pixels under them.
struct Spread<'a, T> {
    taps: &'a Taps,
    lanes: usize,
    gradient: &'a [T],
}

impl<T: Real> Spread<'_, T> {
    fn evenly(&self, counts_padding: bool, sums: &mut [T]) -> Result {
        let Self { taps, lanes, gradient } = *self;
        let mut shares = Buffer::<T>::dirty(lanes)?;
        vectorize!(taps.for_each(
            0..taps.outputs,
            #[inline(always)]
            |number, pixel| {
                let count = divisor::<T>(taps, pixel.inside(), counts_padding);
                shares.iter_mut().zip(&gradient[number * lanes..]).for_each(|(share, &all)| *share = all / count);
                pixel.for_each(
                    #[inline(always)]
                    |_, input| add(&shares, &mut sums[input * lanes..]),
                );
            },
        ));
        Ok(())
    }

    fn by_norm(&self, images: &[T], power: f64, sums: &mut [T]) -> Result {
        let Self { taps, lanes, gradient } = *self;
        let mut norms = Buffer::dirty(lanes)?;
        let slope = |x: T, norm| if x == T::ZERO { x } else { raised(x.abs() / norm, T::of(power - 1.0)).copysign(x) };
        taps.for_each(0..taps.outputs, |number, pixel| {
            write_norms(pixel, images, T::of(power), &mut norms);
            let shares = &gradient[number * lanes..][..lanes];
            pixel.for_each(|_, input| {
                let values = &images[input * lanes..][..lanes];
                let sums = &mut sums[input * lanes..][..lanes];
                (0..lanes).for_each(|lane| sums[lane] += shares[lane] * slope(values[lane], norms[lane]));
            });
        });
        Ok(())
    }

    fn onto_largest(&self, images: &[T], sums: &mut [T]) -> Result {
        let Self { taps, lanes, mut gradient } = *self;
        let mut places = Vec::new();
        memory::reserve(&mut places, taps.len.min(taps.inputs))?;
        for (pixel, len) in taps.stretches(0..taps.outputs) {
            places.clear();
            pixel.for_each(|_, input| places.push(input * lanes));
            let stretch = gradient.split_off(..len * lanes).unwrap_or_default();
            vectorize!(for (index, shares) in stretch.chunks_exact(lanes).enumerate() {
                let window = (&places[..], index * taps.stride() * lanes);
                let done = award::<T, 16>(window, 0, images, shares, sums);
                let done = award::<T, 4>(window, done, images, shares, sums);
                award::<T, 1>(window, done, images, shares, sums);
            });
        }
        Ok(())
    }
}

/// Hands each lane's share to the first tap that has the best value, for as many groups of `WIDTH` lanes as fit from
/// `first` on. Returns the first lane that is left.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant bounds keep the lanes in registers")]
fn award<T: Real, const WIDTH: usize>(
    (places, shift): (&[usize], usize),
    mut first: usize,
    images: &[T],
    shares: &[T],
    sums: &mut [T],
) -> usize {
    while let Some(mut left) = shares[first..].first_chunk::<WIDTH>().copied() {
        let mut best = [T::LOWEST; WIDTH];
        for place in places {
            let values = group::<T, WIDTH>(images, place + shift + first);
            for lane in 0..WIDTH {
                best[lane] = values[lane].larger(best[lane]);
            }
        }
        for place in places {
            let start = place + shift + first;
            let values = *group::<T, WIDTH>(images, start);
            let mut totals = *group::<T, WIDTH>(sums, start);
            for lane in 0..WIDTH {
                let wins = values[lane] == best[lane];
                totals[lane] += select_unpredictable(wins, left[lane], T::ZERO);
                left[lane] = select_unpredictable(wins, T::ZERO, left[lane]);
            }
            sums[start..][..WIDTH].copy_from_slice(&totals);
        }
        first += WIDTH;
    }
    first
}

/// Writes the row-major position, within its image, of the element that max pooling takes from each window.
pub fn positions_of_max(x: &Tensor, spans: &[Span], channels_last: bool, out: &mut TensorMut) -> Result {
    let taps = Taps::new(spans)?;
    let channels = x.shape()[1];
    let planes = x.values::<f64>()?;
    let (per_channel, per_pixel) = if channels_last { (1, channels) } else { (taps.inputs, 1) };
    let work = out.len().saturating_mul(taps.len);
    out.write(|positions: &mut [u64]| {
        parallel::rows(positions, taps.outputs, work, |index, positions| {
            let plane = &planes[index * taps.inputs..][..taps.inputs];
            taps.for_each(0..taps.outputs, |number, pixel| {
                let mut best = (f64::LOWEST, 0);
                pixel.for_each(|_, input| {
                    best = select_unpredictable(plane[input] > best.0, (plane[input], input), best)
                });
                positions[number] = (index % channels * per_channel + best.1 * per_pixel) as u64;
            });
            Ok(())
        })
    })
}
