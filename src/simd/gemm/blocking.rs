//! The sizes of a product's blocks, and what it costs to pack them.

use super::tile::TILE_ROWS;
use super::{Gemm, Left, Matrix, Right};
use crate::dtype::Real;
use crate::memory::ALIGNMENT;
use crate::simd::{Level, level};

/// `kc` at its least: a band of A and a panel of B then share a 32 KiB L1 cache.
const SHALLOW: usize = 256;
/// Deeper passes go over C less often. But their blocks are narrower and so go over A more often, which is cheap only
/// if A is not transposed each time.
const DEEP: usize = 2 * SHALLOW;

/// `mc`: the rows of A that are packed together, if they have to be. They take a fifth of an L2 cache at most.
pub const PACKED_A_ROWS: usize = 4 * TILE_ROWS;
/// A transposition reads whole cache lines only from this many rows on.
pub const TRANSPOSED_A_ROWS: usize = 8 * TILE_ROWS;
pub const PACKED_A_BYTES: usize = TRANSPOSED_A_ROWS * (SHALLOW * size_of::<f64>() + ALIGNMENT);

/// The rows of C that are computed aside together, if C has no dense rows. B is packed again for each such stretch.
pub const ASIDE_ROWS: usize = 96 * TILE_ROWS;

/// A matrix that spans no more than the L1 cache is as quick to read where it lies.
const COMPACT_BYTES: usize = 32 << 10;

/// Columns of A that are no further apart spread over enough of the L1 cache's sets to be read where they lie.
const CLOSE_BYTES: usize = 512;

/// Beyond this size, A comes from main memory each time that it is read.
const HUGE_BYTES: usize = 20 << 20;

/// With more rows, waiting for B is a small part of the time, and narrow blocks would go over A too often.
const MOST_STREAMING_ROWS: usize = 48 * TILE_ROWS;
/// A block of a B that is streamed is this wide, so that the next one fits beside it, and few are not asked for.
pub const STREAMED_ROW_BYTES: usize = 256;

/// Whether each block of B is asked for while the one before it is multiplied.
#[inline]
pub fn streams_b<T: Real>(gemm: &Gemm<T>) -> bool {
    matches!((gemm.a, gemm.b), (Left::Matrix(a), Right::Packed(_)) if a.has_dense_rows() && a.rows <= MOST_STREAMING_ROWS)
}

/// The cache in which a block of B stays.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cache {
    L2,
    /// An L2 cache of 1 MiB or more, as is usual beside AVX-512. Larger blocks go over A and C less often.
    LargeL2,
    /// For a huge A, which is then read an eighth as often. AVX-512's tiles would outrun this cache.
    L3,
}

impl Cache {
    #[inline]
    pub fn usual() -> Self {
        if level() == Level::Avx512 { Self::LargeL2 } else { Self::L2 }
    }

    #[inline]
    pub(super) fn for_product<T: Real>(gemm: &Gemm<T>) -> Self {
        let (m, n, k) = gemm.sizes();
        let is_huge = m.min(n).min(k) >= 2 * DEEP && m.saturating_mul(k) >= HUGE_BYTES / size_of::<T>();
        match Self::usual() {
            Self::L2 if is_huge && matches!(gemm.a, Left::Matrix(a) if a.has_dense_rows()) => Self::L3,
            usual => usual,
        }
    }

    /// Half of an L2 cache, or a core's usual share of an L3 cache.
    pub(super) const fn block_bytes(self) -> usize {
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

    /// Room for a block of B, for rows of A, and for rows of C.
    pub(super) const fn scratch_bytes(self) -> usize {
        self.block_bytes() + PACKED_A_BYTES + ASIDE_ROWS * (self.row_bytes() + ALIGNMENT)
    }

    /// `kc`. It decides how the sums are rounded, so it may not depend on `m`, on `n`, or on the form of B.
    #[inline]
    pub(super) fn most_terms<T>(self, a: &Left<T>) -> usize {
        match a {
            _ if a.sizes().1 <= SHALLOW => SHALLOW,
            Left::Matrix(a) if a.block.column_stride != 1 => SHALLOW,
            Left::Matrix(_) if self == Self::L3 => 2 * DEEP,
            _ => DEEP,
        }
    }

    /// `nc`, for passes of at most this many terms.
    #[inline]
    pub(super) fn most_columns<T>(self, terms: usize) -> usize {
        self.row_bytes().min(self.block_bytes() >> terms.ilog2()) / size_of::<T>()
    }
}

/// Whether the micro-kernel reads A where it lies. It can do so across dense columns too, if those are close.
#[inline]
pub fn reads_in_place<T>(a: &Matrix<T>) -> bool {
    a.has_dense_rows() || a.has_dense_columns() && a.block.column_stride.unsigned_abs() * size_of::<T>() <= CLOSE_BYTES
}

#[inline]
pub fn repays_packing<T>(b: &Matrix<T>) -> bool {
    !b.has_dense_rows() || b.span() * size_of::<T>() > COMPACT_BYTES
}

/// Roughly the cycles that a product takes with AVX2, to choose between it and its transpose.
#[inline]
pub fn cycles<T>(a: &Matrix<T>, b: &Matrix<T>, c_has_dense_rows: bool, reads_c: bool) -> f32 {
    const PER_VECTOR: f32 = 0.5;
    // For each element.
    const COPY: f32 = 0.3;
    const TRANSPOSE: f32 = 0.5;
    const TRANSPOSE_IN_CACHE: f32 = 0.4;
    const ADD_PASS: f32 = 0.2;

    let vectors = b.columns.div_ceil(32 / size_of::<T>()) as f32;
    let passes = a.columns.div_ceil(SHALLOW) as f32;
    let blocks = b.columns.div_ceil(Cache::L2.row_bytes() / size_of::<T>()) as f32;
    let pack_a = if a.has_dense_rows() { 0.0 } else { TRANSPOSE_IN_CACHE * blocks };
    let pack_b = if b.has_dense_rows() { COPY * f32::from(repays_packing(b)) } else { TRANSPOSE };
    let move_c = if c_has_dense_rows { 0.0 } else { TRANSPOSE * (1.0 + f32::from(reads_c)) };
    let [m, n, k] = [a.rows, b.columns, a.columns].map(|size| size as f32);
    m * vectors * k * PER_VECTOR + m * k * pack_a + k * n * pack_b + m * n * (ADD_PASS * passes + move_c)
}
