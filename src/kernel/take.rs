//! Picking sub-arrays by index.

use crate::dtype::with_bits;
use crate::error::{Result, ensure};
use crate::layout::Order;
use crate::simd::block::copy_slice;
use crate::tensor::{Tensor, TensorMut};
use crate::{memory, parallel};

/// The elements of `indices`, each checked to lie in `0..size`.
pub fn checked_indices(indices: &Tensor, size: usize) -> Result<Vec<usize>> {
    check_indices(indices.name(), &indices.integers()?, size)
}

pub fn check_indices(argument: &str, indices: &[i64], size: usize) -> Result<Vec<usize>> {
    memory::try_collect(indices.iter().map(|&index| {
        ensure!((0..size as i64).contains(&index), argument, "indices in 0..{size}", index);
        Ok(index as usize)
    }))
}

/// Writes the sub-arrays of `x` at `indices` along `axis`. `out` has the type of `x`, and its shape but for that axis.
pub fn take(x: &Tensor, axis: usize, indices: &[usize], out: &mut TensorMut) -> Result {
    if out.is_empty() {
        return Ok(());
    }
    let (size, inner) = (x.shape()[axis], x.shape()[axis + 1..].iter().product::<usize>());
    // Making a large view dense would cost more than the few parts that are wanted from it.
    if !x.layout().is_dense(Order::C) && indices.len() * 1000 + out.len() * 4 < x.len() {
        let mut wanted = indices.iter().enumerate();
        return wanted.try_for_each(|(place, &index)| out.select(axis, place).assign(&x.select(axis, index)));
    }
    let work = out.len() + out.len() / inner * 4;
    with_bits!(x.dtype(), T => {
        let source = x.bits().values::<T>()?;
        out.bits().write(|target: &mut [T]| {
            parallel::row_runs(target, inner, work, &|first, mut run| {
                let (mut outer, mut place) = (first / indices.len(), first % indices.len());
                while !run.is_empty() {
                    let (now, rest) = run.split_at_mut(run.len().min((indices.len() - place) * inner));
                    take_rows(&source[outer * size * inner..][..size * inner], inner, &indices[place..], now);
                    (outer, place, run) = (outer + 1, 0, rest);
                }
                Ok(())
            })
        })
    })
}

/// Fills `target` with the rows of `source` at `indices`.
pub fn take_rows<T: Copy>(source: &[T], row_len: usize, indices: &[usize], target: &mut [T]) {
    fn short_rows<T: Copy, const LEN: usize>(source: &[T], indices: &[usize], target: &mut [T]) {
        let (source, target) = (source.as_chunks::<LEN>().0, target.as_chunks_mut::<LEN>().0);
        target.iter_mut().zip(indices).for_each(|(row, &index)| *row = source[index]);
    }
    match row_len {
        1 => short_rows::<T, 1>(source, indices, target),
        3 => short_rows::<T, 3>(source, indices, target),
        _ => {
            for (row, &index) in target.chunks_exact_mut(row_len).zip(indices) {
                copy_slice(&source[index * row_len..][..row_len], row);
            }
        }
    }
}

/// [`take`] into a temporary.
pub fn taken(x: &Tensor, axis: usize, indices: &[usize]) -> Result<Tensor<'static>> {
    let mut spec = crate::tensor::Spec::new(x.dtype(), x.shape());
    spec.shape[axis] = indices.len();
    Tensor::build(&spec, |out| take(x, axis, indices, out))
}
