//! The matrix product of integers that have no kernel of their own. It is exact, and wraps like all their arithmetic.

use super::matmul::{each_matrix, sizes};
use super::reduce::sum;
use crate::dtype::{Number, with_integer};
use crate::error::Result;
use crate::layout;
use crate::parallel;
use crate::simd::vectorize;
use crate::tensor::{Spec, Tensor, TensorMut};

/// The block of B that all rows of A meet before the next, so that it stays in the L2 cache.
const BLOCK_BYTES: usize = 256 << 10;

/// Shorter sums fill no vector, and a smaller product does not repay copying its factors.
const LEAST_TERMS: usize = 8;
const LEAST_VOLUME: usize = 16 * 16 * 16;
/// Rows are what threads share, and what repays transposing B. A product with fewer is a reduction like any other.
const LEAST_ROWS: usize = 8;

/// `a * b` for operands with the type and the batch of `spec`.
pub fn product(a: &Tensor, b: &Tensor, spec: &Spec) -> Result<Tensor<'static>> {
    let [m, n, k] = sizes(a, b);
    let volume = m.saturating_mul(n).saturating_mul(k);
    if k >= LEAST_TERMS && volume >= LEAST_VOLUME && m >= LEAST_ROWS {
        return Tensor::build(
            spec,
            |out| with_integer!(a.dtype(), T => each_matrix(a, b, volume / 4, out, &multiply::<T>)),
        );
    }
    let rank = a.rank();
    let rows = a.expand(rank);
    let columns = b.expand(rank - 2);
    let rows = rows.broadcast(&layout::broadcast(b.name(), rows.shape(), columns.shape())?)?;
    Ok(with_integer!(a.dtype(), T => sum!(&[rank - 1], T, [rows, columns] => rows.times(columns)))?.select(rank - 1, 0))
}

/// For matrices: dot products of A's rows with a transposed copy of B.
fn multiply<T: Number>(a: &Tensor, b: &Tensor, out: &mut TensorMut) -> Result {
    let [k, n] = b.sizes()?;
    let rows = a.values::<T>()?;
    let columns = b.transpose().values::<T>()?;
    let block_width = BLOCK_BYTES.div_ceil(k * size_of::<T>());
    out.write(|sums: &mut [T]| {
        parallel::row_runs(sums, n, rows.len().saturating_mul(n) / 4, &|first, sums| {
            vectorize!(for (index, block) in columns.chunks(block_width * k).enumerate() {
                for (sums, row) in sums.chunks_mut(n).zip(rows[first * k..].chunks(k)) {
                    for (sum, column) in sums[index * block_width..].iter_mut().zip(block.chunks(k)) {
                        *sum = row.iter().zip(column).fold(T::ZERO, |sum, (&a, &b)| sum.plus(a.times(b)));
                    }
                }
            });
            Ok(())
        })
    })
}
