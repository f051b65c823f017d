//! Matrix products over tensors and threads.

use super::arithmetic::{self, apply};
use super::map::map;
use super::reduce::sum;
use crate::dtype::{DType, Number, with_integer, with_real};
use crate::error::{Result, ensure};
use crate::layout::{self, Shape};
use crate::memory::Buffer;
use crate::parallel;
use crate::simd::gemm::{Cache, Gemm, Matrix, MatrixMut, Method, Product, TILE_ROWS, tile_columns};
use crate::tensor::{Spec, Tensor, TensorMut};

/// A result this small is not worth cutting, so long sums are cut instead.
const SMALL_RESULT: usize = 64 * 64;
const TERMS_PER_SEGMENT: usize = 2048;
const ROWS_PER_SEGMENT: usize = 128;
const LARGE_MATRIX: usize = 1 << 20;
const MAX_SEGMENTS: usize = 16;
const WORK_PER_PIECE: usize = 2 << 20;

/// The work of a product, in the units of [`parallel`].
pub fn work<T>(m: usize, n: usize, k: usize) -> usize {
    ((m * n).saturating_mul(k) / (64 / size_of::<T>())).saturating_add(k.saturating_mul(m + n) + m * n / 2)
}

/// `c = a * b`.
pub fn multiply<T: Gemm>(a: Matrix<T>, b: Matrix<T>, c: MatrixMut<T>) -> Result {
    gemm(Product { a, b, c, alpha: T::ONE, beta: T::ZERO })
}

/// `c += a * b`.
pub fn multiply_add<T: Gemm>(a: Matrix<T>, b: Matrix<T>, c: MatrixMut<T>) -> Result {
    gemm(Product { a, b, c, alpha: T::ONE, beta: T::ONE })
}

/// Computes a product on as many threads as it can occupy; inside a parallel job, that is one.
pub fn gemm<T: Gemm>(product: Product<T>) -> Result {
    let (product, method) = product.arranged();
    let (m, n, k) = product.sizes();
    let work = work::<T>(m, n, k);
    if m * n == 0 {
        return Ok(());
    }
    if m * n <= SMALL_RESULT && k >= 2 * TERMS_PER_SEGMENT {
        return sum_segments(product, method, k / TERMS_PER_SEGMENT, work);
    }
    // Cut this way, each thread reads whole rows of the matrix. A few very long ones are better cut across.
    let is_deep = k >= 2 * ROWS_PER_SEGMENT && k * n >= LARGE_MATRIX && n <= MAX_SEGMENTS * k;
    if method == Method::Vector && product.b.has_dense_rows() && is_deep {
        return sum_segments(product, method, k / ROWS_PER_SEGMENT, work);
    }
    let threads = parallel::free_threads_for(work);
    if threads == 1 {
        return T::multiply(product, method);
    }

    // Parts side by side pack different columns of B, while those above each other pack the same. A large product
    // gets more of them, so that little is left to wait for at the end.
    let tile_columns = tile_columns::<T>();
    let pieces = threads * if method == Method::Vector { 1 } else { (work / threads / WORK_PER_PIECE).clamp(3, 32) };
    let least_width = match method {
        Method::Blocked(cache @ Cache::L3) => cache.row_bytes() / size_of::<T>(),
        _ => tile_columns * if work > pieces * WORK_PER_PIECE / 2 { 8 } else { 4 },
    };
    let across = if m > 4 * n { 1 } else { (n / least_width).clamp(1, pieces) };
    let down =
        (m / (if across > 1 { 64 } else { 16 } * TILE_ROWS)).clamp(threads.div_ceil(across), pieces.div_ceil(across));
    let height = m.div_ceil(down).next_multiple_of(TILE_ROWS);
    let width = n.div_ceil(across).next_multiple_of(tile_columns);
    let Product { a, b, c, alpha, beta } = product;
    parallel::each(c.into_parts(height, width), work, |(rows, columns, c)| {
        T::multiply(Product { a: a.part(rows, 0..k), b: b.part(0..k, columns), c, alpha, beta }, method)
    })
}

/// Cuts the sums by their length alone, so that the result does not depend on the number of threads.
fn sum_segments<T: Gemm>(product: Product<T>, method: Method, segments: usize, work: usize) -> Result {
    let (m, n, k) = product.sizes();
    let Product { a, b, c, alpha, beta } = product;
    let segments = segments.min(MAX_SEGMENTS);
    let mut partial = Buffer::dirty(segments * m * n)?;
    parallel::rows(&mut partial, m * n, work, |segment, sums| {
        let terms = k * segment / segments..k * (segment + 1) / segments;
        let a = a.part(0..m, terms.clone());
        let b = b.part(terms, 0..n);
        let c = MatrixMut::new_mut(sums, m, n, n);
        T::multiply(Product { a, b, c, alpha: T::ONE, beta: T::ZERO }, method)
    })?;
    let (total, rest) = partial.split_at_mut(m * n);
    for segment in rest.chunks(m * n) {
        total.iter_mut().zip(segment).for_each(|(total, &part)| *total += part);
    }
    c.update(|row, column, old| alpha * total[row * n + column] + if beta == T::ZERO { T::ZERO } else { beta * old });
    Ok(())
}

/// `out = alpha * a * b + beta * out` over the last two axes, for any types. The axes before them are a batch, to
/// which `a` and `b` broadcast. A `beta` of 0 means that `out` is not read.
pub fn matmul(a: &Tensor, b: &Tensor, alpha: f64, beta: f64, out: &mut TensorMut) -> Result {
    let dtype = out.dtype().compute();
    let batch = out.rank() - 2;
    if batch == 0 && dtype.is_real() && [a.dtype(), b.dtype(), out.dtype()] == [dtype; 3] {
        return with_real!(dtype, T => real_batch::<T>(a, b, T::of(alpha), T::of(beta), out));
    }
    let [m, n, k] = [out.shape()[batch], out.shape()[batch + 1], a.shape()[a.rank() - 1]];
    let batched = |matrix: [usize; 2]| out.shape()[..batch].iter().copied().chain(matrix).collect::<Shape>();
    let a = a.cast(dtype)?.broadcast(&batched([m, k]))?;
    let b = b.cast(dtype)?.broadcast(&batched([k, n]))?;
    if dtype.is_real() && dtype == out.dtype() {
        return with_real!(dtype, T => real_batch::<T>(&a, &b, T::of(alpha), T::of(beta), out));
    }

    let mut result = match dtype.is_real() {
        true => Tensor::build(&out.spec().with_dtype(dtype), |result| matmul(&a, &b, 1.0, 0.0, result))?,
        false => integer_product(dtype, &a, &b)?,
    };
    if alpha != 1.0 {
        result = apply(arithmetic::multiply, &result, &Tensor::scalar(alpha)?)?;
    }
    if beta == 0.0 {
        return out.assign(&result);
    }
    let old = out.as_tensor().to_dense(DType::F64)?;
    map!(out, CHEAP, f64, [result, old] => result + beta * old)
}

/// The shape of `a * b`, for operands of rank 2 or more whose batches broadcast.
pub fn product_shape(a: &Tensor, b: &Tensor) -> Result<Shape> {
    let a_batch = a.rank() - 2;
    let b_batch = b.rank() - 2;
    let mut shape = layout::broadcast(b.name(), &a.shape()[..a_batch], &b.shape()[..b_batch])?;
    let inner = a.shape()[a_batch + 1];
    ensure!(b.shape()[b_batch] == inner, b.name(), "{inner} rows, to follow {a:?}", b);
    shape.extend([a.shape()[a_batch], b.shape()[b_batch + 1]]);
    Ok(shape)
}

/// `a * b` as a temporary in the compute type of `a`.
pub fn product(a: &Tensor, b: &Tensor) -> Result<Tensor<'static>> {
    Tensor::build(&Spec::new(a.dtype().compute(), &product_shape(a, b)?), |out| matmul(a, b, 1.0, 0.0, out))
}

fn real_batch<T: Gemm>(a: &Tensor, b: &Tensor, alpha: T, beta: T, out: &mut TensorMut) -> Result {
    let batch = out.rank() - 2;
    if batch == 0 {
        return gemm(Product { a: a.matrix(), b: b.matrix(), c: out.matrix(), alpha, beta });
    }
    let count = out.shape()[..batch].iter().product::<usize>();
    let work = work::<T>(out.shape()[batch], out.shape()[batch + 1], a.shape()[batch + 1]).saturating_mul(count);
    // A few large products are better cut one by one.
    let work = if count < 2 * parallel::threads() { 0 } else { work };
    parallel::each(out.sub_arrays(batch).enumerate(), work, |(index, mut out)| {
        real_batch(&a.sub_array(batch, index), &b.sub_array(batch, index), alpha, beta, &mut out)
    })
}

/// Exact, and wrapping like all integer arithmetic.
fn integer_product(dtype: DType, a: &Tensor, b: &Tensor) -> Result<Tensor<'static>> {
    let rank = a.rank();
    let rows = a.expand(rank);
    let columns = b.expand(rank - 2);
    let rows = rows.broadcast(&layout::broadcast(b.name(), rows.shape(), columns.shape())?)?;
    Ok(with_integer!(dtype, T => sum!(&[rank - 1], T, [rows, columns] => rows.times(columns)))?.select(rank - 1, 0))
}
