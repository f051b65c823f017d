//! Tensors for reading.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::{Spec, TensorMut, View, copy};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure};
use crate::layout::{self, Axes, Layout, Order};
use crate::memory::Buffer;
use crate::simd::gemm::Matrix;

/// An array that is borrowed, or shares in owning a temporary one. Clones and views copy no elements.
///
/// Methods that take an axis or a range panic if there is none such, so check what comes from users first.
#[derive(Clone)]
pub struct Tensor<'a> {
    pub(super) view: View,
    pub(super) owner: Option<Arc<Buffer<u8>>>,
    pub(super) borrow: PhantomData<&'a [u8]>,
}

impl Tensor<'static> {
    pub fn scalar<T: Element>(value: T) -> Result<Self> {
        Tensor::of_slice(&[value], &[])?.to_dense(T::DTYPE)
    }

    /// The scalar zero, false or empty string.
    pub fn zero(dtype: DType) -> Result<Self> {
        Ok(TensorMut::zeroed(&Spec::scalar(dtype))?.freeze())
    }

    /// A constant of any type, which takes the room of one element.
    pub fn constant(dtype: DType, shape: &[usize], value: f64) -> Result<Self> {
        Self::scalar(value)?.cast(dtype)?.broadcast(shape)
    }

    /// The tensor that `body` writes.
    pub fn build(spec: &Spec, body: impl FnOnce(&mut TensorMut) -> Result) -> Result<Self> {
        let mut tensor = TensorMut::dirty(spec)?;
        if !tensor.is_empty() {
            body(&mut tensor)?;
        }
        Ok(tensor.freeze())
    }
}

impl<'a> Tensor<'a> {
    /// Borrows row-major values.
    pub fn of_slice<T: Element>(values: &'a [T], shape: &[usize]) -> Result<Self> {
        ensure!(layout::count(shape)? == values.len(), "values", "as many as fill {shape:?}", values.len());
        let view = View::new(values.as_ptr().cast_mut().cast(), T::DTYPE, Layout::dense(shape, Order::C)?);
        Ok(Self { view, owner: None, borrow: PhantomData })
    }

    pub(super) fn derive(&self, layout: Layout) -> Self {
        Self { view: self.view.derive(layout), owner: self.owner.clone(), borrow: PhantomData }
    }

    /// Sets what messages call it.
    pub fn named(mut self, name: &'static str) -> Self {
        self.view.name = name;
        self
    }

    /// Axis `i` of the result is axis `axes[i]` of this.
    pub fn permute(&self, axes: &[usize]) -> Self {
        self.derive(self.layout.permute(axes))
    }

    pub fn swap_axes(&self, a: usize, b: usize) -> Self {
        self.derive(self.layout.swap_axes(a, b))
    }

    /// Reverses the order of the axes.
    pub fn transpose(&self) -> Self {
        self.permute(&(0..self.rank()).rev().collect::<Axes>())
    }

    /// `len` elements along `axis`, from `start` on in steps of `step`, which may be negative.
    pub fn slice(&self, axis: usize, start: usize, len: usize, step: isize) -> Self {
        self.derive(self.layout.slice(axis, start, len, step))
    }

    pub fn narrow(&self, axis: usize, range: Range<usize>) -> Self {
        self.slice(axis, range.start, range.len(), 1)
    }

    /// Slices each of the first axes.
    pub fn slice_axes(&self, slices: &[layout::Slice]) -> Self {
        self.derive(self.layout.slice_axes(slices))
    }

    pub fn flip(&self, axis: usize) -> Self {
        self.slice(axis, self.shape()[axis].saturating_sub(1), self.shape()[axis], -1)
    }

    /// The elements at `index` along `axis`, without that axis.
    pub fn select(&self, axis: usize, index: usize) -> Self {
        self.derive(self.layout.select(axis, index))
    }

    /// Sub-array number `index`, in row-major order, over the axes after the first `leading`.
    pub fn sub_array(&self, leading: usize, index: usize) -> Self {
        self.derive(self.layout.sub_array(leading, index))
    }

    /// Inserts an axis of size 1.
    pub fn expand(&self, axis: usize) -> Self {
        self.derive(self.layout.expand(axis))
    }

    /// Replaces the last two axes by their diagonal.
    pub fn diagonal(&self) -> Self {
        self.derive(self.layout.diagonal())
    }

    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        layout::count(shape)?;
        self.expect_broadcasts_to(shape)?;
        Ok(self.derive(self.layout.broadcast(shape).expect("the shape was checked")))
    }

    /// The elements in row-major order under another shape; a copy if strides cannot express that.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        self.expect_len(layout::count(shape)?)?;
        match self.layout.reshape(shape) {
            Some(layout) => Ok(self.derive(layout)),
            None => self.to_dense(self.dtype)?.reshape(shape),
        }
    }

    pub fn flatten(&self) -> Result<Self> {
        self.reshape(&[self.len()])
    }

    /// Rank 0 if there is a single element, so that it broadcasts to anything.
    pub fn squeeze_single(&self) -> Result<Self> {
        if self.len() == 1 { self.reshape(&[]) } else { Ok(self.clone()) }
    }

    /// Any view of the elements, whose offset and strides count in row-major order. It may repeat them, as
    /// sliding windows do.
    pub fn restride(&self, shape: &[usize], strides: &[isize], offset: usize) -> Result<Self> {
        let dense = self.dense(self.dtype)?;
        let layout = Layout::within(dense.len(), shape, strides, offset as isize)?;
        if self.is_placeholder() {
            return self.placeholder_copy(&Spec::new(self.dtype, shape));
        }
        Ok(Self { view: View { base: dense.address(0), ..dense.view.derive(layout) }, ..dense })
    }

    /// The same bits as another type of the same width.
    pub fn reinterpret(&self, dtype: DType) -> Self {
        assert_eq!(dtype.width(), self.dtype.width());
        Self { view: View { dtype, ..self.view.clone() }, owner: self.owner.clone(), borrow: PhantomData }
    }

    /// The elements as unsigned integers, for code under `with_bits!`.
    pub fn bits(&self) -> Self {
        self.reinterpret(self.dtype.bits())
    }

    /// This tensor, or a converted copy.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype { Ok(self.clone()) } else { self.copied(&self.spec().with_dtype(dtype)) }
    }

    /// This tensor if it is row-major, dense and of this type, or else such a copy.
    pub fn dense(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype && self.layout.is_dense(Order::C) { Ok(self.clone()) } else { self.to_dense(dtype) }
    }

    /// A row-major copy that owns its elements.
    pub fn to_dense(&self, dtype: DType) -> Result<Tensor<'static>> {
        self.copied(&self.spec().with_dtype(dtype).with_order(Order::C))
    }

    pub(super) fn copied(&self, spec: &Spec) -> Result<Tensor<'static>> {
        if self.is_placeholder() {
            return self.placeholder_copy(spec);
        }
        Ok(Tensor::build(spec, |out| copy(self, out))?.named(self.name))
    }

    /// The elements, if there are any, and they lie in row-major order as `T`, where no output can change them.
    #[inline]
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        // SAFETY: the elements are dense, aligned, of this type, and unchanged while the tensor is borrowed.
        (self.lies_as_slice::<T>() && !self.aliased)
            .then(|| unsafe { std::slice::from_raw_parts(self.address(0).cast(), self.len()) })
    }

    /// The elements in row-major order, converted to `T`. They are copied only if [`Self::as_slice`] has none.
    pub fn values<T: Element>(&self) -> Result<Values<'a, T>> {
        if self.aliased { self.to_dense(T::DTYPE)?.values_in_place() } else { self.values_in_place() }
    }

    /// [`Self::values`], for a caller that knows that nothing writes to this tensor while they live.
    pub(super) fn values_in_place<T: Element>(&self) -> Result<Values<'a, T>> {
        self.expect_values()?;
        let dense = self.dense(T::DTYPE)?;
        let start = if dense.is_empty() { std::ptr::dangling() } else { dense.address(0).cast_const().cast() };
        Ok(Values {
            slice: std::ptr::slice_from_raw_parts(start, dense.len()),
            _owner: dense.owner,
            borrow: PhantomData,
        })
    }

    /// [`Self::values`] for indices and sizes. They are always copied, so that no other thread can change them
    /// between their check and their use.
    pub fn integers(&self) -> Result<Values<'static, i64>> {
        self.to_dense(DType::I64)?.values()
    }

    /// The only element.
    pub fn item<T: Element>(&self) -> Result<T> {
        self.expect_len(1)?;
        ensure!(self.dtype != DType::Utf8, self.name, "a number", self);
        self.expect_values()?;
        // SAFETY: there is one element, of the type that is read.
        Ok(crate::dtype::with_element!(self.dtype, S => unsafe { self.address(0).cast::<S>().read() }.cast()))
    }

    /// A tensor of rank 2 and type `T`, for the product kernels.
    pub fn matrix<T: Element>(&self) -> Matrix<'_, T> {
        assert_eq!(self.dtype, T::DTYPE);
        // SAFETY: the block is this tensor's elements, which are readable while it is borrowed.
        unsafe { Matrix::from_block(self.block(), self.shape()[0], self.shape()[1]) }
    }
}

impl Deref for Tensor<'_> {
    type Target = View;

    fn deref(&self) -> &View {
        &self.view
    }
}

impl fmt::Debug for Tensor<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.view.fmt(formatter)
    }
}

/// A tensor's elements as a slice.
pub struct Values<'a, T> {
    slice: *const [T],
    _owner: Option<Arc<Buffer<u8>>>,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: the elements are only read, as through `&[T]`.
unsafe impl<T: Sync> Send for Values<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Values<'_, T> {}

impl<T> Deref for Values<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: these are the elements of a dense tensor of this type, borrowed or kept alive by the owner.
        unsafe { &*self.slice }
    }
}

impl<T: fmt::Debug> fmt::Debug for Values<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 32;
        let mut list = formatter.debug_list();
        list.entries(self.iter().take(SHOWN));
        if self.len() > SHOWN { list.finish_non_exhaustive() } else { list.finish() }
    }
}
