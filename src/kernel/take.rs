//! Picking sub-arrays by index.

use std::ops::Range;

use crate::dtype::{Element, with_bits};
use crate::error::{Result, mismatch};
use crate::layout::{Nest, Order};
use crate::simd::block::copy_slice;
use crate::simd::stream;
use crate::tensor::{Runs, Tensor, TensorMut};
use crate::{memory, parallel};

/// The elements of `indices`, each checked to lie in `0..size`.
pub fn checked_indices(indices: &Tensor, size: usize) -> Result<Vec<usize>> {
    check_indices(indices.name(), &indices.integers()?, size)
}

pub fn check_indices(argument: &str, indices: &[i64], size: usize) -> Result<Vec<usize>> {
    if let Some(index) = indices.iter().find(|index| !(0..size as i64).contains(index)) {
        return Err(mismatch!(argument, "indices in 0..{size}", index));
    }
    let mut checked = Vec::new();
    memory::reserve(&mut checked, indices.len())?;
    checked.extend(indices.iter().map(|&index| index as usize));
    Ok(checked)
}

/// Writes the sub-arrays of `x` at `indices` along `axis`. `out` has the type of `x`, and any shape.
pub fn take(x: &Tensor, axis: usize, indices: &[usize], out: &mut TensorMut) -> Result {
    take_across(x, axis..axis + 1, indices, out)
}

/// [`take`] along several axes, over which the indices count in row-major order.
pub fn take_across(x: &Tensor, axes: Range<usize>, indices: &[usize], out: &mut TensorMut) -> Result {
    if out.is_empty() {
        return Ok(());
    }
    // Making a view dense repays only if much of it is wanted.
    if !x.layout().is_dense(Order::C) && out.len() * 4 < x.len() {
        return with_bits!(x.dtype(), T => out.bits().write(|target| take_strided::<T>(&x.bits(), axes, indices, target)));
    }
    let [size, inner] = [&x.shape()[axes.clone()], &x.shape()[axes.end..]].map(|sizes| sizes.iter().product::<usize>());
    let work = out.len() + out.len() / inner * 4;
    let streams = out.repays_streaming(out.len() * x.dtype().width(), inner);
    with_bits!(x.dtype(), T => {
        let source = x.bits().values::<T>()?;
        out.bits().write(|target: &mut [T]| {
            parallel::row_runs(target, inner, work, &|first, mut run| {
                let mut outer = first / indices.len();
                let mut place = first % indices.len();
                while !run.is_empty() {
                    let (now, rest) = run.split_at_mut(run.len().min((indices.len() - place) * inner));
                    let rows = &source[outer * size * inner..][..size * inner];
                    let wanted = &indices[place..][..now.len() / inner];
                    if streams {
                        stream::fill(now, true, |now| wanted.iter().for_each(|row| now.push(&rows[row * inner..][..inner])));
                    } else {
                        take_rows(rows, inner, wanted, now);
                    }
                    (outer, place, run) = (outer + 1, 0, rest);
                }
                Ok(())
            })
        })
    })
}

fn take_strided<T: Element>(x: &Tensor, axes: Range<usize>, indices: &[usize], target: &mut [T]) -> Result {
    let loops = |axes: Range<usize>| Nest::in_order(x.shape(), axes, &[x.layout()]);
    let outer = loops(0..axes.start);
    let mut inner = loops(axes.end..x.rank());
    let picked = loops(axes);
    let run = inner.take_inner();
    let runs = inner.count();
    let stride = run.strides[0];
    let work = 4 * target.len();
    parallel::row_runs(target, run.len, work, &|first, target| {
        memory::with_scratch(Runs::<T>::SCRATCH_LEN, |scratch| {
            let mut reader = Runs::<T>::new(x, stride, scratch);
            for (number, target) in (first..).zip(target.chunks_mut(run.len)) {
                let row = number / runs / indices.len();
                let index = indices[number / runs % indices.len()];
                let mut offset = outer.offsets(row)[0] + picked.offsets(index)[0] + inner.offsets(number % runs)[0];
                for part in target.chunks_mut(Runs::<T>::MAX_LEN) {
                    copy_slice(reader.read(offset, part.len()), part);
                    offset += part.len() as isize * stride;
                }
            }
            Ok(())
        })
    })
}

/// Fills `target` with the rows of `source` at `indices`.
pub fn take_rows<T: Copy>(source: &[T], row_len: usize, indices: &[usize], target: &mut [T]) {
    fn short_rows<T: Copy, const LEN: usize>(source: &[T], indices: &[usize], target: &mut [T]) {
        let source = source.as_chunks::<LEN>().0;
        let target = target.as_chunks_mut::<LEN>().0;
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
