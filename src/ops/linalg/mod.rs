//! Linear algebra. Matrices lie in the last two axes, and the axes before them are a batch.

mod decompose;
mod diagonal;
mod matmul;
mod products;
mod solve;
mod triangle;

use crate::ops::prelude::*;

/// The batch's shape, and the rows and columns of its matrices.
fn matrices<'a>(x: &'a Tensor) -> Result<(&'a [usize], usize, usize)> {
    match x.shape() {
        [batch @ .., rows, columns] => Ok((batch, *rows, *columns)),
        _ => Err(mismatch!(x.name(), "rank 2 or more", x)),
    }
}

/// The batch's shape, and the size of its matrices.
fn square_matrices<'a>(x: &'a Tensor) -> Result<(&'a [usize], usize)> {
    let (batch, rows, columns) = matrices(x)?;
    ensure!(rows == columns, x.name(), "square matrices", x);
    Ok((batch, rows))
}

/// An array like `x`, with `part` in place of each matrix.
fn for_each_matrix(x: &Tensor, part: &[usize]) -> Spec {
    x.spec().with_shape(&x.shape()[..x.rank() - 2].iter().chain(part).copied().collect::<Shape>())
}

fn transposed_if(transpose: bool, x: Tensor) -> Tensor {
    if transpose && x.rank() > 1 { x.swap_axes(x.rank() - 2, x.rank() - 1) } else { x }
}
