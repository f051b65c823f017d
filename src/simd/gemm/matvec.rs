//! A row times a matrix. The matrix is read once, along its memory, so packing it would double the cost.

use super::{Gemm, Left, Right};
use crate::dtype::Real;
use crate::simd::block::{self, Block};
use crate::simd::vector::Vector;

/// The elements of the vectors that one pass holds in scratch space.
const CHUNK: usize = 8192;
/// The rows, and the columns, of the matrix that are streamed side by side.
const ROW_STREAMS: usize = 8;
const COLUMN_STREAMS: usize = 4;

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
pub unsafe fn multiply<T: Real, V: Vector<Element = T>>(gemm: &mut Gemm<T>, scratch: &mut [T]) {
    let (m, n, k) = gemm.sizes();
    let Gemm { a: Left::Matrix(a), b: Right::Matrix(b), c, alpha, beta, epilogue } = gemm else {
        panic!("no product of plain matrices")
    };
    let by_columns = b.has_dense_columns() && (n == 1 || !b.has_dense_rows());
    assert!(m == 1 && (by_columns || b.has_dense_rows()), "no product with a vector");
    let (factors, sums) = scratch[..2 * CHUNK].split_at_mut(CHUNK);

    for left in (0..n).step_by(CHUNK) {
        let sums = &mut sums[..CHUNK.min(n - left)];
        sums.fill(T::ZERO);
        for top in (0..k).step_by(CHUNK) {
            let factors = &mut factors[..CHUNK.min(k - top)];
            let matrix = b.block.skip(top, left);
            // SAFETY: A has these columns, and B as many rows as `factors` and columns as `sums`, dense as asserted.
            unsafe {
                block::copy(a.block.skip(0, top), Block::dense(factors.as_mut_ptr(), 0), 1, factors.len());
                if by_columns {
                    add_dots::<T, V>(factors, matrix, sums);
                } else {
                    let (groups, rest) = factors.as_chunks::<ROW_STREAMS>();
                    add_rows::<T, V, ROW_STREAMS>(groups, matrix, sums);
                    add_rows::<T, V, 1>(rest.as_chunks().0, matrix.skip(factors.len() - rest.len(), 0), sums);
                }
            }
        }
        for (column, &sum) in sums.iter().enumerate() {
            let place = c.block.at(0, left + column);
            // SAFETY: C has this column, and is ours to write.
            unsafe { place.write(*alpha * sum + if *beta == T::ZERO { T::ZERO } else { *beta * place.read() }) };
        }
    }
    epilogue.apply(c.reborrow());
}

/// Nothing is fused, so that a sum is the same whether or not it falls in a whole vector.
///
/// # Safety
/// The CPU has `V`'s instructions, and `matrix` has a dense row of `sums.len()` elements for each factor.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant bounds keep the factors in registers")]
unsafe fn add_rows<T: Real, V: Vector<Element = T>, const ROWS: usize>(
    factors: &[[T; ROWS]],
    matrix: Block<T>,
    sums: &mut [T],
) {
    let whole = sums.len() - sums.len() % V::LANES;
    for (group, factors) in factors.iter().enumerate() {
        let rows = Block { column_stride: 1, ..matrix.skip(group * ROWS, 0) };
        // SAFETY: the rows and the sums are used below `sums.len()`.
        unsafe {
            let mut spread = [V::splat(T::ZERO); ROWS];
            for row in 0..ROWS {
                spread[row] = V::splat(factors[row]);
            }
            for column in (0..whole).step_by(V::LANES) {
                let place = sums.as_mut_ptr().add(column);
                let mut sum = V::load(place);
                for row in 0..ROWS {
                    sum = sum + spread[row] * V::load(rows.at(row, column));
                }
                sum.store(place);
            }
            for column in whole..sums.len() {
                for row in 0..ROWS {
                    sums[column] += factors[row] * rows.at(row, column).read();
                }
            }
        }
    }
}

/// # Safety
/// The CPU has `V`'s instructions, and `matrix` has a dense column of `factors.len()` elements for each sum.
#[inline(always)]
unsafe fn add_dots<T: Real, V: Vector<Element = T>>(factors: &[T], matrix: Block<T>, sums: &mut [T]) {
    let whole = factors.len() - factors.len() % V::LANES;
    for (group, sums) in sums.chunks_mut(COLUMN_STREAMS).enumerate() {
        // A short group repeats its last column.
        let columns = [0, 1, 2, 3].map(|i: usize| matrix.at(0, group * COLUMN_STREAMS + i.min(sums.len() - 1)));
        // SAFETY: the columns and the factors are read below `factors.len()`, and `lanes` holds any vector.
        unsafe {
            let mut partial = [V::splat(T::ZERO); COLUMN_STREAMS];
            for i in (0..whole).step_by(V::LANES) {
                let factor = V::load(factors.as_ptr().add(i));
                for stream in 0..COLUMN_STREAMS {
                    partial[stream] = V::load(columns[stream].add(i)).mul_add(factor, partial[stream]);
                }
            }
            for (stream, sum) in sums.iter_mut().enumerate() {
                let mut lanes = [T::ZERO; 16];
                partial[stream].store(lanes.as_mut_ptr());
                let rest = (whole..factors.len()).map(|i| factors[i] * columns[stream].add(i).read());
                *sum += lanes[..V::LANES].iter().copied().chain(rest).sum();
            }
        }
    }
}
