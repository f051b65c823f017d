//! Strided matrices that borrow their elements.

use std::marker::PhantomData;
use std::ops::Range;

use crate::simd::block::Block;

/// A matrix that borrows as `B` does; use the aliases below.
#[derive(Clone, Copy)]
pub struct Strided<T, B> {
    pub(super) block: Block<T>,
    pub(super) rows: usize,
    pub(super) columns: usize,
    borrow: PhantomData<B>,
}

pub type Matrix<'a, T> = Strided<T, &'a [T]>;
pub type MatrixMut<'a, T> = Strided<T, &'a mut [T]>;

// SAFETY: the matrix has the rights of the borrow `B`, and no others.
unsafe impl<T, B: Send> Send for Strided<T, B> {}
// SAFETY: as above.
unsafe impl<T, B: Sync> Sync for Strided<T, B> {}

impl<T, B> Strided<T, B> {
    /// # Safety
    /// The elements are aligned and may be used as through `B`; if that is exclusive, they are distinct.
    pub unsafe fn from_block(block: Block<T>, rows: usize, columns: usize) -> Self {
        Self { block, rows, columns, borrow: PhantomData }
    }

    fn in_slice(start: *mut T, len: usize, rows: usize, columns: usize, row_stride: usize) -> Self {
        let fits = || (rows - 1).checked_mul(row_stride)?.checked_add(columns).filter(|&end| end <= len);
        assert!(rows == 0 || columns == 0 || columns <= row_stride && fits().is_some(), "a matrix beyond its slice");
        Self { block: Block::dense(start, row_stride), rows, columns, borrow: PhantomData }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn has_dense_rows(&self) -> bool {
        self.block.column_stride == 1 || self.columns == 1
    }

    pub fn has_dense_columns(&self) -> bool {
        self.block.row_stride == 1 || self.rows == 1
    }

    /// For a matrix with dense rows.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        assert!(row < self.rows && self.columns > 0 && self.has_dense_rows(), "no such dense row");
        // SAFETY: these are adjacent elements of this matrix, which nobody writes while it is borrowed.
        unsafe { std::slice::from_raw_parts(self.block.at(row, 0), self.columns) }
    }

    /// About how many elements of memory lie from the first to the last.
    pub(super) fn span(&self) -> usize {
        let Block { row_stride, column_stride, .. } = self.block;
        (self.rows * row_stride.unsigned_abs()).max(self.columns * column_stride.unsigned_abs())
    }

    pub fn transposed(self) -> Self {
        Self { block: self.block.transposed(), rows: self.columns, columns: self.rows, ..self }
    }

    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns, "a part beyond its matrix");
        let block = Block { start: self.block.at(rows.start, columns.start), ..self.block };
        Self { block, rows: rows.len(), columns: columns.len(), ..self }
    }
}

impl<'a, T> Matrix<'a, T> {
    /// Dense rows that start `row_stride` elements apart.
    pub fn new(values: &'a [T], rows: usize, columns: usize, row_stride: usize) -> Self {
        Self::in_slice(values.as_ptr().cast_mut(), values.len(), rows, columns, row_stride)
    }

    /// A matrix whose rows are all this one.
    pub fn repeating(row: &'a [T], rows: usize) -> Self {
        Self { block: Block::dense(row.as_ptr().cast_mut(), 0), rows, columns: row.len(), borrow: PhantomData }
    }
}

impl<'a, T: Copy + Send> MatrixMut<'a, T> {
    /// Dense rows that start `row_stride` elements apart.
    pub fn new_mut(values: &'a mut [T], rows: usize, columns: usize, row_stride: usize) -> Self {
        Self::in_slice(values.as_mut_ptr(), values.len(), rows, columns, row_stride)
    }

    pub fn reborrow(&mut self) -> MatrixMut<'_, T> {
        Strided { borrow: PhantomData, ..*self }
    }

    /// For a matrix with dense rows.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        let len = self.row(row).len();
        // SAFETY: `row` has checked that these are adjacent elements of this matrix, which are ours.
        unsafe { std::slice::from_raw_parts_mut(self.block.at(row, 0), len) }
    }

    /// Replaces each element by `function` of its row, its column and its value.
    pub fn update(self, function: impl Fn(usize, usize, T) -> T) {
        for row in 0..self.rows {
            for column in 0..self.columns {
                let place = self.block.at(row, column);
                // SAFETY: the element is one of this matrix's, which are ours.
                unsafe { place.write(function(row, column, place.read())) };
            }
        }
    }

    /// Calls `function` with runs of elements, as long as they lie side by side, that make up the matrix.
    pub fn for_each_run(self, function: impl Fn(&mut [T])) {
        let matrix = if self.has_dense_rows() { self } else { self.transposed() };
        let (runs, len) = match matrix.has_dense_rows() {
            true if matrix.block.row_stride == matrix.columns as isize => ([1, 1], matrix.rows * matrix.columns),
            true => ([matrix.rows, 1], matrix.columns),
            false => ([matrix.rows, matrix.columns], 1),
        };
        for row in (0..runs[0]).filter(|_| len > 0) {
            for column in 0..runs[1] {
                // SAFETY: these are `len` adjacent elements of this matrix, which are ours.
                function(unsafe { std::slice::from_raw_parts_mut(matrix.block.at(row, column), len) });
            }
        }
    }

    /// Disjoint parts of at most `height` by `width`, each with the rows and columns that it covers.
    pub fn into_parts(
        self,
        height: usize,
        width: usize,
    ) -> impl ExactSizeIterator<Item = (Range<usize>, Range<usize>, Self)> + Send {
        let across = self.columns.div_ceil(width);
        (0..self.rows.div_ceil(height) * across).map(move |index| {
            let matrix = &self;
            let whole = Self { ..*matrix };
            let top = index / across * height;
            let left = index % across * width;
            let rows = top..whole.rows.min(top + height);
            let columns = left..whole.columns.min(left + width);
            (rows.clone(), columns.clone(), whole.part(rows, columns))
        })
    }
}
