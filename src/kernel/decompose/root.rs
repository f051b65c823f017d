//! The principal square root of a matrix.

use super::{ColumnMajor, Lu, symmetric_eigen};
use crate::error::{Error, Result};

/// The scaled iteration takes about ten steps, even for ill-conditioned matrices.
const MAX_STEPS: usize = 50;

/// The x for which `x x = a`, and whose eigenvalues have no negative real part. `precision` is that of the elements.
pub fn square_root(mut a: ColumnMajor, precision: f64) -> Result<ColumnMajor> {
    let size = a.sizes().0;
    let scale = a.normalize();
    let symmetric = (0..size).all(|column| (0..column).all(|row| a[(row, column)] == a[(column, row)]));
    let mut root = if symmetric { of_symmetric(a, precision) } else { iterate(a) }?;
    root.scale(scale.sqrt());
    Ok(root)
}

fn no_root() -> Error {
    Error::failed("the matrix has a negative eigenvalue, or is singular and not symmetric")
}

fn of_symmetric(a: ColumnMajor, precision: f64) -> Result<ColumnMajor> {
    let [values, mut vectors] = symmetric_eigen(a)?;
    let values = values.column(0);
    if values[0] < -precision * values.len() as f64 * values[values.len() - 1] {
        return Err(no_root());
    }
    for (column, value) in values.iter().enumerate() {
        let weight = value.max(0.0).sqrt().sqrt();
        vectors.column_mut(column).iter_mut().for_each(|element| *element *= weight);
    }
    ColumnMajor::product(vectors.view(), vectors.view().transpose())
}

/// Denman and Beavers' iteration, scaled by determinants. The Schur form would do as well, but faer keeps it private.
fn iterate(a: ColumnMajor) -> Result<ColumnMajor> {
    let size = a.sizes().0;
    let mut root = a;
    let mut inverse_root = ColumnMajor::identity(size, size)?;
    let invert = |lu: &Lu| lu.inverse().map_err(|error| if let Error::Failed(_) = error { no_root() } else { error });
    let mut last_change = f64::INFINITY;
    for _ in 0..MAX_STEPS {
        let of_root = Lu::new(&root)?;
        let of_inverse = Lu::new(&inverse_root)?;
        let gain = (-(of_root.log_abs_determinant() + of_inverse.log_abs_determinant()) / (2 * size) as f64).exp();
        let change = blend(&mut root, &invert(&of_inverse)?, gain);
        blend(&mut inverse_root, &invert(&of_root)?, gain);
        // Each step squares the error, until rounding stops it.
        if change < 1e-12 || change < 1e-6 && change > last_change / 2.0 {
            return Ok(root);
        }
        last_change = change;
    }
    Err(no_root())
}

/// Replaces `x` by the mean of `x * gain` and `y / gain`, and returns its relative change.
fn blend(x: &mut ColumnMajor, y: &ColumnMajor, gain: f64) -> f64 {
    let mut change = 0.0;
    let mut total = 0.0;
    for column in 0..x.sizes().1 {
        for (x, y) in x.column_mut(column).iter_mut().zip(y.column(column)) {
            let mean = (*x * gain + y / gain) / 2.0;
            change += (mean - *x).abs();
            total += mean.abs();
            *x = mean;
        }
    }
    change / total
}
