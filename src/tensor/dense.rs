//! Row-major slices as [`ndarray`]'s views, for ops that index their own loops.
//!
//! A view finds a part by its indices, and the loop over that part runs on a slice. Nothing here allocates; ndarray's
//! owned arrays abort when memory runs out, so ops do not use them.

use ndarray::{ArrayView, ArrayViewMut, Axis, Dimension, IntoDimension, RemoveAxis};

const FILLS_SHAPE: &str = "the values fill the shape";
const IS_ROW_MAJOR: &str = "only the first axis of a view is cut or reversed";

#[inline]
pub fn view<T, S: IntoDimension>(values: &[T], shape: S) -> ArrayView<'_, T, S::Dim> {
    ArrayView::from_shape(shape, values).expect(FILLS_SHAPE)
}

#[inline]
pub fn view_mut<T, S: IntoDimension>(values: &mut [T], shape: S) -> ArrayViewMut<'_, T, S::Dim> {
    ArrayViewMut::from_shape(shape, values).expect(FILLS_SHAPE)
}

/// The elements at `index` along the first axis.
#[inline]
pub fn part<T, D: RemoveAxis>(array: ArrayView<'_, T, D>, index: usize) -> &[T] {
    array.index_axis_move(Axis(0), index).to_slice().expect(IS_ROW_MAJOR)
}

#[inline]
pub fn part_mut<T, D: RemoveAxis>(array: ArrayViewMut<'_, T, D>, index: usize) -> &mut [T] {
    whole_mut(array.index_axis_move(Axis(0), index))
}

#[inline]
pub fn whole_mut<T, D: Dimension>(array: ArrayViewMut<'_, T, D>) -> &mut [T] {
    array.into_slice().expect(IS_ROW_MAJOR)
}
