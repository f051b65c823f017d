//! The QR decomposition, by Householder reflections.

use faer::Conj;
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
    apply_block_householder_sequence_transpose_on_the_left_in_place_scratch as reflect_back_scratch,
    apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj as reflect_back,
};
use faer::linalg::qr::no_pivoting::factor::{qr_in_place, qr_in_place_scratch, recommended_block_size};

use super::{ColumnMajor, pieces, pieces_to_decompose, with_stack};
use crate::error::Result;
use crate::memory;

/// Q with orthonormal columns and upper triangular R, for which `a = Q R`. Q is square if `full` is set.
///
/// The signs are nd4j-native's: R's diagonal is positive where that of `a` is, and Q is a product of one reflection
/// for each row but the last.
pub fn qr(mut a: ColumnMajor, full: bool) -> Result<[ColumnMajor; 2]> {
    let (rows, columns) = a.sizes();
    let steps = rows.min(columns);
    let inner = if full { rows } else { steps };
    let mut q = ColumnMajor::identity(rows, inner)?;
    if steps == 0 {
        return Ok([q, ColumnMajor::zeros(inner, columns)?]);
    }
    let positive = memory::collect(a.diagonal().map(|value| value > 0.0))?;
    let scale = a.normalize();
    let (mut r, coefficients) = factor(&mut a, inner)?;
    let block = coefficients.sizes().0;
    let par = pieces([rows, inner, steps]);
    with_stack(par, reflect_scratch::<f64>(rows, block, inner), |stack| {
        reflect(a.view().subcols(0, steps), coefficients.view(), Conj::No, q.view_mut(), par, stack);
    })?;

    // A step that had nothing to reflect has an infinite coefficient.
    let mut reflections = (0..steps).filter(|&step| coefficients[(step % block, step)].is_finite()).count();
    for (step, positive) in positive.into_iter().enumerate() {
        if if step + 1 < rows { positive != (r[(step, step)] > 0.0) } else { reflections % 2 != step % 2 } {
            q.column_mut(step).iter_mut().for_each(|value| *value = -*value);
            (step..columns).for_each(|column| r[(step, column)] *= -1.0);
            reflections += 1;
        }
    }
    q.spoil_if_nan(scale);
    r.scale(scale);
    Ok([q, r])
}

/// R and `Qᵀ b` without forming Q, for an `a` that has columns, and at least as many rows.
pub(super) fn triangulate(mut a: ColumnMajor, mut b: ColumnMajor) -> Result<[ColumnMajor; 2]> {
    let (rows, columns) = a.sizes();
    let scale = a.normalize();
    let (mut r, coefficients) = factor(&mut a, columns)?;
    let par = pieces([rows, b.sizes().1, columns]);
    with_stack(par, reflect_back_scratch::<f64>(rows, coefficients.sizes().0, b.sizes().1), |stack| {
        reflect_back(a.view(), coefficients.view(), Conj::No, b.view_mut(), par, stack);
    })?;
    r.scale(scale);
    Ok([r, ColumnMajor::copy_of(b.view().subrows(0, columns))?])
}

/// Leaves the reflections in `a`, and returns R with this many rows, and the reflections' coefficients.
fn factor(a: &mut ColumnMajor, height: usize) -> Result<(ColumnMajor, ColumnMajor)> {
    let (rows, columns) = a.sizes();
    let steps = rows.min(columns);
    let block = recommended_block_size::<f64>(rows, columns);
    let mut r = ColumnMajor::zeros(height, columns)?;
    let mut coefficients = ColumnMajor::zeros(block, steps)?;
    let par = pieces_to_decompose(a.sizes());
    with_stack(par, qr_in_place_scratch::<f64>(rows, columns, block, par, Default::default()), |stack| {
        qr_in_place(a.view_mut(), coefficients.view_mut(), par, stack, Default::default());
    })?;
    for column in 0..columns {
        let len = steps.min(column + 1);
        r.column_mut(column)[..len].copy_from_slice(&a.column(column)[..len]);
    }
    Ok((r, coefficients))
}
