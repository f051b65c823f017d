//! Eigenvectors for known eigenvalues, by inverse iteration on a matrix's Hessenberg form.

use faer::linalg::evd::hessenberg::{hessenberg_in_place, hessenberg_in_place_scratch};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::{Conj, Par, c64};

use super::{ColumnMajor, pieces_to_decompose, with_stack};
use crate::error::Result;
use crate::memory;

/// A solution that outgrows this is scaled down, long before one more step could overflow.
const LARGEST: f64 = 1e100;

/// `a = Q H Qᵀ`, where H is zero below its subdiagonal.
pub struct Hessenberg {
    /// H, with the reflections that make up Q in place of its zeros.
    packed: ColumnMajor,
    coefficients: ColumnMajor,
}

impl Hessenberg {
    /// For a normalized square matrix of at least two rows.
    pub fn new(a: &ColumnMajor) -> Result<Self> {
        let size = a.sizes().0;
        let block = recommended_block_size::<f64>(size - 1, size - 1);
        let mut packed = ColumnMajor::copy_of(a.view())?;
        let mut coefficients = ColumnMajor::zeros(block, size - 1)?;
        let par = pieces_to_decompose(a.sizes());
        with_stack(par, hessenberg_in_place_scratch::<f64>(size, block, par, Default::default()), |stack| {
            hessenberg_in_place(packed.view_mut(), coefficients.view_mut(), par, stack, Default::default());
        })?;
        Ok(Self { packed, coefficients })
    }

    /// The real and the imaginary part, as two columns of any length. For a repeated value, each seed gives another
    /// vector of its space.
    pub fn eigenvector(&self, value: c64, seed: usize) -> Result<ColumnMajor> {
        let size = self.packed.sizes().0;
        let start = ColumnMajor::arbitrary_direction(size, seed)?;
        let mut solution = memory::collect(start.column(0).iter().map(c64::from))?;
        // As the shifted matrix is singular to working precision, one step is enough.
        self.solve_shifted(value, &mut solution)?;

        let mut parts = ColumnMajor::zeros(size, 2)?;
        for (row, element) in solution.iter().enumerate() {
            parts[(row, 0)] = element.re;
            parts[(row, 1)] = element.im;
        }
        let reflections = self.packed.view().submatrix(1, 0, size - 1, size - 1);
        with_stack(Par::Seq, reflect_scratch::<f64>(size - 1, self.coefficients.sizes().0, 2), |stack| {
            let reflected = parts.view_mut().subrows_mut(1, size - 1);
            reflect(reflections, self.coefficients.view(), Conj::No, reflected, Par::Seq, stack);
        })?;
        Ok(parts)
    }

    /// Replaces `x` by a multiple of `(H - shift I)⁻¹ x`. The subdiagonal is eliminated by column operations from the
    /// right, so each column of the triangle that this leaves is used up as soon as it is known.
    fn solve_shifted(&self, shift: c64, x: &mut [c64]) -> Result {
        let size = x.len();
        let shifted_column = |column: usize| -> Result<Vec<c64>> {
            let mut elements = memory::collect(self.packed.column(column).iter().take(column + 2).map(c64::from))?;
            elements[column] -= shift;
            Ok(elements)
        };
        let mut eliminations = Vec::new();
        memory::reserve(&mut eliminations, size)?;
        let mut right = shifted_column(size - 1)?;
        for row in (1..size).rev() {
            let mut left = shifted_column(row - 1)?;
            let swapped = left[row].l1_norm() > right[row].l1_norm();
            if swapped {
                std::mem::swap(&mut left, &mut right);
            }
            let multiplier = left[row] / as_pivot(right[row]);
            left.iter_mut().zip(&right[..row]).for_each(|(left, right)| *left -= multiplier * right);
            eliminations.push((row, multiplier, swapped));
            substitute(&right[..=row], x);
            right = left;
        }
        substitute(&right[..1], x);

        for (row, multiplier, swapped) in eliminations.into_iter().rev() {
            x[row] -= multiplier * x[row - 1];
            if swapped {
                x.swap(row - 1, row);
            }
        }
        Ok(())
    }
}

/// One step of back substitution, with a triangle's column down to its diagonal.
fn substitute(column: &[c64], x: &mut [c64]) {
    let row = column.len() - 1;
    x[row] /= as_pivot(column[row]);
    let solved = x[row];
    x.iter_mut().zip(&column[..row]).for_each(|(x, element)| *x -= solved * element);
    if solved.l1_norm() > LARGEST {
        x.iter_mut().for_each(|x| *x /= LARGEST);
    }
}

/// A change as small as rounding keeps a pivot from being zero.
fn as_pivot(element: c64) -> c64 {
    if element.l1_norm() < f64::EPSILON { f64::EPSILON.into() } else { element }
}
