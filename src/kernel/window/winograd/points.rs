//! Operands that have been transformed to Winograd's points.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::dtype::Real;
use crate::error::Result;
use crate::kernel::window::weights;
use crate::memory::{ALIGNMENT, Packing};
use crate::parallel;
use crate::simd::gemm::{Matrix, MatrixMut, Multiply, Packed, Panels, tile_columns};
use crate::simd::vectorize;
use crate::simd::winograd::{FromWeights, KERNEL, REACH, Square, transform};
use crate::tensor::Tensor;

/// The energies count as the last point.
const ENERGY: usize = REACH * REACH;
pub const POINTS: usize = ENERGY + 1;

/// A matrix for each point. One row of all of them lies together, as a transform reads or writes it.
pub struct Points<'a, T> {
    values: &'a mut [T],
    columns: usize,
}

impl<'a, T: Real> Points<'a, T> {
    /// From a row of one point to that of the next: an odd number of cache lines, or a transform would crowd them into
    /// a few of the cache's sets.
    fn step(columns: usize) -> usize {
        let line = ALIGNMENT / size_of::<T>();
        (columns.div_ceil(line) | 1) * line
    }

    pub fn len(rows: usize, columns: usize) -> usize {
        rows * POINTS * Self::step(columns)
    }

    pub fn new(values: &'a mut [T], columns: usize) -> Self {
        Self { values, columns }
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    fn row_stride(&self) -> usize {
        Self::len(1, self.columns)
    }

    fn rows(&self) -> usize {
        self.values.len() / self.row_stride()
    }

    pub fn reborrow(&mut self) -> Points<'_, T> {
        Points { values: self.values, columns: self.columns }
    }

    /// Takes away the first rows.
    pub fn split_off(&mut self, rows: usize) -> Self {
        let values = self.values.split_off_mut(..Self::len(rows, self.columns)).expect("there are that many rows");
        Self { values, columns: self.columns }
    }

    /// This row of every matrix.
    pub fn square(&self, row: usize) -> (&[T], Square) {
        (self.values, Square::in_order(row * self.row_stride(), REACH, Self::step(self.columns)))
    }

    /// Lets `body` write each row of every matrix, on as many threads as that occupies.
    pub fn write_squares(&mut self, body: impl Fn(usize, (&mut [T], Square)) + Sync) -> Result {
        let square = Square::in_order(0, REACH, Self::step(self.columns));
        let row_stride = self.row_stride();
        parallel::rows(self.values, row_stride, 2 * self.values.len(), |row, values| {
            body(row, (values, square));
            Ok(())
        })
    }

    pub fn energies(&self, row: usize) -> &[T] {
        &self.values[row * self.row_stride() + ENERGY * Self::step(self.columns)..][..self.columns]
    }

    pub fn matrix(&self, point: usize) -> Matrix<'_, T> {
        Matrix::new(&self.values[point * Self::step(self.columns)..], self.rows(), self.columns, self.row_stride())
    }

    pub fn matrices_mut(&mut self) -> impl ExactSizeIterator<Item = MatrixMut<'_, T>> {
        let [rows, columns, stride] = [self.rows(), self.columns, self.row_stride()];
        let parts = MatrixMut::new_mut(self.values, rows, stride, stride).into_parts(rows, Self::step(columns));
        parts.map(move |(_, _, part)| part.part(0..rows, 0..columns))
    }
}

/// A convolution's weights, packed for the product of each point.
pub struct Factors<T: Real> {
    /// The points' matrices below each other, with a spare row after each for the reason of [`Points::step`].
    points: Packed<T>,
    /// As they were, for the results that are summed directly.
    pub direct: Packed<T>,
    pub are_finite: bool,
    pub channels: usize,
}

impl<T: Multiply> Factors<T> {
    /// How many times larger than the weights these are.
    pub const GROWTH: usize = POINTS / (KERNEL * KERNEL) + 1;

    pub fn new(weights: &Tensor) -> Result<Self> {
        let [_, _, channels, filters] = weights.sizes()?;
        let mut direct = weights::room_for(weights)?;
        let mut points = Packed::<T>::dirty(POINTS * (channels + 1), filters)?;
        let len = channels * tile_columns::<T>();
        let to = Square::in_order(0, REACH, len + tile_columns::<T>());
        let are_finite = AtomicBool::new(true);
        let panels = direct.runs_mut(1).zip(points.runs_mut(1));
        parallel::each(panels, 8 * weights.len(), |((filters, direct), (_, points))| {
            weights::pack_panel(weights, filters, direct)?;
            transform(FromWeights, len, (direct, Square::in_order(0, KERNEL, len)), (points, to));
            let energies = &points[to.at(REACH, 0)..][..len];
            if !vectorize!(energies.iter().fold(true, |finite, energy| finite & energy.is_finite())) {
                are_finite.store(false, Relaxed);
            }
            Ok(())
        })?;
        Ok(Self { points, direct, are_finite: are_finite.into_inner(), channels })
    }

    pub fn of_point(&self, point: usize) -> Panels<'_, T> {
        let panels = self.points.panels();
        let first = point * (self.channels + 1);
        panels.part(first..first + self.channels, 0..panels.sizes().1)
    }
}

impl<T: Real> Packing for Factors<T> {
    fn bytes(&self) -> usize {
        self.points.bytes() + self.direct.bytes()
    }
}
