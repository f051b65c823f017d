//! Sharing one matrix product among threads. The result does not depend on their number.

use crate::error::Result;
use crate::memory::Buffer;
use crate::parallel;
use crate::simd::gemm::{
    self, Cache, Gemm, Matrix, MatrixMut, Method, Multiply, Packed, Right, TILE_ROWS, tile_columns,
};

/// A result this small has too few tiles to share, so long sums are cut instead, into segments of this many terms.
const SMALL_RESULT: usize = 64 * 64;
const TERMS_PER_SEGMENT: usize = 1024;
/// A row times a matrix of this many elements is cut into segments of this many of its rows, which are read in order.
const LARGE_MATRIX: usize = 1 << 20;
const ROWS_PER_SEGMENT: usize = 64;
/// The segments' partial results have at most this many elements together.
const MOST_PARTIAL_SUMS: usize = 1 << 18;

/// About a millisecond. A large product gets pieces this small, so that little is left to wait for at the end.
const WORK_PER_PIECE: usize = 2 << 20;
const MOST_PIECES_PER_THREAD: usize = 32;

/// Once this many parts above each other would each pack the same columns of B, it is packed once for all of them.
const SHARING_PARTS: usize = 4;
const MOST_SHARED_BYTES: usize = 32 << 20;

/// The work of a product, in the units of [`parallel`].
pub fn work<T>(m: usize, n: usize, k: usize) -> usize {
    ((m * n).saturating_mul(k) / (64 / size_of::<T>())).saturating_add(k.saturating_mul(m + n) + m * n / 2)
}

/// Computes a product, or its transpose if that is quicker.
#[inline]
pub fn run<T: Multiply>(gemm: Gemm<T>) -> Result {
    run_as_given(if gemm.prefers_transpose() { gemm.transposed() } else { gemm })
}

pub fn run_as_given<T: Multiply>(mut gemm: Gemm<T>) -> Result {
    let (m, n, k) = gemm.sizes();
    if m * n == 0 {
        return Ok(());
    }
    let method = gemm.method();
    let streams_rows = method == Method::Vector && matches!(gemm.b, Right::Matrix(b) if b.has_dense_rows());
    let segments = match () {
        () if streams_rows && k.saturating_mul(n) >= LARGE_MATRIX => k / ROWS_PER_SEGMENT,
        () if m * n <= SMALL_RESULT && k >= 4 * TERMS_PER_SEGMENT => k / TERMS_PER_SEGMENT,
        () => 1,
    };
    if segments > 1 && 4 * m * n <= MOST_PARTIAL_SUMS {
        return in_segments(gemm, method, segments.min(MOST_PARTIAL_SUMS / (m * n)).min(MOST_PARTIAL_SUMS.isqrt()));
    }
    if parallel::threads_for(work::<T>(m, n, k)) == 1 { T::multiply(&mut gemm, method) } else { in_parts(gemm, method) }
}

/// For a caller that cuts a product by the number of threads: this sums each element alike whatever the size of C.
pub fn run_in_order<T: Multiply>(gemm: Gemm<T>) -> Result {
    in_parts(gemm, Method::Blocked(Cache::usual()))
}

/// Cuts C into rectangles.
fn in_parts<T: Multiply>(mut gemm: Gemm<T>, method: Method) -> Result {
    let (m, n, k) = gemm.sizes();
    let work = work::<T>(m, n, k);
    let threads = parallel::free_threads_for(work);
    if threads == 1 || m * n == 0 {
        return T::multiply(&mut gemm, method);
    }
    let pieces_per_thread = if method == Method::Vector { 1 } else { pieces_per_thread(work, threads) };
    let overhead = Overhead {
        rows: if gemm.packs_b() { 3 * TILE_ROWS } else { TILE_ROWS },
        columns: tile_columns::<T>() * if method == Method::Blocked(Cache::L3) { 8 } else { 1 },
    };
    let [height, width] = part_size([m, n], [TILE_ROWS, tile_columns::<T>()], overhead, threads, pieces_per_thread);
    if let Right::Matrix(b) = gemm.b
        && gemm.packs_b()
        && m.div_ceil(height) >= SHARING_PARTS
        && k.saturating_mul(n) <= MOST_SHARED_BYTES / size_of::<T>()
    {
        let packed = pack(b)?;
        return in_parts(Gemm { b: packed.panels().into(), ..gemm }, method);
    }
    parallel::each(gemm.into_parts(height, width), work, |mut part| T::multiply(&mut part, method))
}

pub(super) fn pieces_per_thread(work: usize, threads: usize) -> usize {
    (work / threads / WORK_PER_PIECE).clamp(2, MOST_PIECES_PER_THREAD)
}

/// What it costs a part to fetch its operands: B as much as this many more rows, and A as this many more columns.
#[derive(Clone, Copy)]
pub(super) struct Overhead {
    pub rows: usize,
    pub columns: usize,
}

/// The height and width, in whole tiles, with which the busiest thread ends soonest.
pub(super) fn part_size(
    [m, n]: [usize; 2],
    [tile_rows, tile_columns]: [usize; 2],
    overhead: Overhead,
    threads: usize,
    pieces_per_thread: usize,
) -> [usize; 2] {
    let cuts_into = |pieces: usize| {
        (1..=pieces.min(n.div_ceil(tile_columns))).map(move |across| {
            let width = n.div_ceil(across).next_multiple_of(tile_columns);
            let down = (pieces / n.div_ceil(width)).max(1);
            [m.div_ceil(down).next_multiple_of(tile_rows), width]
        })
    };
    let sizes = cuts_into(threads * pieces_per_thread).chain(cuts_into(threads));
    let time = |&[height, width]: &[usize; 2]| {
        let rounds = (m.div_ceil(height) * n.div_ceil(width)).div_ceil(threads);
        // Some thread is always late, by about a quarter of a part.
        (4 * rounds + 1) * (height + overhead.rows) * (width + overhead.columns)
    };
    sizes.min_by_key(time).expect("a product has columns")
}

/// Cuts the sums into a number of segments that follows from the sizes alone.
fn in_segments<T: Multiply>(gemm: Gemm<T>, method: Method, segments: usize) -> Result {
    let (m, n, k) = gemm.sizes();
    let Gemm { a, b, mut c, alpha, beta, epilogue } = gemm;
    let mut partial = Buffer::dirty(segments * m * n)?;
    parallel::each(partial.chunks_mut(m * n).enumerate(), work::<T>(m, n, k), |(segment, sums)| {
        let terms = k * segment / segments..k * (segment + 1) / segments;
        let sums = MatrixMut::new_mut(sums, m, n, n);
        in_parts(Gemm::new(a.part(0..m, terms.clone()), b.part(terms, 0..n), sums), method)
    })?;
    let total = add_segments(&mut partial, m * n)?;
    c.reborrow().update(|row, column, old| {
        alpha * total[row * n + column] + if beta == T::ZERO { T::ZERO } else { beta * old }
    });
    epilogue.apply(c);
    Ok(())
}

/// Adds all segments of this length to the first, in order, and returns that.
pub fn add_segments<T: Multiply>(segments: &mut [T], len: usize) -> Result<&[T]> {
    let (total, rest) = segments.split_at_mut(len);
    parallel::row_runs(total, 1, rest.len() / 2, &|first, total| {
        crate::simd::vectorize!(for segment in rest.chunks(len) {
            total.iter_mut().zip(&segment[first..]).for_each(|(total, &part)| *total += part);
        });
        Ok(())
    })?;
    Ok(total)
}

/// All of `b` as panels.
pub fn pack<T: Multiply>(b: Matrix<T>) -> Result<Packed<T>> {
    /// So that a dense row of `b` is read in runs of several cache lines.
    const RUN_BYTES: usize = 256;
    let mut packed = Packed::dirty(b.rows(), b.columns())?;
    let step = packed.step();
    let panels = RUN_BYTES.div_ceil(tile_columns::<T>() * size_of::<T>());
    parallel::each(packed.runs_mut(panels), b.rows() * b.columns(), |(columns, run)| {
        gemm::pack(b.part(0..b.rows(), columns), run, step);
        Ok(())
    })?;
    Ok(packed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_32_threads_evenly_busy() {
        for (m, n) in [(1024, 1024), (1100, 917), (32, 1000), (196, 256), (49, 512), (3136, 64), (12_544, 32)] {
            let [height, width] = part_size([m, n], [TILE_ROWS, 16], Overhead { rows: TILE_ROWS, columns: 16 }, 32, 2);
            let rounds = (m.div_ceil(height) * n.div_ceil(width)).div_ceil(32);
            let busy = (m * n) as f64 / (rounds * 32 * height * width) as f64;
            assert!(busy >= 0.75, "{m} x {n} in parts of {height} x {width}: {busy}");
        }
    }
}
