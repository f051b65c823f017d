//! Checks and rules on shapes and axes, as they come from users.

use smallvec::{SmallVec, smallvec};

use crate::error::{Result, ensure, mismatch};

pub type Shape = SmallVec<[usize; 6]>;
pub type Axes = SmallVec<[usize; 6]>;

/// ND4J's limit.
pub const MAX_RANK: usize = 32;

/// Small enough that a count of bytes, or a sum of a few counts, cannot overflow.
pub(super) const MAX_ELEMENTS: usize = 1 << 56;

/// The number of elements, which must be within the limit even if an axis of size 0 is disregarded.
#[inline]
pub fn count(shape: &[usize]) -> Result<usize> {
    let step =
        |(product, empty): (usize, bool), &size: &usize| (product.saturating_mul(size.max(1)), empty | (size == 0));
    let (product, empty) = shape.iter().fold((1, false), step);
    ensure!(product <= MAX_ELEMENTS, "shape", "at most 2^56 elements", shape);
    Ok(if empty { 0 } else { product })
}

/// `a == b`, without the call to `memcmp` that would cost more than comparing a few sizes.
#[inline]
pub fn same(a: &[usize], b: &[usize]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

/// `Shape::from_slice`, likewise without a call.
#[inline]
pub fn shape_of(sizes: &[usize]) -> Shape {
    if sizes.len() > 6 {
        return Shape::from_slice(sizes);
    }
    Shape::from_buf_and_len(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)), sizes.len())
}

/// The shape with these sizes.
pub fn sizes(argument: &str, values: &[i64]) -> Result<Shape> {
    ensure!(values.len() <= MAX_RANK, argument, "at most {MAX_RANK} sizes", values.len());
    ensure!(values.iter().all(|&size| size >= 0), argument, "sizes of 0 or more", values);
    let shape: Shape = values.iter().map(|&size| size as usize).collect();
    count(&shape)?;
    Ok(shape)
}

/// An axis of an array of this rank; negative values count from the end.
pub fn axis(argument: &str, value: i64, rank: usize) -> Result<usize> {
    let axis = if value < 0 { value + rank as i64 } else { value };
    ensure!((0..rank as i64).contains(&axis), argument, "an axis of an array of rank {rank}", value);
    Ok(axis as usize)
}

/// The axes to reduce, ascending and without repeats. None at all, or `Integer.MAX_VALUE`, means every axis.
pub fn axes(argument: &str, values: &[i64], rank: usize) -> Result<Axes> {
    let of_scalar = rank == 0 && matches!(values, [0 | -1]);
    if values.is_empty() || values == [i64::from(i32::MAX)] || of_scalar {
        return Ok((0..rank).collect());
    }
    let mut axes = Axes::new();
    for &value in values {
        let axis = axis(argument, value, rank)?;
        if let Err(place) = axes.binary_search(&axis) {
            axes.insert(place, axis);
        }
    }
    Ok(axes)
}

/// The shape that is left after reducing `axes`, which stay with size 1 if `keep_axes` is set.
pub fn reduced(shape: &[usize], axes: &[usize], keep_axes: bool) -> Shape {
    let mut left = Shape::new();
    for (axis, &size) in shape.iter().enumerate() {
        match axes.contains(&axis) {
            true if keep_axes => left.push(1),
            true => {}
            false => left.push(size),
        }
    }
    left
}

/// The shape that both broadcast to, by NumPy's rule. `argument` names the second.
#[inline]
pub fn broadcast(argument: &str, a: &[usize], b: &[usize]) -> Result<Shape> {
    if same(a, b) {
        return Ok(shape_of(a));
    }
    let mut shape: Shape = smallvec![1; a.len().max(b.len())];
    for sizes in [a, b] {
        for (common, &size) in shape.iter_mut().rev().zip(sizes.iter().rev()) {
            if *common == 1 {
                *common = size;
            } else if size != 1 && size != *common {
                return Err(mismatch!(argument, "a shape that broadcasts with {a:?}", b));
            }
        }
    }
    count(&shape)?;
    Ok(shape)
}
