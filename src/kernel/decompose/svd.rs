//! The singular value decomposition.

pub use faer::linalg::svd::ComputeSvdVectors as Vectors;
use faer::linalg::svd::{svd as decompose, svd_scratch};

use super::{ColumnMajor, no_convergence, pieces_to_decompose, with_stack};
use crate::error::Result;

/// The descending values s, and U and V for which `a = U diag(s) Vᵀ`. All are NaN unless `a` is finite.
pub fn svd(mut a: ColumnMajor, vectors: Vectors) -> Result<[ColumnMajor; 3]> {
    let (rows, columns) = a.sizes();
    let count = rows.min(columns);
    let basis = |size| match vectors {
        Vectors::No => ColumnMajor::zeros(0, 0),
        Vectors::Thin => ColumnMajor::identity(size, count),
        Vectors::Full => ColumnMajor::identity(size, size),
    };
    let mut values = ColumnMajor::zeros(count, 1)?;
    let mut u = basis(rows)?;
    let mut v = basis(columns)?;
    let scale = a.normalize();
    if count > 0 && !scale.is_nan() {
        let (u, v) = (vectors != Vectors::No).then(|| (u.view_mut(), v.view_mut())).unzip();
        let par = pieces_to_decompose(a.sizes());
        with_stack(par, svd_scratch::<f64>(rows, columns, vectors, vectors, par, Default::default()), |stack| {
            decompose(a.view(), values.as_diagonal(), u, v, par, stack, Default::default())
        })?
        .map_err(no_convergence)?;
    }
    values.scale(scale);
    u.spoil_if_nan(scale);
    v.spoil_if_nan(scale);
    Ok([values, u, v])
}
