//! The Cholesky decomposition.

use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};

use super::{ColumnMajor, pieces_to_decompose, with_stack};
use crate::error::{Error, Result};
use crate::memory;

/// The lower triangular L for which `a = L Lᵀ`. Mirrored elements may differ by `asymmetry` times the geometric mean
/// of their two diagonal elements, which bounds them in a positive definite matrix.
pub fn cholesky(mut a: ColumnMajor, asymmetry: f64) -> Result<ColumnMajor> {
    let size = a.sizes().0;
    if size == 0 {
        return Ok(a);
    }
    if !a.is_finite() {
        return Err(Error::failed("the matrix has NaN or infinite elements"));
    }
    let roots = memory::collect(a.diagonal().map(f64::sqrt))?;
    for column in 1..size {
        let differs =
            |&row: &usize| (a[(row, column)] - a[(column, row)]).abs() > asymmetry * roots[row] * roots[column];
        if let Some(row) = (0..column).find(differs) {
            return Err(Error::failed(format_args!("the matrix is not symmetric at row {row}, column {column}")));
        }
    }

    let par = pieces_to_decompose(a.sizes());
    let outcome = with_stack(par, cholesky_in_place_scratch::<f64>(size, par, Default::default()), |stack| {
        cholesky_in_place(a.view_mut(), Default::default(), par, stack, Default::default())
    })?;
    // What is left of a diagonal element must be more than its rounding error.
    let lost = |(pivot, root): (f64, &f64)| pivot <= 2.0 * f64::EPSILON.sqrt() * root;
    let failure = match outcome {
        Ok(_) => a.diagonal().zip(&roots).position(lost),
        Err(LltError::NonPositivePivot { index }) => Some(index),
    };
    if let Some(row) = failure {
        return Err(Error::failed(format_args!("the matrix is not positive definite, from row {row} on")));
    }
    (1..size).for_each(|column| a.column_mut(column)[..column].fill(0.0));
    Ok(a)
}
