//! Products of BFLOAT16 and 8-bit tensors, which are read as they are rather than widened first.

use std::ops::Range;
use std::sync::Arc;

use half::bf16;

use super::gemm::{Overhead, part_size, pieces_per_thread};
use super::matmul::{each_matrix, sizes};
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::parallel;
use crate::simd::gemm::MatrixMut;
use crate::simd::gemm::narrow::{self, Kernel, Operand, Output, PackedB, Update};
use crate::tensor::{Tensor, TensorMut};

/// Shorter sums, or a result with both sides shorter, would be mostly padding.
const LEAST_SIDE: usize = 16;
/// With fewer multiplications, setting up and packing take longer than widening does.
const LEAST_VOLUME: usize = 32 * 32 * 32;
/// A result with no longer side has too few tiles to share, and only FLOAT's product cuts sums this long instead.
const SMALL_SIDE: usize = 64;
const LONG_SUM: usize = 4096;

/// The columns that a thread packs together, so that it reads a dense row of B in runs of several cache lines.
const COLUMNS_PER_RUN: usize = 128;

/// The kernel for `out = alpha * a * b + beta * out`, if there is one for these types and it repays at this size.
pub fn kernel_for(a: &Tensor, b: &Tensor, [alpha, beta]: [f64; 2], out: &TensorMut) -> Option<&'static dyn Kernel> {
    let [m, n, k] = sizes(a, b);
    let suits = match (a.dtype(), out.dtype()) {
        (DType::BF16, DType::BF16 | DType::F32) => m.max(n) > SMALL_SIDE || k < LONG_SUM,
        (DType::I8 | DType::U8, DType::I8 | DType::U8 | DType::I32) => alpha == 1.0 && beta == 0.0,
        _ => false,
    };
    let is_large = k.min(m.max(n)) >= LEAST_SIDE && m.saturating_mul(n).saturating_mul(k) >= LEAST_VOLUME;
    if suits && is_large { narrow::kernel_for(a.dtype(), b.dtype()) } else { None }
}

/// Multiplies matrices, or batches of them that broadcast to that of `out`, with what [`kernel_for`] gave for them.
pub fn matmul(kernel: &'static dyn Kernel, a: &Tensor, b: &Tensor, update: Update, out: &mut TensorMut) -> Result {
    let [m, n, k] = sizes(a, b);
    let [_, tile_columns] = kernel.tile_shape();
    let batch = out.rank() - 2;
    // A few columns would be padded to a whole panel, and cost less as rows.
    if 2 * n <= tile_columns && m > n {
        let a = a.swap_axes(a.rank() - 2, a.rank() - 1);
        let b = b.swap_axes(b.rank() - 2, b.rank() - 1);
        return matmul(kernel, &b, &a, update.transposed(), &mut out.swap_axes(batch, batch + 1));
    }
    let has_one_b = b.len() == k * n;
    let shared = has_one_b.then(|| packed(kernel, &b.sub_array(b.rank() - 2, 0))).transpose()?;
    each_matrix(a, b, work(kernel, [m, n, k]), out, &|a, b, out| {
        let b = shared.clone().map_or_else(|| packed(kernel, b), Ok)?;
        match out.dtype() {
            DType::BF16 => multiply::<bf16>(operand(a), &b, update, out.matrix()),
            DType::F32 => multiply::<f32>(operand(a), &b, update, out.matrix()),
            DType::I32 => multiply::<i32>(operand(a), &b, update, out.matrix()),
            // Sums wrap into both types of byte alike.
            _ => multiply::<u8>(operand(a), &b, update, out.bits().matrix()),
        }
    })
}

/// In the units of [`parallel`]. A kernel's speed goes roughly with the size of its tile.
fn work(kernel: &dyn Kernel, [m, n, k]: [usize; 3]) -> usize {
    let [rows, columns] = kernel.tile_shape();
    ((m * n).saturating_mul(k) / (rows * columns / 4)).saturating_add(k.saturating_mul(m + n) / 2 + m * n / 2)
}

pub(super) fn operand<'a>(matrix: &'a Tensor) -> Operand<'a> {
    match matrix.dtype() {
        DType::BF16 => Operand::Bf16(matrix.matrix()),
        DType::I8 => Operand::I8(matrix.matrix()),
        _ => Operand::U8(matrix.matrix()),
    }
}

/// The packing that is kept with `b`, or else a new one.
pub(super) fn packed(kernel: &'static dyn Kernel, b: &Tensor) -> Result<Arc<PackedB>> {
    let growth = size_of::<u32>() / (kernel.lanes() * b.dtype().width());
    b.packed(kernel.name(), growth, || {
        let mut packed = PackedB::new(kernel, operand(b))?;
        let runs = packed.panels(COLUMNS_PER_RUN.div_ceil(kernel.tile_shape()[1]));
        parallel::each(runs, b.len() / 2, |panels| {
            kernel.pack_b(operand(b), panels);
            Ok(())
        })?;
        Ok(packed)
    })
}

fn multiply<T: Element>(a: Operand, b: &PackedB, update: Update, c: MatrixMut<T>) -> Result {
    in_parts(a, b, c, |a, [rows, columns], c| {
        b.multiply(a, columns.start, &mut Output::new(c, update.part(rows, columns)))
    })
}

/// Cuts C into rectangles, which all read the one packed B. `body` gets a rectangle's rows of A, its place and itself.
pub(super) fn in_parts<T: Element>(
    a: Operand,
    b: &PackedB,
    c: MatrixMut<T>,
    body: impl Fn(Operand, [Range<usize>; 2], MatrixMut<T>) -> Result + Sync,
) -> Result {
    let [m, k] = a.shape();
    let n = c.columns();
    let work = work(b.kernel(), [m, n, k]);
    let threads = parallel::free_threads_for(work);
    if threads == 1 {
        return body(a, [0..m, 0..n], c);
    }
    let tile @ [tile_rows, tile_columns] = b.kernel().tile_shape();
    // Each part packs its own rows of A, which costs more than fetching its columns of B.
    let overhead = Overhead { rows: 2 * tile_rows, columns: 4 * tile_columns };
    let [height, width] = match narrow::streamed_width(m) {
        // Such a product packs A again for each block anyway, and small parts leave little to wait for at the end.
        Some(width) if n >= 2 * threads * width => [m, width],
        _ => part_size([m, n], tile, overhead, threads, pieces_per_thread(work, threads)),
    };
    parallel::each(c.into_parts(height, width), work, |(rows, columns, c)| {
        body(a.part(rows.clone(), 0..k), [rows, columns], c)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::finish::{Activation, Finish};
    use crate::kernel::matmul::{dense_layer, matmul, product_shape};
    use crate::layout::Order;
    use crate::tensor::Spec;

    /// Whole numbers below 200, which wrap into INT8. They and their sums are exact in every type here.
    fn numbers(dtype: DType, shape: &[usize]) -> Tensor<'static> {
        let values: Vec<_> = (0..shape.iter().product()).map(|index: usize| (index * index % 199) as i32).collect();
        Tensor::of_slice(&values, shape).unwrap().to_dense(dtype).unwrap()
    }

    /// Checks what `body` makes of the operands against what it makes of them in DOUBLE.
    fn check(operands: [&Tensor; 2], dtype: DType, body: impl Fn(&Tensor, &Tensor, &mut TensorMut) -> Result) {
        let [a, b] = operands;
        let spec = Spec::new(dtype, &product_shape(a, b).unwrap());
        let [x, y] = operands.map(|operand| operand.cast(DType::F64).unwrap());
        let expected = Tensor::build(&spec.clone().with_dtype(DType::F64), |out| body(&x, &y, out)).unwrap();
        let expected = expected.cast(dtype).unwrap().values::<f64>().unwrap();
        for order in [Order::C, Order::F] {
            let actual = Tensor::build(&spec.clone().with_order(order), |out| body(a, b, out)).unwrap();
            assert!(actual.values::<f64>().unwrap()[..] == expected[..], "{a:?} times {b:?} as {dtype:?}");
        }
    }

    #[test]
    fn multiplies_matrices_and_batches() {
        use DType::{BF16, F32, I8, I16, I32, I64, U8};
        let shapes: [[&[usize]; 2]; 5] = [
            [&[150, 70], &[70, 270]],
            [&[300, 70], &[70, 2]],
            [&[3, 33, 40], &[40, 35]],
            [&[2, 1, 33, 40], &[3, 40, 35]],
            [&[0, 33, 40], &[40, 35]],
        ];
        for [a, b, c] in [[BF16; 3], [BF16, BF16, F32], [I8; 3], [U8, I8, I32], [I16; 3], [I64; 3]] {
            for [left, right] in shapes {
                check([&numbers(a, left), &numbers(b, right)], c, |a, b, out| matmul(a, b, 1.0, 0.0, out));
            }
        }
    }

    #[test]
    fn bfloat16_is_scaled_and_finished() {
        for n in [3, 70] {
            let x = numbers(DType::BF16, &[300, 40]);
            let weights = numbers(DType::I8, &[40, n]).cast(DType::BF16).unwrap();
            let residual = numbers(DType::BF16, &[300, n]);
            check([&x, &weights], DType::BF16, |a, b, out| {
                out.assign(&residual)?;
                matmul(a, b, -0.5, 64.0, out)
            });
            let bias = Some(numbers(DType::BF16, &[n]));
            let finish = Finish { bias, residual: Some(residual), activation: Activation::Relu };
            check([&x, &weights], DType::F32, |x, weights, out| dense_layer(x, weights, &finish, out));
        }
    }
}
