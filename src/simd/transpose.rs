//! Transposition in AVX registers.

use std::arch::x86_64::*;

use super::block::{Block, copy_singly};

/// Copies dense columns to dense rows.
///
/// # Safety
/// As for [`super::block::copy`], with `from.row_stride` and `to.column_stride` 1, and elements of 2 to 8 bytes.
#[target_feature(enable = "avx2")]
pub unsafe fn copy<T: Copy>(from: Block<T>, to: Block<T>, rows: usize, columns: usize) {
    let height = 16 / size_of::<T>();
    let width = 32 / size_of::<T>();
    if rows < height || columns < width {
        // SAFETY: the caller's promise.
        return unsafe { copy_singly(from, to, rows, columns) };
    }
    // A cache line of each side is finished at once, since lines that are a power of two apart evict each other.
    let line = 64 / size_of::<T>();
    for band in (0..columns).step_by(line) {
        for row in (0..rows).step_by(height) {
            for column in [band, band + width].into_iter().filter(|&column| column < columns) {
                // The last patch of each direction moves back to overlap its neighbour.
                let row = row.min(rows - height);
                let column = column.min(columns - width);
                let from = from.skip(row, column);
                let to = to.skip(row, column);
                // SAFETY: the patch lies inside both blocks.
                unsafe {
                    match size_of::<T>() {
                        2 => eight_by_sixteen(from.cast(), to.cast()),
                        4 => four_by_eight(from.cast(), to.cast()),
                        _ => two_by_four(from.cast(), to.cast()),
                    }
                }
            }
        }
    }
}

/// # Safety
/// As for [`copy`], with 8 rows and 16 columns.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn eight_by_sixteen(from: Block<u16>, to: Block<u16>) {
    // SAFETY: each load takes two columns of the patch, and each store one row.
    unsafe {
        let mut lines = [_mm256_setzero_si256(); 8];
        for (first, line) in lines.iter_mut().enumerate() {
            *line = _mm256_loadu2_m128i(from.at(0, first + 8).cast(), from.at(0, first).cast());
        }
        // Each perfect shuffle moves one bit of an element's row index into that of its column.
        for _ in 0..3 {
            let before = lines;
            for pair in 0..4 {
                lines[2 * pair] = _mm256_unpacklo_epi16(before[pair], before[pair + 4]);
                lines[2 * pair + 1] = _mm256_unpackhi_epi16(before[pair], before[pair + 4]);
            }
        }
        for (row, line) in lines.into_iter().enumerate() {
            _mm256_storeu_si256(to.at(row, 0).cast(), line);
        }
    }
}

/// # Safety
/// As for [`copy`], with 4 rows and 8 columns.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn four_by_eight(from: Block<f32>, to: Block<f32>) {
    // SAFETY: each load takes two columns of the patch, and each store one row.
    unsafe {
        let columns = |first: usize| _mm256_loadu2_m128(from.at(0, first + 4), from.at(0, first));
        let a = columns(0);
        let b = columns(1);
        let c = columns(2);
        let d = columns(3);
        let ab_low = _mm256_unpacklo_ps(a, b);
        let ab_high = _mm256_unpackhi_ps(a, b);
        let cd_low = _mm256_unpacklo_ps(c, d);
        let cd_high = _mm256_unpackhi_ps(c, d);
        _mm256_storeu_ps(to.at(0, 0), _mm256_shuffle_ps::<0x44>(ab_low, cd_low));
        _mm256_storeu_ps(to.at(1, 0), _mm256_shuffle_ps::<0xEE>(ab_low, cd_low));
        _mm256_storeu_ps(to.at(2, 0), _mm256_shuffle_ps::<0x44>(ab_high, cd_high));
        _mm256_storeu_ps(to.at(3, 0), _mm256_shuffle_ps::<0xEE>(ab_high, cd_high));
    }
}

/// # Safety
/// As for [`copy`], with 2 rows and 4 columns.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn two_by_four(from: Block<f64>, to: Block<f64>) {
    // SAFETY: each load takes two columns of the patch, and each store one row.
    unsafe {
        let columns = |first: usize| _mm256_loadu2_m128d(from.at(0, first + 2), from.at(0, first));
        let a = columns(0);
        let b = columns(1);
        _mm256_storeu_pd(to.at(0, 0), _mm256_unpacklo_pd(a, b));
        _mm256_storeu_pd(to.at(1, 0), _mm256_unpackhi_pd(a, b));
    }
}
