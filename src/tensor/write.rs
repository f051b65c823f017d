//! Tensors for writing.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Spec, Tensor, View, copy};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure};
use crate::layout::{self, Axes, Grid, Layout, Order, Slabs, Slice};
use crate::memory::Buffer;
use crate::simd::gemm::MatrixMut;

/// An array whose elements are distinct and ours to write. Its views mirror [`Tensor`]'s.
pub struct TensorMut<'a> {
    pub(super) view: View,
    /// Not shared until it is frozen.
    owner: Option<Arc<Buffer<u8>>>,
    borrow: PhantomData<&'a mut [u8]>,
}

impl TensorMut<'static> {
    /// A temporary array whose elements will all be overwritten.
    pub fn dirty(spec: &Spec) -> Result<Self> {
        Self::allocate(spec, Buffer::dirty)
    }

    pub fn zeroed(spec: &Spec) -> Result<Self> {
        Self::allocate(spec, Buffer::zeroed)
    }

    fn allocate(spec: &Spec, allocate: fn(usize) -> Result<Buffer<u8>>) -> Result<Self> {
        let layout = Layout::dense(&spec.shape, spec.order)?;
        let buffer = allocate(layout.len() * spec.dtype.width())?;
        let view = View { shapeless: spec.shapeless, ..View::new(buffer.address(), spec.dtype, layout) };
        Ok(Self { view, owner: Some(Arc::new(buffer)), borrow: PhantomData })
    }
}

impl<'a> TensorMut<'a> {
    /// Borrows row-major values.
    pub fn of_slice<T: Element>(values: &'a mut [T], shape: &[usize]) -> Result<Self> {
        ensure!(layout::count(shape)? == values.len(), "values", "as many as fill {shape:?}", values.len());
        Ok(Self::borrowed(View::new(values.as_mut_ptr().cast(), T::DTYPE, Layout::dense(shape, Order::C)?)))
    }

    /// The caller in this room vouches for the access.
    pub(super) fn borrowed(view: View) -> Self {
        Self { view, owner: None, borrow: PhantomData }
    }

    fn derive(&mut self, layout: Layout) -> TensorMut<'_> {
        TensorMut::borrowed(self.view.derive(layout))
    }

    /// Notes that the memory was allocated for this call.
    pub fn mark_as_new(&mut self) {
        self.view.is_new = true;
    }

    /// Ends the writing.
    pub fn freeze(self) -> Tensor<'a> {
        Tensor { view: self.view, owner: self.owner, borrow: PhantomData }
    }

    /// What has been written so far.
    pub fn as_tensor(&self) -> Tensor<'_> {
        Tensor { view: self.view.clone(), owner: None, borrow: PhantomData }
    }

    pub fn permute(&mut self, axes: &[usize]) -> TensorMut<'_> {
        self.derive(self.layout.permute(axes))
    }

    pub fn swap_axes(&mut self, a: usize, b: usize) -> TensorMut<'_> {
        self.derive(self.layout.swap_axes(a, b))
    }

    pub fn transpose(&mut self) -> TensorMut<'_> {
        self.permute(&(0..self.rank()).rev().collect::<Axes>())
    }

    pub fn slice(&mut self, axis: usize, start: usize, len: usize, step: isize) -> TensorMut<'_> {
        self.derive(self.layout.slice(axis, start, len, step))
    }

    pub fn narrow(&mut self, axis: usize, range: Range<usize>) -> TensorMut<'_> {
        self.slice(axis, range.start, range.len(), 1)
    }

    pub fn slice_axes(&mut self, slices: &[Slice]) -> TensorMut<'_> {
        self.derive(self.layout.slice_axes(slices))
    }

    pub fn select(&mut self, axis: usize, index: usize) -> TensorMut<'_> {
        self.derive(self.layout.select(axis, index))
    }

    pub fn sub_array(&mut self, leading: usize, index: usize) -> TensorMut<'_> {
        self.derive(self.layout.sub_array(leading, index))
    }

    pub fn expand(&mut self, axis: usize) -> TensorMut<'_> {
        self.derive(self.layout.expand(axis))
    }

    pub fn diagonal(&mut self) -> TensorMut<'_> {
        self.derive(self.layout.diagonal())
    }

    pub fn reinterpret(&mut self, dtype: DType) -> TensorMut<'_> {
        assert_eq!(dtype.width(), self.dtype.width());
        TensorMut::borrowed(View { dtype, ..self.view.clone() })
    }

    pub fn bits(&mut self) -> TensorMut<'_> {
        self.reinterpret(self.dtype.bits())
    }

    /// Every sub-array over the axes after the first `leading`, in row-major order, to be written side by side.
    pub fn sub_arrays(&mut self, leading: usize) -> impl ExactSizeIterator<Item = TensorMut<'_>> + Send {
        let view = &self.view;
        (0..view.shape()[..leading].iter().product())
            .map(move |index| TensorMut::borrowed(view.derive(view.layout.sub_array(leading, index))))
    }

    /// Every block of a grid over the first axes, with its ranges, to be written side by side.
    pub fn blocks<const N: usize>(
        &mut self,
        grid: Grid<N>,
    ) -> impl ExactSizeIterator<Item = ([Range<usize>; N], TensorMut<'_>)> + Send {
        let view = &self.view;
        (0..grid.count()).map(move |index| {
            let ranges = grid.ranges(index);
            (ranges.clone(), TensorMut::borrowed(view.derive(view.layout.slice_axes(&ranges.map(Slice::from)))))
        })
    }

    /// Every slab of the first axes, with its slices, to be written side by side.
    pub fn slabs<'s>(
        &'s mut self,
        slabs: &'s Slabs,
    ) -> impl ExactSizeIterator<Item = (SmallVec<[Slice; 4]>, TensorMut<'s>)> + Send {
        let view = &self.view;
        (0..slabs.count()).map(move |index| {
            let slices = slabs.get(index).1;
            let slab = TensorMut::borrowed(view.derive(view.layout.slice_axes(&slices)));
            (slices, slab)
        })
    }

    /// `input`, or a copy of it if writing a part of this array might change another part of the input.
    pub fn safe_to_read<'i>(&self, input: &Tensor<'i>) -> Result<Tensor<'i>> {
        let is_shifted = self.aliased && input.may_overlap(self) && !input.coincides_with(self);
        if is_shifted { input.copied(&input.spec()) } else { Ok(input.clone()) }
    }

    /// Lets `body` overwrite this array under another shape, through a temporary if strides cannot express it.
    pub fn reshaped(&mut self, shape: &[usize], body: impl FnOnce(&mut TensorMut) -> Result) -> Result {
        if layout::same(self.shape(), shape) {
            return body(self);
        }
        self.expect_len(layout::count(shape)?)?;
        match self.layout.reshape(shape) {
            Some(layout) => body(&mut self.derive(layout)),
            None => self.assign(&Tensor::build(&Spec::new(self.dtype, shape), body)?.reshape(self.shape())?),
        }
    }

    /// Copies `source`, broadcast to this shape and converted to this type.
    pub fn assign(&mut self, source: &Tensor) -> Result {
        copy(source, self)
    }

    /// Sets every element to `value`, converted to this type.
    pub fn fill<T: Element>(&mut self, value: T) -> Result {
        self.assign(&Tensor::of_slice(&[value], &[])?)
    }

    /// Sets every element to zero, false or the empty string.
    pub fn clear(&mut self) -> Result {
        crate::dtype::with_bits!(self.dtype, T => self.bits().fill::<T>(0))
    }

    /// Whether [`Self::write`] needs no temporary.
    pub fn lends_slice<T: Element>(&self) -> bool {
        self.lies_as_slice::<T>() && !self.aliased
    }

    fn as_mut_slice<T: Element>(&mut self) -> &mut [T] {
        if self.is_empty() {
            return &mut [];
        }
        assert!(self.lends_slice::<T>());
        // SAFETY: the elements are dense, aligned, of this type, and nothing else reaches them.
        unsafe { std::slice::from_raw_parts_mut(self.address(0).cast(), self.len()) }
    }

    /// Lets `body` overwrite every element, as a row-major slice of `T` that starts dirty. If the array does not lie
    /// like that, the slice is a temporary that is converted and copied back.
    pub fn write<T: Element>(&mut self, body: impl FnOnce(&mut [T]) -> Result) -> Result {
        self.with_slice(false, body)
    }

    /// [`Self::write`] for a slice that starts with the present values.
    pub fn update<T: Element>(&mut self, body: impl FnOnce(&mut [T]) -> Result) -> Result {
        self.with_slice(true, body)
    }

    /// [`Self::update`] for several arrays at once.
    pub fn update_all<T: Element, const N: usize>(
        arrays: [&mut Self; N],
        body: impl FnOnce([&mut [T]; N]) -> Result,
    ) -> Result {
        let mut staged = arrays.map(|array| (array, None));
        for (array, spare) in &mut staged {
            array.stage::<T>(spare, true)?;
        }
        body(staged.each_mut().map(|(array, spare)| spare.as_mut().unwrap_or(array).as_mut_slice()))?;
        staged.iter_mut().try_for_each(|(array, spare)| array.unstage(spare))
    }

    /// [`Self::write`] from the row-major values of `inputs`. One that is this very array is not copied first.
    pub fn write_from<T: Element, U: Element, const N: usize>(
        &mut self,
        inputs: [&Tensor; N],
        body: impl FnOnce([&[T]; N], &mut [U]) -> Result,
    ) -> Result {
        let mut spare = None;
        self.stage::<U>(&mut spare, false)?;
        let mut values = SmallVec::<[_; N]>::new();
        for input in inputs {
            // Only this array can write to an input that coincides with it, and `body` writes to its stand-in.
            let is_safe = spare.is_some() && input.coincides_with(self);
            values.push(if is_safe { input.values_in_place::<T>()? } else { input.values()? });
        }
        body(std::array::from_fn(|input| &*values[input]), spare.as_mut().unwrap_or(self).as_mut_slice())?;
        drop(values);
        self.unstage(&spare)
    }

    fn with_slice<T: Element>(&mut self, load: bool, body: impl FnOnce(&mut [T]) -> Result) -> Result {
        let mut spare = None;
        self.stage::<T>(&mut spare, load)?;
        body(spare.as_mut().unwrap_or(self).as_mut_slice())?;
        self.unstage(&spare)
    }

    /// Puts a temporary into `spare` if this array cannot lend a slice, with the present values if `load` is set.
    #[inline]
    fn stage<T: Element>(&self, spare: &mut Option<Self>, load: bool) -> Result {
        if !self.lends_slice::<T>() && !self.is_empty() {
            *spare = Some(self.stand_in(T::DTYPE, load)?);
        }
        Ok(())
    }

    #[inline]
    fn unstage(&mut self, spare: &Option<Self>) -> Result {
        spare.as_ref().map_or(Ok(()), |spare| self.assign(&spare.as_tensor()))
    }

    fn stand_in(&self, dtype: DType, load: bool) -> Result<TensorMut<'static>> {
        let mut spare = TensorMut::dirty(&Spec::new(dtype, self.shape()))?;
        if load {
            spare.assign(&self.as_tensor())?;
        }
        Ok(spare)
    }

    /// A tensor of rank 2 and type `T`, for the product kernels.
    pub fn matrix<T: Element>(&mut self) -> MatrixMut<'_, T> {
        assert!(self.dtype == T::DTYPE && !self.aliased);
        // SAFETY: the block is this tensor's elements, which are distinct and exclusively borrowed.
        unsafe { MatrixMut::from_block(self.block(), self.shape()[0], self.shape()[1]) }
    }
}

impl Deref for TensorMut<'_> {
    type Target = View;

    fn deref(&self) -> &View {
        &self.view
    }
}

impl fmt::Debug for TensorMut<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.view.fmt(formatter)
    }
}
