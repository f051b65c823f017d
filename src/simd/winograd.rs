//! The transforms of Winograd's F(4x4, 3x3), each over a square of pixels and a vector of channels at a time.
//!
//! They evaluate and interpolate polynomials at 0, ±A, ±B and infinity. These points lose far fewer digits than the
//! textbook's ±1 and ±2.

use std::marker::PhantomData;

use super::vector::{Kernel, Vector, Vectorized};
use crate::dtype::Real;

/// The side of a tile of outputs, of the kernel, and of the inputs under a tile.
pub const TILE: usize = 4;
pub const KERNEL: usize = 3;
pub const REACH: usize = TILE + KERNEL - 1;

/// No vector has more lanes.
pub const MIN_CHANNELS: usize = 16;

const A: f64 = 0.625;
const B: f64 = 1.5;

/// One over the product of a point's distances to the other finite ones.
const AT_0: f64 = 1.0 / (A * A * B * B);
const AT_A: f64 = 1.0 / (2.0 * A * A * (A * A - B * B));
const AT_B: f64 = 1.0 / (2.0 * B * B * (B * B - A * A));

/// A linear map from `N` values to `M`, which is applied down the columns of a square and then along its rows.
pub trait Transform<const N: usize, const M: usize> {
    fn apply<V: Vector>(values: [V; N]) -> [V; M];
}

/// `factor * x + y`
#[inline(always)]
fn axpy<V: Vector>(factor: f64, x: V, y: V) -> V {
    x.mul_add(x.constant(factor), y)
}

#[inline(always)]
fn scaled<V: Vector>(factor: f64, x: V) -> V {
    x * x.constant(factor)
}

macro_rules! transforms {
    ($($(#[$doc:meta])* $name:ident: $from:ident => $to:ident, |$values:pat_param| $body:block)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Transform<$from, $to> for $name {
            #[inline(always)]
            fn apply<V: Vector>($values: [V; $from]) -> [V; $to] $body
        }
    )+};
}

transforms! {
    FromInputs: REACH => REACH, |d| {
        let even_a = axpy(-B * B, d[2], d[4]);
        let odd_a = axpy(-B * B, d[1], d[3]);
        let even_b = axpy(-A * A, d[2], d[4]);
        let odd_b = axpy(-A * A, d[1], d[3]);
        [
            axpy(A * A * B * B, d[0], axpy(-A * A - B * B, d[2], d[4])),
            axpy(A, odd_a, even_a),
            axpy(-A, odd_a, even_a),
            axpy(B, odd_b, even_b),
            axpy(-B, odd_b, even_b),
            axpy(A * A * B * B, d[1], axpy(-A * A - B * B, d[3], d[5])),
        ]
    }

    FromWeights: KERNEL => REACH, |[first, middle, last]| {
        let even_a = scaled(AT_A, axpy(A * A, last, first));
        let even_b = scaled(AT_B, axpy(B * B, last, first));
        [
            scaled(AT_0, first),
            axpy(A * AT_A, middle, even_a),
            axpy(-A * AT_A, middle, even_a),
            axpy(B * AT_B, middle, even_b),
            axpy(-B * AT_B, middle, even_b),
            last,
        ]
    }

    ToOutputs: REACH => TILE, |m| {
        let even_a = m[1] + m[2];
        let odd_a = m[1] - m[2];
        let even_b = m[3] + m[4];
        let odd_b = m[3] - m[4];
        [
            m[0] + even_a + even_b,
            axpy(A, odd_a, scaled(B, odd_b)),
            axpy(A * A, even_a, scaled(B * B, even_b)),
            axpy(A * A * A, odd_a, axpy(B * B * B, odd_b, m[5])),
        ]
    }

    /// The transpose of [`ToOutputs`].
    FromOutputs: TILE => REACH, |y| {
        let even_a = axpy(A * A, y[2], y[0]);
        let odd_a = axpy(A * A, y[3], y[1]);
        let even_b = axpy(B * B, y[2], y[0]);
        let odd_b = axpy(B * B, y[3], y[1]);
        [y[0], axpy(A, odd_a, even_a), axpy(-A, odd_a, even_a), axpy(B, odd_b, even_b), axpy(-B, odd_b, even_b), y[3]]
    }

    /// The transpose of [`FromWeights`].
    ToWeights: REACH => KERNEL, |u| {
        let even_a = scaled(AT_A, u[1] + u[2]);
        let even_b = scaled(AT_B, u[3] + u[4]);
        [
            axpy(AT_0, u[0], even_a + even_b),
            axpy(A * AT_A, u[1] - u[2], scaled(B * AT_B, u[3] - u[4])),
            axpy(A * A, even_a, axpy(B * B, even_b, u[5])),
        ]
    }
}

/// Where the first channels of a square of pixels lie in a slice.
#[derive(Clone, Copy)]
pub struct Square {
    pub start: usize,
    pub down: usize,
    pub across: usize,
}

impl Square {
    /// Pixels that follow each other in row-major order, `across` elements apart.
    pub fn in_order(start: usize, side: usize, across: usize) -> Self {
        Self { start, down: side * across, across }
    }

    fn fits(self, side: usize, channels: usize, len: usize) -> bool {
        let last = self.down.saturating_add(self.across).saturating_mul(side - 1).saturating_add(self.start);
        last.saturating_add(channels) <= len
    }

    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> usize {
        self.start + row * self.down + column * self.across
    }
}

/// Transforms a square with at least [`MIN_CHANNELS`] channels. A transform to points also writes the square's energy,
/// the sum of the squares of its values, where a further row of points would start.
pub fn transform<X: Transform<N, M>, T: Vectorized, const N: usize, const M: usize>(
    _: X,
    channels: usize,
    from: (&[T], Square),
    to: (&mut [T], Square),
) {
    assert!(channels >= MIN_CHANNELS && from.1.fits(N, channels, from.0.len()) && to.1.fits(M, channels, to.0.len()));
    assert!(M != REACH || to.1.at(M, 0).saturating_add(channels) <= to.0.len());
    T::run(Transformation::<X, T, N, M> { channels, from, to, transform: PhantomData });
}

/// Both squares fit in their slices, and so does any energy.
struct Transformation<'a, X, T, const N: usize, const M: usize> {
    channels: usize,
    from: (&'a [T], Square),
    to: (&'a mut [T], Square),
    transform: PhantomData<X>,
}

impl<X: Transform<N, M>, T: Real, const N: usize, const M: usize> Kernel<T> for Transformation<'_, X, T, N, M> {
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the loops index two arrays crosswise")]
    unsafe fn run<V: Vector<Element = T>>(self) {
        let Self { channels, from: (values, from), to: (results, to), .. } = self;
        // SAFETY: the caller vouches for the CPU, the squares and the energy fit, and each vector ends within their channels.
        unsafe {
            let zero = V::splat(T::ZERO);
            for channel in (0..channels).step_by(V::LANES) {
                // The last vector moves back to overlap its neighbour.
                let channel = channel.min(channels - V::LANES);
                let values = values.as_ptr().add(channel);
                let results = results.as_mut_ptr().add(channel);
                let (mut rows, mut energy) = ([[zero; N]; M], zero);
                for column in 0..N {
                    let mut line = [zero; N];
                    for row in 0..N {
                        line[row] = V::load(values.add(from.at(row, column)));
                    }
                    if M == REACH {
                        let mut squares = line[0] * line[0];
                        for row in 1..N {
                            squares = line[row].mul_add(line[row], squares);
                        }
                        energy = energy + squares;
                    }
                    let line = X::apply(line);
                    for row in 0..M {
                        rows[row][column] = line[row];
                    }
                }
                if M == REACH {
                    energy.store(results.add(to.at(M, 0)));
                }
                for row in 0..M {
                    let line = X::apply(rows[row]);
                    for column in 0..M {
                        line[column].store(results.add(to.at(row, column)));
                    }
                }
            }
        }
    }
}
