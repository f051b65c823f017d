//! The singular value decomposition.

use std::f64::consts::LN_2;

use faer::Spec;
pub use faer::linalg::svd::ComputeSvdVectors as Vectors;
use faer::linalg::svd::{SvdParams, svd as faer_svd, svd_scratch};

use super::{ColumnMajor, no_convergence, pieces_to_decompose, with_stack};
use crate::error::Result;

/// From this size on, dividing and conquering finds the vectors sooner than QR iteration.
const SMALLEST_DIVIDED: usize = 32;
const NEVER_DIVIDED: usize = usize::MAX;

/// The descending values s, and U and V for which `a = U diag(s) Vᵀ`. All are NaN unless `a` is finite.
pub fn svd(mut a: ColumnMajor, vectors: Vectors) -> Result<[ColumnMajor; 3]> {
    let (rows, columns) = a.sizes();
    let mut scale = a.normalize();
    let mut divided = None;
    // faer's dividing and conquering goes wrong on some matrices with repeated values, so its result has to be checked.
    if vectors != Vectors::No && rows.min(columns) >= SMALLEST_DIVIDED {
        divided = decompose(&a, vectors, SMALLEST_DIVIDED).ok();
    }
    let [mut values, mut u, mut v] = match divided {
        Some(factors) if are_accurate(&a, &factors)? => factors,
        // Among repeated values, its QR iteration very rarely fails to converge. A multiple of `a` rounds otherwise.
        _ => decompose(&a, vectors, NEVER_DIVIDED).or_else(|_| {
            a.scale(LN_2);
            scale /= LN_2;
            decompose(&a, vectors, NEVER_DIVIDED)
        })?,
    };
    values.scale(scale);
    u.spoil_if_nan(scale);
    v.spoil_if_nan(scale);
    Ok([values, u, v])
}

fn decompose(a: &ColumnMajor, vectors: Vectors, smallest_divided: usize) -> Result<[ColumnMajor; 3]> {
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
    if count > 0 {
        let (u, v) = (vectors != Vectors::No).then(|| (u.view_mut(), v.view_mut())).unzip();
        let par = pieces_to_decompose(a.sizes());
        let mut params = Spec::<SvdParams, f64>::default();
        params.recursion_threshold = smallest_divided;
        with_stack(par, svd_scratch::<f64>(rows, columns, vectors, vectors, par, params), |stack| {
            faer_svd(a.view(), values.as_diagonal(), u, v, par, stack, params)
        })?
        .map_err(no_convergence)?;
    }
    Ok([values, u, v])
}

/// Freivalds' test, which multiplies out no matrices: whether the factors act on an arbitrary vector as they should.
fn are_accurate(a: &ColumnMajor, [values, u, v]: &[ColumnMajor; 3]) -> Result<bool> {
    let (rows, columns) = a.sizes();
    let count = rows.min(columns);
    let tolerance = 32.0 * f64::EPSILON * (rows.max(columns) as f64).sqrt();
    for basis in [u, v] {
        let probe = ColumnMajor::arbitrary_direction(basis.sizes().1, 0)?;
        let image = ColumnMajor::product(basis.view(), probe.view())?;
        if !are_within(tolerance, &ColumnMajor::product(basis.view().transpose(), image.view())?, &probe) {
            return Ok(false);
        }
    }
    let probe = ColumnMajor::arbitrary_direction(columns, 0)?;
    let mut weights = ColumnMajor::product(v.view().subcols(0, count).transpose(), probe.view())?;
    weights.column_mut(0).iter_mut().zip(values.column(0)).for_each(|(weight, value)| *weight *= value);
    let image = ColumnMajor::product(u.view().subcols(0, count), weights.view())?;
    Ok(are_within(tolerance * values[(0, 0)], &image, &ColumnMajor::product(a.view(), probe.view())?))
}

fn are_within(distance: f64, x: &ColumnMajor, y: &ColumnMajor) -> bool {
    x.column(0).iter().zip(y.column(0)).map(|(x, y)| (x - y).powi(2)).sum::<f64>().sqrt() <= distance
}
