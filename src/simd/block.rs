//! Copying a two-dimensional block between any strides.

use crate::dtype::{DType, with_bits};

/// The first element of a block, and the elements from one row, and one column, to the next.
pub struct Block<T> {
    pub start: *mut T,
    pub row_stride: isize,
    pub column_stride: isize,
}

// Derived, these would ask the same of `T`.
impl<T> Copy for Block<T> {}
impl<T> Clone for Block<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Block<T> {
    /// Rows that follow each other without gaps.
    pub fn dense(start: *mut T, columns: usize) -> Self {
        Self { start, row_stride: columns as isize, column_stride: 1 }
    }

    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> *mut T {
        self.start.wrapping_offset(row as isize * self.row_stride + column as isize * self.column_stride)
    }

    /// The block that starts at this row and column.
    #[inline(always)]
    pub fn skip(self, row: usize, column: usize) -> Self {
        Self { start: self.at(row, column), ..self }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { start: self.start, row_stride: self.column_stride, column_stride: self.row_stride }
    }

    #[inline(always)]
    pub fn cast<U>(self) -> Block<U> {
        Block { start: self.start.cast(), row_stride: self.row_stride, column_stride: self.column_stride }
    }
}

/// [`copy`] for a type known at run time, in whose elements the strides count.
///
/// # Safety
/// As for [`copy`].
pub unsafe fn copy_as(dtype: DType, from: Block<u8>, to: Block<u8>, rows: usize, columns: usize) {
    // SAFETY: the caller's promise, for a type of the same width.
    with_bits!(dtype, T => unsafe { copy::<T>(from.cast(), to.cast(), rows, columns) });
}

/// # Safety
/// The blocks are aligned, valid for reading and for writing `rows` by `columns` elements, and share none.
pub unsafe fn copy<T: Copy>(from: Block<T>, to: Block<T>, rows: usize, columns: usize) {
    // SAFETY: each branch touches only elements of the two blocks.
    unsafe {
        match (from.column_stride, to.column_stride) {
            (1, 1) => copy_runs(from, to, rows, columns),
            (0, 1) => super::vectorize!(for row in 0..rows {
                std::slice::from_raw_parts_mut(to.at(row, 0), columns).fill(from.at(row, 0).read());
            }),
            (-1, 1) if columns >= 16 => super::vectorize!(copy_spaced::<T, -1>(from, to, rows, columns)),
            (2, 1) if columns >= 16 => super::vectorize!(copy_spaced::<T, 2>(from, to, rows, columns)),
            (_, 1) if from.row_stride == 1 && rows > 1 => transpose(from, to, rows, columns),
            (1, _) if to.row_stride == 1 && rows > 1 => transpose(from.transposed(), to.transposed(), columns, rows),
            _ => copy_singly(from, to, rows, columns),
        }
    }
}

/// # Safety
/// As for [`copy`].
#[inline(always)]
pub(super) unsafe fn copy_singly<T: Copy>(from: Block<T>, to: Block<T>, rows: usize, columns: usize) {
    for row in 0..rows {
        for column in 0..columns {
            // SAFETY: both elements are inside their blocks.
            unsafe { to.at(row, column).write(from.at(row, column).read()) };
        }
    }
}

/// The commonest strides besides 1 vectorise once the compiler knows them.
///
/// # Safety
/// As for [`copy`], with column strides of `STRIDE` and 1.
#[inline(always)]
unsafe fn copy_spaced<T: Copy, const STRIDE: isize>(from: Block<T>, to: Block<T>, rows: usize, columns: usize) {
    // SAFETY: the caller's promise.
    unsafe { copy_singly(Block { column_stride: STRIDE, ..from }, Block { column_stride: 1, ..to }, rows, columns) }
}

/// # Safety
/// As for [`copy`]; the columns of `from` and the rows of `to` are dense.
unsafe fn transpose<T: Copy>(from: Block<T>, to: Block<T>, rows: usize, columns: usize) {
    const COLOURS: usize = 3;
    if columns == COLOURS && to.row_stride == COLOURS as isize {
        // SAFETY: the caller's promise, for the same strides as constants.
        return super::vectorize!(unsafe {
            copy_singly(Block { row_stride: 1, ..from }, Block::dense(to.start, COLOURS), rows, COLOURS)
        });
    }
    if rows == COLOURS && from.column_stride == COLOURS as isize {
        // SAFETY: as above.
        return super::vectorize!(unsafe {
            copy_singly(Block::dense(from.start, COLOURS), Block { row_stride: 1, ..to.transposed() }, columns, COLOURS)
        });
    }
    #[cfg(target_arch = "x86_64")]
    if super::level() >= super::Level::Avx2 && size_of::<T>() >= 2 {
        // SAFETY: the CPU has AVX2, and the rest is the caller's promise.
        return unsafe { super::transpose::copy(from, to, rows, columns) };
    }
    // SAFETY: the caller's promise.
    unsafe { copy_singly(from, to, rows, columns) }
}

/// `copy_from_slice` that is quick for short slices too.
#[inline(always)]
pub fn copy_slice<T: Copy>(from: &[T], to: &mut [T]) {
    assert_eq!(from.len(), to.len());
    // SAFETY: both slices have this length, and one is exclusive.
    unsafe { copy_run(from.as_ptr(), to.as_mut_ptr(), from.len()) }
}

/// Copies the first `len` elements of so many rows, which start the given number of elements apart in each slice.
#[inline(always)]
pub fn copy_rows<T: Copy>((from, from_step): (&[T], usize), (to, to_step): (&mut [T], usize), rows: usize, len: usize) {
    let reach = |step: usize| rows.saturating_sub(1).saturating_mul(step).saturating_add(len);
    assert!(reach(from_step) <= from.len() && reach(to_step) <= to.len(), "rows beyond their slice");
    let from = Block::dense(from.as_ptr().cast_mut(), from_step);
    // SAFETY: both slices hold these rows, and one is exclusive.
    unsafe { copy_runs(from, Block::dense(to.as_mut_ptr(), to_step), rows, len) }
}

/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(super) unsafe fn copy_run<T>(from: *const T, to: *mut T, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { copy_runs(Block::dense(from.cast_mut(), 0), Block::dense(to, 0), 1, len) }
}

/// Short runs take a few overlapping moves, which beats calling `memcpy`.
///
/// # Safety
/// As for [`copy`], with dense rows.
#[inline(always)]
unsafe fn copy_runs<T>(from: Block<T>, to: Block<T>, rows: usize, len: usize) {
    let bytes = len * size_of::<T>();
    let runs = (0..rows).map(|row| (from.at(row, 0).cast::<u8>(), to.at(row, 0).cast::<u8>()));
    macro_rules! both_ends {
        ($width:literal) => {
            for (from, to) in runs {
                from.copy_to_nonoverlapping(to, $width);
                from.add(bytes - $width).copy_to_nonoverlapping(to.add(bytes - $width), $width);
            }
        };
    }
    // SAFETY: no arm moves more than `bytes` at once, so all moves stay inside their run.
    unsafe {
        match bytes {
            4..8 => both_ends!(4),
            8..16 => both_ends!(8),
            16..32 => both_ends!(16),
            32..64 => both_ends!(32),
            64..=128 => both_ends!(64),
            _ => runs.for_each(|(from, to)| from.copy_to_nonoverlapping(to, bytes)),
        }
    }
}
