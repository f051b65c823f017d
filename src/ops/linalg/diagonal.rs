//! Making, reading and replacing diagonals.

use super::{for_each_matrix, matrices};
use crate::kernel::statistics;
use crate::memory;
use crate::ops::prelude::*;

fn write_diagonal(diagonal: &Tensor, out: &mut TensorMut) -> Result {
    out.clear()?;
    out.diagonal().assign(diagonal)
}

/// An array with the shape of `x` twice over, and `x` where both halves of the index agree. A scalar, a row or a column
/// counts as a vector.
#[op(arity(1, 1, 0, 0), aliases("MatrixDiag"))]
fn diag(call: Call, #[any] x: Tensor) -> Outcome {
    let len = [x.len()];
    let half = if matches!(x.shape(), [] | [1, _] | [_, 1]) { &len } else { x.shape() };
    call.produce(x.spec().with_shape(&half.repeat(2)), |out| {
        out.reshaped(&[x.len(); 2], |out| write_diagonal(&x.flatten()?, out))
    })
}

/// The elements at which both halves of the index agree.
#[op(arity(1, 1, 0, 0), aliases("DiagPart"))]
fn diag_part(call: Call, #[any] x: Tensor) -> Outcome {
    let (half, other) = x.shape().split_at(x.rank() / 2);
    ensure!(x.rank() > 0 && half == other, "x", "a shape with two equal halves", x);
    call.produce(x.spec().with_shape(half), |out| out.assign(&x.reshape(&[out.len(); 2])?.diagonal().reshape(half)?))
}

/// A diagonal matrix for each vector along the last axis.
#[op(arity(1, 1, 0, 0))]
fn matrix_diag(call: Call, #[any] diagonal: Tensor) -> Outcome {
    diagonal.expect_min_rank(1)?;
    let mut shape = Shape::from_slice(diagonal.shape());
    shape.push(shape[shape.len() - 1]);
    call.produce(diagonal.spec().with_shape(&shape), |out| write_diagonal(&diagonal, out))
}

/// The diagonal of each matrix.
#[op(arity(1, 1, 0, 0), view)]
fn matrix_diag_part(call: Call, #[any] x: Tensor) -> Outcome {
    matrices(&x)?;
    call.give(&x.diagonal())
}

/// Each matrix with another diagonal.
#[op(arity(2, 1, 0, 0), aliases("MatrixSetDiag"))]
fn matrix_set_diag(call: Call, x: Tensor, diagonal: Tensor) -> Outcome {
    matrices(&x)?;
    diagonal.expect_shape(x.diagonal().shape())?;
    call.produce(x.spec(), |out| {
        out.assign(&x)?;
        out.diagonal().assign(&diagonal)
    })
}

/// The sum of each matrix's diagonal.
#[op(arity(1, 1, 0, 0))]
fn trace(call: Call, #[numeric] x: Tensor) -> Outcome {
    let axis = matrices(&x)?.0.len();
    call.produce(for_each_matrix(&x, &[]), |out| {
        out.assign(&statistics::total(&x.diagonal(), &[axis])?.select(axis, 0))
    })
}

/// Identity matrices. The inputs, or else the integer arguments, are `[order,] rows [, columns [, batch...]]`, where
/// the order is -99 for 'c' or -102 for 'f'. The float argument is the code of the type.
#[op(arity(-2, 1, -2, -2))]
fn eye(
    call: Call,
    #[numeric]
    #[values]
    inputs: Option<Vec<Tensor>>,
    integers: &[i64],
    type_code: Option<f64>,
) -> Outcome {
    let dtype = type_code.map_or(Ok(DType::F32), |code| DType::from_code(code as i64))?;
    ensure!(dtype != DType::Utf8, "type_code", "a numeric or boolean type", dtype);
    let parts = memory::try_collect(inputs.iter().flatten().map(Tensor::integers))?;
    let of_inputs = memory::collect(parts.iter().flat_map(|part| part.iter().copied()))?;
    let (order, sizes) = match if inputs.is_some() { &of_inputs } else { integers } {
        [-102, sizes @ ..] => (Order::F, sizes),
        [-99, sizes @ ..] | sizes => (Order::C, sizes),
    };
    let mut shape = layout::sizes("sizes", sizes)?;
    match shape[..] {
        [] => return Err(mismatch!("sizes", "a number of rows", Nothing)),
        [rows] => shape.push(rows),
        _ => shape.rotate_left(2),
    }
    call.produce(Spec::new(dtype, &shape).with_order(order), |out| write_diagonal(&Tensor::scalar(1)?, out))
}
