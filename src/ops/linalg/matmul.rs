//! The matrix product.

use crate::kernel::matmul as kernel;
use crate::ops::prelude::*;

/// `alpha * a * b + beta * output`, for vectors, matrices or batches of matrices, each optionally transposed.
#[op(arity(2, 1, -2, 0), aliases("dot", "gemm", "gemv", "mMul", "mmul"))]
fn matmul(
    call: Call,
    #[numeric] a: Tensor,
    #[numeric] b: Tensor,
    #[flag]
    #[default(false)]
    transpose_a: bool,
    #[flag]
    #[default(false)]
    transpose_b: bool,
    #[flag]
    #[default(false)]
    transpose_result: bool,
    #[default(1.0)] alpha: f64,
    #[default(0.0)] beta: f64,
) -> Outcome {
    a.expect_min_rank(1)?;
    b.expect_min_rank(1)?;
    let order = if a.layout().order() == Order::C && b.layout().order() == Order::C { Order::C } else { Order::F };
    let dtype = result_type(a.dtype(), b.dtype());
    let (a, b) = match transpose_result {
        false => (transposed_if(transpose_a, a), transposed_if(transpose_b, b)),
        true => (transposed_if(!transpose_b, b), transposed_if(!transpose_a, a)),
    };

    // A vector is a row on the left and a column on the right, and that axis does not reach the result.
    let (has_rows, has_columns) = (a.rank() > 1, b.rank() > 1);
    let (a, b) = (if has_rows { a } else { a.expand(0) }, if has_columns { b } else { b.expand(1) });
    let matrices = kernel::product_shape(&a, &b)?;
    let shown = |&(axis, _): &(usize, &usize)| {
        (has_rows || axis + 2 != matrices.len()) && (has_columns || axis + 1 != matrices.len())
    };
    let shape: Shape = matrices.iter().enumerate().filter(shown).map(|(_, &size)| size).collect();

    let call = if beta == 0.0 { call } else { call.keeping_outputs() };
    call.produce(Spec::new(dtype, &shape).with_order(order), |out| {
        out.reshaped(&matrices, |out| kernel::matmul(&a, &b, alpha, beta, out))
    })
}

fn transposed_if(transpose: bool, x: Tensor) -> Tensor {
    if transpose && x.rank() > 1 { x.swap_axes(x.rank() - 2, x.rank() - 1) } else { x }
}

/// The wider type; but one with fractions wins over one without.
fn result_type(a: DType, b: DType) -> DType {
    std::cmp::max_by_key(b, a, |dtype| (dtype.is_real(), dtype.width()))
}
