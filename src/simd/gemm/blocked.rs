//! The general product: cutting it into blocks for the caches, and packing those.

use super::Product;
use super::tile::{Band, Panels, Scale, TILE_ROWS, tile_vectors};
use crate::dtype::{Number, Real};
use crate::simd::block::{self, Block};
use crate::simd::vector::Vector;

/// The most terms of each sum in one pass.
const DEPTH: usize = 256;
/// The bytes in one row of a packed block of B, which then takes half of a 512 KiB L2 cache.
const B_ROW_BYTES: usize = 1024;
/// The rows of A that are packed together.
const A_ROWS: usize = 8 * TILE_ROWS;
/// A matrix that spans no more than the L1 cache is as quick to read where it lies.
const COMPACT_BYTES: usize = 32 << 10;

pub const SCRATCH_BYTES: usize = DEPTH * (B_ROW_BYTES + A_ROWS * size_of::<f64>());

fn packs_a<T>(Product { a, .. }: &Product<T>) -> bool {
    !a.has_dense_rows() && a.span() * size_of::<T>() > COMPACT_BYTES
}

fn packs_b<T>(Product { b, .. }: &Product<T>) -> bool {
    !b.has_dense_rows() || b.span() * size_of::<T>() > COMPACT_BYTES
}

/// Roughly the cycles that a product takes, to choose between it and its transpose.
pub fn cost<T: Real>(product: &Product<T>) -> f32 {
    let (m, n, k) = product.sizes();
    let lanes = 32 / size_of::<T>();
    let (passes, blocks) = (k.div_ceil(DEPTH) as f32, n.div_ceil(B_ROW_BYTES / size_of::<T>()) as f32);
    let (m, vectors, n, k) = (m as f32, n.div_ceil(lanes) as f32, n as f32, k as f32);
    let pack_a = if packs_a(product) { 0.4 * blocks } else { 0.0 };
    let pack_b = if product.b.has_dense_rows() { 0.3 * f32::from(packs_b(product)) } else { 0.5 };
    let store_c = if product.c.has_dense_rows() { 0.2 } else { 1.5 };
    m * vectors * k * 0.5 + m * k * pack_a + k * n * pack_b + m * n * passes * store_c
}

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
pub unsafe fn multiply<V: Vector>(product: &Product<V::Element>, scratch: &mut [V::Element]) {
    let (m, n, k) = product.sizes();
    let (panel_width, block_width) = (tile_vectors::<V>() * V::LANES, B_ROW_BYTES / size_of::<V::Element>());
    let (packed_b, packed_a) = scratch[..DEPTH * (block_width + A_ROWS)].split_at_mut(DEPTH * block_width);
    let (packed_b, packed_a) = (packed_b.as_mut_ptr(), packed_a.as_mut_ptr());
    // Equal passes, so that the last is not a sliver. A sum of no terms still needs one, to scale C.
    let passes = k.div_ceil(DEPTH).max(1);
    let pass_depth = k.div_ceil(passes);
    let (packs_a, packs_b) = (packs_a(product), packs_b(product));

    for left in (0..n).step_by(block_width) {
        let width = block_width.min(n - left);
        let whole = width - width % panel_width;
        for pass in 0..passes {
            let (first, depth) = (pass * pass_depth, pass_depth.min(k - pass * pass_depth));
            let scale = Scale { alpha: product.alpha, beta: if pass == 0 { product.beta } else { Number::ONE } };
            let (source, unpacked) = (product.b.block.skip(first, left), if packs_b { 0 } else { whole });
            let panel = |left: usize| Block::dense(packed_b.wrapping_add(left * depth), panel_width);
            // SAFETY: this block of B exists, and its panels fit in `packed_b`.
            unsafe { pack(source.skip(0, unpacked), depth, width - unpacked, panel_width, panel(unpacked).start) };
            let (start, step) = if packs_b { (panel(0), depth * panel_width) } else { (source, panel_width) };
            let b = Panels { first: start, step, rest: panel(whole) };

            for top in (0..m).step_by(A_ROWS) {
                let (a, height) = (product.a.block.skip(top, first), A_ROWS.min(m - top));
                if packs_a {
                    // SAFETY: this block of A exists, and its panels fit in `packed_a`.
                    unsafe { pack(a.transposed(), depth, height, TILE_ROWS, packed_a) };
                }
                for row in (0..height).step_by(TILE_ROWS) {
                    let packed = Block::dense(packed_a.wrapping_add(row * depth), TILE_ROWS).transposed();
                    let (a, c) = (if packs_a { packed } else { a.skip(row, 0) }, product.c.block.skip(top + row, left));
                    // SAFETY: the band's rows exist in A and C, and B's panels have its width and depth.
                    unsafe { Band { a, b, c, depth, width, scale }.multiply::<V>(height - row) };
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
        if from.column_stride == 1 && whole > 0 {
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
