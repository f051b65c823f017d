//! Triangles and bands of matrices. Diagonal k holds the elements whose column is their row plus k.

use std::ops::RangeInclusive;

use super::matrices;
use crate::kernel::statistics;
use crate::ops::prelude::*;
use crate::parallel;

/// Writes `x`, which broadcasts, on these diagonals, and zeros elsewhere.
fn write_band(x: &Tensor, diagonals: RangeInclusive<i64>, out: &mut TensorMut) -> Result {
    let rows = out.shape()[out.rank() - 2];
    let columns = out.shape()[out.rank() - 1];
    let work = out.len();
    let kept = |row: usize| {
        let column = |diagonal: i64| diagonal.saturating_add((row % rows) as i64).clamp(0, columns as i64) as usize;
        column(*diagonals.start())..column(diagonals.end().saturating_add(1))
    };
    out.assign(x)?;
    with_bits!(out.dtype(), T => out.bits().update(|values: &mut [T]| {
        parallel::rows(values, columns, work, |row, values| {
            let kept = kept(row);
            values[..kept.start].fill(0);
            values[kept.end..].fill(0);
            Ok(())
        })
    }))
}

/// Keeps a number of diagonals below and above the main one, or all if it is negative. The two numbers are further
/// inputs, or the integer arguments.
#[op(arity(1, 1, 0, 0), in_place, aliases("band_part"))]
fn matrix_band_part(
    call: Call,
    #[any] x: Tensor,
    #[input] below: Option<i64>,
    #[input] above: Option<i64>,
    counts: Option<[i64; 2]>,
) -> Outcome {
    matrices(&x)?;
    let counts = below.zip(above).map(Into::into).or(counts);
    let counts = counts.ok_or_else(|| mismatch!("counts", "two more inputs or two integer arguments", Nothing))?;
    let [below, above] = counts.map(|count| if count < 0 { i64::MAX } else { count });
    call.produce(x.spec(), |out| write_band(&x, -below..=above, out))
}

/// A matrix with ones on and below a diagonal, and zeros above.
#[op(arity(-2, 1, 1, 0))]
fn tri(call: Call, rows: usize, columns: Option<usize>, #[default(0)] diagonal: i64, dtype: Option<DType>) -> Outcome {
    let spec = Spec::new(dtype.unwrap_or(DType::F32), &[rows, columns.unwrap_or(rows)]);
    ensure!(spec.dtype != DType::Utf8, "dtype", "a numeric or boolean type", spec.dtype);
    call.produce(spec, |out| write_band(&Tensor::scalar(1)?, i64::MIN..=diagonal, out))
}

fn triu_spec(x: &Tensor) -> Result<Spec> {
    x.expect_min_rank(1)?;
    Ok(if x.rank() == 1 { x.spec().with_shape(&[x.len(); 2]) } else { x.spec() })
}

/// Each matrix with zeros below a diagonal. A vector stands for every row of a square matrix.
#[op(arity(1, 1, 0, 0))]
fn triu(call: Call, #[any] x: Tensor, #[default(0)] diagonal: i64) -> Outcome {
    call.produce(triu_spec(&x)?, |out| write_band(&x, diagonal..=i64::MAX, out))
}

/// The gradient of `triu`.
#[op(arity(2, 1, 0, 0))]
fn triu_bp(call: Call, #[real] x: Tensor, #[real] gradient: Tensor, #[default(0)] diagonal: i64) -> Outcome {
    let spec = triu_spec(&x)?;
    gradient.expect_broadcasts_to(&spec.shape)?;
    call.produce(x.spec(), |out| {
        let kept = Tensor::build(&spec, |kept| write_band(&gradient, diagonal..=i64::MAX, kept))?;
        out.assign(&statistics::total_to_shape(&kept, x.shape())?)
    })
}
