//! The loops over time. Examples do not depend on each other, so each thread takes a few through all their steps.

use std::sync::Arc;

use ndarray::{ArrayView2, ArrayView3, ArrayViewMut3, Axis};

use super::cell::{Cell, Record, apply_mask};
use crate::kernel::gemm;
use crate::memory::Buffer;
use crate::ops::prelude::*;
use crate::parallel;
use crate::simd::gemm::{Gemm, Matrix, MatrixMut, Multiply, Packed, TILE_ROWS};
use crate::tensor::dense::{part, part_mut};

const TIME: Axis = Axis(0);
const EXAMPLES: Axis = Axis(1);

/// Weights up to this size stay in a core's own cache from one step to the next.
const CACHED_BYTES: usize = 1 << 20;
/// Larger ones are fetched at every step, which only this many examples repay. Spare threads then share the columns.
const LEAST_SHARE_OF_UNCACHED: usize = 6 * TILE_ROWS;

/// The matrix by which every step multiplies.
pub struct Weights<'a, T: Multiply> {
    matrix: Matrix<'a, T>,
    /// Unless there is one example, whose product reads the matrix as it lies.
    packed: Option<Arc<Packed<T>>>,
}

impl<'a, T: Multiply> Weights<'a, T> {
    pub fn new(weights: &'a Tensor, batch: usize) -> Result<Self> {
        let matrix = weights.matrix();
        let packed = (batch > 1).then(|| weights.packed("panels", 1, || gemm::pack(matrix))).transpose()?;
        Ok(Self { matrix, packed })
    }

    /// The work of all steps, and how many examples a thread takes.
    fn work_and_share(&self, steps: usize, batch: usize) -> (usize, usize) {
        let [rows, columns] = [self.matrix.rows(), self.matrix.columns()];
        let work = gemm::work::<T>(batch, columns, rows).saturating_mul(steps);
        let least = if rows * columns <= CACHED_BYTES / size_of::<T>() { TILE_ROWS } else { LEAST_SHARE_OF_UNCACHED };
        (work, batch.div_ceil((batch / least).clamp(1, parallel::free_threads_for(work))))
    }

    /// `sums += factors * self`, for a row of each for every example.
    fn add_product(&self, factors: &[T], sums: &mut [T]) -> Result {
        let [terms, columns] = [self.matrix.rows(), self.matrix.columns()];
        let examples = factors.len() / terms;
        let a = Matrix::new(factors, examples, terms, terms);
        let c = MatrixMut::new_mut(sums, examples, columns, columns);
        match &self.packed {
            Some(packed) => gemm::run_in_order(Gemm::new(a, packed.panels(), c).accumulating_if(true)),
            None => gemm::run(Gemm::new(a, self.matrix, c).accumulating_if(true)),
        }
    }
}

/// What both directions read.
pub struct Recurrence<'a, T: Multiply> {
    pub cell: Cell,
    /// Transposed, for the way back.
    pub weights: Weights<'a, T>,
    /// As in a [`super::Tape`], the first row is for the state before the first step.
    pub mask: ArrayView2<'a, T>,
}

impl<T: Multiply> Recurrence<'_, T> {
    /// Fills a tape that holds the first state, and the products of the inputs in place of the gates.
    pub fn forward(&self, bias: &[T], [mut gates, mut hidden, mut memory]: [ArrayViewMut3<T>; 3]) -> Result {
        let (steps, batch, width) = gates.dim();
        let units = self.cell.units;
        let (work, share) = self.weights.work_and_share(steps, batch);
        let states = hidden.axis_chunks_iter_mut(EXAMPLES, share).zip(memory.axis_chunks_iter_mut(EXAMPLES, share));
        let parts = gates.axis_chunks_iter_mut(EXAMPLES, share).zip(self.mask.axis_chunks_iter(EXAMPLES, share));

        parallel::each(parts.zip(states), work, |((mut gates, mask), (mut hidden, mut memory))| {
            for step in 0..steps {
                let gates = part_mut(gates.view_mut(), step);
                self.weights.add_product(part(hidden.view(), step), gates)?;

                let (past, future) = memory.view_mut().split_at(TIME, step + 1);
                let memories = part(past.view(), step).chunks(units).zip(part_mut(future, 0).chunks_mut(units));
                let rows = gates.chunks_mut(width).zip(part_mut(hidden.view_mut(), step + 1).chunks_mut(units));
                for (example, ((gates, hidden), (previous_memory, memory))) in rows.zip(memories).enumerate() {
                    memory.copy_from_slice(previous_memory);
                    apply_mask(memory, mask[[step, example]]);
                    self.cell.forward(bias, gates, memory, hidden);
                    apply_mask(hidden, mask[[step + 1, example]]);
                }
            }
            Ok(())
        })
    }

    /// Replaces a tape's gates by the gradient for their products, and uses up `grad_hidden`.
    pub fn backward(
        &self,
        mut gates: ArrayViewMut3<T>,
        memory: ArrayView3<T>,
        mut grad_hidden: ArrayViewMut3<T>,
    ) -> Result {
        let (steps, batch, width) = gates.dim();
        let units = self.cell.units;
        let (work, share) = self.weights.work_and_share(steps, batch);
        let read = memory.axis_chunks_iter(EXAMPLES, share).zip(self.mask.axis_chunks_iter(EXAMPLES, share));
        let written =
            gates.axis_chunks_iter_mut(EXAMPLES, share).zip(grad_hidden.axis_chunks_iter_mut(EXAMPLES, share));

        parallel::each(read.zip(written), work, |((memory, mask), (mut gates, mut grad_hidden))| {
            let mut grad_memory = Buffer::zeroed(mask.ncols() * units)?;
            let mut saved_gates = Buffer::dirty(width)?;
            for step in (0..steps).rev() {
                let gates = part_mut(gates.view_mut(), step);
                let grad_states = part_mut(grad_hidden.view_mut(), step).chunks_mut(units);
                let rows = gates.chunks_mut(width).zip(grad_states.zip(grad_memory.chunks_mut(units)));
                for (example, (gates, (grad_hidden, grad_memory))) in rows.enumerate() {
                    saved_gates.copy_from_slice(gates);
                    let record = Record {
                        gates: &saved_gates,
                        memory: &part(memory, step + 1)[example * units..][..units],
                        mask: mask[[step + 1, example]],
                        previous_memory: &part(memory, step)[example * units..][..units],
                        previous_mask: mask[[step, example]],
                    };
                    self.cell.backward(&record, grad_hidden, grad_memory, gates);
                }
                if step > 0 {
                    self.weights.add_product(gates, part_mut(grad_hidden.view_mut(), step - 1))?;
                }
            }
            Ok(())
        })
    }
}
