//! Turning operands into panels of words.
//!
//! Rows of A and columns of B are both *lines* of terms here, and are packed a chunk of one panel at a time.

use bytemuck::cast_slice_mut;

use super::{CHUNK, MAX_SIDE, MicroKernel, Operand, Panels};
use crate::dtype::{DType, Element};
use crate::simd::block::{self, Block};
use crate::simd::gemm::Matrix;
use crate::simd::vectorize;

/// The terms in a word.
pub const fn lanes<L>() -> usize {
    size_of::<u32>() / size_of::<L>()
}

/// What packing adds to each value. An instruction takes bytes of one signedness, so those of the other are moved
/// into its range, and the driver takes that out of the sums again.
pub const fn offset(value: DType, lane: DType) -> i32 {
    match (value, lane) {
        (DType::I8, DType::U8) => 128,
        (DType::U8, DType::I8) => -128,
        _ => 0,
    }
}

/// Evaluates the body with the matrix of an operand whose values go into lanes of the type `$lane`.
macro_rules! with_matrix {
    ($operand:expr, $lane:ty, $matrix:ident => $body:expr) => {
        if const { matches!(<$lane>::DTYPE, DType::BF16) } {
            let Operand::Bf16($matrix) = $operand else { unreachable!("bytes for a BFLOAT16 kernel") };
            $body
        } else {
            match $operand {
                Operand::I8($matrix) => $body,
                Operand::U8($matrix) => $body,
                Operand::Bf16(_) => unreachable!("BFLOAT16 for a kernel of bytes"),
            }
        }
    };
}

/// Packs at most `MR` rows as a panel.
pub fn pack_a<K: MicroKernel>(a: Operand, panel: &mut [u32]) {
    with_matrix!(a, K::A, a => vectorize!(widest: {
        for (chunk, words) in panel.chunks_exact_mut(K::MR * CHUNK).enumerate() {
            pack_chunk::<_, K::A>(a, chunk, K::MR, Order::ByLine, words);
        }
    }));
}

/// Adds the lanes in each row of a panel of A to that row's sum.
pub fn sum_rows<K: MicroKernel>(panel: &[u32], sums: &mut [u32]) {
    let mut by_word = [0; MAX_SIDE * CHUNK];
    vectorize!(widest: for chunk in panel.chunks_exact(K::MR * CHUNK) {
        add_lanes::<K::A>(chunk, &mut by_word);
    });
    for (sum, row) in sums.iter_mut().zip(by_word.as_chunks::<CHUNK>().0) {
        *sum = row.iter().copied().fold(*sum, u32::wrapping_add);
    }
}

pub fn pack_b<K: MicroKernel>(b: Operand, Panels { first_column, words, panel_len }: Panels) {
    let chunk_len = CHUNK * K::NR;
    let chunks = panel_len / chunk_len;
    let panels = words.len() / panel_len;
    words.chunks_exact_mut(panel_len).for_each(|panel| panel[chunks * chunk_len..].fill(0));
    with_matrix!(b, K::B, b => vectorize!(widest: {
        for step in 0..panels * chunks {
            // Along the rows or the columns, whichever reads longer runs of memory.
            let panel = if b.has_dense_rows() { step % panels } else { step / chunks };
            let chunk = if b.has_dense_rows() { step / panels } else { step % chunks };
            let left = first_column + panel * K::NR;
            let lines = b.part(0..b.rows, left..b.columns.min(left + K::NR)).transposed();
            let (words, sums) = words[panel * panel_len..][..panel_len].split_at_mut(chunks * chunk_len);
            let words = &mut words[chunk * chunk_len..][..chunk_len];
            pack_chunk::<_, K::B>(lines, chunk, K::NR, Order::ByWord, words);
            // Only bytes get an offset, and whether A's will is not known yet.
            if size_of::<K::B>() == 1 {
                for row in words.chunks_exact(K::NR) {
                    add_lanes::<K::B>(row, &mut sums[..K::NR]);
                }
            }
        }
    }));
}

/// Adds the four bytes of each word to its sum.
#[inline(always)]
fn add_lanes<L: Element>(words: &[u32], sums: &mut [u32]) {
    for (sum, word) in sums.iter_mut().zip(words) {
        let lane = |index: u32| L::from_i32((word >> (8 * index)).cast_signed()).cast::<i32>();
        *sum = sum.wrapping_add_signed(lane(0) + lane(1) + lane(2) + lane(3));
    }
}

/// The outer index of a packed chunk.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    ByLine,
    ByWord,
}

/// Packs one chunk of the rows of `source`. Zeros fill it up to `lines` lines, and to its full depth.
#[inline(always)]
fn pack_chunk<S: Element, L: Element>(source: Matrix<S>, chunk: usize, lines: usize, order: Order, words: &mut [u32]) {
    let terms = CHUNK * lanes::<L>();
    let source = source.part(0..source.rows, chunk * terms..source.columns.min((chunk + 1) * terms));
    let words = &mut words[..lines * CHUNK];
    let Block { row_stride, column_stride, .. } = source.block;
    let is_whole = source.rows == lines && source.columns == terms;
    // SAFETY: each function reads a whole chunk of `source`, and is called only if there is one with its strides.
    unsafe {
        match order {
            Order::ByLine if is_whole && column_stride == 1 => copy_lines::<S, L>(source.block, words),
            Order::ByWord if is_whole && row_stride == 1 => interleave::<S, L>(source.block, lines, words),
            _ => pack_indirectly::<S, L>(source, lines, order, words),
        }
    }
}

/// The same by way of a copy: for a chunk at an edge, or one whose strides do not suit the order.
#[inline(never)]
fn pack_indirectly<S: Element, L: Element>(source: Matrix<S>, lines: usize, order: Order, words: &mut [u32]) {
    let terms = CHUNK * lanes::<L>();
    let found = if source.block.row_stride == 1 && source.rows > 1 { Order::ByWord } else { Order::ByLine };
    let mut block = source.block;
    let mut padded;
    if source.rows < lines || source.columns < terms || found == Order::ByLine && block.column_stride != 1 {
        padded = [0_u32; MAX_SIDE * CHUNK];
        let values = &mut cast_slice_mut::<_, S>(&mut padded)[..lines * terms];
        values.fill(S::from_i32(-offset(S::DTYPE, L::DTYPE)));
        block = match found {
            Order::ByLine => Block::dense(values.as_mut_ptr(), terms),
            Order::ByWord => Block::dense(values.as_mut_ptr(), lines).transposed(),
        };
        let flip = |block: Block<S>| if found == Order::ByWord { block.transposed() } else { block };
        let [rows, columns] = match found {
            Order::ByLine => [source.rows, source.columns],
            Order::ByWord => [source.columns, source.rows],
        };
        assert!(source.rows <= lines && source.columns <= terms);
        // SAFETY: `source` is readable, and no larger than `values`.
        unsafe { block::copy(flip(source.block), flip(block), rows, columns) };
    }

    let words = &mut words[..lines * CHUNK];
    // SAFETY: `block` is a whole chunk, and is dense in the way that was found.
    let pack = |words: &mut [u32]| unsafe {
        vectorize!(match found {
            Order::ByLine => copy_lines::<S, L>(block, words),
            Order::ByWord => interleave::<S, L>(block, lines, words),
        });
    };
    if found == order {
        return pack(words);
    }
    let mut aside = [0; MAX_SIDE * CHUNK];
    pack(&mut aside[..words.len()]);
    let [rows, columns] = if order == Order::ByLine { [lines, CHUNK] } else { [CHUNK, lines] };
    let from = Block::dense(aside.as_mut_ptr(), rows).transposed();
    // SAFETY: both hold `lines * CHUNK` words.
    unsafe { block::copy(from, Block::dense(words.as_mut_ptr(), columns), rows, columns) };
}

/// Packs by line.
///
/// # Safety
/// `source` has a chunk's terms in each dense row, and as many rows as `words` has room for.
#[inline(always)]
unsafe fn copy_lines<S: Element, L: Element>(source: Block<S>, words: &mut [u32]) {
    for (line, words) in words.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        let values = unsafe { std::slice::from_raw_parts(source.at(line, 0), CHUNK * lanes::<L>()) };
        // The compiler knows that a local array is not the source, and so vectorises the loop.
        let mut packed = [0; CHUNK];
        cast_slice_mut(&mut packed).iter_mut().zip(values).for_each(|(lane, &value)| *lane = to_lane::<S, L>(value));
        *words = packed;
    }
}

/// Packs by word.
///
/// # Safety
/// `source` has a chunk's terms in each of `lines` rows, and dense columns.
#[inline(always)]
unsafe fn interleave<S: Element, L: Element>(source: Block<S>, lines: usize, words: &mut [u32]) {
    for word in 0..CHUNK {
        let terms = source.skip(0, word * lanes::<L>());
        let words = &mut words[word * lines..][..lines];
        #[cfg(target_arch = "x86_64")]
        if let (runs, []) = words.as_chunks_mut::<8>() {
            for (index, run) in runs.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                *run = unsafe { interleave_eight::<S, L>(terms.skip(8 * index, 0)) };
            }
            continue;
        }
        for (line, word) in cast_slice_mut::<_, L>(words).chunks_exact_mut(lanes::<L>()).enumerate() {
            for (term, lane) in word.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                *lane = to_lane(unsafe { terms.at(0, term).add(line).read() });
            }
        }
    }
}

/// One word of each of eight lines. Left to itself, the compiler moves single lanes.
///
/// # Safety
/// `source` has a word's terms in each of eight rows, and dense columns.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn interleave_eight<S: Element, L: Element>(source: Block<S>) -> [u32; 8] {
    use std::arch::x86_64::*;

    // SAFETY: each load takes eight values, for which the caller vouches, and every x86-64 CPU has SSE2.
    unsafe {
        let term = |term: usize| {
            let values = source.at(0, term).cast();
            let bytes = || _mm_loadl_epi64(values);
            match (S::DTYPE, L::DTYPE) {
                (DType::BF16, _) => _mm_loadu_si128(values),
                (DType::I8, DType::I16) => _mm_srai_epi16::<8>(_mm_unpacklo_epi8(bytes(), bytes())),
                (DType::U8, DType::I16) => _mm_unpacklo_epi8(bytes(), _mm_setzero_si128()),
                (value, lane) => _mm_add_epi8(bytes(), _mm_set1_epi8(offset(value, lane) as i8)),
            }
        };
        let [low, high] = match size_of::<L>() {
            1 => [_mm_unpacklo_epi8(term(0), term(1)), _mm_unpacklo_epi8(term(2), term(3))],
            _ => [term(0), term(1)],
        };
        bytemuck::cast([_mm_unpacklo_epi16(low, high), _mm_unpackhi_epi16(low, high)])
    }
}

#[inline(always)]
fn to_lane<S: Element, L: Element>(value: S) -> L {
    match S::DTYPE == L::DTYPE {
        true => bytemuck::cast(value),
        false => L::from_i32(value.cast::<i32>() + offset(S::DTYPE, L::DTYPE)),
    }
}
