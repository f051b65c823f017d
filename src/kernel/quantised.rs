//! Bytes that stand for real numbers: a byte less its *zero point*, times a *scale*.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::finish::Finish;
use super::map::CHEAP;
use super::narrow::{in_parts, operand, packed};
use crate::dtype::{DType, Number};
use crate::error::{Result, mismatch};
use crate::simd::gemm::narrow::{self, Store};
use crate::simd::gemm::{Epilogue, Matrix, MatrixMut};
use crate::simd::vector::prefetch;
use crate::simd::vectorize;
use crate::tensor::{Tensor, TensorMut};
use crate::{memory, parallel};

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
    let x = x.values::<f32>()?;
    out.bits().write(|bytes: &mut [u8]| {
        parallel::row_runs(bytes, 1, x.len() * CHEAP, &|first, bytes| {
            vectorize!(widest: {
                // The compiler would fear that the bytes overlap what is borrowed, and load that for each element.
                let [scale, zero_point, low, high] = [scale, zero_point, low, high];
                for (byte, x) in bytes.iter_mut().zip(&x[first..]) {
                    let steps = (x / scale).round_ties_even() + zero_point;
                    let limited = if steps.is_nan() { 0.0 } else { high.smaller(low.larger(steps)).trunc() };
                    *byte = (limited + SHIFTER).to_bits() as u8;
                }
            });
            Ok(())
        })
    })
}

/// What turns the sums of products of bytes into real numbers. The slices have an element for each column.
pub struct Correction<'a> {
    pub x_zero: i32,
    pub x_scale: f32,
    pub weight_zeros: &'a [i32],
    /// The sum of each column's weights, less their zero points.
    pub weight_sums: &'a [i32],
    pub scales: &'a [f32],
}

/// `out = finish((x - x_zero) * (weights - weight_zeros) * x_scale * scales)`, for matrices of bytes and a FLOAT result.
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
    let epilogue = finish.epilogue(rows, columns);
    let is_symmetric = correction.weight_zeros.iter().fold(0, |any, zero| any | zero) == 0;
    let row_sums = if is_symmetric { Vec::new() } else { row_sums(x)? };
    out.write(|out| {
        in_parts(operand(x), &packed, MatrixMut::new_mut(out, rows, columns, columns), |x, [rows, columns], out| {
            let mut store = Dequantising {
                correction,
                row_sums: row_sums.get(rows.clone()).unwrap_or_default(),
                first_column: columns.start,
                epilogue: epilogue.part(rows, columns.clone()),
                out,
            };
            packed.multiply(x, columns.start, &mut store)
        })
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
    /// This and the output have dense rows.
    epilogue: Epilogue<'a, f32>,
    out: MatrixMut<'a, f32>,
}

impl Store for Dequantising<'_> {
    fn shape(&self) -> [usize; 2] {
        [self.out.rows(), self.out.columns()]
    }

    fn prefetch(&self, rows: Range<usize>, columns: Range<usize>) {
        let Correction { weight_zeros, weight_sums, scales, .. } = self.correction;
        let own = self.first_column + columns.start..self.first_column + columns.end;
        [weight_zeros, weight_sums].iter().for_each(|terms| prefetch_all(&terms[own.clone()]));
        prefetch_all(&scales[own]);
        self.epilogue.bias.iter().for_each(|bias| prefetch_all(&bias.row(0)[columns.clone()]));
        for row in rows {
            self.epilogue.residual.iter().for_each(|residual| prefetch_all(&residual.row(row)[columns.clone()]));
            prefetch_all(&self.out.row(row)[columns.clone()]);
        }
    }

    fn store(&mut self, rows: Range<usize>, columns: Range<usize>, sums: &mut [u32], stride: usize) {
        let tile = &mut sums[..rows.len() * stride];
        match stride {
            32 => self.store_tile::<32>(rows, columns, tile),
            16 => self.store_tile::<16>(rows, columns, tile),
            8 => self.store_tile::<8>(rows, columns, tile),
            _ => unreachable!("no micro-kernel has tiles of {stride} columns"),
        }
    }
}

#[inline(always)]
fn prefetch_all<T>(values: &[T]) {
    values.iter().step_by(memory::ALIGNMENT / size_of::<T>()).for_each(|value| prefetch(value));
}

impl Dequantising<'_> {
    /// `WIDTH` is the stride of the sums.
    fn store_tile<const WIDTH: usize>(&mut self, rows: Range<usize>, columns: Range<usize>, tile: &mut [u32]) {
        let tile = tile.as_chunks_mut::<WIDTH>().0;
        // With a constant width, the loops over a row become a few instructions.
        vectorize!(widest: match columns.len() {
            width if width == WIDTH => self.store_columns(rows, columns.start, WIDTH, tile),
            width => self.store_columns(rows, columns.start, width, tile),
        });
    }

    /// Σ(x - a)(w - b) = Σxw - bΣx - aΣ(w - b).
    #[inline(always)]
    fn store_columns<const WIDTH: usize>(
        &mut self,
        rows: Range<usize>,
        left: usize,
        width: usize,
        tile: &mut [[u32; WIDTH]],
    ) {
        let Correction { x_zero, x_scale, weight_zeros, weight_sums, scales } = *self.correction;
        let Epilogue { bias, residual, activation } = self.epilogue;
        let first = self.first_column + left;
        let [zeros, weight_sums] = [&weight_zeros[first..][..width], &weight_sums[first..][..width]];
        let scales = &scales[first..][..width];
        for (row, sums) in rows.clone().zip(&mut *tile) {
            let row_sum = self.row_sums.get(row).copied().unwrap_or(0);
            let bias = addend_row::<WIDTH>(&bias, row, left, width);
            let residual = addend_row::<WIDTH>(&residual, row, left, width);
            // The compiler knows that a local array overlaps nothing, and so vectorises the loop.
            let mut values = [0.0; WIDTH];
            for lane in 0..width {
                let excess = zeros[lane].wrapping_mul(row_sum).wrapping_add(x_zero.wrapping_mul(weight_sums[lane]));
                let product = sums[lane].cast_signed().wrapping_sub(excess) as f32 * (x_scale * scales[lane]);
                values[lane] = product + bias[lane] + residual[lane];
            }
            match activation {
                Some(_) => sums.copy_from_slice(cast_slice(&values)),
                None => self.out.row_mut(row)[left..][..width].copy_from_slice(&values[..width]),
            }
        }
        let Some(activation) = activation else { return };
        activation(cast_slice_mut(tile.as_flattened_mut()));
        for (row, values) in rows.zip(tile) {
            self.out.row_mut(row)[left..][..width].copy_from_slice(cast_slice(&values[..width]));
        }
    }
}

/// Part of a row, or else what changes no sum.
#[inline(always)]
fn addend_row<'a, const WIDTH: usize>(
    addend: &'a Option<Matrix<f32>>,
    row: usize,
    left: usize,
    len: usize,
) -> &'a [f32] {
    let row = match addend {
        Some(addend) => &addend.row(row)[left..],
        None => const { &[-0.0; WIDTH] },
    };
    &row[..len]
}
