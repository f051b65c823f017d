//! A matrix that faer can work on. Its own `Mat` aborts the process when memory runs out.

use std::ops::{Index, IndexMut};

use faer::diag::DiagMut;
use faer::{Accum, MatMut, MatRef};

use super::{pieces, with_threads};
use crate::dtype::Number;
use crate::error::Result;
use crate::kernel::reduce::fold;
use crate::layout;
use crate::memory::Buffer;
use crate::simd::vectorize;
use crate::tensor::{Tensor, TensorMut};

/// Column-major. A vector is a single column.
pub struct ColumnMajor {
    values: Buffer<f64>,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl ColumnMajor {
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        Self::allocate(rows, columns, Buffer::zeroed)
    }

    /// For elements that will all be overwritten. The gaps between the columns are zero, as some loops read across them.
    fn dirty(rows: usize, columns: usize) -> Result<Self> {
        let mut matrix = Self::allocate(rows, columns, Buffer::dirty)?;
        matrix.values.chunks_mut(matrix.stride).for_each(|column| column[rows..].fill(0.0));
        Ok(matrix)
    }

    fn allocate(rows: usize, columns: usize, allocate: fn(usize) -> Result<Buffer<f64>>) -> Result<Self> {
        // Long columns start on cache lines, an odd number apart, so that a row does not crowd into a few cache sets.
        let stride = if rows < 32 { rows.max(1) } else { (rows.div_ceil(8) | 1) * 8 };
        Ok(Self { values: allocate(layout::count(&[columns, stride])?)?, rows, columns, stride })
    }

    pub fn identity(rows: usize, columns: usize) -> Result<Self> {
        let mut identity = Self::zeros(rows, columns)?;
        (0..rows.min(columns)).for_each(|index| identity[(index, index)] = 1.0);
        Ok(identity)
    }

    /// A vector of length 1 that follows no pattern of real data, and differs for each seed.
    pub(super) fn arbitrary_direction(len: usize, seed: usize) -> Result<Self> {
        let mut vector = Self::zeros(len, 1)?;
        for (row, value) in vector.column_mut(0).iter_mut().enumerate() {
            *value = libm::sin(((seed * len + row + 1) as f64).powi(2));
        }
        vector.scale(vector.view().norm_l2().recip());
        Ok(vector)
    }

    /// A copy of a tensor of rank 2.
    pub fn of(x: &Tensor) -> Result<Self> {
        let [rows, columns] = x.sizes()?;
        let mut matrix = Self::dirty(rows, columns)?;
        TensorMut::of_slice(&mut matrix.values, &[columns, matrix.stride])?.narrow(1, 0..rows).transpose().assign(x)?;
        Ok(matrix)
    }

    pub(super) fn copy_of(source: MatRef<f64>) -> Result<Self> {
        let mut matrix = Self::dirty(source.nrows(), source.ncols())?;
        matrix.view_mut().copy_from(source);
        Ok(matrix)
    }

    pub(super) fn product(a: MatRef<f64>, b: MatRef<f64>) -> Result<Self> {
        let mut product = Self::zeros(a.nrows(), b.ncols())?;
        let par = pieces([a.nrows(), b.ncols(), a.ncols()]);
        with_threads(par, || faer::linalg::matmul::matmul(product.view_mut(), Accum::Replace, a, b, 1.0, par))?;
        Ok(product)
    }

    pub fn transposed(&self) -> Result<Self> {
        Self::of(&self.tensor()?.transpose())
    }

    pub fn tensor(&self) -> Result<Tensor<'_>> {
        Ok(Tensor::of_slice(&self.values, &[self.columns, self.stride])?.narrow(1, 0..self.rows).transpose())
    }

    /// Writes a matrix or a vector with as many elements.
    pub fn store(&self, out: &mut TensorMut) -> Result {
        out.assign(&self.tensor()?.reshape(out.shape())?)
    }

    pub fn sizes(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    pub fn diagonal(&self) -> impl Iterator<Item = f64> {
        (0..self.rows.min(self.columns)).map(|index| self[(index, index)])
    }

    pub(super) fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.stride..][..self.rows]
    }

    pub(super) fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.values[column * self.stride..][..self.rows]
    }

    pub(super) fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.stride, self.columns).subrows(0, self.rows)
    }

    pub(super) fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.stride, self.columns).subrows_mut(0, self.rows)
    }

    /// A vector, as faer takes eigenvalues and singular values.
    pub(super) fn as_diagonal(&mut self) -> DiagMut<'_, f64> {
        self.view_mut().col_mut(0).as_diagonal_mut()
    }

    pub(super) fn scale(&mut self, factor: f64) {
        (0..self.columns).for_each(|column| self.column_mut(column).iter_mut().for_each(|value| *value *= factor));
    }

    pub(super) fn is_finite(&self) -> bool {
        vectorize!(self.values.iter().fold(true, |finite, value| finite & value.is_finite()))
    }

    /// Divides by the power of two that brings the largest element near 1, so that squares neither overflow nor
    /// vanish, and returns it. If an element is not finite, the result is NaN and the matrix is cleared, which keeps
    /// such values away from iterations that wait for convergence.
    pub(super) fn normalize(&mut self) -> f64 {
        if !self.is_finite() {
            self.values.fill(0.0);
            return f64::NAN;
        }
        let largest = vectorize!(fold([&self.values], 0.0, 0.0, |[value]: [f64; 1]| value.abs(), f64::larger));
        let scale = libm::scalbn(1.0, libm::frexp(largest).1.clamp(-1022, 1022));
        self.scale(scale.recip());
        scale
    }

    /// Becomes NaN throughout, if `scale` from [`Self::normalize`] is.
    pub(super) fn spoil_if_nan(&mut self, scale: f64) {
        if scale.is_nan() {
            self.scale(scale);
        }
    }
}

impl Index<(usize, usize)> for ColumnMajor {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.values[column * self.stride + row]
    }
}

impl IndexMut<(usize, usize)> for ColumnMajor {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.values[column * self.stride + row]
    }
}
