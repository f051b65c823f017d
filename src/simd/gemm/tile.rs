//! The micro-kernel, which sums a tile of C in registers.

use std::array;
use std::hint::black_box;

use crate::dtype::Real;
use crate::memory::ALIGNMENT;
use crate::simd::block::{self, Block};
use crate::simd::vector::{Vector, prefetch_far};
use crate::simd::{Level, level};

/// `mr`. Six rows of two vectors, with two vectors of B and one of A, fill sixteen registers; rows of four fill thirty-two.
pub const TILE_ROWS: usize = 6;

const UNROLLED: usize = 4;
/// The rows of the next band of A that each tile asks for as it goes. All at once, they would stall the core.
const ROWS_AHEAD: usize = TILE_ROWS / 2;

/// The vectors in one row of a tile.
pub const fn tile_vectors<V: Vector>() -> usize {
    V::REGISTERS / 8
}

/// `nr`: the elements in one row of a tile, at multiples of which a product is cut.
#[inline]
pub fn tile_columns<T>() -> usize {
    let bytes = match level() {
        Level::Baseline if cfg!(target_arch = "x86_64") => 32,
        Level::Baseline | Level::Avx2 => 64,
        Level::Avx512 => 256,
    };
    bytes / size_of::<T>()
}

/// A block of B as panels that are each as wide as a tile.
#[derive(Clone, Copy)]
pub struct PanelRow<T> {
    pub first: Block<T>,
    /// The elements from one panel to the next.
    pub step: usize,
    /// What is left after the whole panels, filled up with zeros.
    pub ragged: Block<T>,
}

/// The part of B's next block that a band asks for as it goes. Kept weights come from main memory, and with few rows
/// the first band would otherwise wait for them about as long as all the others compute.
#[derive(Clone, Copy, Default)]
pub struct Lookahead {
    /// The elements from the start of each panel to where its tile starts asking.
    pub distance: usize,
    pub lines_per_round: usize,
}

impl Lookahead {
    /// The even share of this band among `bands`, for a next block that is so many elements from this one.
    #[inline(always)]
    pub fn share<V: Vector>(band: usize, bands: usize, depth: usize, next_block: usize) -> Self {
        let all_lines = (UNROLLED * tile_vectors::<V>() * size_of::<V>()).div_ceil(ALIGNMENT);
        let each = all_lines.div_ceil(bands);
        let earlier = all_lines.min(band * each);
        let skipped = earlier * (depth / UNROLLED) * (ALIGNMENT / size_of::<V::Element>());
        Self { distance: next_block + skipped, lines_per_round: each.min(all_lines - earlier) }
    }
}

/// A few rows of A, a block of B, and the dense rows where their product goes.
pub struct Band<T> {
    pub a: Block<T>,
    pub b: PanelRow<T>,
    pub c: Block<T>,
    pub depth: usize,
    pub width: usize,
    /// Whether another band follows. Asking for memory that is not mapped is slow.
    pub has_next: bool,
    pub lookahead: Lookahead,
    pub alpha: T,
    pub beta: T,
}

impl<T: Real> Band<T> {
    /// # Safety
    /// The CPU has `V`'s instructions, A and C have this many rows or else [`TILE_ROWS`], and B's panels are `V`'s.
    #[inline(always)]
    pub unsafe fn multiply<V: Vector<Element = T>>(&self, rows: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match rows {
                1 => self.across::<V, 1>(),
                2 => self.across::<V, 2>(),
                3 => self.across::<V, 3>(),
                4 => self.across::<V, 4>(),
                5 => self.across::<V, 5>(),
                _ => self.across::<V, TILE_ROWS>(),
            }
        }
    }

    /// The first of the rows to ask for.
    #[inline(always)]
    fn next_row<const ROWS: usize>(&self) -> usize {
        if self.has_next { ROWS } else { 0 }
    }

    /// # Safety
    /// As for [`Self::multiply`].
    #[inline(always)]
    unsafe fn across<V: Vector<Element = T>, const ROWS: usize>(&self) {
        let panel_width = tile_vectors::<V>() * V::LANES;
        let mut panel = self.b.first;
        // Seen as unrelated, the rows get a register each and share one index. Otherwise the innermost loop works
        // out their addresses again and again.
        let a = black_box(array::from_fn::<_, ROWS, _>(|row| self.a.at(row, 0).cast_const()));
        for left in (0..self.width).step_by(panel_width) {
            let width = panel_width.min(self.width - left);
            let b = if width == panel_width { panel } else { self.b.ragged };
            let c = self.c.skip(0, left);
            let first = if left == 0 { 0 } else { ROWS_AHEAD };
            let next = |row: usize| self.a.at(self.next_row::<ROWS>() + first + row, 0).cast_const();
            let ahead = &array::from_fn::<_, ROWS_AHEAD, _>(next);
            // A whole tile over a packed panel gets code of its own. There B's stride is a constant, so it needs no
            // register, and those that this frees hold the addresses to prefetch.
            let packed = Block::dense(b.start, panel_width);
            let is_usual = ROWS == TILE_ROWS && b.row_stride == packed.row_stride && self.a.column_stride == 1;
            // SAFETY: the caller's promise, for this panel and the columns of C under it.
            unsafe {
                match width.div_ceil(V::LANES) {
                    4 if const { tile_vectors::<V>() == 4 } && is_usual => {
                        self.tile::<V, ROWS, 4>(a, ahead, packed, c, width)
                    }
                    4 if const { tile_vectors::<V>() == 4 } => self.tile::<V, ROWS, 4>(a, &[], b, c, width),
                    3 if const { tile_vectors::<V>() == 4 } => self.tile::<V, ROWS, 3>(a, &[], b, c, width),
                    2 if is_usual => self.tile::<V, ROWS, 2>(a, ahead, packed, c, width),
                    2 => self.tile::<V, ROWS, 2>(a, &[], b, c, width),
                    _ => self.tile::<V, ROWS, 1>(a, &[], b, c, width),
                }
            }
            panel.start = panel.start.wrapping_add(self.b.step);
        }
    }

    /// # Safety
    /// As for [`Self::multiply`]; `a` is the band's rows, those of `b` have `VECTORS` vectors, and those of `c` have
    /// `width` elements.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant bounds keep the sums in registers")]
    unsafe fn tile<V: Vector<Element = T>, const ROWS: usize, const VECTORS: usize>(
        &self,
        a: [*const T; ROWS],
        ahead: &[*const T],
        b: Block<T>,
        c: Block<T>,
        width: usize,
    ) {
        let c = Block { column_stride: 1, ..c };
        // The tile below is needed a whole band later, which is time enough even for main memory.
        for row in 0..ROWS {
            for line in 0..(VECTORS * size_of::<V>()).div_ceil(ALIGNMENT) {
                prefetch_far(c.at(self.next_row::<ROWS>() + row, width - 1).wrapping_byte_sub(line * ALIGNMENT));
            }
        }
        // SAFETY: A and the panel are read within `depth`, and C is touched within `ROWS` and `width`.
        unsafe {
            let zero = V::splat(T::ZERO);
            let (mut sums, whole) = ([[zero; VECTORS]; ROWS], self.depth - self.depth % UNROLLED);
            let mut coming = b.start.wrapping_add(self.lookahead.distance);
            // Unrolled over a stride that it does not know, the compiler loads a whole round of B first, and spills.
            let is_crowded = ahead.is_empty() && (ROWS + UNROLLED) * VECTORS >= V::REGISTERS;
            let term_stride = if ahead.is_empty() { self.a.column_stride } else { 1 };
            let steps = if is_crowded { black_box(UNROLLED) } else { UNROLLED };
            // With several terms in a round, the addresses cost next to nothing.
            for round in 0..whole / UNROLLED {
                ahead.iter().for_each(|row| prefetch_far(row.wrapping_add(round * UNROLLED)));
                for _ in 0..self.lookahead.lines_per_round {
                    prefetch_far(coming);
                    coming = coming.wrapping_byte_add(ALIGNMENT);
                }
                for step in 0..steps {
                    let term = round * UNROLLED + step;
                    add_term(&mut sums, a, term as isize * term_stride, b.at(term, 0));
                }
            }
            for term in whole..self.depth {
                add_term(&mut sums, a, term as isize * term_stride, b.at(term, 0));
            }

            // A ragged tile passes through a whole one, so that all elements are rounded alike.
            let Self { alpha, beta, .. } = *self;
            let direct = width == VECTORS * V::LANES;
            let mut spare = std::mem::MaybeUninit::<[[V; VECTORS]; ROWS]>::uninit();
            let tile = if direct { c } else { Block::dense(spare.as_mut_ptr().cast(), VECTORS * V::LANES) };
            let place = |row: usize, vector: usize| tile.at(row, 0).wrapping_add(vector * V::LANES);
            if beta == T::ZERO {
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        sums[row][vector].mul_add(V::splat(alpha), zero).store(place(row, vector));
                    }
                }
            } else {
                if !direct {
                    spare.as_mut_ptr().write_bytes(0, 1);
                    block::copy(c, tile, ROWS, width);
                }
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        let kept = V::load(place(row, vector)).mul_add(V::splat(beta), zero);
                        sums[row][vector].mul_add(V::splat(alpha), kept).store(place(row, vector));
                    }
                }
            }
            if !direct {
                block::copy(tile, c, ROWS, width);
            }
        }
    }
}

/// # Safety
/// The CPU has `V`'s instructions, the rows of `a` have an element at the offset `term`, and `b` is a row of `VECTORS` vectors.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant bounds keep the sums in registers")]
unsafe fn add_term<V: Vector, const ROWS: usize, const VECTORS: usize>(
    sums: &mut [[V; VECTORS]; ROWS],
    a: [*const V::Element; ROWS],
    term: isize,
    b: *const V::Element,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut factors = sums[0];
        for vector in 0..VECTORS {
            factors[vector] = V::load(b.add(vector * V::LANES));
        }
        for row in 0..ROWS {
            let scalar = V::splat(a[row].offset(term).read());
            for vector in 0..VECTORS {
                sums[row][vector] = scalar.mul_add(factors[vector], sums[row][vector]);
            }
        }
    }
}
