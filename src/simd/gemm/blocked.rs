//! The general product: cutting it into blocks for the caches, and packing those.

use super::Product;
use super::tile::{Band, Panels, Scale, TILE_ROWS, tile_vectors};
use crate::dtype::{Number, Real};
use crate::memory::ALIGNMENT;
use crate::simd::block::{self, Block};
use crate::simd::vector::{Vector, prefetch};
use crate::simd::{Level, level};

/// The most terms of each sum in one pass, where A is packed.
const DEPTH: usize = 256;
/// The rows of A that are packed together.
const A_ROWS: usize = 8 * TILE_ROWS;
/// A matrix that spans no more than the L1 cache is as quick to read where it lies.
const COMPACT_BYTES: usize = 32 << 10;

/// The rows of C that are computed aside together, if C has no dense rows.
const C_ROWS: usize = 96 * TILE_ROWS;

const PACKED_A_BYTES: usize = A_ROWS * (DEPTH * size_of::<f64>() + ALIGNMENT);

/// Beyond this size, a matrix comes from main memory each time that it is read.
const HUGE_BYTES: usize = 20 << 20;
const HUGE_SIDE: usize = 4 * DEPTH;

/// The cache in which a packed block of B stays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cache {
    L2,
    /// An L2 cache of 1 MiB or more, as is usual beside AVX-512. Larger blocks go over A and C less often.
    LargeL2,
    L3,
}

impl Cache {
    /// AVX-512's tiles would outrun the L3 cache.
    pub(super) fn for_product<T: Real>(product: &Product<T>) -> Self {
        let (m, n, k) = product.sizes();
        let is_huge = m.min(n).min(k) >= HUGE_SIDE && m.saturating_mul(k) >= HUGE_BYTES / size_of::<T>();
        match level() {
            Level::Avx512 => Self::LargeL2,
            _ if is_huge && product.a.has_dense_rows() => Self::L3,
            _ => Self::L2,
        }
    }

    /// Half of an L2 cache, or a core's usual share of an L3 cache.
    const fn block_bytes(self) -> usize {
        match self {
            Self::L2 => 256 << 10,
            Self::LargeL2 => 512 << 10,
            Self::L3 => 2 << 20,
        }
    }

    /// In one row of the widest block.
    pub const fn row_bytes(self) -> usize {
        if matches!(self, Self::L3) { 2 << 10 } else { 1 << 10 }
    }

    pub(super) const fn scratch_bytes(self) -> usize {
        self.block_bytes() + PACKED_A_BYTES + C_ROWS * (self.row_bytes() + ALIGNMENT)
    }
}

/// Rows that are an odd number of cache lines apart, so that they spread over the sets of the cache.
fn spread_rows<T>(start: *mut T, len: usize) -> Block<T> {
    let line = ALIGNMENT / size_of::<T>();
    Block::dense(start, (len.div_ceil(line) | 1) * line)
}

/// The most terms in one pass, and the columns in a block of B. Deeper passes go over C less often, but narrower
/// blocks go over A more often, which is cheap only if that needs no packing.
fn block_sizes<T>(Product { a, .. }: &Product<T>, cache: Cache) -> (usize, usize) {
    let deep = if cache == Cache::L3 { 4 * DEPTH } else { 2 * DEPTH };
    let depth = if a.has_dense_rows() && a.columns > DEPTH { deep } else { DEPTH };
    (depth, cache.row_bytes().min(cache.block_bytes() / depth) / size_of::<T>())
}

fn packs_b<T>(Product { b, .. }: &Product<T>) -> bool {
    !b.has_dense_rows() || b.span() * size_of::<T>() > COMPACT_BYTES
}

/// Roughly the cycles that a product takes, to choose between it and its transpose.
pub fn cost<T: Real>(product: &Product<T>) -> f32 {
    let (m, n, k) = product.sizes();
    let lanes = 32 / size_of::<T>();
    let passes = k.div_ceil(DEPTH) as f32;
    let blocks = n.div_ceil(Cache::L2.row_bytes() / size_of::<T>()) as f32;
    let m = m as f32;
    let vectors = n.div_ceil(lanes) as f32;
    let n = n as f32;
    let k = k as f32;
    let pack_a = if product.a.has_dense_rows() { 0.0 } else { 0.4 * blocks };
    let pack_b = if product.b.has_dense_rows() { 0.3 * f32::from(packs_b(product)) } else { 0.5 };
    let move_c = if product.c.has_dense_rows() { 0.0 } else { 0.5 + 0.5 * f32::from(product.beta != T::ZERO) };
    m * vectors * k * 0.5 + m * k * pack_a + k * n * pack_b + m * n * (0.2 * passes + move_c)
}

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
pub unsafe fn multiply<V: Vector>(product: &Product<V::Element>, cache: Cache, scratch: &mut [V::Element]) {
    let (m, n, _) = product.sizes();
    let element = size_of::<V::Element>();
    let scratch = &mut scratch[..cache.scratch_bytes() / element];
    let (packed, aside) = scratch.split_at_mut((cache.block_bytes() + PACKED_A_BYTES) / element);
    let direct = product.c.has_dense_rows();
    let block_width = block_sizes(product, cache).1;
    let block_height = m.div_ceil(if direct { 1 } else { m.div_ceil(C_ROWS).max(1) }).max(1);
    for top in (0..m).step_by(block_height) {
        for left in (0..n).step_by(block_width) {
            let height = block_height.min(m - top);
            let width = block_width.min(n - left);
            let place = product.c.block.skip(top, left);
            let c = if direct { place } else { spread_rows(aside.as_mut_ptr(), width) };
            // SAFETY: the caller vouches for the CPU, this block of C exists, and it fits in `aside` if it goes there.
            unsafe {
                if !direct && product.beta != Number::ZERO {
                    block::copy(place, c, height, width);
                }
                multiply_block::<V>(product, cache, [top, left], c, [height, width], packed);
                if !direct {
                    block::copy(c, place, height, width);
                }
            }
        }
    }
}

/// Computes the block of C that starts at this row and column, in `c`.
///
/// # Safety
/// The CPU has `V`'s instructions, and the product has such a block. `c` has that size and dense rows, no longer than
/// a packed block of B.
#[inline(always)]
unsafe fn multiply_block<V: Vector>(
    product: &Product<V::Element>,
    cache: Cache,
    [top, left]: [usize; 2],
    c: Block<V::Element>,
    [height, width]: [usize; 2],
    scratch: &mut [V::Element],
) {
    let k = product.a.columns;
    let panel_width = tile_vectors::<V>() * V::LANES;
    let (packed_b, packed_a) = scratch.split_at_mut(cache.block_bytes() / size_of::<V::Element>());
    let packed_b = packed_b.as_mut_ptr();
    let packed_a = packed_a.as_mut_ptr();
    let packs_b = packs_b(product);
    let whole = width - width % panel_width;
    // Equal passes, so that the last is not a sliver. A sum of no terms still needs one, to scale C.
    let passes = k.div_ceil(block_sizes(product, cache).0).max(1);
    let pass_depth = if passes == 1 { k } else { k.div_ceil(passes) };

    for pass in 0..passes {
        let first = pass * pass_depth;
        let depth = pass_depth.min(k - pass * pass_depth);
        let scale = Scale { alpha: product.alpha, beta: if pass == 0 { product.beta } else { Number::ONE } };
        let source = product.b.block.skip(first, left);
        let unpacked = if packs_b { 0 } else { whole };
        let panel = |left: usize| Block::dense(packed_b.wrapping_add(left * depth), panel_width);
        // SAFETY: this block of B exists, and its panels fit in `packed_b`.
        unsafe { pack(source.skip(0, unpacked), depth, width - unpacked, panel_width, panel(unpacked).start) };
        let (start, step) = if packs_b { (panel(0), depth * panel_width) } else { (source, panel_width) };
        let b = Panels { first: start, step, rest: panel(whole) };

        for group in (0..height).step_by(A_ROWS) {
            let mut a = product.a.block.skip(top + group, first);
            let rows = A_ROWS.min(height - group);
            if !product.a.has_dense_rows() {
                let packed = spread_rows(packed_a, depth);
                // SAFETY: this block of A exists, and its rows fit in `packed_a`.
                unsafe { block::copy(std::mem::replace(&mut a, packed), packed, rows, depth) };
            }
            for row in (0..rows).step_by(TILE_ROWS) {
                let has_next = group + row + 2 * TILE_ROWS <= height;
                let band = Band { a: a.skip(row, 0), b, c: c.skip(group + row, 0), depth, width, has_next, scale };
                // SAFETY: the band's rows exist in A and C, and B's panels have its width and depth.
                unsafe { band.multiply::<V>(rows - row) };
            }
        }
    }
}

/// Copies `depth` rows of `width` elements into dense panels, each `panel_width` wide; zeros fill the last.
///
/// # Safety
/// `from` is valid for that size, and `to` for `depth` rows of `width` rounded up to whole panels.
#[inline(always)]
unsafe fn pack<T: Real>(from: Block<T>, depth: usize, width: usize, panel_width: usize, to: *mut T) {
    let panel = |left: usize| Block::dense(to.wrapping_add(left * depth), panel_width);
    let whole = width - width % panel_width;
    // SAFETY: every access is to one of the rows and columns that the caller vouches for.
    unsafe {
        if from.column_stride == 1 && whole > 0 {
            // A few rows at a time across all panels, so that the source is read in long runs.
            for top in (0..depth).step_by(8) {
                for left in (0..whole).step_by(panel_width) {
                    for row in top..depth.min(top + 8) {
                        prefetch(from.at(row + 8, left));
                        from.at(row, left).copy_to_nonoverlapping(panel(left).at(row, 0), panel_width);
                    }
                }
            }
        } else {
            for left in (0..whole).step_by(panel_width) {
                block::copy(from.skip(0, left), panel(left), depth, panel_width);
            }
        }
        if whole < width {
            panel(whole).start.write_bytes(0, depth * panel_width);
            block::copy(from.skip(0, whole), panel(whole), depth, width - whole);
        }
    }
}
