//! Packing the matrix B into panels.

use std::ops::Range;

use super::Matrix;
use super::tile::tile_columns;
use crate::dtype::Real;
use crate::error::Result;
use crate::layout;
use crate::memory::{Buffer, Packing};
use crate::simd::block::{self, Block};
use crate::simd::vector::prefetch;
use crate::simd::vectorize;

/// Panels that are a multiple of this many rows apart would crowd a block into half of the L2 cache's sets.
const CROWDING_ROWS: usize = 1024;

/// The rows that are copied across all panels before the next ones, so that the source is read in long runs.
const ROWS_TOGETHER: usize = 8;

/// All of a matrix B as panels, to be used by many products or threads. Zeros fill up the last panel.
pub struct Packed<T: Real> {
    values: Buffer<T>,
    rows: usize,
    columns: usize,
    /// The elements from one panel to the next.
    step: usize,
}

impl<T: Real> Packed<T> {
    /// The caller writes every panel.
    pub fn dirty(rows: usize, columns: usize) -> Result<Self> {
        let gap = if rows.is_multiple_of(CROWDING_ROWS) { CROWDING_ROWS / 4 } else { 0 };
        let step = layout::count(&[rows + gap, tile_columns::<T>()])?;
        let values = Buffer::dirty(layout::count(&[columns.div_ceil(tile_columns::<T>()), step])?)?;
        Ok(Self { values, rows, columns, step })
    }

    pub fn panels(&self) -> Panels<'_, T> {
        let width = tile_columns::<T>();
        Panels { values: &self.values, rows: self.rows, columns: self.columns, width, step: self.step }
    }

    /// Runs of this many panels, to be written side by side, each with its columns. A panel's rows have
    /// [`tile_columns`] elements each, and the panels of a run are [`Self::step`] elements apart.
    pub fn runs_mut(&mut self, panels: usize) -> impl ExactSizeIterator<Item = (Range<usize>, &mut [T])> + Send {
        let width = panels * tile_columns::<T>();
        let end = self.columns;
        let runs = self.values.chunks_mut(panels * self.step).enumerate();
        runs.map(move |(index, run)| (index * width..end.min((index + 1) * width), run))
    }

    pub fn step(&self) -> usize {
        self.step
    }
}

impl<T: Real> Packing for Packed<T> {
    fn bytes(&self) -> usize {
        size_of_val(&self.values[..])
    }
}

/// Some rows and panels of a [`Packed`] matrix.
#[derive(Clone, Copy)]
pub struct Panels<'a, T> {
    /// From the first row of the first panel on.
    pub(super) values: &'a [T],
    rows: usize,
    columns: usize,
    /// `nr`.
    pub(super) width: usize,
    pub(super) step: usize,
}

impl<'a, T> Panels<'a, T> {
    #[inline]
    pub fn sizes(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// The columns start at a panel.
    #[inline]
    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns, "a part beyond its matrix");
        assert!(columns.start.is_multiple_of(self.width), "a part that starts inside a panel");
        let start = columns.start / self.width * self.step + rows.start * self.width;
        Self { values: &self.values[start.min(self.values.len())..], rows: rows.len(), columns: columns.len(), ..self }
    }

    /// The rows of the panel that holds this column, and the column's place in them.
    pub fn panel_of(self, column: usize) -> (&'a [T], usize) {
        (&self.values[column / self.width * self.step..][..self.rows * self.width], column % self.width)
    }
}

/// Packs `b` into panels that are `step` elements apart.
pub fn pack<T: Real>(b: Matrix<T>, to: &mut [T], step: usize) {
    let width = tile_columns::<T>();
    let room = b.columns.div_ceil(width).checked_mul(step);
    assert!(step >= b.rows * width && room.is_some_and(|room| room <= to.len()), "the panels do not fit");
    // SAFETY: the block is the matrix's, and the panels fit as asserted.
    vectorize!(unsafe { pack_block(b.block, b.rows, b.columns, Block::dense(to.as_mut_ptr(), width), step) });
}

/// Copies a block into panels, of which `first` is as wide as its row stride; zeros fill the last.
///
/// # Safety
/// `from` is valid for that size, and each of the panels, which are `step` elements apart, for that many rows.
#[inline(always)]
pub(super) unsafe fn pack_block<T: Real>(from: Block<T>, rows: usize, columns: usize, first: Block<T>, step: usize) {
    let width = first.row_stride as usize;
    let panel = |index: usize| Block { start: first.start.wrapping_add(index * step), ..first };
    let whole = columns / width;
    // SAFETY: every access is to one of the rows and columns that the caller vouches for.
    unsafe {
        if from.column_stride == 1 && whole > 0 {
            for top in (0..rows).step_by(ROWS_TOGETHER) {
                for index in 0..whole {
                    for row in top..rows.min(top + ROWS_TOGETHER) {
                        prefetch(from.at(row + ROWS_TOGETHER, index * width));
                        block::copy_run(from.at(row, index * width), panel(index).at(row, 0), width);
                    }
                }
            }
        } else {
            for index in 0..whole {
                block::copy(from.skip(0, index * width), panel(index), rows, width);
            }
        }
        if whole * width < columns {
            panel(whole).start.write_bytes(0, rows * width);
            block::copy(from.skip(0, whole * width), panel(whole), rows, columns - whole * width);
        }
    }
}
