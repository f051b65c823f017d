//! Dealing rows out to several arrays, and interleaving them again.

use crate::kernel::scatter::{Combine, scatter};
use crate::kernel::split::check_part_count;
use crate::kernel::take::{check_indices, checked_indices, take};
use crate::memory;
use crate::ops::prelude::*;

/// The shape of the sub-array of `x` that each element of `indices` stands for.
pub fn row_shape<'a>(x: &'a Tensor, indices: &Tensor) -> Result<&'a [usize]> {
    let rest = x.shape().strip_prefix(indices.shape());
    rest.ok_or_else(|| mismatch!(indices.name(), "a shape with which {x:?} starts", indices))
}

pub fn rows_of(count: usize, row_shape: &[usize]) -> Shape {
    [count].iter().chain(row_shape).copied().collect()
}

/// The rows that go to each part.
fn members(partitions: &Tensor, count: usize) -> Result<Vec<Vec<usize>>> {
    check_part_count("count", count)?;
    let mut members = memory::collect((0..count).map(|_| Vec::new()))?;
    for (row, part) in checked_indices(partitions, count)?.into_iter().enumerate() {
        memory::reserve(&mut members[part], 1)?;
        members[part].push(row);
    }
    Ok(members)
}

/// Deals the sub-arrays out to a number of outputs, each to the one that its element of the partitions names.
#[op(arity(2, 1, 1, 0))]
fn dynamic_partition(
    call: Call,
    #[any] x: Tensor,
    #[numeric]
    #[values]
    partitions: Tensor,
    count: usize,
) -> Outcome {
    let row_shape = row_shape(&x, &partitions)?;
    let members = members(&partitions, count)?;
    let specs = memory::collect(members.iter().map(|rows| Spec::new(x.dtype(), &rows_of(rows.len(), row_shape))))?;
    call.produce_many(&specs, |parts| {
        let x = x.dense(x.dtype())?.reshape(&rows_of(partitions.len(), row_shape))?;
        parts.iter_mut().zip(&members).try_for_each(|(part, rows)| take(&x, 0, rows, part))
    })
}

/// The gradient of `dynamic_partition`, given one for each part, and the partitions again.
#[op(arity(3, 2, 1, 0))]
fn dynamic_partition_bp(
    call: Call,
    x: Tensor,
    #[numeric]
    #[values]
    partitions: Tensor,
    gradients: Vec<Tensor>,
    count: usize,
) -> Outcome {
    ensure!(gradients.len() == count, "gradients", "one for each of {count} parts", gradients.len());
    let row_len: usize = row_shape(&x, &partitions)?.iter().product();
    let members = members(&partitions, count)?;
    gradients.iter().zip(&members).try_for_each(|(gradient, rows)| gradient.expect_len(rows.len() * row_len))?;
    call.produce_all([x.spec().with_order(Order::C), partitions.spec()], |[out, same]| {
        same.assign(&partitions)?;
        gradients.iter().zip(&members).try_for_each(|(gradient, rows)| scatter(Combine::Assign, rows, gradient, out))
    })
}

/// Interleaves sub-arrays. The first half of the inputs are the rows to which those of the second half go. Later
/// ones win, and rows that none names are zero.
#[op(arity(2, 1, 0, 0))]
fn dynamic_stitch(
    call: Call,
    #[any]
    #[values]
    inputs: Vec<Tensor>,
) -> Outcome {
    ensure!(inputs.len().is_multiple_of(2), "inputs", "as many arrays as indices", inputs.len());
    let (indices, arrays) = inputs.split_at(inputs.len() / 2);
    let model = arrays.iter().position(|array| !array.is_empty()).unwrap_or(0);
    let shape = row_shape(&arrays[model], &indices[model])?;
    let rows = memory::try_collect(indices.iter().zip(arrays).map(|(indices, array)| {
        indices.expect_class(crate::dtype::Class::Integer)?;
        if !(indices.is_empty() && array.is_empty()) {
            array.expect_shape(&[indices.shape(), shape].concat())?;
        }
        check_indices("indices", &indices.integers()?, i64::MAX as usize)
    }))?;
    let count = rows.iter().flatten().max().map_or(0, |last| last + 1);
    call.produce(Spec::new(arrays[model].dtype(), &rows_of(count, shape)), |out| {
        out.clear()?;
        rows.iter().zip(arrays).try_for_each(|(rows, array)| scatter(Combine::Assign, rows, array, out))
    })
}
