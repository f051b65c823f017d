//! Matrix decompositions, from faer. They work in `f64` on one thread each, and no function here is generic, so
//! faer's algorithms are compiled once.

mod cholesky;
mod eigen;
mod lu;
mod matrix;
mod qr;
mod root;
mod solve;
mod svd;

pub use cholesky::cholesky;
pub use eigen::{eigen, symmetric_eigen};
pub use lu::Lu;
pub use matrix::ColumnMajor;
pub use qr::qr;
pub use root::square_root;
pub use solve::{least_squares, solve_triangular};
pub use svd::{Vectors, svd};

use faer::dyn_stack::{MemStack, StackReq};

use crate::error::{Error, Result};
use crate::tensor::{Tensor, TensorMut};
use crate::{memory, parallel};

/// The least work for one matrix, in the units of [`parallel`].
const WORK_PER_MATRIX: usize = 2000;

/// One of faer's small products keeps 64 KiB on the stack, below the frames of the decomposition that calls it.
const STACK_BYTES: usize = 144 << 10;

/// Calls `body` with the number of each matrix in the last two axes of `x`, that matrix, and the matching parts of
/// `outputs`, whose leading axes are those of `x`.
pub fn each_matrix(
    x: &Tensor,
    outputs: &mut [TensorMut],
    body: &(dyn Fn(usize, ColumnMajor, &mut [TensorMut]) -> Result + Sync),
) -> Result {
    if !parallel::has_stack(STACK_BYTES) {
        return parallel::on_fresh_stack(|| each_matrix(x, outputs, body))?;
    }
    let batch = x.rank() - 2;
    let count = x.shape()[..batch].iter().product::<usize>();
    let shorter_side = x.shape()[batch].min(x.shape()[batch + 1]);
    let work = x.len().saturating_mul(shorter_side).saturating_add(count.saturating_mul(WORK_PER_MATRIX));
    let mut parts = memory::collect(outputs.iter_mut().map(|output| output.sub_arrays(batch)))?;
    let pieces = (0..count).map(|index| (index, parts.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>()));
    parallel::each(pieces, work, |(index, mut parts)| {
        body(index, ColumnMajor::of(&x.sub_array(batch, index))?, &mut parts)
    })
}

/// Lends faer the working memory that it asks for.
fn with_stack<R>(needed: StackReq, body: impl FnOnce(&mut MemStack) -> R) -> Result<R> {
    let bytes = needed.layout().map_or(usize::MAX, |layout| layout.size().saturating_add(layout.align()));
    let mut stack = Vec::<u8>::new();
    memory::reserve(&mut stack, bytes)?;
    Ok(body(MemStack::new(stack.spare_capacity_mut())))
}

fn singular() -> Error {
    Error::failed("the matrix is singular")
}

fn no_convergence<Cause>(_: Cause) -> Error {
    Error::failed("the iteration did not converge")
}
