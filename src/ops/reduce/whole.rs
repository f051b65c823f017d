//! One value for a whole array.

use crate::kernel::arithmetic::{self, Binary};
use crate::kernel::reduce::sum;
use crate::kernel::statistics::{count_zeros, every_axis};
use crate::memory::Buffer;
use crate::ops::prelude::*;
use crate::parallel;
use crate::simd::vectorize;

fn zeros(x: &Tensor) -> Result<i64> {
    count_zeros(x, &every_axis(x))?.item()
}

/// The share of the elements that are 0.
#[op(arity(1, 1, 0, 0))]
fn zero_fraction(call: Call, x: Tensor) -> Outcome {
    call.produce(Spec::scalar(DType::F64), |out| out.fill(zeros(&x)? as f64 / x.len() as f64))
}

fn is_ordered(call: Call, x: &Tensor, in_order: Binary) -> Outcome {
    call.produce(Spec::scalar(DType::Bool), |out| {
        let (x, pairs) = (x.flatten()?, x.len().saturating_sub(1));
        let ordered = Tensor::build(&Spec::new(DType::Bool, &[pairs]), |ordered| {
            in_order(x.dtype(), &x.narrow(0, 0..pairs), &x.narrow(0, 1..pairs + 1), ordered)
        })?;
        out.fill(Bool::new(zeros(&ordered)? == 0))
    })
}

/// Whether each element, in row-major order, is at least the one before it.
#[op(arity(1, 1, 0, 0), in_place)]
fn is_non_decreasing(call: Call, x: Tensor) -> Outcome {
    is_ordered(call, &x, arithmetic::less_equal)
}

/// Whether each element, in row-major order, exceeds the one before it.
#[op(arity(1, 1, 0, 0), in_place)]
fn is_strictly_increasing(call: Call, x: Tensor) -> Outcome {
    is_ordered(call, &x, arithmetic::less)
}

/// How many bits differ between two arrays of one type.
#[op(arity(2, 1, 0, 0), in_place)]
fn bits_hamming_distance(call: Call, #[integer] x: Tensor, #[integer] y: Tensor) -> Outcome {
    y.expect_dtype(x.dtype())?;
    let y = y.reshape(x.shape())?.bits();
    let x = x.bits();
    call.produce(Spec::scalar(DType::I64), |out| {
        out.fill(sum!(&every_axis(&x), u64, [x, y] => i64::from((x ^ y).count_ones()))?.item::<i64>()?)
    })
}

/// A hash of the elements in row-major order, like Java's hash of a list, but of 64 bits.
#[op(arity(1, 1, 0, 0))]
fn hashcode(call: Call, x: Tensor) -> Outcome {
    call.produce(Spec::scalar(DType::I64), |out| {
        let x = x.cast(x.dtype().compute())?;
        out.fill(match x.dtype().width() {
            4 => hash::<i32>(&x.reinterpret(DType::I32))?,
            _ => hash::<i64>(&x.reinterpret(DType::I64))?,
        })
    })
}

/// Horner's rule is one long chain, so each block is a dot product with the powers of 31 instead.
fn hash<T: Element>(words: &Tensor) -> Result<i64> {
    const BLOCK: usize = 512;
    static POWERS: [i64; BLOCK + 1] = {
        let (mut powers, mut index) = ([1i64; BLOCK + 1], BLOCK);
        while index > 0 {
            (powers[index - 1], index) = (powers[index].wrapping_mul(31), index - 1);
        }
        powers
    };
    let words = words.values::<T>()?;
    let mut sums = Buffer::<i64>::dirty(words.len().div_ceil(BLOCK))?;
    parallel::rows(&mut sums, 1, words.len(), |index, sum| {
        let block = &words[index * BLOCK..words.len().min((index + 1) * BLOCK)];
        let terms = block.iter().zip(&POWERS[BLOCK + 1 - block.len()..]);
        sum[0] = vectorize!(terms.fold(0, |sum: i64, (word, power)| sum.plus(power.times(word.cast()))));
        Ok(())
    })?;
    Ok(words
        .chunks(BLOCK)
        .zip(sums.iter())
        .fold(1, |hash: i64, (block, &sum)| hash.times(POWERS[BLOCK - block.len()]).plus(sum)))
}
