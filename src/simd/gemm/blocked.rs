//! The loops of the general product, around the micro-kernel.

use std::ops::Range;

use super::blocking::{
    ASIDE_ROWS, Cache, PACKED_A_BYTES, PACKED_A_ROWS, STREAMED_ROW_BYTES, TRANSPOSED_A_ROWS, reads_in_place,
    repays_packing, streams_b,
};
use super::packed::pack_block;
use super::tile::{Band, Lookahead, PanelRow, TILE_ROWS, tile_vectors};
use super::{Gemm, Left, MatrixMut, Right};
use crate::dtype::{Number, Real};
use crate::memory::ALIGNMENT;
use crate::simd::block::{self, Block};
use crate::simd::vector::Vector;

/// The fewest elements that repay a call of the epilogue. Narrow bands wait for each other, in the L1 cache.
const FINISHED_TOGETHER: usize = 1024;

/// A stride for rows of this length that is an odd number of cache lines, so that they spread over the cache's sets.
#[inline(always)]
fn spread<T>(len: usize) -> usize {
    let line = ALIGNMENT / size_of::<T>();
    (len.div_ceil(line) | 1) * line
}

/// Ranges of at most `most` that make up `0..len`; one empty range if that is 0.
#[inline(always)]
fn steps(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let end = len.min(start + most);
        next = (end < len).then_some(end);
        Some(start..end)
    })
}

/// [`steps`] of equal length, so that the last is not a sliver.
#[inline(always)]
fn even_steps(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    steps(len, if len <= most { most } else { len.div_ceil(len.div_ceil(most)) })
}

/// Where packed operands go.
struct Space<'a, T> {
    for_a: &'a mut [T],
    for_b: &'a mut [T],
}

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
pub unsafe fn multiply<V: Vector>(gemm: &Gemm<V::Element>, cache: Cache, scratch: &mut [V::Element]) {
    let (m, n, k) = gemm.sizes();
    if m == 0 || n == 0 {
        return;
    }
    let element = size_of::<V::Element>();
    let (for_b, rest) = scratch[..cache.scratch_bytes() / element].split_at_mut(cache.block_bytes() / element);
    let (for_a, aside) = rest.split_at_mut(PACKED_A_BYTES / element);
    let mut space = Space { for_a, for_b };
    let most_terms = cache.most_terms(&gemm.a);
    let most_columns =
        if streams_b(gemm) { STREAMED_ROW_BYTES / element } else { cache.most_columns::<V::Element>(most_terms) };
    let is_direct = gemm.c.has_dense_rows();

    for rows in even_steps(m, if is_direct { m } else { ASIDE_ROWS }) {
        for columns in steps(n, most_columns) {
            let place = gemm.c.block.skip(rows.start, columns.start);
            let c = match is_direct {
                true => Block { column_stride: 1, ..place },
                false => Block::dense(aside.as_mut_ptr(), spread::<V::Element>(columns.len())),
            };
            // SAFETY: the caller vouches for the CPU, this block of C exists, and it fits in `aside` if it goes there.
            unsafe {
                if !is_direct && gemm.beta != Number::ZERO {
                    block::copy(place, c, rows.len(), columns.len());
                }
                // A sum of no terms still has a pass, to scale C.
                for terms in even_steps(k, most_terms) {
                    Pass { gemm, rows: &rows, columns: &columns, terms, c }.run::<V>(&mut space);
                }
                if !is_direct {
                    block::copy(c, place, rows.len(), columns.len());
                }
            }
        }
    }
}

/// Some terms of the sums for a block of C.
struct Pass<'a, T> {
    gemm: &'a Gemm<'a, T>,
    rows: &'a Range<usize>,
    columns: &'a Range<usize>,
    terms: Range<usize>,
    /// Those rows and columns, with dense rows.
    c: Block<T>,
}

impl<T: Real> Pass<'_, T> {
    /// # Safety
    /// The CPU has `V`'s instructions, `c` is ours to write, and the ranges lie within the product and its block sizes.
    #[inline(always)]
    unsafe fn run<V: Vector<Element = T>>(&self, space: &mut Space<T>) {
        let Self { gemm, rows, columns, terms, .. } = self;
        // SAFETY: the caller's promise.
        let b = unsafe { self.block_of_b(tile_vectors::<V>() * V::LANES, space.for_b) };
        let beta = if terms.start == 0 { gemm.beta } else { T::ONE };
        let finishes = terms.end == gemm.a.sizes().1 && !gemm.epilogue.is_none();
        let next_block = self.next_block();
        let together = match gemm.a {
            Left::Matrix(a) if reads_in_place(&a) => rows.len(),
            Left::Matrix(_) => TRANSPOSED_A_ROWS,
            Left::Gathered(_) => PACKED_A_ROWS,
        };
        let mut finished = 0;
        for group in steps(rows.len(), together) {
            // SAFETY: the caller's promise, and a group is no larger than its space.
            let a = unsafe { self.rows_of_a(rows.start + group.start..rows.start + group.end, space.for_a) };
            for first in (group.start..group.end).step_by(TILE_ROWS) {
                let height = TILE_ROWS.min(group.end - first);
                let band = Band {
                    a: a.skip(first - group.start, 0),
                    b,
                    c: self.c.skip(first, 0),
                    depth: terms.len(),
                    width: columns.len(),
                    has_next: first + 2 * TILE_ROWS <= rows.len(),
                    lookahead: next_block.map_or_else(Lookahead::default, |distance| {
                        Lookahead::share::<V>(first / TILE_ROWS, rows.len().div_ceil(TILE_ROWS), terms.len(), distance)
                    }),
                    alpha: gemm.alpha,
                    beta,
                };
                // SAFETY: the band's rows exist in A and C, and B's panels have its width and depth.
                unsafe { band.multiply::<V>(height) };
                let done = finished..first + height;
                if finishes && (done.end == rows.len() || done.len() * columns.len() >= FINISHED_TOGETHER) {
                    // SAFETY: these are elements of C, which are ours.
                    let c = unsafe { MatrixMut::from_block(self.c.skip(done.start, 0), done.len(), columns.len()) };
                    gemm.epilogue.part(rows.start + done.start..rows.start + done.end, (*columns).clone()).apply(c);
                    finished = done.end;
                }
            }
        }
    }

    /// The elements from this pass's block of a streamed B to the next one, which may be another part's.
    #[inline(always)]
    fn next_block(&self) -> Option<usize> {
        let Right::Packed(b) = self.gemm.b else { return None };
        let panels = self.columns.len().div_ceil(b.width);
        let is_last_pass = self.terms.end == b.sizes().0;
        let distance = match is_last_pass {
            true => panels * b.step - self.terms.start * b.width,
            false => self.terms.len() * b.width,
        };
        let exists = distance < b.part(self.terms.clone(), self.columns.clone()).values.len();
        (exists && streams_b(self.gemm)).then_some(distance)
    }

    /// This pass's part of B as panels of this width, packed into `space` as far as that is needed.
    ///
    /// # Safety
    /// `space` has room for the block.
    #[inline(always)]
    unsafe fn block_of_b(&self, width: usize, space: &mut [T]) -> PanelRow<T> {
        let depth = self.terms.len();
        let whole = self.columns.len() / width;
        let panels = |start: *mut T, step: usize| PanelRow {
            first: Block::dense(start, width),
            step,
            ragged: Block::dense(start.wrapping_add(whole * step), width),
        };
        let (b, packs) = match self.gemm.b {
            Right::Packed(packed) => {
                assert_eq!(packed.width, width, "panels for other vectors");
                let part = packed.part(self.terms.clone(), self.columns.clone());
                return panels(part.values.as_ptr().cast_mut(), part.step);
            }
            Right::Matrix(b) => (b.block.skip(self.terms.start, self.columns.start), repays_packing(&b)),
        };
        let packed = panels(space.as_mut_ptr(), depth * width);
        // The micro-kernel reads whole vectors, so a ragged panel is packed in any case.
        let (left, to) = if packs { (0, packed.first) } else { (whole * width, packed.ragged) };
        // SAFETY: B has these elements, and the caller vouches for the room.
        unsafe { pack_block(b.skip(0, left), depth, self.columns.len() - left, to, packed.step) };
        if packs { packed } else { PanelRow { first: b, step: width, ..packed } }
    }

    /// This pass's terms in these rows of A, packed into `space` if that is needed.
    ///
    /// # Safety
    /// `space` has room for them.
    #[inline(always)]
    unsafe fn rows_of_a(&self, rows: Range<usize>, space: &mut [T]) -> Block<T> {
        let stride = spread::<T>(self.terms.len());
        if let Left::Matrix(a) = self.gemm.a
            && reads_in_place(&a)
        {
            return a.block.skip(rows.start, self.terms.start);
        }
        match self.gemm.a.part(rows, self.terms.clone()) {
            // SAFETY: the caller's promise.
            Left::Matrix(a) => unsafe {
                block::copy(a.block, Block::dense(space.as_mut_ptr(), stride), a.rows, a.columns);
            },
            Left::Gathered(a) => a.write(space, stride),
        }
        Block::dense(space.as_mut_ptr(), stride)
    }
}
