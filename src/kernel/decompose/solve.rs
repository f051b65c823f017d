//! Triangular systems and least squares.

use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};

use super::qr::triangulate;
use super::{ColumnMajor, Vectors, pieces, singular, svd, with_threads};
use crate::error::Result;
use crate::memory;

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
    // faer's QR drops what is left of a column below this share of its length, so nothing smaller can be trusted.
    let tolerance = 16.0 * rows.max(columns) as f64 * f64::EPSILON;
    if rows < columns || columns == 0 {
        return by_singular_values(a, &b, ridge, tolerance);
    }
    // The square factor poses the same problem.
    let [r, projected] = triangulate(a, b)?;
    if ridge == 0.0 && has_independent_columns(&r, tolerance)? {
        return solve_triangular(&r, false, projected);
    }
    by_singular_values(r, &projected, ridge, tolerance)
}

/// For an upper triangle, whatever the lengths of its columns.
fn has_independent_columns(r: &ColumnMajor, tolerance: f64) -> Result<bool> {
    let size = r.sizes().1;
    let lengths = memory::collect(r.view().col_iter().map(|column| column.norm_l2()))?;
    let pivots_exceed = |share: f64| r.diagonal().zip(&lengths).all(|(pivot, length)| pivot.abs() > share * length);
    if pivots_exceed(f64::EPSILON.sqrt()) {
        return Ok(true);
    }
    if !pivots_exceed(tolerance) {
        return Ok(false);
    }
    // A small pivot may be rounding that the earlier columns have magnified.
    let mut scaled = ColumnMajor::copy_of(r.view())?;
    for (column, length) in lengths.iter().enumerate() {
        scaled.column_mut(column).iter_mut().for_each(|element| *element /= length);
    }
    let [values, ..] = svd(scaled, Vectors::No)?;
    Ok(values[(size - 1, 0)] > tolerance * values[(0, 0)])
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
