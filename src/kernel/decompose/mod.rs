//! Matrix decompositions, from faer. They work in `f64` alone, so faer's algorithms are compiled once.

mod cholesky;
mod eigen;
mod hessenberg;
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

use faer::Par;
use faer::dyn_stack::{MemStack, StackReq};

use crate::error::{Error, Result};
use crate::tensor::{Tensor, TensorMut};
use crate::{memory, parallel};

/// The least work for one matrix, in the units of [`parallel`].
const WORK_PER_MATRIX: usize = 2000;

/// One of faer's small products keeps 64 KiB on the stack, below the frames of the decomposition that calls it.
const STACK_BYTES: usize = 144 << 10;

/// The side of a cube of multiplications that one thread should have. faer's threads meet after every panel or column,
/// which less work does not repay.
const SIDE_PER_PIECE: usize = 128;
/// So a square matrix is cut from 512 rows on.
const FEWEST_PIECES: usize = 4;
const MOST_PIECES: usize = 32;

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

/// Into how many pieces faer cuts work of about `rows * columns * depth` multiplications. Some of its sums follow that
/// cut, so it depends on the sizes alone, and never on how many threads will take the pieces.
fn pieces([rows, columns, depth]: [usize; 3]) -> Par {
    let side = libm::cbrt(rows as f64 * columns as f64 * depth as f64).round() as usize;
    match side / SIDE_PER_PIECE {
        ..FEWEST_PIECES => Par::Seq,
        pieces => Par::rayon(pieces.min(MOST_PIECES)),
    }
}

/// [`pieces`] for decomposing a matrix of these sizes.
fn pieces_to_decompose((rows, columns): (usize, usize)) -> Par {
    pieces([rows, columns, rows.min(columns)])
}

/// Runs a call of faer that is given `par`, where its threads are ours.
fn with_threads<R: Send>(par: Par, body: impl FnOnce() -> R + Send) -> Result<R> {
    let mut body = Some(body);
    let mut result = None;
    // Through a pointer, so that rayon's part is compiled once.
    let run: &mut (dyn FnMut() + Send) = &mut || result = body.take().map(|body| body());
    match par {
        Par::Seq => run(),
        Par::Rayon(pieces) => parallel::in_team(pieces.get(), run)?,
    }
    Ok(result.expect("the body has run"))
}

/// [`with_threads`], which also lends faer the working memory that it asks for.
fn with_stack<R: Send>(par: Par, needed: StackReq, body: impl FnOnce(&mut MemStack) -> R + Send) -> Result<R> {
    let bytes = needed.layout().map_or(usize::MAX, |layout| layout.size().saturating_add(layout.align()));
    let mut stack = Vec::<u8>::new();
    memory::reserve(&mut stack, bytes)?;
    with_threads(par, || body(MemStack::new(stack.spare_capacity_mut())))
}

fn singular() -> Error {
    Error::failed("the matrix is singular")
}

fn no_convergence<Cause>(_: Cause) -> Error {
    Error::failed("the iteration did not converge")
}
