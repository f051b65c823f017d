//! Shapes and strides: arithmetic only, with no data behind it.

mod nest;
mod shape;

pub use nest::{Loop, MAX_OPERANDS, Nest};
pub use shape::{Axes, MAX_RANK, Shape, axes, axis, broadcast, count, reduced, sizes};

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::error::{Result, ensure};

pub type Strides = SmallVec<[isize; 6]>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Order {
    /// Row-major: the last axis is fastest.
    C,
    /// Column-major: the first axis is fastest.
    F,
}

/// Where the elements of an array lie, counted in elements from the start of a buffer.
///
/// A layout derived from another reaches only positions that the other reaches. The methods that derive one panic on
/// an axis or range that does not exist, so check what comes from users first.
#[derive(PartialEq, Eq, Debug)]
pub struct Layout {
    shape: Shape,
    strides: Strides,
    offset: isize,
}

// SmallVec's own clone goes element by element.
impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Self { shape: Shape::from_slice(&self.shape), strides: Strides::from_slice(&self.strides), offset: self.offset }
    }
}

impl Layout {
    /// A layout whose every position lies in `0..capacity`.
    pub fn within(capacity: usize, shape: Shape, mut strides: Strides, offset: isize) -> Result<Self> {
        ensure!(strides.len() == shape.len(), "strides", "one for each axis of {shape:?}", strides);
        if count(&shape)? == 0 {
            return Self::dense(&shape, Order::C);
        }
        let (mut low, mut high) = (offset as i128, offset as i128);
        for (&size, stride) in shape.iter().zip(&mut strides) {
            // The stride of a single element means nothing, and must not overflow later sums.
            *stride = if size == 1 { 0 } else { *stride };
            let span = (size as i128 - 1) * *stride as i128;
            *(if span < 0 { &mut low } else { &mut high }) += span;
        }
        let inside = low >= 0 && high < capacity as i128;
        ensure!(inside, "view", "shape {shape:?} to lie within its buffer of {capacity} elements", low..=high);
        Ok(Self { shape, strides, offset })
    }

    pub fn dense(shape: &[usize], order: Order) -> Result<Self> {
        count(shape)?;
        let mut strides: Strides = smallvec![0; shape.len()];
        let mut stride = 1;
        for step in 0..shape.len() {
            let axis = if order == Order::F { step } else { shape.len() - 1 - step };
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Ok(Self { shape: Shape::from_slice(shape), strides, offset: 0 })
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    #[inline]
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    #[inline]
    pub fn offset(&self) -> isize {
        self.offset
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The size and stride of each axis that has more than one element.
    fn long_axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied()).filter(|&(size, _)| size != 1)
    }

    /// Whether the elements lie side by side in this order.
    pub fn is_dense(&self, order: Order) -> bool {
        let follows = |next: isize, (size, stride): (usize, isize)| (stride == next).then(|| next * size as isize);
        let end = match order {
            Order::C => self.long_axes().try_rfold(1, follows),
            Order::F => self.long_axes().try_fold(1, follows),
        };
        end.is_some() || self.is_empty()
    }

    /// The order that this layout resembles more.
    pub fn order(&self) -> Order {
        let mut strides = self.long_axes().map(|(_, stride)| stride.unsigned_abs()).filter(|&stride| stride != 0);
        match (strides.next(), strides.next_back()) {
            (Some(first), Some(last)) if first < last => Order::F,
            _ => Order::C,
        }
    }

    /// The axes from the widest stride to the narrowest.
    pub fn memory_order(&self) -> Axes {
        let mut axes: Axes = (0..self.rank()).collect();
        axes.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis].unsigned_abs()));
        axes
    }

    /// From the lowest position to just past the highest.
    pub fn extent(&self) -> Range<isize> {
        if self.is_empty() {
            return 0..0;
        }
        self.long_axes().fold(self.offset..self.offset + 1, |extent, (size, stride)| {
            let span = (size as isize - 1) * stride;
            extent.start + span.min(0)..extent.end + span.max(0)
        })
    }

    /// Whether two indices might share a position. In doubt, they do.
    pub fn may_overlap_itself(&self) -> bool {
        if self.is_dense(Order::C) {
            return false;
        }
        let mut axes: SmallVec<[_; 6]> = self.long_axes().map(|(size, stride)| (stride.unsigned_abs(), size)).collect();
        axes.sort_unstable();
        let covered =
            |span: usize, (stride, size): (usize, usize)| (stride >= span).then(|| span + (size - 1) * stride);
        axes.into_iter().try_fold(1, covered).is_none()
    }

    /// Whether both step through memory alike, wherever they start.
    pub fn steps_like(&self, other: &Self) -> bool {
        self.shape == other.shape && self.long_axes().eq(other.long_axes())
    }

    /// Axis `i` of the result is axis `axes[i]` of this.
    pub fn permute(&self, axes: &[usize]) -> Self {
        let is_permutation = axes.len() == self.rank() && (0..axes.len()).all(|axis| axes.contains(&axis));
        assert!(is_permutation, "{axes:?} is no permutation of {} axes", self.rank());
        let shape = axes.iter().map(|&axis| self.shape[axis]).collect();
        Self { shape, strides: axes.iter().map(|&axis| self.strides[axis]).collect(), offset: self.offset }
    }

    pub fn swap_axes(&self, a: usize, b: usize) -> Self {
        let mut swapped = self.clone();
        swapped.shape.swap(a, b);
        swapped.strides.swap(a, b);
        swapped
    }

    /// `len` elements along `axis`, from `start` on in steps of `step`, which may be negative.
    pub fn slice(&self, axis: usize, start: usize, len: usize, step: isize) -> Self {
        let mut sliced = self.clone();
        sliced.shape[axis] = len;
        if len > 0 {
            let size = self.shape[axis];
            let last = start as i128 + (len as i128 - 1) * step as i128;
            assert!(step != 0 && start < size && (0..size as i128).contains(&last), "{start}..={last} of {size}");
            sliced.offset += start as isize * self.strides[axis];
            sliced.strides[axis] *= if len == 1 { 0 } else { step };
        }
        sliced
    }

    /// The elements at `index` along `axis`, without that axis.
    pub fn select(&self, axis: usize, index: usize) -> Self {
        let mut selected = self.slice(axis, index, 1, 1);
        selected.shape.remove(axis);
        selected.strides.remove(axis);
        selected
    }

    /// Sub-array number `index`, in row-major order, over the axes after the first `leading`.
    pub fn sub_array(&self, leading: usize, mut index: usize) -> Self {
        let mut offset = self.offset;
        for axis in (0..leading).rev() {
            offset += (index % self.shape[axis]) as isize * self.strides[axis];
            index /= self.shape[axis];
        }
        assert_eq!(index, 0, "a sub-array beyond the last");
        let (shape, strides) = (&self.shape[leading..], &self.strides[leading..]);
        Self { shape: Shape::from_slice(shape), strides: Strides::from_slice(strides), offset }
    }

    /// Inserts an axis of size 1.
    pub fn expand(&self, axis: usize) -> Self {
        let mut expanded = self.clone();
        expanded.shape.insert(axis, 1);
        expanded.strides.insert(axis, 0);
        expanded
    }

    /// Replaces the last two axes by their diagonal.
    pub fn diagonal(&self) -> Self {
        let mut diagonal = self.clone();
        let (rows, columns) = (self.rank() - 2, self.rank() - 1);
        diagonal.shape[rows] = self.shape[rows].min(diagonal.shape.remove(columns));
        diagonal.strides[rows] = self.strides[rows] + diagonal.strides.remove(columns);
        diagonal
    }

    /// Repeats along new leading axes and axes of size 1, by NumPy's rule.
    pub fn broadcast(&self, shape: &[usize]) -> Option<Self> {
        let mut strides: Strides = smallvec![0; shape.len().checked_sub(self.rank())?];
        for ((&size, &stride), &wanted) in self.shape.iter().zip(&self.strides).zip(&shape[strides.len()..]) {
            strides.push(if size == wanted { stride } else { (size == 1).then_some(0)? });
        }
        count(shape).ok()?;
        Some(Self { shape: Shape::from_slice(shape), strides, offset: self.offset })
    }

    /// The same elements in the same row-major order under another shape, if strides can express that.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        if count(shape).ok()? != self.len() {
            return None;
        }
        if self.is_empty() {
            return Self::dense(shape, Order::C).ok();
        }
        let mut strides: Strides = smallvec![0; shape.len()];
        let mut old_axes = self.long_axes().rev();
        // The evenly spaced run that the next new axes are cut from.
        let (mut run, mut step) = (1, 0);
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
        Some(Self { shape: Shape::from_slice(shape), strides, offset: self.offset })
    }

    /// The position of each element, in row-major order. Slow: for tests and cold paths.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = isize> {
        (0..self.len()).map(|index| {
            let step = |(rest, position), (size, stride)| (rest / size, position + (rest % size) as isize * stride);
            self.long_axes().rfold((index, self.offset), step).1
        })
    }
}
