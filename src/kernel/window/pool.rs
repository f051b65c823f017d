//! Pooling over images `[batch, channels, ...]` with one to three further axes.

use std::ops::Range;

use super::Span;
use crate::dtype::{Number, Real, with_number, with_real};
use crate::error::Result;
use crate::kernel::statistics::real_type;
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

    /// The sum of `term` over the taps, and their number.
    #[inline(always)]
    fn sum<T: Real>(&self, term: impl Fn(usize) -> T) -> (T, usize) {
        let (mut total, mut count) = (T::ZERO, 0);
        self.for_each(|tap| (total, count) = (total + term(tap), count + 1));
        (total, count)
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
        self.sum(|tap| plane[tap].abs().powf(power)).0.powf(power.recip())
    }

    fn divisor<T: Real>(&self, taps: usize, counts_padding: bool) -> T {
        T::of(if counts_padding { self.spans.iter().map(|span| span.kernel as f64).product() } else { taps as f64 })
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

    /// Calls `body` with each plane of `x`, and that of `out`.
    fn forward<T: Number>(&self, x: &Tensor, out: &mut TensorMut, body: impl Fn(&[T], &mut [T]) + Sync) -> Result {
        let (planes, plane_len, result_len) =
            (x.values::<T>()?, self.product(|span| span.input), self.product(|span| span.output));
        let work = self.work(out.len() / result_len);
        out.write(|results| {
            parallel::rows(results, result_len, work, |index, result| {
                body(&planes[index * plane_len..][..plane_len], result);
                Ok(())
            })
        })
    }
}

/// `spans` is for the axes after the first two.
pub fn pool(pooling: Pooling, x: &Tensor, spans: &[Span], out: &mut TensorMut) -> Result {
    let windows = Windows::new(spans)?;
    match pooling {
        Pooling::Max if windows.are_halving() => {
            with_number!(x.dtype(), T => windows.forward::<T>(x, out, |plane, result| {
            halve_by_max(plane, windows.spans[2].output, result);
            }))
        }
        Pooling::Max => with_number!(x.dtype(), T => windows.forward::<T>(x, out, |plane, result| {
            windows.for_each(|number, window| result[number] = window.best(plane).0);
        })),
        Pooling::Average { counts_padding } => {
            with_real!(real_type(x), T => windows.forward::<T>(x, out, |plane, result| {
                windows.for_each(|number, window| {
                    let (total, taps) = window.sum(|tap| plane[tap]);
                    result[number] = total / window.divisor::<T>(taps, counts_padding);
                });
            }))
        }
        Pooling::Norm { power } => with_real!(real_type(x), T => windows.forward::<T>(x, out, |plane, result| {
            windows.for_each(|number, window| result[number] = window.norm(plane, T::of(power)));
        })),
    }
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
            let share = gradient[number] / window.divisor(window.sum(|_| T::ZERO).1, counts_padding);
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
