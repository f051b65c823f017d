//! Eigenvalues and eigenvectors. All are NaN unless the matrix is finite.

use std::ops::Range;

use faer::c64;
use faer::linalg::evd::ComputeEigenvectors::{No, Yes};
use faer::linalg::evd::{evd_real, evd_scratch, self_adjoint_evd, self_adjoint_evd_scratch};

use super::hessenberg::Hessenberg;
use super::{ColumnMajor, no_convergence, pieces_to_decompose, with_stack};
use crate::error::Result;
use crate::memory;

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
    if !real.is_finite() || !imaginary.is_finite() {
        return Err(no_convergence(()));
    }

    let values = memory::collect(real.column(0).iter().zip(imaginary.column(0)).map(|(&re, &im)| c64::new(re, im)))?;
    mend(&a, &values, &mut paired)?;
    let mut vectors = separate(&values, &paired)?;
    vectors.iter_mut().for_each(|part| part.spoil_if_nan(scale));
    real.scale(scale);
    imaginary.scale(scale);
    Ok([[real, imaginary], vectors])
}

/// The columns in which faer gives each vector: one for a real value, and for a pair of conjugate values the real and
/// the imaginary part of the first one's.
fn vector_columns(values: &[c64]) -> impl Iterator<Item = Range<usize>> {
    let starting = |first: usize| values.get(first).map(|value| first..first + if value.im == 0.0 { 1 } else { 2 });
    std::iter::successors(starting(0), move |columns| starting(columns.end))
}

/// Where values are repeated or close, faer's vectors may be inaccurate or NaN. This finds such vectors again.
fn mend(a: &ColumnMajor, values: &[c64], paired: &mut ColumnMajor) -> Result {
    let inaccurate = inaccurate_vectors(a, values, paired, 8.0 * values.len() as f64 * f64::EPSILON)?;
    if inaccurate.is_empty() {
        return Ok(());
    }
    let hessenberg = Hessenberg::new(a)?;
    for columns in inaccurate {
        let parts = hessenberg.eigenvector(values[columns.start], columns.start)?;
        columns.enumerate().for_each(|(part, column)| paired.column_mut(column).copy_from_slice(parts.column(part)));
    }
    // A value that still has no vector is none, and faer does not report when its iteration gives up.
    let is_mended = inaccurate_vectors(a, values, paired, f64::EPSILON.sqrt())?.is_empty();
    if is_mended { Ok(()) } else { Err(no_convergence(())) }
}

/// The columns of each vector x for which `a x - λ x` exceeds this share of the norms of `a` and x.
fn inaccurate_vectors(a: &ColumnMajor, values: &[c64], paired: &ColumnMajor, share: f64) -> Result<Vec<Range<usize>>> {
    let tolerance = share * a.view().norm_l2();
    let images = ColumnMajor::product(a.view(), paired.view())?;
    let is_accurate = |columns: &Range<usize>| {
        let first = columns.start;
        let element = |matrix: &ColumnMajor, row: usize| {
            c64::new(matrix[(row, first)], if columns.len() == 2 { matrix[(row, first + 1)] } else { 0.0 })
        };
        let residuals = (0..values.len()).map(|row| element(&images, row) - values[first] * element(paired, row));
        let length = paired.view().subcols(first, columns.len()).norm_l2();
        length.is_normal() && residuals.map(|residual| (residual / length).norm_sqr()).sum::<f64>().sqrt() <= tolerance
    };
    memory::collect(vector_columns(values).filter(|columns| !is_accurate(columns)))
}

/// The real and the imaginary parts of all vectors, at length 1.
fn separate(values: &[c64], paired: &ColumnMajor) -> Result<[ColumnMajor; 2]> {
    let size = values.len();
    let mut real = ColumnMajor::zeros(size, size)?;
    let mut imaginary = ColumnMajor::zeros(size, size)?;
    for columns in vector_columns(values) {
        let first = columns.start;
        let length = paired.view().subcols(first, columns.len()).norm_l2();
        for row in 0..size {
            columns.clone().for_each(|column| real[(row, column)] = paired[(row, first)] / length);
            if columns.len() == 2 {
                imaginary[(row, first)] = paired[(row, first + 1)] / length;
                imaginary[(row, first + 1)] = -imaginary[(row, first)];
            }
        }
    }
    Ok([real, imaginary])
}
