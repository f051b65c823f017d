//! A row times a matrix. The matrix is read once, along its memory, so packing it would double the cost.

use super::Product;
use crate::dtype::Real;
use crate::simd::block::{self, Block};
use crate::simd::vector::Vector;

/// The elements of the vectors that one pass holds in scratch space.
const CHUNK: usize = 8192;
/// The rows, or columns, of the matrix that are streamed side by side.
const STREAMS: usize = 4;

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
pub unsafe fn multiply<T: Real, V: Vector<Element = T>>(product: &Product<T>, scratch: &mut [T]) {
    let (m, n, k) = product.sizes();
    let Product { a, b, c, alpha, beta } = product;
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
                if by_columns { add_dots::<T, V>(factors, matrix, sums) } else { add_rows(factors, matrix, sums) }
            }
        }
        for (column, &sum) in sums.iter().enumerate() {
            let place = c.block.at(0, left + column);
            // SAFETY: C has this column, and is ours to write.
            unsafe { place.write(*alpha * sum + if *beta == T::ZERO { T::ZERO } else { *beta * place.read() }) };
        }
    }
}

/// # Safety
/// `matrix` has a dense row of `sums.len()` elements for each factor.
#[inline(always)]
unsafe fn add_rows<T: Real>(factors: &[T], matrix: Block<T>, sums: &mut [T]) {
    let len = sums.len();
    // SAFETY: only called for rows that have a factor.
    let row = |index: usize| unsafe { std::slice::from_raw_parts(matrix.at(index, 0), len) };
    let (groups, rest) = factors.as_chunks::<STREAMS>();
    for (group, f) in groups.iter().enumerate() {
        let [a, b, c, d] = [0, 1, 2, 3].map(|i| row(group * STREAMS + i));
        for i in 0..len {
            sums[i] += (f[0] * a[i] + f[1] * b[i]) + (f[2] * c[i] + f[3] * d[i]);
        }
    }
    for (index, &factor) in rest.iter().enumerate() {
        sums.iter_mut().zip(row(groups.len() * STREAMS + index)).for_each(|(sum, &value)| *sum += factor * value);
    }
}

/// # Safety
/// The CPU has `V`'s instructions, and `matrix` has a dense column of `factors.len()` elements for each sum.
#[inline(always)]
unsafe fn add_dots<T: Real, V: Vector<Element = T>>(factors: &[T], matrix: Block<T>, sums: &mut [T]) {
    let whole = factors.len() - factors.len() % V::LANES;
    for (group, sums) in sums.chunks_mut(STREAMS).enumerate() {
        // A short group repeats its last column.
        let columns = [0, 1, 2, 3].map(|i: usize| matrix.at(0, group * STREAMS + i.min(sums.len() - 1)));
        // SAFETY: the columns and the factors are read below `factors.len()`, and `lanes` holds any vector.
        unsafe {
            let mut partial = [V::splat(T::ZERO); STREAMS];
            for i in (0..whole).step_by(V::LANES) {
                let factor = V::load(factors.as_ptr().add(i));
                for stream in 0..STREAMS {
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
