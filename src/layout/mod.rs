//! Shapes and strides: arithmetic only, with no data behind it.

mod axes;
mod grid;
mod nest;
mod shape;
mod slabs;

pub use grid::Grid;
pub use nest::{Loop, MAX_OPERANDS, Nest};
pub use shape::{Axes, MAX_RANK, Shape, axes, axis, broadcast, count, reduced, same, shape_of, sizes};
pub use slabs::Slabs;

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::error::{Result, ensure};
use axes::AxisList;

pub type Strides = SmallVec<[isize; 6]>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Order {
    /// Row-major: the last axis is fastest.
    C,
    /// Column-major: the first axis is fastest.
    F,
}

/// `len` elements along an axis, from `start` on in steps of `step`, which may be negative.
#[derive(Clone, Copy)]
pub struct Slice {
    pub start: usize,
    pub len: usize,
    pub step: isize,
}

impl From<Range<usize>> for Slice {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, len: range.len(), step: 1 }
    }
}

/// Where the elements of an array lie, counted in elements from the start of a buffer.
///
/// The methods that derive one layout from another panic on an axis or range that does not exist, so check what comes
/// from users first.
///
/// The unsafe code in `tensor` relies on three promises, which only this file can break, as the fields are private.
/// `tests/layouts.rs` checks them for every method.
///
/// - A derived layout reaches only positions that its source reaches.
/// - It repeats a position only if its source does, or if it is a broadcast.
/// - The length, the extent, and the answers on density and overlap are true of those positions.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Layout {
    axes: AxisList,
    offset: isize,
}

impl Layout {
    pub const SCALAR: Self = Self { axes: AxisList::SCALAR, offset: 0 };

    #[inline(always)]
    fn new(rank: usize, offset: isize, axis: impl FnMut(usize) -> (usize, isize)) -> Self {
        let mut layout = Self { axes: AxisList::SCALAR, offset };
        layout.axes.fill(rank, axis);
        layout
    }

    /// Turns a [`Self::SCALAR`] into [`Self::within`] without moving it, unless that fails.
    #[inline(always)]
    pub fn place(&mut self, capacity: usize, shape: &[usize], strides: &[isize], offset: isize) -> Result {
        if strides.len() == shape.len() {
            self.offset = offset;
            self.axes.fill(shape.len(), |axis| (shape[axis], strides[axis]));
            let room = capacity.saturating_sub(offset as usize).min(shape::MAX_ELEMENTS);
            if self.is_contiguous() && (1..=room).contains(&self.len()) {
                return Ok(());
            }
        }
        *self = Self::within(capacity, shape, strides, offset)?;
        Ok(())
    }

    /// A layout whose every position lies in `0..capacity`.
    #[inline(never)]
    pub fn within(capacity: usize, shape: &[usize], strides: &[isize], offset: isize) -> Result<Self> {
        ensure!(strides.len() == shape.len(), "strides", "one for each axis of {shape:?}", strides);
        if count(shape)? == 0 {
            return Self::dense(shape, Order::C);
        }
        let mut low = offset;
        let mut high = offset;
        for (&size, &stride) in shape.iter().zip(strides) {
            let span = (size as isize - 1).saturating_mul(stride);
            (low, high) = (low.saturating_add(span.min(0)), high.saturating_add(span.max(0)));
        }
        let inside = low >= 0 && (high as usize) < capacity;
        ensure!(inside, "view", "shape {shape:?} to lie within its buffer of {capacity} elements", low..=high);
        Ok(Self::new(shape.len(), offset, |axis| (shape[axis], strides[axis])))
    }

    #[inline]
    pub fn dense(shape: &[usize], order: Order) -> Result<Self> {
        count(shape)?;
        Ok(Self::counted_dense(shape, order, 0))
    }

    /// For a shape that has passed [`count`].
    fn counted_dense(shape: &[usize], order: Order, offset: isize) -> Self {
        Self::new(shape.len(), offset, |axis| {
            let faster = if order == Order::F { &shape[..axis] } else { &shape[axis + 1..] };
            (shape[axis], faster.iter().map(|&size| size.max(1) as isize).product())
        })
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.axes.sizes()
    }

    /// An axis of one element has the stride 0.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.axes.strides()
    }

    #[inline]
    pub fn offset(&self) -> isize {
        self.offset
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.axes.rank()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.axes.count()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size and stride of each axis that has more than one element.
    fn long_axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape().iter().copied().zip(self.strides().iter().copied()).filter(|&(size, _)| size != 1)
    }

    /// Whether the elements lie side by side in this order.
    #[inline]
    pub fn is_dense(&self, order: Order) -> bool {
        self.axes.is_dense(order)
    }

    /// Whether the elements lie side by side in either order.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.is_dense(Order::C) | self.is_dense(Order::F)
    }

    /// The order that this layout resembles more.
    #[inline]
    pub fn order(&self) -> Order {
        if self.is_dense(Order::C) {
            return Order::C;
        }
        let mut strides = self.strides().iter().map(|stride| stride.unsigned_abs()).filter(|&stride| stride != 0);
        match (strides.next(), strides.next_back()) {
            (Some(first), Some(last)) if first < last => Order::F,
            _ => Order::C,
        }
    }

    /// The axes from the widest stride to the narrowest.
    pub fn memory_order(&self) -> Axes {
        let mut axes: Axes = (0..self.rank()).collect();
        if !self.is_dense(Order::C) {
            axes.sort_by_key(|&axis| std::cmp::Reverse(self.strides()[axis].unsigned_abs()));
        }
        axes
    }

    /// From the lowest position to just past the highest.
    #[inline]
    pub fn extent(&self) -> Range<isize> {
        if self.is_contiguous() { self.offset..self.offset + self.len() as isize } else { self.scattered_extent() }
    }

    #[inline(never)]
    fn scattered_extent(&self) -> Range<isize> {
        self.long_axes().fold(self.offset..self.offset + 1, |extent, (size, stride)| {
            let span = (size as isize - 1) * stride;
            extent.start + span.min(0)..extent.end + span.max(0)
        })
    }

    /// Whether two indices might share a position. In doubt, they do.
    #[inline]
    pub fn may_overlap_itself(&self) -> bool {
        !self.is_contiguous() && !self.strides_nest()
    }

    /// Whether each stride steps over all that the narrower ones cover.
    fn strides_nest(&self) -> bool {
        let mut axes: SmallVec<[_; 6]> = self.long_axes().map(|(size, stride)| (stride.unsigned_abs(), size)).collect();
        axes.sort_unstable();
        let covered =
            |span: usize, (stride, size): (usize, usize)| (stride >= span).then(|| span + (size - 1) * stride);
        axes.into_iter().try_fold(1, covered).is_some()
    }

    /// Whether both step through memory alike, wherever they start.
    #[inline]
    pub fn steps_like(&self, other: &Self) -> bool {
        self.axes == other.axes
    }

    /// Axis `i` of the result is axis `axes[i]` of this.
    pub fn permute(&self, axes: &[usize]) -> Self {
        let is_permutation = axes.len() == self.rank() && (0..axes.len()).all(|axis| axes.contains(&axis));
        assert!(is_permutation, "{axes:?} is no permutation of {} axes", self.rank());
        Self::new(axes.len(), self.offset, |axis| self.axes.get(axes[axis]))
    }

    pub fn swap_axes(&self, a: usize, b: usize) -> Self {
        assert!(a.max(b) < self.rank(), "no axes {a} and {b} among {}", self.rank());
        let other = |axis| if axis == a || axis == b { a + b - axis } else { axis };
        Self::new(self.rank(), self.offset, |axis| self.axes.get(other(axis)))
    }

    /// `len` elements along `axis`, from `start` on in steps of `step`, which may be negative.
    pub fn slice(&self, axis: usize, start: usize, len: usize, step: isize) -> Self {
        let (size, stride) = self.axes.get(axis);
        let last = start as i128 + (len as i128 - 1) * step as i128;
        let inside = step != 0 && start < size && (0..size as i128).contains(&last);
        assert!(len == 0 || inside, "{start}..={last} of {size}");
        let offset = if len == 0 { self.offset } else { self.offset + start as isize * stride };
        let sliced = (len, if len > 1 { stride * step } else { stride });
        Self::new(self.rank(), offset, |other| if other == axis { sliced } else { self.axes.get(other) })
    }

    /// Slices each of the first axes.
    pub fn slice_axes(&self, slices: &[Slice]) -> Self {
        slices
            .iter()
            .enumerate()
            .fold(self.clone(), |layout, (axis, slice)| layout.slice(axis, slice.start, slice.len, slice.step))
    }

    /// The elements at `index` along `axis`, without that axis.
    pub fn select(&self, axis: usize, index: usize) -> Self {
        let (size, stride) = self.axes.get(axis);
        assert!(index < size, "{index} of {size}");
        let offset = self.offset + index as isize * stride;
        Self::new(self.rank() - 1, offset, |other| self.axes.get(other + usize::from(other >= axis)))
    }

    /// Sub-array number `index`, in row-major order, over the axes after the first `leading`.
    pub fn sub_array(&self, leading: usize, mut index: usize) -> Self {
        let mut offset = self.offset;
        for (size, stride) in (0..leading).rev().map(|axis| self.axes.get(axis)) {
            (offset, index) = (offset + (index % size) as isize * stride, index / size);
        }
        assert_eq!(index, 0, "a sub-array beyond the last");
        Self::new(self.rank() - leading, offset, |axis| self.axes.get(leading + axis))
    }

    /// Inserts an axis of size 1.
    pub fn expand(&self, axis: usize) -> Self {
        assert!(axis <= self.rank(), "no place {axis} among {} axes", self.rank());
        let old = |other: usize| self.axes.get(other - usize::from(other > axis));
        Self::new(self.rank() + 1, self.offset, |other| if other == axis { (1, 0) } else { old(other) })
    }

    /// Replaces the last two axes by their diagonal.
    pub fn diagonal(&self) -> Self {
        let last = self.rank() - 2;
        let rows = self.axes.get(last);
        let columns = self.axes.get(last + 1);
        let diagonal = (rows.0.min(columns.0), rows.1 + columns.1);
        Self::new(last + 1, self.offset, |axis| if axis == last { diagonal } else { self.axes.get(axis) })
    }

    /// Whether [`Self::broadcast`] can give this shape, its size aside.
    #[inline]
    pub fn broadcasts_to(&self, shape: &[usize]) -> bool {
        let fits = |(&own, &wanted): (&usize, &usize)| own == wanted || own == 1;
        self.rank() <= shape.len() && self.shape().iter().rev().zip(shape.iter().rev()).all(fits)
    }

    /// Repeats along new leading axes and axes of size 1, by NumPy's rule.
    pub fn broadcast(&self, shape: &[usize]) -> Option<Self> {
        (self.broadcasts_to(shape) && count(shape).is_ok()).then(|| {
            let own_stride = |axis: usize| axis.checked_sub(shape.len() - self.rank()).map(|own| self.strides()[own]);
            Self::new(shape.len(), self.offset, |axis| (shape[axis], own_stride(axis).unwrap_or(0)))
        })
    }

    /// The same elements in the same row-major order under another shape, if strides can express that.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        if count(shape).ok()? != self.len() {
            return None;
        }
        if self.is_dense(Order::C) {
            return Some(Self::counted_dense(shape, Order::C, self.offset));
        }
        let mut strides: Strides = smallvec![0; shape.len()];
        let mut old_axes = self.long_axes().rev();
        // The evenly spaced run that the next new axes are cut from.
        let mut run = 1;
        let mut step = 0;
        for (&size, stride) in shape.iter().zip(&mut strides).rev().filter(|&(&size, _)| size != 1) {
            while run % size != 0 {
                let (next_size, next_step) = old_axes.next()?;
                if run == 1 {
                    step = next_step;
                } else if next_step != step * run as isize {
                    return None;
                }
                run *= next_size;
            }
            *stride = step;
            (run, step) = (run / size, step * size as isize);
        }
        Some(Self::new(shape.len(), self.offset, |axis| (shape[axis], strides[axis])))
    }

    /// What `model` is of the dense `whole`, of this layout of the same shape: if it only moves axes and repeats
    /// along new ones, or is a reshape that strides can express.
    pub fn rearranged_like(&self, model: &Self, whole: &Self) -> Option<Self> {
        if model.offset != whole.offset || !same(self.shape(), whole.shape()) {
            return None;
        }
        if model.len() == whole.len() && model.is_dense(Order::C) && whole.is_dense(Order::C) {
            return self.reshape(model.shape());
        }
        let mut unused: Axes = (0..whole.rank()).collect();
        let own_stride = |axis| match model.axes.get(axis) {
            (_, 0) => Some(0),
            moved => {
                let place = unused.iter().position(|&source| whole.axes.get(source) == moved)?;
                Some(self.strides()[unused.remove(place)])
            }
        };
        let strides: Strides = (0..model.rank()).map(own_stride).collect::<Option<_>>()?;
        (!self.is_empty()).then(|| Self::new(model.rank(), self.offset, |axis| (model.shape()[axis], strides[axis])))
    }

    /// The position of each element, in row-major order. Slow: for tests and cold paths.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = isize> {
        (0..self.len()).map(|index| {
            let step = |(rest, position), (size, stride)| (rest / size, position + (rest % size) as isize * stride);
            self.long_axes().rfold((index, self.offset), step).1
        })
    }
}
