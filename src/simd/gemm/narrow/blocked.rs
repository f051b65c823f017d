//! The loops around a micro-kernel, which keep its operands in the caches.
//!
//! A block of `NC` columns of B stays in the L2 cache while the rows of A go by. Each panel of A is packed straight
//! into the L1 cache, and meets all the panels of that block. Long sums take several *passes* of at most `KC` words,
//! between which they wait in scratch space. In the last pass, each tile is stored as soon as it is finished.

use std::ops::Range;

use super::pack::{lanes, offset, pack_a, sum_rows};
use super::{CHUNK, MAX_SIDE, MicroKernel, Operand, PackedB, Store, Tile};
use crate::dtype::Element;
use crate::error::Result;
use crate::memory::with_scratch;
use crate::simd::vectorize;

/// The deepest pass. AMX's panel of A then takes 32 KiB of the 48 in its L1 cache, and loading and storing a tile's
/// sums is a small part of a call.
const KC: usize = 256;

/// The rows that share a pass over a block of B, if its whole depth does not fit in the L2 cache. They repay fetching
/// it again, and their sums take no more room than it does.
const MC: usize = 192;

/// With no more rows than this, waiting for B would take as long as multiplying it. Its blocks are then narrow, and each
/// is asked for while the one before it is multiplied.
const MOST_STREAMING_ROWS: usize = 64;
const STREAMED_COLUMNS: usize = 64;

/// The columns in a block of B, if a product with this many rows streams it.
pub fn streamed_width(rows: usize) -> Option<usize> {
    (rows <= MOST_STREAMING_ROWS).then_some(STREAMED_COLUMNS)
}

struct BlockSizes {
    mc: usize,
    nc: usize,
    kc: usize,
}

impl BlockSizes {
    fn new<K: MicroKernel>(m: usize, n: usize, depth: usize) -> Self {
        // Equal passes and blocks, so that the last is no sliver.
        let even = |len: usize, most: usize, unit| len.div_ceil(len.div_ceil(most)).next_multiple_of(unit);
        let kc = even(depth, KC, CHUNK);
        // B's share of the L2 cache. A and C stream through the rest.
        let b_words = K::L2_BYTES * 5 / 8 / size_of::<u32>();
        // One pass over the block takes at most half of that, so that 1024 terms of BFLOAT16 can stay whole.
        let nc = even(n, streamed_width(m).unwrap_or(b_words / 2 / KC), K::NR);
        // Where the whole block stays, each panel of A is finished before the next, and few sums have to wait.
        let mc = if depth * nc <= b_words { K::MR } else { even(m, MC, K::MR) };
        Self { mc, nc, kc }
    }
}

pub fn multiply<K: MicroKernel>(kernel: &K, a: Operand, b: &PackedB, first_column: usize, c: &mut dyn Store) -> Result {
    const { assert!(K::MR <= MAX_SIDE && K::NR <= MAX_SIDE) };
    let [m, n] = c.shape();
    let [_, k] = a.shape();
    if m == 0 || n == 0 {
        return Ok(());
    }
    let lanes = lanes::<K::A>();
    let depth = k.div_ceil(lanes);
    let BlockSizes { mc, nc, kc } = BlockSizes::new::<K>(m, n, depth);
    let offsets = Offsets { a: offset(a.dtype(), K::A::DTYPE), b: offset(b.dtype, K::B::DTYPE), terms: k };
    let tile_len = K::MR * K::NR;

    with_scratch(K::MR * kc + mc * nc + mc, |scratch: &mut [u32]| {
        let (a_panel, scratch) = scratch.split_at_mut(K::MR * kc);
        let (sums, row_sums) = scratch.split_at_mut(mc * nc);
        kernel.with_registers(|micro_kernel| {
            for (columns, block_rows) in cut(0..n, nc).flat_map(|nc| cut(0..m, mc).map(move |mc| (nc.clone(), mc))) {
                row_sums.fill(0);
                for words in cut(0..depth, kc) {
                    let is_last = words.end == depth;
                    let terms = words.start * lanes..k.min(words.end * lanes);
                    let a_panel = &mut a_panel[..K::MR * words.len().next_multiple_of(CHUNK)];
                    let waiting = sums.chunks_exact_mut(K::MR * nc).zip(row_sums.chunks_exact_mut(K::MR));
                    for (rows, (sums, row_sums)) in cut(block_rows.clone(), K::MR).zip(waiting) {
                        pack_a::<K>(a.part(rows.clone(), terms.clone()), a_panel);
                        if offsets.b != 0 {
                            sum_rows::<K>(a_panel, row_sums);
                        }
                        for (index, columns) in cut(columns.clone(), K::NR).enumerate() {
                            let panel = (first_column + columns.start) / K::NR;
                            let (b_panel, column_sums) = b.panel(panel, K::NR);
                            let share = |row: usize| (words.start + words.len() * row / m) * K::NR;
                            let ahead = match m <= MOST_STREAMING_ROWS {
                                true => b.words_of(panel + nc / K::NR, share(rows.start)..share(rows.end)),
                                false => &[],
                            };
                            // After a single pass nothing waits, so all tiles take the same place in the L1 cache.
                            let sums = &mut sums[if depth > kc { index * tile_len } else { 0 }..][..tile_len];
                            if is_last {
                                c.prefetch(rows.clone(), columns.clone());
                            }
                            micro_kernel(Tile {
                                a: a_panel,
                                b: &b_panel[words.start * K::NR..],
                                sums,
                                rows: rows.len(),
                                depth: words.len(),
                                accumulate: words.start > 0,
                                ahead,
                            });
                            if is_last {
                                offsets.remove(&mut sums[..rows.len() * K::NR], row_sums, column_sums);
                                c.store(rows.clone(), columns, sums, K::NR);
                            }
                        }
                    }
                }
            }
        });
        Ok(())
    })
}

fn cut(range: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(step).map(move |start| start..end.min(start + step))
}

/// What packing added to each value of A and of B.
struct Offsets {
    a: i32,
    b: i32,
    terms: usize,
}

impl Offsets {
    /// For packed values x and y, Σ(x - a)(y - b) = Σxy - bΣx - aΣy + Σab, which holds in wrapping arithmetic too.
    fn remove(&self, tile: &mut [u32], row_sums: &[u32], column_sums: &[u32]) {
        if self.a == 0 && self.b == 0 {
            return;
        }
        let a = self.a.cast_unsigned();
        let b = self.b.cast_unsigned();
        let constant = a.wrapping_mul(b).wrapping_mul(self.terms as u32);
        vectorize!(widest: for (sums, row_sum) in tile.chunks_exact_mut(column_sums.len()).zip(row_sums) {
            let for_row = constant.wrapping_sub(b.wrapping_mul(*row_sum));
            for (sum, column_sum) in sums.iter_mut().zip(column_sums) {
                *sum = sum.wrapping_add(for_row).wrapping_sub(a.wrapping_mul(*column_sum));
            }
        });
    }
}
