//! Systems of linear equations, with a right-hand side in each column of `b`.

use super::{for_each_matrix, matrices, square_matrices, transposed_if};
use crate::kernel::decompose::{self as kernel, ColumnMajor, Lu, each_matrix};
use crate::ops::prelude::*;

type Solver<'a> = &'a (dyn Fn(ColumnMajor, ColumnMajor) -> Result<ColumnMajor> + Sync);

/// Solves each pair of matrices, whose batches broadcast.
fn solve_each(call: Call, a: &Tensor, b: &Tensor, dtype: DType, solver: Solver) -> Outcome {
    let (a_batch, equations, unknowns) = matrices(a)?;
    let (b_batch, rows, sides) = matrices(b)?;
    ensure!(rows == equations, "b", "{equations} rows, to go with {a:?}", b);
    let batch = layout::broadcast("b", a_batch, b_batch)?;
    let batched = |columns| batch.iter().copied().chain([rows, columns]).collect::<Shape>();
    let a = a.broadcast(&batched(unknowns))?;
    let b = b.broadcast(&batched(sides))?;
    call.produce_many(&[for_each_matrix(&b, &[unknowns, sides]).with_dtype(dtype)], |outputs| {
        each_matrix(&a, outputs, &|index, a, parts| {
            solver(a, ColumnMajor::of(&b.sub_array(batch.len(), index))?)?.store(&mut parts[0])
        })
    })
}

/// The x for which `a x = b`, or `aᵀ x = b`. A singular matrix is refused.
#[op(arity(2, 1, 0, 0))]
fn solve(call: Call, #[real] a: Tensor, #[real] b: Tensor, #[default(false)] adjoint: bool) -> Outcome {
    square_matrices(&a)?;
    solve_each(call, &transposed_if(adjoint, a), &b, b.dtype(), &|a, b| Lu::new(&a)?.solve(&b))
}

/// `solve` for the lower or the upper triangle of `a`.
#[op(arity(2, 1, 0, 0))]
fn triangular_solve(
    call: Call,
    #[real] a: Tensor,
    #[real] b: Tensor,
    #[default(true)] lower: bool,
    #[default(false)] adjoint: bool,
) -> Outcome {
    square_matrices(&a)?;
    solve_each(call, &transposed_if(adjoint, a), &b, b.dtype(), &|a, b| {
        kernel::solve_triangular(&a, lower != adjoint, b)
    })
}

/// The shortest x that minimises `|a x - b|² + ridge |x|²`. As in TensorFlow, `ridge` counts only if `fast` is set.
#[op(arity(2, 1, 0, 0), aliases("MatrixSolveLs"))]
fn lstsq(call: Call, #[real] a: Tensor, #[real] b: Tensor, ridge: Option<f64>, fast: Option<bool>) -> Outcome {
    least_squares(call, &a, &b, ridge, fast)
}

/// The same as `lstsq`.
#[op(arity(2, 1, 0, 0))]
fn solve_ls(call: Call, #[real] a: Tensor, #[real] b: Tensor, ridge: Option<f64>, fast: Option<bool>) -> Outcome {
    least_squares(call, &a, &b, ridge, fast)
}

fn least_squares(call: Call, a: &Tensor, b: &Tensor, ridge: Option<f64>, fast: Option<bool>) -> Outcome {
    let ridge = ridge.filter(|_| fast != Some(false)).unwrap_or(0.0);
    ensure!(ridge >= 0.0, "ridge", "0 or more", ridge);
    if matrices(a)?.1 == matrices(b)?.1 && (a.is_empty() || b.is_empty()) {
        return call.produce(Spec::shapeless(a.dtype()), |_| Ok(()));
    }
    solve_each(call, a, b, a.dtype(), &|a, b| kernel::least_squares(a, b, ridge))
}
