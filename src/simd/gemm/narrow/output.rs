//! Taking finished tiles to the result, in its own type and strides.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::MAX_TILE;
use crate::dtype::{DType, Element};
use crate::memory::ALIGNMENT;
use crate::simd::block::{self, Block};
use crate::simd::gemm::{Epilogue, MatrixMut};
use crate::simd::vector::prefetch_far;
use crate::simd::vectorize;

/// Where a product's sums go.
pub trait Store {
    fn shape(&self) -> [usize; 2];

    /// Says that this tile comes next, so that its memory can arrive while it is summed.
    fn prefetch(&self, rows: Range<usize>, columns: Range<usize>);

    /// Takes the bits of a tile's sums, whose rows are `stride` apart. It may overwrite them.
    fn store(&mut self, rows: Range<usize>, columns: Range<usize>, sums: &mut [u32], stride: usize);
}

/// `c = epilogue(alpha * sums + beta * c)`, in FLOAT. A `beta` of 0 means that `c` is not read.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub alpha: f32,
    pub beta: f32,
    pub epilogue: Epilogue<'a, f32>,
}

impl Update<'_> {
    pub const ASSIGN: Self = Self { alpha: 1.0, beta: 0.0, epilogue: Epilogue::NONE };

    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self { epilogue: self.epilogue.part(rows, columns), ..self }
    }

    pub fn transposed(self) -> Self {
        Self { epilogue: self.epilogue.transposed(), ..self }
    }

    fn scales(&self) -> bool {
        self.alpha != 1.0 || self.beta != 0.0
    }
}

/// Stores FLOAT sums in a real type, or INT32 sums in an integer type.
pub struct Output<'a, T> {
    c: MatrixMut<'a, T>,
    update: Update<'a>,
    transposed: Aligned<u32>,
    converted: Aligned<T>,
}

/// Room for a tile, in which no vector straddles two cache lines.
#[repr(align(64))]
struct Aligned<T>([T; MAX_TILE]);

impl<'a, T: Element> Output<'a, T> {
    pub fn new(c: MatrixMut<'a, T>, update: Update<'a>) -> Self {
        assert!(T::DTYPE.is_real() || !update.scales() && update.epilogue.is_none(), "integers are only assigned");
        Self { c, update, transposed: Aligned([0; MAX_TILE]), converted: Aligned([T::zeroed(); MAX_TILE]) }
    }

    fn is_column_major(&self) -> bool {
        self.c.has_dense_columns() && !self.c.has_dense_rows()
    }
}

impl<T: Element> Store for Output<'_, T> {
    fn shape(&self) -> [usize; 2] {
        [self.c.rows, self.c.columns]
    }

    fn prefetch(&self, rows: Range<usize>, columns: Range<usize>) {
        let tile = self.c.block.skip(rows.start, columns.start);
        let (tile, runs, len) = match self.is_column_major() {
            true => (tile.transposed(), columns.len(), rows.len()),
            false => (tile, rows.len(), columns.len()),
        };
        for run in 0..runs {
            (0..len).step_by(ALIGNMENT / size_of::<T>()).for_each(|index| prefetch_far(tile.at(run, index)));
        }
    }

    fn store(&mut self, rows: Range<usize>, columns: Range<usize>, sums: &mut [u32], mut stride: usize) {
        let is_column_major = self.is_column_major();
        let mut update = self.update.part(rows.clone(), columns.clone());
        let mut c = self.c.reborrow().part(rows, columns);
        assert!(c.columns <= stride && c.rows * stride <= sums.len().min(MAX_TILE), "a tile beyond its sums");
        let transposed = &mut self.transposed.0;
        // Sums are transposed before they are narrowed, because vectors do that best with whole words.
        let sums = if is_column_major {
            c = c.transposed();
            update = update.transposed();
            let from = Block::dense(sums.as_mut_ptr(), stride).transposed();
            stride = c.columns;
            // SAFETY: the tile fits in both, as was just checked.
            unsafe { block::copy(from, Block::dense(transposed.as_mut_ptr(), stride), c.rows, c.columns) };
            transposed
        } else {
            sums
        };

        let len = c.rows * stride;
        let converted = &mut self.converted.0;
        if update.beta != 0.0 {
            // SAFETY: the tile fits in `converted`, and `c` is ours.
            unsafe { block::copy(c.block, Block::dense(converted.as_mut_ptr(), stride), c.rows, c.columns) };
        }
        if update.scales() {
            scale(cast_slice_mut(&mut sums[..len]), update.alpha, converted, update.beta);
        }
        if !update.epilogue.is_none() {
            update.epilogue.apply(MatrixMut::new_mut(cast_slice_mut(sums), c.rows, c.columns, stride));
        }
        let values = if matches!(T::DTYPE, DType::F32 | DType::I32) {
            sums.as_mut_ptr().cast()
        } else {
            convert(sums, converted, len);
            converted.as_mut_ptr()
        };
        // SAFETY: `values` holds the tile in the type of `c`, which is ours.
        unsafe { block::copy(Block::dense(values, stride), c.block, c.rows, c.columns) };
    }
}

fn scale<T: Element>(sums: &mut [f32], alpha: f32, old: &[T], beta: f32) {
    vectorize!(for (sum, old) in sums.iter_mut().zip(old) {
        *sum = if beta == 0.0 { alpha * *sum } else { alpha * *sum + beta * old.cast::<f32>() };
    });
}

/// Converts at least the first `len` sums.
fn convert<T: Element>(sums: &[u32], values: &mut [T], len: usize) {
    #[cfg(target_arch = "x86_64")]
    if T::DTYPE == DType::BF16
        && crate::simd::Feature::Avx512Bf16.is_available()
        && let Some(sums) = sums.get(..len.next_multiple_of(16))
    {
        // SAFETY: the CPU has the feature.
        return unsafe { super::avx512::round(cast_slice(sums), cast_slice_mut(values)) };
    }
    let sum = if T::DTYPE.is_real() { DType::F32 } else { DType::I32 };
    crate::simd::convert::converter(sum, T::DTYPE)(cast_slice(&sums[..len]), cast_slice_mut(&mut values[..len]));
}
