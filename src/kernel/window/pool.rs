//! Pooling over images `[batch, channels, ...]` with one to three further axes.

use std::ops::Range;

use super::Span;
use super::sweep::Sweep;
use super::taps::Taps;
use crate::dtype::{Number, Real, with_number, with_real};
use crate::error::Result;
use crate::kernel::statistics::real_type;
use crate::layout::Axes;
use crate::memory::Buffer;
use crate::simd::vectorize;
use crate::tensor::{Tensor, TensorMut};
use crate::{memory, parallel};

#[derive(Clone, Copy)]
pub enum Pooling {
    Max,
    Average { counts_padding: bool },
    Norm { power: f64 },
}

/// The windows over one channel of one image.
struct Windows {
    spans: [Span; 3],
    /// For each axis, the inputs of each output.
    inputs: [Vec<Range<usize>>; 3],
}

/// One window, without its padding.
struct Window<'a> {
    spans: &'a [Span; 3],
    inputs: [&'a Range<usize>; 3],
}

impl Window<'_> {
    /// Visits the position of each tap in its plane, in row-major order.
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(usize)) {
        let ([depth, height, width], [layers, rows, columns]) = (self.spans, self.inputs);
        let mut layer = layers.start;
        while layer < layers.end {
            let mut row = rows.start;
            while row < rows.end {
                let (start, mut column) = ((layer * height.input + row) * width.input, columns.start);
                while column < columns.end {
                    visit(start + column);
                    column += width.dilation;
                }
                row += height.dilation;
            }
            layer += depth.dilation;
        }
    }

    /// The first largest element and its position, skipping NaN.
    #[inline(always)]
    fn best<T: Number>(&self, plane: &[T]) -> (T, Option<usize>) {
        let (mut best, mut place) = (T::LOWEST, usize::MAX);
        self.for_each(|tap| {
            let better = plane[tap] > best;
            (best, place) =
                (if better { plane[tap] } else { best }, std::hint::select_unpredictable(better, tap, place));
        });
        (best, Some(place).filter(|&place| place != usize::MAX))
    }

    fn norm<T: Real>(&self, plane: &[T], power: T) -> T {
        let (mut total, squares) = (T::ZERO, power == T::of(2.0));
        self.for_each(|tap| total += if squares { plane[tap] * plane[tap] } else { plane[tap].abs().powf(power) });
        if squares { total.sqrt() } else { total.powf(power.recip()) }
    }

    fn divisor<T: Real>(&self, counts_padding: bool) -> T {
        let taps = |(span, inputs): (&Span, &Range<usize>)| match counts_padding {
            true => span.kernel as f64,
            false => inputs.len().div_ceil(span.dilation) as f64,
        };
        T::of(self.spans.iter().zip(self.inputs).map(taps).product())
    }
}

impl Windows {
    fn new(given: &[Span]) -> Result<Self> {
        let spans = Span::three(given);
        let inputs = |span: Span| memory::collect((0..span.output).map(|output| span.inputs_of(output)));
        Ok(Self { spans, inputs: [inputs(spans[0])?, inputs(spans[1])?, inputs(spans[2])?] })
    }

    fn product(&self, of: impl Fn(&Span) -> usize) -> usize {
        self.spans.iter().map(of).fold(1, usize::saturating_mul)
    }

    /// Visits the windows in row-major order, with their numbers.
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(usize, Window)) {
        let mut number = 0;
        for layers in &self.inputs[0] {
            for rows in &self.inputs[1] {
                for columns in &self.inputs[2] {
                    visit(number, Window { spans: &self.spans, inputs: [layers, rows, columns] });
                    number += 1;
                }
            }
        }
    }

    /// Whether the windows are squares of two by two that tile the plane, by far the commonest pooling.
    fn are_halving(&self) -> bool {
        let halves = |span: &Span| {
            (span.kernel, span.stride, span.dilation, span.padding, span.input) == (2, 2, 1, 0, 2 * span.output)
        };
        let depth = &self.spans[0];
        (depth.input, depth.output, depth.padding) == (1, 1, 0) && self.spans[1..].iter().all(halves)
    }

    fn work(&self, planes: usize) -> usize {
        self.product(|span| span.output.saturating_mul(span.kernel)).saturating_mul(planes * 2)
    }

    /// Calls `body` with each plane of `x`, that of `out`, and room for a row of inputs.
    fn forward<T: Number>(&self, x: &Tensor, out: &mut TensorMut, body: PlaneFunction<T>) -> Result {
        let (planes, plane_len, result_len) =
            (x.values::<T>()?, self.product(|span| span.input), self.product(|span| span.output));
        let work = self.work(out.len() / result_len);
        out.write(|results| {
            parallel::row_runs(results, result_len, work, &|first, results| {
                let mut row = Buffer::dirty(self.spans[2].input)?;
                for (index, result) in (first..).zip(results.chunks_mut(result_len)) {
                    body(&planes[index * plane_len..][..plane_len], result, &mut row);
                }
                Ok(())
            })
        })
    }

    /// Combines the elements of each window: first the rows under it into `merged`, and then along that.
    #[inline(always)]
    fn fold<T: Number>(&self, plane: &[T], result: &mut [T], merged: &mut [T], start: T, combine: impl Fn(T, T) -> T) {
        let [depth, height, width] = &self.spans;
        let columns = &self.inputs[2];
        let first = columns.iter().take_while(|inputs| inputs.len() < width.reach()).count();
        let whole = first..first + columns[first..].iter().take_while(|inputs| inputs.len() == width.reach()).count();
        let mut results = result.chunks_exact_mut(width.output);
        for layers in &self.inputs[0] {
            for (rows, result) in self.inputs[1].iter().zip(&mut results) {
                merged.fill(start);
                for layer in layers.clone().step_by(depth.dilation) {
                    for row in rows.clone().step_by(height.dilation) {
                        combine_every(1, &plane[(layer * height.input + row) * width.input..], merged, &combine);
                    }
                }
                result.fill(start);
                for tap in 0..if whole.is_empty() { 0 } else { width.kernel } {
                    let values = &merged[columns[first].start + tap * width.dilation..];
                    combine_every(width.stride, values, &mut result[whole.clone()], &combine);
                }
                for column in (0..first).chain(whole.end..width.output) {
                    let taps = columns[column].clone().step_by(width.dilation);
                    result[column] = taps.fold(start, |total, tap| combine(merged[tap], total));
                }
            }
        }
    }

    /// What the sum of each window is divided by for its mean.
    fn divisors<T: Real>(&self, counts_padding: bool) -> Result<Buffer<T>> {
        let mut divisors = Buffer::dirty(self.product(|span| span.output))?;
        self.for_each(|number, window| divisors[number] = window.divisor(counts_padding));
        Ok(divisors)
    }
}

type PlaneFunction<'a, T> = &'a (dyn Fn(&[T], &mut [T], &mut [T]) + Sync);

/// Combines every `step`th of `values` with the next of `totals`.
#[inline(always)]
fn combine_every<T: Copy>(step: usize, values: &[T], totals: &mut [T], combine: &impl Fn(T, T) -> T) {
    let Some((last, others)) = totals.split_last_mut() else { return };
    *last = combine(values[others.len() * step], *last);
    match step {
        1 => others.iter_mut().zip(values).for_each(|(total, &value)| *total = combine(value, *total)),
        2 => {
            others.iter_mut().zip(values.as_chunks().0).for_each(|(total, &[value, _])| *total = combine(value, *total))
        }
        _ => others.iter_mut().zip(values.chunks(step)).for_each(|(total, run)| *total = combine(run[0], *total)),
    }
}

/// `spans` is for the axes after the first two.
pub fn pool(pooling: Pooling, x: &Tensor, spans: &[Span], out: &mut TensorMut) -> Result {
    let channels_last = x.shape()[1] >= 4 && x.layout().strides()[1] == 1;
    let sweeps = channels_last && x.dtype().is_real() && spans.iter().all(|span| span.kernel <= span.input);
    let windows = Windows::new(spans)?;
    match pooling {
        Pooling::Max | Pooling::Average { .. } if sweeps => {
            with_real!(x.dtype(), T => sweep::<T>(pooling, x, spans, out))
        }
        Pooling::Max => with_number!(x.dtype(), T => windows.forward::<T>(x, out, &|plane, result, row| {
            match windows.are_halving() {
                true => halve_by_max(plane, windows.spans[2].output, result),
                false => vectorize!(windows.fold(plane, result, row, T::LOWEST, T::larger)),
            }
        })),
        Pooling::Average { counts_padding } => with_real!(real_type(x), T => {
            let divisors = windows.divisors::<T>(counts_padding)?;
            windows.forward::<T>(x, out, &|plane, result, row| vectorize!({
                windows.fold(plane, result, row, T::ZERO, T::plus);
                result.iter_mut().zip(divisors.iter()).for_each(|(total, divisor)| *total /= divisor);
            }))
        }),
        Pooling::Norm { power } => with_real!(real_type(x), T => windows.forward::<T>(x, out, &|plane, result, _| {
            windows.for_each(|number, window| result[number] = window.norm(plane, T::of(power)));
        })),
    }
}

/// The mean or else the maximum, where the channels of a pixel lie side by side.
fn sweep<T: Real>(pooling: Pooling, x: &Tensor, spans: &[Span], out: &mut TensorMut) -> Result {
    let order: Axes = [0].into_iter().chain(2..x.rank()).chain([1]).collect();
    let (taps, images) = (&Taps::new(spans)?, &x.permute(&order).values::<T>()?);
    let start = &Buffer::filled(x.shape()[1], if let Pooling::Max = pooling { T::LOWEST } else { T::ZERO })?;
    let sweep = Sweep { taps, images, weights: None, start };
    out.permute(&order).write(|out| match pooling {
        Pooling::Average { counts_padding } => {
            let mean = |total, inside: usize| total / T::of((if counts_padding { taps.len } else { inside }) as f64);
            sweep.run(out, |total, x, _| total + x, mean)
        }
        _ => sweep.run(out, |best, x, _| x.larger(best), |best, _| best),
    })
}

fn halve_by_max<T: Number>(plane: &[T], width: usize, result: &mut [T]) {
    vectorize!(for (rows, result) in plane.chunks_exact(4 * width).zip(result.chunks_exact_mut(width)) {
        let (upper, lower) = rows.as_chunks::<2>().0.split_at(width);
        for ((result, [a, b]), [c, d]) in result.iter_mut().zip(upper).zip(lower) {
            *result = d.larger(c.larger(b.larger(a.larger(T::LOWEST))));
        }
    });
}

/// Writes the gradient for `x`, given that for the result of [`pool`].
pub fn pool_gradient(pooling: Pooling, x: &Tensor, gradient: &Tensor, spans: &[Span], out: &mut TensorMut) -> Result {
    let windows = Windows::new(spans)?;
    let (plane_len, result_len) = (windows.product(|span| span.input), windows.product(|span| span.output));
    let work = windows.work(x.len() / plane_len);
    with_real!(real_type(x), T => {
        let (planes, gradients) = (x.values::<T>()?, gradient.values::<T>()?);
        out.write(|sums| {
            parallel::rows(sums, plane_len, work, |index, sums| {
                let plane = &planes[index * plane_len..][..plane_len];
                let gradient = &gradients[index * result_len..][..result_len];
                spread(pooling, &windows, plane, gradient, sums);
                Ok(())
            })
        })
    })
}

fn spread<T: Real>(pooling: Pooling, windows: &Windows, plane: &[T], gradient: &[T], sums: &mut [T]) {
    if matches!(pooling, Pooling::Max) && windows.are_halving() {
        return spread_halved_max(plane, gradient, windows.spans[2].output, sums);
    }
    sums.fill(T::ZERO);
    windows.for_each(|number, window| match pooling {
        Pooling::Max => window.best(plane).1.into_iter().for_each(|tap| sums[tap] += gradient[number]),
        Pooling::Average { counts_padding } => {
            let share = gradient[number] / window.divisor(counts_padding);
            window.for_each(|tap| sums[tap] += share);
        }
        Pooling::Norm { power } => {
            let (power, norm) = (T::of(power), window.norm(plane, T::of(power)));
            let slope = |x: T| if x == T::ZERO { x } else { (x.abs() / norm).powf(power - T::ONE).copysign(x) };
            window.for_each(|tap| sums[tap] += gradient[number] * slope(plane[tap]));
        }
    });
}

fn spread_halved_max<T: Real>(plane: &[T], gradient: &[T], width: usize, sums: &mut [T]) {
    let rows = plane.chunks_exact(4 * width).zip(sums.chunks_exact_mut(4 * width)).zip(gradient.chunks_exact(width));
    vectorize!(for ((rows, sums), gradient) in rows {
        let (upper, lower) = rows.as_chunks::<2>().0.split_at(width);
        let (upper_sums, lower_sums) = sums.as_chunks_mut::<2>().0.split_at_mut(width);
        for i in 0..width {
            let ([a, b], [c, d]) = (upper[i], lower[i]);
            let best = d.larger(c.larger(b.larger(a.larger(T::LOWEST))));
            let (a, b, c, d) = (a == best, b == best, c == best, d == best);
            let share = |wins: bool| if wins { gradient[i] } else { T::ZERO };
            upper_sums[i] = [share(a), share(b & !a)];
            lower_sums[i] = [share(c & !(a | b)), share(d & !(a | b | c))];
        }
    });
}

/// Writes the row-major position, within its image, of the element that max pooling takes from each window.
pub fn positions_of_max(x: &Tensor, spans: &[Span], out: &mut TensorMut) -> Result {
    let (windows, channels, planes) = (Windows::new(spans)?, x.shape()[1], x.values::<f64>()?);
    let (plane_len, result_len) = (windows.product(|span| span.input), windows.product(|span| span.output));
    let work = windows.work(out.len() / result_len);
    out.write(|positions: &mut [u64]| {
        parallel::rows(positions, result_len, work, |index, positions| {
            let (plane, start) = (&planes[index * plane_len..][..plane_len], index % channels * plane_len);
            windows.for_each(|number, window| positions[number] = (start + window.best(plane).1.unwrap_or(0)) as u64);
            Ok(())
        })
    })
}
