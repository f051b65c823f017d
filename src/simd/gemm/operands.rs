//! The forms in which a product takes A and B.

use std::ops::Range;

use super::{Matrix, Panels};

/// The matrix A.
#[derive(Clone, Copy)]
pub enum Left<'a, T> {
    Matrix(Matrix<'a, T>),
    Gathered(Gathered<'a, T>),
}

/// The matrix B.
#[derive(Clone, Copy)]
pub enum Right<'a, T> {
    Matrix(Matrix<'a, T>),
    Packed(Panels<'a, T>),
}

/// Writes these rows and columns of a matrix to a slice, with the given number of elements from one row to the next.
type Gather<'a, T> = &'a (dyn Fn(Range<usize>, Range<usize>, &mut [T], usize) + Sync);

/// A matrix that never exists as a whole.
#[derive(Clone, Copy)]
pub struct Gathered<'a, T> {
    gather: Gather<'a, T>,
    top: usize,
    left: usize,
    rows: usize,
    columns: usize,
}

impl<'a, T> Gathered<'a, T> {
    pub fn new(rows: usize, columns: usize, gather: Gather<'a, T>) -> Self {
        Self { gather, top: 0, left: 0, rows, columns }
    }

    fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns, "a part beyond its matrix");
        let top = self.top + rows.start;
        let left = self.left + columns.start;
        Self { top, left, rows: rows.len(), columns: columns.len(), ..self }
    }

    pub(super) fn write(self, to: &mut [T], row_stride: usize) {
        (self.gather)(self.top..self.top + self.rows, self.left..self.left + self.columns, to, row_stride);
    }
}

impl<T> Left<'_, T> {
    #[inline]
    pub fn sizes(&self) -> (usize, usize) {
        match self {
            Self::Matrix(matrix) => (matrix.rows, matrix.columns),
            Self::Gathered(gathered) => (gathered.rows, gathered.columns),
        }
    }

    #[inline]
    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        match self {
            Self::Matrix(matrix) => Self::Matrix(matrix.part(rows, columns)),
            Self::Gathered(gathered) => Self::Gathered(gathered.part(rows, columns)),
        }
    }
}

impl<T> Right<'_, T> {
    #[inline]
    pub fn sizes(&self) -> (usize, usize) {
        match self {
            Self::Matrix(matrix) => (matrix.rows, matrix.columns),
            Self::Packed(panels) => panels.sizes(),
        }
    }

    /// The columns of a packed matrix start at a panel.
    #[inline]
    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        match self {
            Self::Matrix(matrix) => Self::Matrix(matrix.part(rows, columns)),
            Self::Packed(panels) => Self::Packed(panels.part(rows, columns)),
        }
    }
}

impl<'a, T> From<Matrix<'a, T>> for Left<'a, T> {
    fn from(matrix: Matrix<'a, T>) -> Self {
        Self::Matrix(matrix)
    }
}

impl<'a, T> From<Gathered<'a, T>> for Left<'a, T> {
    fn from(gathered: Gathered<'a, T>) -> Self {
        Self::Gathered(gathered)
    }
}

impl<'a, T> From<Matrix<'a, T>> for Right<'a, T> {
    fn from(matrix: Matrix<'a, T>) -> Self {
        Self::Matrix(matrix)
    }
}

impl<'a, T> From<Panels<'a, T>> for Right<'a, T> {
    fn from(panels: Panels<'a, T>) -> Self {
        Self::Packed(panels)
    }
}
