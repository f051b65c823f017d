//! What is done to a finished part of a product while it is still in the cache.

use std::ops::Range;
use std::slice;

use super::{Matrix, MatrixMut};
use crate::dtype::Real;
use crate::simd::vectorize;

/// Replaces each value by a function of it.
pub type Activation<T> = fn(&mut [T]);

/// `c = activation(c + bias + residual)`. Both have the shape of `c`, so the bias is a broadcast row or column.
#[derive(Clone, Copy)]
pub struct Epilogue<'a, T> {
    pub bias: Option<Matrix<'a, T>>,
    pub residual: Option<Matrix<'a, T>>,
    pub activation: Option<Activation<T>>,
}

impl<'a, T: Real> Epilogue<'a, T> {
    pub const NONE: Self = Self { bias: None, residual: None, activation: None };

    #[inline]
    pub fn is_none(&self) -> bool {
        self.bias.is_none() && self.residual.is_none() && self.activation.is_none()
    }

    fn map(self, view: impl Fn(Matrix<'a, T>) -> Matrix<'a, T>) -> Self {
        Self { bias: self.bias.map(&view), residual: self.residual.map(&view), ..self }
    }

    pub fn transposed(self) -> Self {
        self.map(Matrix::transposed)
    }

    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        self.map(|matrix| matrix.part(rows.clone(), columns.clone()))
    }

    /// Quick where the rows of `c` are dense.
    #[inline(never)]
    pub fn apply(&self, mut c: MatrixMut<T>) {
        if self.is_none() {
            return;
        }
        for addend in [self.bias, self.residual].into_iter().flatten() {
            add(addend, c.reborrow());
        }
        if let Some(activation) = self.activation {
            c.for_each_run(activation);
        }
    }
}

fn add<T: Real>(addend: Matrix<T>, c: MatrixMut<T>) {
    assert!(addend.rows == c.rows && addend.columns == c.columns, "the matrices do not fit together");
    let from = addend.block;
    if !c.has_dense_rows() || !(0..=1).contains(&from.column_stride) {
        // SAFETY: the addend has the same elements as `c`.
        return c.update(|row, column, sum| sum + unsafe { from.at(row, column).read() });
    }
    vectorize!(for row in (0..c.rows).filter(|_| c.columns > 0) {
        // SAFETY: both matrices have this row. That of `c` is dense and ours, and the other is dense or one value.
        unsafe {
            let sums = slice::from_raw_parts_mut(c.block.at(row, 0), c.columns);
            if from.column_stride == 1 {
                let values = slice::from_raw_parts(from.at(row, 0), c.columns);
                sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += value);
            } else {
                let value = from.at(row, 0).read();
                sums.iter_mut().for_each(|sum| *sum += value);
            }
        }
    });
}
