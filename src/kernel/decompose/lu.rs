//! Gaussian elimination with partial pivoting.

use faer::Par;
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::triangular_solve::{solve_unit_lower_triangular_in_place, solve_upper_triangular_in_place};

use super::{ColumnMajor, pieces, pieces_to_decompose, singular, with_stack, with_threads};
use crate::dtype::Number;
use crate::error::Result;
use crate::kernel::reduce::fold;
use crate::memory;
use crate::simd::vectorize;

pub struct Lu {
    /// U, and below it L without its diagonal of ones.
    pub factors: ColumnMajor,
    /// The row of the matrix that each row of L U equals.
    pub permutation: Vec<usize>,
    swaps: usize,
}

impl Lu {
    /// Accepts rectangular and singular matrices.
    pub fn new(a: &ColumnMajor) -> Result<Self> {
        let (rows, columns) = a.sizes();
        let mut lu = Self::start(a)?;
        if rows.min(columns) == 0 {
            return Ok(lu);
        }
        let mut inverse = memory::collect(0..rows)?;
        let par = pieces_to_decompose(a.sizes());
        lu.swaps =
            with_stack(par, lu_in_place_scratch::<usize, f64>(rows, columns, par, Default::default()), |stack| {
                let factors = lu.factors.view_mut();
                let permutation = &mut lu.permutation;
                lu_in_place(factors, permutation, &mut inverse, par, stack, Default::default()).0.transposition_count
            })?;
        // faer multiplies by the reciprocal of each pivot, even of 0.
        if !lu.factors.is_finite() && a.is_finite() {
            lu = Self::start(a)?;
            lu.eliminate_past_zeros();
        }
        Ok(lu)
    }

    fn start(a: &ColumnMajor) -> Result<Self> {
        Ok(Self { factors: ColumnMajor::copy_of(a.view())?, permutation: memory::collect(0..a.sizes().0)?, swaps: 0 })
    }

    fn eliminate_past_zeros(&mut self) {
        let (rows, columns) = self.factors.sizes();
        for step in 0..rows.min(columns) {
            let column = self.factors.column(step);
            let best =
                (step..rows).fold(step, |best, row| if column[row].abs() > column[best].abs() { row } else { best });
            let pivot = column[best];
            if pivot == 0.0 {
                continue;
            }
            faer::perm::swap_rows_idx(self.factors.view_mut(), step, best);
            self.permutation.swap(step, best);
            self.swaps += usize::from(best != step);
            self.factors.column_mut(step)[step + 1..].iter_mut().for_each(|value| *value /= pivot);
            let (_, above, left, rest) = self.factors.view_mut().split_at_mut(step + 1, step + 1);
            let multipliers = left.as_ref().subcols(step, 1);
            let pivot_row = above.as_ref().subrows(step, 1);
            faer::linalg::matmul::matmul(rest, faer::Accum::Add, multipliers, pivot_row, -1.0, Par::Seq);
        }
    }

    /// Whether a pivot is no larger than the rounding error of the terms that were subtracted to give it. Scaling a
    /// row or a column scales both alike.
    fn is_singular(&self) -> bool {
        let tolerance = self.permutation.len() as f64 * f64::EPSILON;
        self.factors.diagonal().enumerate().any(|(step, pivot)| {
            let above = &self.factors.column(step)[..step];
            // No multiplier exceeds 1, so this bounds the sum below, and needs no walk along a row.
            if pivot.abs() > tolerance * vectorize!(fold([above], 0.0, 0.0, |[upper]: [f64; 1]| upper.abs(), f64::plus))
            {
                return false;
            }
            let terms = above.iter().enumerate();
            let subtracted: f64 = terms.map(|(term, upper)| (self.factors[(step, term)] * upper).abs()).sum();
            pivot.is_finite() && pivot.abs() <= tolerance * subtracted
        })
    }

    pub fn determinant(&self) -> f64 {
        // The exponent is kept apart, as a partial product may overflow where the whole does not.
        let (fraction, exponent) = self.factors.diagonal().fold((1.0, 0), |(fraction, exponent), pivot| {
            let (fraction, more) = libm::frexp(fraction * pivot);
            (fraction, exponent + more)
        });
        let sign = if self.swaps.is_multiple_of(2) || fraction == 0.0 { 1.0 } else { -1.0 };
        libm::scalbn(sign * fraction, exponent)
    }

    pub fn log_abs_determinant(&self) -> f64 {
        self.factors.diagonal().fold(0.0, |total, pivot| total + pivot.abs().ln())
    }

    /// The x for which `a x = b`, for a square matrix.
    pub fn solve(&self, b: &ColumnMajor) -> Result<ColumnMajor> {
        if self.is_singular() {
            return Err(singular());
        }
        let (rows, columns) = b.sizes();
        let mut x = ColumnMajor::zeros(rows, columns)?;
        for column in 0..columns {
            let source = b.column(column);
            x.column_mut(column).iter_mut().zip(&self.permutation).for_each(|(value, &row)| *value = source[row]);
        }
        let par = pieces([rows, columns, rows]);
        with_threads(par, || {
            solve_unit_lower_triangular_in_place(self.factors.view(), x.view_mut(), par);
            solve_upper_triangular_in_place(self.factors.view(), x.view_mut(), par);
        })?;
        Ok(x)
    }

    pub fn inverse(&self) -> Result<ColumnMajor> {
        self.solve(&ColumnMajor::identity(self.permutation.len(), self.permutation.len())?)
    }
}
