//! Triangular systems and least squares.

use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};

use super::qr::triangulate;
use super::{ColumnMajor, Vectors, pieces, singular, svd, with_threads};
use crate::error::Result;

/// The x for which `a x = b`. Only one triangle of `a` is read.
pub fn solve_triangular(a: &ColumnMajor, lower: bool, mut b: ColumnMajor) -> Result<ColumnMajor> {
    if a.diagonal().any(|pivot| pivot == 0.0) {
        return Err(singular());
    }
    let (rows, columns) = b.sizes();
    let par = pieces([rows, columns, rows]);
    with_threads(par, || match lower {
        true => solve_lower_triangular_in_place(a.view(), b.view_mut(), par),
        false => solve_upper_triangular_in_place(a.view(), b.view_mut(), par),
    })?;
    Ok(b)
}

/// The shortest x that minimises `|a x - b|² + ridge |x|²`.
pub fn least_squares(a: ColumnMajor, b: ColumnMajor, ridge: f64) -> Result<ColumnMajor> {
    let (rows, columns) = a.sizes();
    let tolerance = rows.max(columns) as f64 * f64::EPSILON;
    if rows < columns || columns == 0 {
        return by_singular_values(a, &b, ridge, tolerance);
    }
    // The square factor poses the same problem.
    let [r, projected] = triangulate(a, b)?;
    let independent = |(column, pivot): (usize, f64)| pivot.abs() > tolerance * r.view().col(column).norm_l2();
    if ridge == 0.0 && r.diagonal().enumerate().all(independent) {
        return solve_triangular(&r, false, projected);
    }
    by_singular_values(r, &projected, ridge, tolerance)
}

/// Singular values count as 0 up to `tolerance` times the largest.
fn by_singular_values(a: ColumnMajor, b: &ColumnMajor, ridge: f64, tolerance: f64) -> Result<ColumnMajor> {
    let [values, u, mut v] = svd(a, Vectors::Thin)?;
    for (column, &value) in values.column(0).iter().enumerate() {
        let weight = if value <= tolerance * values[(0, 0)] { 0.0 } else { (value + ridge / value).recip() };
        v.column_mut(column).iter_mut().for_each(|element| *element *= weight);
    }
    ColumnMajor::product(v.view(), ColumnMajor::product(u.view().transpose(), b.view())?.view())
}
