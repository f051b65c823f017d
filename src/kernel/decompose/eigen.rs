//! Eigenvalues and eigenvectors. All are NaN unless the matrix is finite.

use faer::linalg::evd::ComputeEigenvectors::{No, Yes};
use faer::linalg::evd::{evd_real, evd_scratch, self_adjoint_evd, self_adjoint_evd_scratch};

use super::{ColumnMajor, no_convergence, pieces_to_decompose, with_stack};
use crate::error::Result;

/// The ascending values, and orthonormal vectors in columns, of the symmetric matrix with the lower triangle of `a`.
pub fn symmetric_eigen(mut a: ColumnMajor) -> Result<[ColumnMajor; 2]> {
    let size = a.sizes().0;
    (1..size).for_each(|column| a.column_mut(column)[..column].fill(0.0));
    let mut values = ColumnMajor::zeros(size, 1)?;
    let mut vectors = ColumnMajor::zeros(size, size)?;
    let scale = a.normalize();
    let par = pieces_to_decompose(a.sizes());
    with_stack(par, self_adjoint_evd_scratch::<f64>(size, Yes, par, Default::default()), |stack| {
        self_adjoint_evd(a.view(), values.as_diagonal(), Some(vectors.view_mut()), par, stack, Default::default())
    })?
    .map_err(no_convergence)?;
    values.scale(scale);
    vectors.spoil_if_nan(scale);
    Ok([values, vectors])
}

/// The values, and vectors of length 1 in columns, each as a real and an imaginary part.
pub fn eigen(mut a: ColumnMajor) -> Result<[[ColumnMajor; 2]; 2]> {
    let size = a.sizes().0;
    let mut real = ColumnMajor::zeros(size, 1)?;
    let mut imaginary = ColumnMajor::zeros(size, 1)?;
    let mut paired = ColumnMajor::zeros(size, size)?;
    let scale = a.normalize();
    let par = pieces_to_decompose(a.sizes());
    with_stack(par, evd_scratch::<f64>(size, No, Yes, par, Default::default()), |stack| {
        let real = real.as_diagonal();
        let imaginary = imaginary.as_diagonal();
        evd_real(a.view(), real, imaginary, None, Some(paired.view_mut()), par, stack, Default::default())
    })?
    .map_err(no_convergence)?;

    let mut vectors = separate(&paired, imaginary.column(0))?;
    vectors.iter_mut().for_each(|part| part.spoil_if_nan(scale));
    real.scale(scale);
    imaginary.scale(scale);
    Ok([[real, imaginary], vectors])
}

/// For a pair of conjugate values, faer gives the real and the imaginary part of the first one's vector.
fn separate(paired: &ColumnMajor, imaginary_values: &[f64]) -> Result<[ColumnMajor; 2]> {
    let size = imaginary_values.len();
    let mut real = ColumnMajor::zeros(size, size)?;
    let mut imaginary = ColumnMajor::zeros(size, size)?;
    let mut first = 0;
    while first < size {
        let width = if imaginary_values[first] == 0.0 { 1 } else { 2 };
        let length = paired.view().subcols(first, width).norm_l2();
        for row in 0..size {
            (first..first + width).for_each(|column| real[(row, column)] = paired[(row, first)] / length);
            if width == 2 {
                imaginary[(row, first)] = paired[(row, first + 1)] / length;
                imaginary[(row, first + 1)] = -imaginary[(row, first)];
            }
        }
        first += width;
    }
    Ok([real, imaginary])
}
