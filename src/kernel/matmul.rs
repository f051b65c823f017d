//! Matrix products over tensors.

use super::arithmetic::{self, apply};
use super::finish::Finish;
use super::map::map;
use super::{gemm, integer, narrow};
use crate::dtype::{DType, Number, with_real};
use crate::error::{Result, ensure};
use crate::layout::{self, Shape};
use crate::parallel;
use crate::simd::gemm::narrow::Update;
use crate::simd::gemm::{Epilogue, Gemm, Method, Multiply};
use crate::tensor::{Spec, Tensor, TensorMut};

/// With more rows in A than this, packing B takes too small a share of the time to be worth the memory for keeping it.
const MOST_ROWS_FOR_KEEPING: usize = 1024;

/// `out = alpha * a * b + beta * out` over the last two axes, for any types. The axes before them are a batch, to
/// which `a` and `b` broadcast. A `beta` of 0 means that `out` is not read.
pub fn matmul(a: &Tensor, b: &Tensor, alpha: f64, beta: f64, out: &mut TensorMut) -> Result {
    let dtype = out.dtype().compute();
    let batch = out.rank() - 2;
    if batch == 0 && dtype.is_real() && [a.dtype(), b.dtype(), out.dtype()] == [dtype; 3] {
        return with_real!(dtype, T => real_batch::<T>(a, b, T::of(alpha), T::of(beta), out));
    }
    if let Some(kernel) = narrow::kernel_for(a, b, [alpha, beta], out) {
        return narrow::matmul(kernel, a, b, Update { alpha: alpha as f32, beta: beta as f32, ..Update::ASSIGN }, out);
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
        false => integer::product(&a, &b, &out.spec().with_dtype(dtype))?,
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

fn real_batch<T: Multiply>(a: &Tensor, b: &Tensor, alpha: T, beta: T, out: &mut TensorMut) -> Result {
    let multiply = |a: &Tensor, b: &Tensor, out: &mut TensorMut| {
        run([a, b], Gemm { alpha, beta, ..Gemm::new(a.matrix(), b.matrix(), out.matrix()) })
    };
    if out.rank() == 2 {
        return multiply(a, b, out);
    }
    let [m, n, k] = sizes(a, b);
    each_matrix(a, b, gemm::work::<T>(m, n, k), out, &multiply)
}

/// The rows of each product in a batch, its columns, and the length of its sums.
pub(super) fn sizes(a: &Tensor, b: &Tensor) -> [usize; 3] {
    [a.shape()[a.rank() - 2], b.shape()[b.rank() - 1], a.shape()[a.rank() - 1]]
}

/// Calls `multiply` with each matrix of `out` and its two factors, whose product takes this much work.
pub(super) fn each_matrix(
    a: &Tensor,
    b: &Tensor,
    work: usize,
    out: &mut TensorMut,
    multiply: &(dyn Fn(&Tensor, &Tensor, &mut TensorMut) -> Result + Sync),
) -> Result {
    let batch = out.rank() - 2;
    let [m, n, k] = sizes(a, b);
    let batched = |matrix: [usize; 2]| out.shape()[..batch].iter().copied().chain(matrix).collect::<Shape>();
    let a = a.broadcast(&batched([m, k]))?;
    let b = b.broadcast(&batched([k, n]))?;
    let count = out.shape()[..batch].iter().product::<usize>();
    // A few large products are better cut one by one, or some threads would have one more than others.
    let is_few = count < 4 * parallel::threads() && parallel::threads_for(work) == parallel::threads();
    let work = if is_few { 0 } else { work.saturating_mul(count) };
    parallel::each(out.sub_arrays(batch).enumerate(), work, |(index, mut out)| {
        multiply(&a.sub_array(batch, index), &b.sub_array(batch, index), &mut out)
    })
}

/// `out = finish(x * weights)` for matrices, in the compute type of `out`, which is real.
pub fn dense_layer(x: &Tensor, weights: &Tensor, finish: &Finish, out: &mut TensorMut) -> Result {
    let dtype = out.dtype().compute();
    let [rows, columns] = out.sizes()?;
    if let Some(kernel) = narrow::kernel_for(x, weights, [1.0, 0.0], out) {
        let finish = finish.rows::<f32>()?;
        let update = Update { epilogue: finish.epilogue(rows, columns), ..Update::ASSIGN };
        return narrow::matmul(kernel, x, weights, update, out);
    }
    if dtype != out.dtype() {
        return out
            .assign(&Tensor::build(&out.spec().with_dtype(dtype), |sums| dense_layer(x, weights, finish, sums))?);
    }
    let x = x.cast(dtype)?;
    let weights = weights.cast(dtype)?;
    with_real!(dtype, T => {
        let finish = finish.rows::<T>()?;
        let epilogue: Epilogue<T> = finish.epilogue(rows, columns);
        run([&x, &weights], Gemm { epilogue, ..Gemm::new(x.matrix(), weights.matrix(), out.matrix()) })
    })
}

/// Runs the product of these two tensors, with a kept packing of whichever becomes its B.
#[inline]
fn run<T: Multiply>([a, b]: [&Tensor; 2], gemm: Gemm<T>) -> Result {
    let transposes = gemm.prefers_transpose();
    let gemm = if transposes { gemm.transposed() } else { gemm };
    let weights = if transposes { a } else { b };
    let repays = || gemm.packs_b() && gemm.method() != Method::Vector && gemm.sizes().0 <= MOST_ROWS_FOR_KEEPING;
    if weights.can_keep() && repays() {
        let weights = if transposes { weights.transpose() } else { weights.clone() };
        if let Some(packed) = weights.kept("panels", 1, || gemm::pack::<T>(weights.matrix())) {
            return gemm::run_as_given(Gemm { b: packed.panels().into(), ..gemm });
        }
    }
    gemm::run_as_given(gemm)
}
