//! What readable and writable tensors have in common: a description, with no access to the data.

use std::fmt;
use std::ops::Range;

use super::Spec;
use super::placeholder::Content;
use crate::dtype::{Class, DType, Element};
use crate::error::{Result, ensure};
use crate::layout::{self, Layout, Order};
use crate::memory::Shelf;
use crate::simd::block::Block;
use crate::simd::stream::Traffic;

#[derive(Clone)]
pub struct View {
    /// The start of the buffer, aligned for the type. Every position of the layout lies inside the buffer.
    pub(super) base: *mut u8,
    pub(super) dtype: DType,
    pub(super) layout: Layout,
    pub(super) content: Content,
    pub(super) shapeless: bool,
    /// Marks an input that may share memory with an output, and such an output. Neither lends its elements as a
    /// slice, so no reference sees a write. [`copy`](super::copy()) and [`map_runs`](super::map_runs) reach them
    /// through pointers, and look for overlaps themselves.
    pub(super) aliased: bool,
    /// Marks an output that was allocated for this call. The collector frees memory late, so that is in no cache.
    pub(super) is_new: bool,
    /// Where packings of this buffer are kept, or null. It lasts as long as the tensor's borrow.
    pub(super) shelf: *const Shelf,
    /// The op's name for it, for messages.
    pub(super) name: &'static str,
}

// SAFETY: a view only describes memory; `Tensor` and `TensorMut` grant access, by the rules of `&` and `&mut`.
unsafe impl Send for View {}
// SAFETY: as above.
unsafe impl Sync for View {}

/// Part of a buffer, as Java describes it.
pub struct Description<'a> {
    /// The address and the bytes.
    pub buffer: (*mut u8, usize),
    pub dtype: DType,
    /// The shape and the strides, which `Nd4j.empty(type)` lacks.
    pub geometry: Option<(&'a [usize], &'a [isize])>,
    pub offset: isize,
}

impl View {
    /// Gives a new view of a scalar the described layout, if that lies inside the buffer. If not, the view is unusable.
    #[inline(always)]
    pub(super) fn place(
        &mut self,
        Description { buffer: (base, bytes), dtype, geometry, offset }: Description,
    ) -> Result {
        let capacity = if base.is_null() { 0 } else { bytes >> dtype.width().trailing_zeros() };
        let (shape, strides) = geometry.unwrap_or((&[0], &[1]));
        self.shapeless = geometry.is_none();
        self.layout.place(capacity, shape, strides, offset)?;
        let aligned = base.addr() & (dtype.width() - 1) == 0;
        ensure!(aligned || self.is_empty(), "buffer", "an address aligned for {dtype:?}", base);
        Ok(())
    }

    #[inline]
    pub(super) fn new(base: *mut u8, dtype: DType, layout: Layout) -> Self {
        Self {
            base,
            dtype,
            layout,
            content: Content::Elements,
            shapeless: false,
            aliased: false,
            is_new: false,
            shelf: std::ptr::null(),
            name: "array",
        }
    }

    /// The same buffer under a layout derived from this one.
    pub(super) fn derive(&self, layout: Layout) -> Self {
        Self { layout, shapeless: false, ..*self }
    }

    /// Whether this output is best written past the caches, in runs of this length, by a pass that reads so much.
    #[inline]
    pub fn repays_streaming(&self, read_bytes: usize, run_len: usize) -> bool {
        let width = self.dtype.width();
        Traffic { read_bytes, written_bytes: self.len() * width, run_bytes: run_len * width, is_cold: self.is_new }
            .repays_streaming()
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub fn name(&self) -> &'static str {
        self.name
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.layout.rank()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.layout.is_empty()
    }

    /// Whether this is `Nd4j.empty(type)`.
    #[inline]
    pub fn is_shapeless(&self) -> bool {
        self.shapeless
    }

    /// An array of this type, shape and order.
    #[inline]
    pub fn spec(&self) -> Spec {
        Spec { shapeless: self.shapeless, order: self.layout.order(), ..Spec::new(self.dtype, self.shape()) }
    }

    #[inline]
    pub fn has_type_and_shape_of(&self, spec: &Spec) -> bool {
        self.dtype == spec.dtype && layout::same(self.shape(), &spec.shape)
    }

    /// One of this array's axes, given by the argument `argument`; negative values count from the end.
    pub fn axis(&self, argument: &str, value: i64) -> Result<usize> {
        layout::axis(argument, value, self.rank())
    }

    /// The sizes, if the rank is `RANK`.
    pub fn sizes<const RANK: usize>(&self) -> Result<[usize; RANK]> {
        ensure!(self.rank() == RANK, self.name, "rank {RANK}", self);
        Ok(std::array::from_fn(|axis| self.shape()[axis]))
    }

    pub fn expect_min_rank(&self, rank: usize) -> Result {
        ensure!(self.rank() >= rank, self.name, "rank {rank} or more", self);
        Ok(())
    }

    pub fn expect_shape(&self, shape: &[usize]) -> Result {
        ensure!(layout::same(self.shape(), shape), self.name, "shape {shape:?}", self);
        Ok(())
    }

    pub fn expect_len(&self, len: usize) -> Result {
        ensure!(self.len() == len, self.name, "{len} element(s)", self);
        Ok(())
    }

    pub fn expect_dtype(&self, dtype: DType) -> Result {
        ensure!(self.dtype == dtype, self.name, "the type {dtype:?}", self);
        Ok(())
    }

    #[inline]
    pub fn expect_class(&self, class: Class) -> Result {
        ensure!(class.contains(self.dtype), self.name, "{class}", self);
        Ok(())
    }

    pub fn expect_broadcasts_to(&self, shape: &[usize]) -> Result {
        ensure!(self.layout.broadcasts_to(shape), self.name, "a shape that broadcasts to {shape:?}", self);
        Ok(())
    }

    /// The address of the element `offset` positions from the first. Every access starts here.
    #[inline]
    pub(super) fn address(&self, offset: isize) -> *mut u8 {
        assert!(!self.is_placeholder(), "a placeholder has no elements");
        self.base.wrapping_offset((self.layout.offset() + offset) * self.dtype.width() as isize)
    }

    #[inline]
    pub(super) fn lies_as_slice<T: Element>(&self) -> bool {
        self.dtype == T::DTYPE && !self.is_empty() && self.layout.is_dense(Order::C) && !self.is_placeholder()
    }

    /// The whole of a matrix.
    pub(super) fn block<T>(&self) -> Block<T> {
        assert!(self.rank() == 2 && size_of::<T>() == self.dtype.width(), "{self:?} is no such matrix");
        let stride = |axis: usize| if self.shape()[axis] == 1 { 1 } else { self.layout.strides()[axis] };
        Block { start: self.address(0).cast(), row_stride: stride(0), column_stride: stride(1) }
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> Range<usize> {
        let Range { start, end } = self.layout.extent();
        let address = |position: isize| self.base.addr().wrapping_add_signed(position * self.dtype.width() as isize);
        address(start)..address(end)
    }

    /// Whether they might share a byte. In doubt, they do.
    #[inline]
    pub(super) fn may_overlap(&self, other: &Self) -> bool {
        self.may_touch(&other.bytes())
    }

    #[inline(always)]
    pub(super) fn may_touch(&self, bytes: &Range<usize>) -> bool {
        let own = self.bytes();
        own.start.max(bytes.start) < own.end.min(bytes.end)
    }

    /// Whether each index reaches the same bytes in both.
    #[inline]
    pub fn coincides_with(&self, other: &Self) -> bool {
        !(self.is_placeholder() || other.is_placeholder())
            && self.address(0) == other.address(0)
            && self.dtype.width() == other.dtype.width()
            && self.layout.steps_like(&other.layout)
    }
}

impl fmt::Debug for View {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.spec().fmt(formatter)
    }
}
