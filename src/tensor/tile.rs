//! Cutting a pass over several arrays into two-dimensional tiles, and moving a tile to or from dense scratch space.

use std::slice;

use super::View;
use crate::dtype::DType;
use crate::layout::{Loop, MAX_OPERANDS, Nest};
use crate::simd::block::{Block, copy_as};
use crate::simd::convert::converter;
use crate::simd::stream::Stream;

/// The rows of a tile across which an operand is transposed: a cache line of floats.
const TRANSPOSED_ROWS: usize = 16;

/// Tiles whose columns run along the first operand's fastest axis.
pub struct Tiling {
    outer: Nest,
    pub rows: Loop,
    pub columns: Loop,
    /// The size of every tile but those at the edges.
    pub height: usize,
    pub width: usize,
    down: usize,
    across: usize,
}

pub struct Tile {
    pub rows: usize,
    pub columns: usize,
    offsets: [isize; MAX_OPERANDS],
}

impl Tiling {
    /// A single tile, until [`Self::limit`] cuts it.
    #[inline]
    pub fn new(mut outer: Nest, operands: usize) -> Self {
        let columns = outer.take_inner();
        // If an operand jumps from column to column, take the rows along its own fastest axis.
        let crossing = (1..operands).filter(|&operand| columns.strides[operand].unsigned_abs() > 1);
        let along_memory = |operand: usize| outer.loops().iter().position(|each| each.strides[operand] == 1);
        let rows = match crossing.filter_map(along_memory).next() {
            Some(index) => outer.take(index),
            None => outer.take_inner(),
        };
        Self { outer, rows, columns, height: rows.len, width: columns.len, down: 1, across: 1 }
    }

    /// Whether some operand's memory runs down the rows, though the first one's runs along them.
    pub fn transposes(&self) -> bool {
        self.rows.strides.iter().zip(self.columns.strides).any(|(&row, column)| row == 1 && column.unsigned_abs() > 1)
    }

    /// Makes the tiles hold at most this many elements.
    pub fn limit(&mut self, elements: usize) {
        if self.rows.len * self.columns.len > elements {
            let least_rows = if self.transposes() { self.rows.len.min(TRANSPOSED_ROWS) } else { 1 };
            self.width = self.columns.len.min((elements / least_rows) & !15);
            self.height = self.rows.len.min(elements / self.width);
            (self.down, self.across) = (self.rows.len.div_ceil(self.height), self.columns.len.div_ceil(self.width));
        }
    }

    pub fn count(&self) -> usize {
        self.outer.count() * self.down * self.across
    }

    #[inline]
    pub fn tile(&self, index: usize) -> Tile {
        let split = |index: usize, len: usize| if len == 1 { (index, 0) } else { (index / len, index % len) };
        let (rest, across) = split(index, self.across);
        let (outer, down) = split(rest, self.down);
        let top = down * self.height;
        let left = across * self.width;
        let mut offsets = self.outer.offsets(outer);
        if top != 0 || left != 0 {
            for (operand, offset) in offsets.iter_mut().enumerate() {
                *offset += top as isize * self.rows.strides[operand] + left as isize * self.columns.strides[operand];
            }
        }
        Tile { rows: self.height.min(self.rows.len - top), columns: self.width.min(self.columns.len - left), offsets }
    }

    /// Where an operand's part of a tile lies. The strides count its elements.
    #[inline]
    pub fn block(&self, tile: &Tile, operand: usize, view: &View) -> Block<u8> {
        let column_stride = if self.columns.len == 1 { 1 } else { self.columns.strides[operand] };
        Block { start: view.address(tile.offsets[operand]), row_stride: self.rows.strides[operand], column_stride }
    }
}

/// Part of an array.
#[derive(Clone, Copy)]
pub struct Patch {
    pub block: Block<u8>,
    pub dtype: DType,
    pub rows: usize,
    pub columns: usize,
}

impl Patch {
    fn is_dense(&self) -> bool {
        self.block.column_stride == 1 && (self.rows == 1 || self.block.row_stride == self.columns as isize)
    }

    fn bytes(&self, dtype: DType) -> usize {
        self.rows * self.columns * dtype.width()
    }

    /// Copies the patch to the start of `to`, dense and as `dtype`. `spare` can hold the patch in its own type.
    ///
    /// # Safety
    /// The patch is readable, and outside both slices, which are aligned.
    pub unsafe fn load(&self, to: &mut [u8], dtype: DType, spare: &mut [u8]) {
        let to = &mut to[..self.bytes(dtype)];
        let own_bytes = self.bytes(self.dtype);
        // SAFETY: the caller's promise; the slices were cut to the patch's size, which checks it.
        unsafe {
            let gather = |into: &mut [u8]| {
                copy_as(self.dtype, self.block, Block::dense(into.as_mut_ptr(), self.columns), self.rows, self.columns);
            };
            if dtype == self.dtype {
                gather(to);
            } else if self.is_dense() {
                converter(self.dtype, dtype)(slice::from_raw_parts(self.block.start, own_bytes), to);
            } else {
                gather(&mut spare[..own_bytes]);
                converter(self.dtype, dtype)(&spare[..own_bytes], to);
            }
        }
    }

    /// [`Self::store`] past the caches, from the patch's own type.
    ///
    /// # Safety
    /// The patch has dense rows, and [`Stream::write`] may write them.
    pub unsafe fn stream(&self, from: &[u8], stream: &Stream) {
        let width = self.dtype.width();
        let run_bytes = if self.is_dense() { self.bytes(self.dtype) } else { self.columns * width };
        for (row, values) in (0..).zip(from[..self.bytes(self.dtype)].chunks_exact(run_bytes)) {
            // SAFETY: this is a row of the patch, or all of a dense one.
            unsafe { stream.write(values, self.block.start.offset(row * self.block.row_stride * width as isize)) };
        }
    }

    /// Copies the patch past the caches to `to`, which has its size and type. Unless its rows are dense, it goes by
    /// way of `spare`.
    ///
    /// # Safety
    /// The patch is readable, `to` is as for [`Self::stream`], and they and `spare` share no memory.
    pub unsafe fn stream_to(&self, to: &Self, stream: &Stream, spare: &mut [u8]) {
        let width = self.dtype.width() as isize;
        // SAFETY: the caller's promise, for the whole patches or for one dense row of each.
        unsafe {
            if self.block.column_stride != 1 {
                self.load(spare, self.dtype, &mut []);
                return to.stream(spare, stream);
            }
            for row in 0..self.rows as isize {
                let from = self.block.start.offset(row * self.block.row_stride * width);
                let values = slice::from_raw_parts(from, self.columns * width as usize);
                stream.write(values, to.block.start.offset(row * to.block.row_stride * width));
            }
        }
    }

    /// The reverse of [`Self::load`].
    ///
    /// # Safety
    /// The patch is writable, and outside both slices, which are aligned.
    pub unsafe fn store(&self, from: &[u8], dtype: DType, spare: &mut [u8]) {
        let from = &from[..self.bytes(dtype)];
        let own_bytes = self.bytes(self.dtype);
        // SAFETY: the caller's promise; the slices were cut to the patch's size, which checks it.
        unsafe {
            let scatter = |values: &[u8]| {
                let values = Block::dense(values.as_ptr().cast_mut(), self.columns);
                copy_as(self.dtype, values, self.block, self.rows, self.columns);
            };
            if dtype == self.dtype {
                scatter(from);
            } else if self.is_dense() {
                converter(dtype, self.dtype)(from, slice::from_raw_parts_mut(self.block.start, own_bytes));
            } else {
                converter(dtype, self.dtype)(from, &mut spare[..own_bytes]);
                scatter(&spare[..own_bytes]);
            }
        }
    }
}
