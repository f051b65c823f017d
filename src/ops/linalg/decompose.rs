//! Decompositions, and the functions of a matrix that follow from them. All compute in DOUBLE.

use super::{for_each_matrix, matrices, square_matrices, transposed_if};
use crate::kernel::decompose::{self as kernel, ColumnMajor, Lu, Vectors, each_matrix};
use crate::memory;
use crate::ops::prelude::*;

fn store(results: &[ColumnMajor], outputs: &mut [TensorMut]) -> Result {
    results.iter().zip(outputs).try_for_each(|(result, out)| result.store(out))
}

/// The distance from 1 to the next value of the type.
fn precision(dtype: DType) -> f64 {
    match dtype {
        DType::BF16 => half::bf16::EPSILON.into(),
        DType::F16 => half::f16::EPSILON.into(),
        DType::F32 => f32::EPSILON.into(),
        _ => f64::EPSILON,
    }
}

fn matrix_function(call: Call, x: &Tensor, function: &(dyn Fn(ColumnMajor) -> Result<ColumnMajor> + Sync)) -> Outcome {
    square_matrices(x)?;
    call.produce_many(&[x.spec().with_dtype(x.dtype().or_real())], |outputs| {
        each_matrix(x, outputs, &|_, a, parts| function(a)?.store(&mut parts[0]))
    })
}

fn scalar_function(call: Call, x: &Tensor, function: &(dyn Fn(ColumnMajor) -> Result<f64> + Sync)) -> Outcome {
    square_matrices(x)?;
    call.produce_many(&[for_each_matrix(x, &[]).with_dtype(x.dtype().or_real())], |outputs| {
        each_matrix(x, outputs, &|_, a, parts| parts[0].fill(function(a)?))
    })
}

/// The determinant of each matrix.
#[op(arity(1, 1, 0, 0))]
fn matrix_determinant(call: Call, #[numeric] x: Tensor) -> Outcome {
    scalar_function(call, &x, &|a| Ok(Lu::new(&a)?.determinant()))
}

/// The logarithm of the magnitude of each matrix's determinant.
#[op(arity(1, 1, 0, 0))]
fn log_matrix_determinant(call: Call, #[numeric] x: Tensor) -> Outcome {
    scalar_function(call, &x, &|a| Ok(Lu::new(&a)?.log_abs_determinant()))
}

/// The logarithm of the determinant of each symmetric, positive definite matrix.
#[op(arity(1, 1, 0, 0))]
fn logdet(call: Call, #[numeric] x: Tensor) -> Outcome {
    let asymmetry = precision(x.dtype()).sqrt();
    scalar_function(call, &x, &|a| Ok(2.0 * kernel::cholesky(a, asymmetry)?.diagonal().map(f64::ln).sum::<f64>()))
}

/// The inverse of each matrix. A singular one is refused.
#[op(arity(1, 1, 0, 0), in_place)]
fn matrix_inverse(call: Call, #[numeric] x: Tensor) -> Outcome {
    matrix_function(call, &x, &|a| Lu::new(&a)?.inverse())
}

/// The principal square root of each matrix.
#[op(arity(1, 1, 0, 0))]
fn sqrtm(call: Call, #[numeric] x: Tensor) -> Outcome {
    matrix_function(call, &x, &|a| kernel::square_root(a, precision(x.dtype())))
}

/// The lower triangular L for which `L Lᵀ` is each symmetric, positive definite matrix.
#[op(arity(1, 1, 0, 0), in_place)]
fn cholesky(call: Call, #[numeric] x: Tensor) -> Outcome {
    matrix_function(call, &x, &|a| kernel::cholesky(a, precision(x.dtype()).sqrt()))
}

/// The factors L and U of each matrix, packed into one, and the order of its rows in `L U`. It may be singular.
#[op(arity(1, 2, 0, 0))]
fn lu(call: Call, #[real] x: Tensor, index_type: Option<i64>) -> Outcome {
    square_matrices(&x)?;
    let index_type = index_type.map_or(Ok(DType::I32), DType::from_code)?;
    ensure!(matches!(index_type, DType::I32 | DType::I64), "index_type", "INT32 or INT64", index_type);
    factor_lu(call, &x, index_type)
}

/// `lu` for matrices of any shape.
#[op(table = Internal)]
fn rectangular_lu(call: Call, #[real] x: Tensor) -> Outcome {
    factor_lu(call, &x, DType::I32)
}

fn factor_lu(call: Call, x: &Tensor, index_type: DType) -> Outcome {
    let (_, rows, _) = matrices(x)?;
    call.produce_many(&[x.spec(), for_each_matrix(x, &[rows]).with_dtype(index_type)], |outputs| {
        each_matrix(x, outputs, &|_, a, parts| {
            let lu = Lu::new(&a)?;
            lu.factors.store(&mut parts[0])?;
            let order = memory::collect(lu.permutation.iter().map(|&row| row as i64))?;
            parts[1].assign(&Tensor::of_slice(&order, &[rows])?)
        })
    })
}

/// Q with orthonormal columns and upper triangular R, whose product is each matrix. Q is square if `full` is set.
#[op(arity(1, 2, 0, 0))]
fn qr(call: Call, #[real] x: Tensor, #[default(false)] full: bool) -> Outcome {
    let (_, rows, columns) = matrices(&x)?;
    let inner = if full { rows } else { rows.min(columns) };
    call.produce_many(&[for_each_matrix(&x, &[rows, inner]), for_each_matrix(&x, &[inner, columns])], |outputs| {
        each_matrix(&x, outputs, &|_, a, parts| store(&kernel::qr(a, full)?, parts))
    })
}

/// The descending singular values s of each matrix, and if asked for, U and V for which it is `U diag(s) Vᵀ`. The
/// flags for square factors and for any factors are the first two integers, or else the first two booleans.
#[op(arity(1, 1, 3, 0))]
fn svd(call: Call, #[real] x: Tensor, integers: &[i64], booleans: &[bool]) -> Outcome {
    let (full, with_vectors) = match (integers, booleans) {
        (&[full, with_vectors, ..], _) => (full != 0, with_vectors != 0),
        (_, &[full, with_vectors, ..]) => (full, with_vectors),
        _ => return Err(mismatch!("flags", "two integer or two boolean arguments", integers)),
    };
    let (_, rows, columns) = matrices(&x)?;
    let count = rows.min(columns);
    let basis = |size| for_each_matrix(&x, &[size, if full { size } else { count }]);
    let specs = [for_each_matrix(&x, &[count]), basis(rows), basis(columns)];
    let (vectors, specs) = match with_vectors {
        true => (if full { Vectors::Full } else { Vectors::Thin }, &specs[..]),
        false => (Vectors::No, &specs[..1]),
    };
    call.produce_many(specs, |outputs| each_matrix(&x, outputs, &|_, a, parts| store(&kernel::svd(a, vectors)?, parts)))
}

/// The eigenvalues of each matrix, and eigenvectors of length 1 in columns. A last axis holds the real and the
/// imaginary part.
#[op(arity(1, 2, 0, 0))]
fn eig(call: Call, #[real] x: Tensor) -> Outcome {
    let (_, size) = square_matrices(&x)?;
    call.produce_many(&[for_each_matrix(&x, &[size, 2]), for_each_matrix(&x, &[size, size, 2])], |outputs| {
        each_matrix(&x, outputs, &|_, a, parts| {
            for ([real, imaginary], out) in kernel::eigen(a)?.iter().zip(parts) {
                real.store(&mut out.select(out.rank() - 1, 0))?;
                imaginary.store(&mut out.select(out.rank() - 1, 1))?;
            }
            Ok(())
        })
    })
}

/// The ascending eigenvalues of a symmetric matrix, of which one triangle is read, and its eigenvectors in columns.
#[op(table = Internal)]
fn symmetric_eigen(call: Call, #[real] a: Tensor, lower: bool) -> Outcome {
    let (_, size) = square_matrices(&a)?;
    call.produce_many(&[for_each_matrix(&a, &[size]), a.spec()], |outputs| {
        each_matrix(&transposed_if(!lower, a), outputs, &|_, a, parts| store(&kernel::symmetric_eigen(a)?, parts))
    })
}
