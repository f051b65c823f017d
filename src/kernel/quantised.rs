//! Bytes that stand for real numbers: a byte less its *zero point*, times a *scale*.

use std::ops::Range;

use super::finish::Finish;
use super::map::costly;
use super::narrow::{in_parts, operand, packed};
use crate::dtype::{DType, Number};
use crate::error::{Result, mismatch};
use crate::memory;
use crate::simd::gemm::narrow::{self, Output, Store, Update};
use crate::simd::vectorize;
use crate::tensor::{Tensor, TensorMut};

/// The scale and the zero point that spread UINT8 over the range of `x` and 0. NaN is skipped.
pub fn calibrate(x: &[f32]) -> [f32; 2] {
    const LANES: usize = 64;
    let (runs, rest) = x.as_chunks::<LANES>();
    let [mut least, mut largest] = [[0.0; LANES]; 2];
    vectorize!(widest: {
        let [mut low, mut high] = [least, largest];
        for run in runs {
            for lane in 0..LANES {
                low[lane] = run[lane].smaller(low[lane]);
                high[lane] = run[lane].larger(high[lane]);
            }
        }
        [least, largest] = [low, high];
    });
    let least = least.iter().chain(rest).fold(0.0, |least, x| x.smaller(least));
    let range = largest.iter().chain(rest).fold(0.0, |largest, x| x.larger(largest)) - least;
    let scale = if range == 0.0 { 1.0 } else { range / f32::from(u8::MAX) };
    [scale, -(least / scale).round_ties_even()]
}

/// `clamp(rint(x / scale) + zero_point)`, into either type of byte, which must hold the range. NaN gives 0.
pub fn quantise(x: &Tensor, scale: f32, zero_point: f32, [low, high]: [f32; 2], out: &mut TensorMut) -> Result {
    /// Adding this leaves a small whole number in the low bits, in two's complement. A cast would not be vectorised.
    const SHIFTER: f32 = (3 << 22) as f32;
    costly([x], &mut out.bits(), move |[x]: [f32; 1]| {
        let steps = (x / scale).round_ties_even() + zero_point;
        let limited = if steps.is_nan() { 0.0 } else { steps.max(low).min(high).trunc() };
        [(limited + SHIFTER).to_bits() as u8]
    })
}

/// What turns the sums of products of bytes into real numbers. The slices have an element for each column.
pub struct Correction<'a> {
    pub x_zero: i32,
    pub weight_zeros: &'a [i32],
    /// The sum of each column's weights, less their zero points.
    pub weight_sums: &'a [i32],
    pub scales: &'a [f32],
}

/// `out = finish((x - x_zero) * (weights - weight_zeros) * scales)`, for matrices of bytes and a FLOAT result.
pub fn dense_layer(
    [x, weights]: [&Tensor; 2],
    correction: &Correction,
    finish: &Finish,
    out: &mut TensorMut,
) -> Result {
    let [rows, columns] = out.sizes()?;
    let kernel = narrow::kernel_for(x.dtype(), weights.dtype());
    let packed =
        packed(kernel.ok_or_else(|| mismatch!("x and weights", "bytes", [x.dtype(), weights.dtype()]))?, weights)?;
    let finish = finish.rows::<f32>()?;
    let update = Update { epilogue: finish.epilogue(rows, columns), ..Update::ASSIGN };
    let is_symmetric = correction.weight_zeros.iter().all(|&zero| zero == 0);
    let row_sums = if is_symmetric { Vec::new() } else { row_sums(x)? };
    in_parts(operand(x), &packed, out.matrix::<f32>(), |x, [rows, columns], out| {
        let mut store = Dequantising {
            correction,
            row_sums: row_sums.get(rows.clone()).unwrap_or_default(),
            first_column: columns.start,
            output: Output::new(out, update.part(rows, columns.clone())),
        };
        packed.multiply(x, columns.start, &mut store)
    })
}

fn row_sums(x: &Tensor) -> Result<Vec<i32>> {
    let [_, depth] = x.sizes()?;
    let bytes = x.bits().values::<u8>()?;
    // Flipping the sign bit of a signed byte adds 128 to it.
    let flip = if x.dtype() == DType::I8 { 128 } else { 0 };
    let excess = i32::from(flip).wrapping_mul(depth as i32);
    memory::collect(bytes.chunks_exact(depth).map(|row| {
        vectorize!(row.iter().fold(excess.wrapping_neg(), |sum, byte| sum.wrapping_add(i32::from(byte ^ flip))))
    }))
}

/// Corrects each tile on its way to the output.
struct Dequantising<'a> {
    correction: &'a Correction<'a>,
    /// Empty if no weight has a zero point.
    row_sums: &'a [i32],
    first_column: usize,
    output: Output<'a, f32>,
}

impl Store for Dequantising<'_> {
    fn shape(&self) -> [usize; 2] {
        self.output.shape()
    }

    fn prefetch(&self, rows: Range<usize>, columns: Range<usize>) {
        self.output.prefetch(rows, columns);
    }

    fn store(&mut self, rows: Range<usize>, columns: Range<usize>, sums: &mut [u32], stride: usize) {
        let tile = &mut sums[..rows.len() * stride];
        let row_sums = self.row_sums.get(rows.clone()).unwrap_or_default();
        let own = self.first_column + columns.start..self.first_column + columns.end;
        match stride {
            32 => self.correction.apply::<32>(tile, row_sums, own),
            16 => self.correction.apply::<16>(tile, row_sums, own),
            8 => self.correction.apply::<8>(tile, row_sums, own),
            _ => unreachable!("no micro-kernel has tiles of {stride} columns"),
        }
        self.output.store(rows, columns, sums, stride);
    }
}

impl Correction<'_> {
    /// Σ(x - a)(w - b) = Σxw - bΣx - aΣ(w - b). With a constant width, each column's terms stay in registers.
    fn apply<const WIDTH: usize>(&self, tile: &mut [u32], row_sums: &[i32], columns: Range<usize>) {
        #[inline(always)]
        fn padded<T: Copy + Default, const WIDTH: usize>(values: &[T]) -> [T; WIDTH] {
            values.try_into().unwrap_or_else(|_| std::array::from_fn(|i| values.get(i).copied().unwrap_or_default()))
        }
        vectorize!(widest: {
            let zeros = padded::<_, WIDTH>(&self.weight_zeros[columns.clone()]);
            let weight_sums = padded::<_, WIDTH>(&self.weight_sums[columns.clone()]);
            let scales = padded::<_, WIDTH>(&self.scales[columns]);
            for (row, sums) in tile.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
                let row_sum = row_sums.get(row).copied().unwrap_or(0);
                for lane in 0..WIDTH {
                    let excess = zeros[lane].wrapping_mul(row_sum).wrapping_add(self.x_zero.wrapping_mul(weight_sums[lane]));
                    sums[lane] = (sums[lane].cast_signed().wrapping_sub(excess) as f32 * scales[lane]).to_bits();
                }
            }
        });
    }
}
