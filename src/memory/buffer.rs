//! Owned, typed memory.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Pod;

use super::{heap, pages};
use crate::error::{Error, Result};

/// A boxed slice of plain values, from the recycling allocator.
pub struct Buffer<T: Pod> {
    start: NonNull<T>,
    len: usize,
}

// SAFETY: a buffer owns its elements, as a box does.
unsafe impl<T: Pod + Send> Send for Buffer<T> {}
// SAFETY: a shared buffer only lends its elements for reading.
unsafe impl<T: Pod + Sync> Sync for Buffer<T> {}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        Self::allocate(len, true)
    }

    /// For elements that will all be overwritten: they start as whatever the block held before.
    pub fn dirty(len: usize) -> Result<Self> {
        // A large block was zero when it came from the system. A small one would be uninitialised, as no slice may be.
        Self::allocate(len, !pages::is_large(len.saturating_mul(size_of::<T>())))
    }

    pub fn filled(len: usize, value: T) -> Result<Self> {
        let mut buffer = Self::dirty(len)?;
        buffer.fill(value);
        Ok(buffer)
    }

    fn allocate(len: usize, zeroed: bool) -> Result<Self> {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 16) };
        let bytes = len.saturating_mul(size_of::<T>());
        let start = heap::allocate(bytes, zeroed).ok_or(Error::OutOfMemory(bytes))?;
        Ok(Self { start: start.cast(), len })
    }

    /// The address of the elements, which stays valid when the buffer moves.
    pub fn address(&self) -> *mut T {
        self.start.as_ptr()
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the block is aligned, holds `len` initialised elements, and any bits are a valid `T`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T: Pod> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this size, and the buffer ends here.
        unsafe { heap::free(self.start.cast(), self.len * size_of::<T>()) }
    }
}
