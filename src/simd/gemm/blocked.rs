//! The general product: packing, and the loop that keeps a tile of C in registers.

use super::Product;
use super::vector::Vector;
use crate::dtype::{Number, Real};
use crate::simd::block::{self, Block};

/// Six rows of two vectors, with two vectors of B and one of A, fill sixteen registers.
pub const TILE_ROWS: usize = 6;

/// The most terms of each sum in one pass.
const DEPTH: usize = 256;
/// The bytes in one row of a packed block of B, which then takes half of a 512 KiB L2 cache.
const B_ROW_BYTES: usize = 1024;
/// The rows of A that are packed together.
const A_ROWS: usize = 8 * TILE_ROWS;

pub const SCRATCH_BYTES: usize = DEPTH * (B_ROW_BYTES + A_ROWS * size_of::<f64>());

/// Roughly the cycles that a product takes, to choose between it and its transpose.
pub fn cost<T: Real>(product: &Product<T>) -> f32 {
    let (m, n, k) = product.sizes();
    let lanes = 32 / size_of::<T>();
    let (passes, blocks) = (k.div_ceil(DEPTH) as f32, n.div_ceil(B_ROW_BYTES / size_of::<T>()) as f32);
    let (m, vectors, n, k) = (m as f32, n.div_ceil(lanes) as f32, n as f32, k as f32);
    let pack_a = if product.a.has_dense_rows() { 0.0 } else { 0.4 * blocks };
    let pack_b = if product.b.has_dense_rows() { 0.3 } else { 0.5 };
    let store_c = if product.c.has_dense_rows() { 0.2 } else { 1.5 };
    m * vectors * k * 0.5 + m * k * pack_a + k * n * pack_b + m * n * passes * store_c
}

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
pub unsafe fn multiply<V: Vector>(product: &Product<V::Element>, scratch: &mut [V::Element]) {
    let (m, n, k) = product.sizes();
    let (panel_width, block_width) = (2 * V::LANES, B_ROW_BYTES / size_of::<V::Element>());
    let (packed_b, packed_a) = scratch[..DEPTH * (block_width + A_ROWS)].split_at_mut(DEPTH * block_width);
    let (packed_b, packed_a) = (packed_b.as_mut_ptr(), packed_a.as_mut_ptr());
    // Equal passes, so that the last is not a sliver. A sum of no terms still needs one, to scale C.
    let passes = k.div_ceil(DEPTH).max(1);
    let a_in_place = product.a.has_dense_rows();

    for left in (0..n).step_by(block_width) {
        let width = block_width.min(n - left);
        for pass in 0..passes {
            let (first, depth) = (k * pass / passes, k * (pass + 1) / passes - k * pass / passes);
            let scale = Scale { alpha: product.alpha, beta: if pass == 0 { product.beta } else { Number::ONE } };
            // SAFETY: this block of B exists, and its panels fit in `packed_b`.
            unsafe { pack(product.b.block.skip(first, left), depth, width, panel_width, packed_b) };

            for top in (0..m).step_by(A_ROWS) {
                let (a, height) = (product.a.block.skip(top, first), A_ROWS.min(m - top));
                if !a_in_place {
                    // SAFETY: this block of A exists, and its panels fit in `packed_a`.
                    unsafe { pack(a.transposed(), depth, height, TILE_ROWS, packed_a) };
                }
                for row in (0..height).step_by(TILE_ROWS) {
                    let packed = Block::dense(packed_a.wrapping_add(row * depth), TILE_ROWS).transposed();
                    let a = if a_in_place { a.skip(row, 0) } else { packed };
                    let c = product.c.block.skip(top + row, left);
                    let band = Band { a, b: packed_b, c, depth, width, scale };
                    // SAFETY: the band's rows exist in A and C, and B was packed for its width and depth.
                    unsafe {
                        match height - row {
                            1 => band.multiply::<V, 1>(),
                            2 => band.multiply::<V, 2>(),
                            3 => band.multiply::<V, 3>(),
                            4 => band.multiply::<V, 4>(),
                            5 => band.multiply::<V, 5>(),
                            _ => band.multiply::<V, TILE_ROWS>(),
                        }
                    }
                }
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
        if from.column_stride == 1 {
            // A few rows at a time across all panels, so that the source is read in long runs.
            for top in (0..depth).step_by(8) {
                for left in (0..whole).step_by(panel_width) {
                    for row in top..depth.min(top + 8) {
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

#[derive(Clone, Copy)]
struct Scale<T> {
    alpha: T,
    beta: T,
}

/// A few rows of A, a packed block of B, and where their product goes.
struct Band<T> {
    a: Block<T>,
    b: *const T,
    c: Block<T>,
    depth: usize,
    width: usize,
    scale: Scale<T>,
}

impl<T: Real> Band<T> {
    /// # Safety
    /// The CPU has `V`'s instructions, A and C have `ROWS` rows, and B is packed in panels of two vectors.
    #[inline(always)]
    unsafe fn multiply<V: Vector<Element = T>, const ROWS: usize>(&self) {
        for left in (0..self.width).step_by(2 * V::LANES) {
            // SAFETY: the caller's promise, for the panel at `left`.
            unsafe {
                if self.width - left > V::LANES { self.tile::<V, ROWS, 2>(left) } else { self.tile::<V, ROWS, 1>(left) }
            }
        }
    }

    /// # Safety
    /// As for [`Self::multiply`]; a panel starts at `left`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant bounds keep the sums in registers")]
    unsafe fn tile<V: Vector<Element = T>, const ROWS: usize, const VECTORS: usize>(&self, left: usize) {
        let (c, width) = (self.c.skip(0, left), (self.width - left).min(VECTORS * V::LANES));
        let Scale { alpha, beta } = self.scale;
        // SAFETY: A and the panel are read within `depth`, and C is touched within `ROWS` and `width`.
        unsafe {
            let zero = V::splat(T::ZERO);
            let mut sums = [[zero; VECTORS]; ROWS];
            let (mut a, mut b) = (self.a, self.b.add(left * self.depth));
            for _ in 0..self.depth {
                let mut factors = [zero; VECTORS];
                for vector in 0..VECTORS {
                    factors[vector] = V::load(b.add(vector * V::LANES));
                }
                for row in 0..ROWS {
                    let scalar = V::splat(a.at(row, 0).read());
                    for vector in 0..VECTORS {
                        sums[row][vector] = scalar.mul_add(factors[vector], sums[row][vector]);
                    }
                }
                (a, b) = (a.skip(0, 1), b.add(2 * V::LANES));
            }

            // A ragged or strided tile passes through a dense one, so that all elements are rounded alike.
            let direct = c.column_stride == 1 && width == VECTORS * V::LANES;
            let mut spare = std::mem::MaybeUninit::<[[V; VECTORS]; ROWS]>::uninit();
            let tile = if direct { c } else { Block::dense(spare.as_mut_ptr().cast(), VECTORS * V::LANES) };
            if !direct && beta != T::ZERO {
                spare.as_mut_ptr().write_bytes(0, 1);
                block::copy(c, tile, ROWS, width);
            }
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    let place = tile.at(row, 0).add(vector * V::LANES);
                    let kept = if beta == T::ZERO { zero } else { V::load(place).mul_add(V::splat(beta), zero) };
                    sums[row][vector].mul_add(V::splat(alpha), kept).store(place);
                }
            }
            if !direct {
                block::copy(tile, c, ROWS, width);
            }
        }
    }
}
