//! Space for tiles and packed blocks, kept between calls so that it stays in the CPU's cache.
//!
//! It belongs to no thread: each returns to the slot that it last had, and moves on only if that is taken. So busy
//! threads settle on a slot each, idle ones hold nothing, and any thread can free what is not in use.

use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bytemuck::Pod;

use super::{ALIGNMENT, Buffer};
use crate::error::Result;

static SLOTS: [Slot; 512] = [const { Slot::new() }; _];

thread_local! {
    /// One for each depth of nested calls, so that a nested call need not search among other threads' slots.
    static LAST_SLOTS: [Cell<usize>; 4] = const { [const { Cell::new(0) }; _] };
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

#[derive(Default)]
struct Space {
    buffer: Option<Buffer<u8>>,
    used_lately: bool,
}

impl Space {
    fn lend<T: Pod>(&mut self, len: usize) -> Result<&mut [T]> {
        let bytes = len * size_of::<T>();
        let buffer = self.buffer.take().filter(|kept| kept.len() >= bytes).map_or_else(|| Buffer::dirty(bytes), Ok)?;
        self.used_lately = true;
        Ok(bytemuck::cast_slice_mut(&mut self.buffer.insert(buffer)[..bytes]))
    }
}

/// A lock that nobody waits for, on cache lines of its own. It takes half the atomic instructions of a `Mutex`, which
/// shows in the smallest ops.
#[repr(align(128))]
struct Slot {
    taken: AtomicBool,
    space: UnsafeCell<Space>,
}

// SAFETY: the space is `Send`, and is reached only through the slot's one `Lease`.
unsafe impl Sync for Slot {}

impl Slot {
    const fn new() -> Self {
        Self { taken: AtomicBool::new(false), space: UnsafeCell::new(Space { buffer: None, used_lately: false }) }
    }

    fn lease(&self) -> Option<Lease<'_>> {
        self.taken.compare_exchange(false, true, Acquire, Relaxed).ok().map(|_| Lease(self))
    }
}

struct Lease<'a>(&'a Slot);

impl Lease<'_> {
    fn space(&mut self) -> &mut Space {
        // SAFETY: `taken` admits one lease at a time, and that is borrowed exclusively.
        unsafe { &mut *self.0.space.get() }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.0.taken.store(false, Release);
    }
}

/// Lends `len` dirty elements. For tiles and packed blocks, whose size is bounded; use a [`Buffer`] for the rest.
pub fn with_scratch<T: Pod, R>(len: usize, body: impl FnOnce(&mut [T]) -> Result<R>) -> Result<R> {
    let depth = DEPTH.get();
    let mut lease = LAST_SLOTS.with(|last| lease_any(&last[depth % last.len()]));
    let mut spare = Space::default();
    let space = lease.as_mut().map_or(&mut spare, Lease::space).lend(len)?;
    // After a panic the depth stays raised, which only changes the slots that this thread tries first.
    DEPTH.set(depth.wrapping_add(1));
    let result = body(space);
    DEPTH.set(depth);
    result
}

/// [`with_scratch`] for several slices, each of which starts on a cache line.
pub fn with_scratches<T: Pod, R, const N: usize>(
    lens: [usize; N],
    body: impl FnOnce([&mut [T]; N]) -> Result<R>,
) -> Result<R> {
    let rounded = |len: usize| len.next_multiple_of(ALIGNMENT / size_of::<T>());
    with_scratch(lens.into_iter().map(rounded).sum(), |mut rest| {
        body(lens.map(|len| &mut rest.split_off_mut(..rounded(len)).expect("the lengths were added up")[..len]))
    })
}

fn lease_any(last: &Cell<usize>) -> Option<Lease<'static>> {
    SLOTS[last.get()].lease().or_else(|| {
        let (index, lease) = SLOTS.iter().enumerate().find_map(|(index, slot)| Some((index, slot.lease()?)))?;
        last.set(index);
        Some(lease)
    })
}

/// Frees all space that is not lent out.
pub fn release_all() {
    for mut lease in SLOTS.iter().filter_map(Slot::lease) {
        *lease.space() = Space::default();
    }
}

/// Frees the space that was not lent out since the last call.
pub fn release_unused() {
    for mut lease in SLOTS.iter().filter_map(Slot::lease) {
        let space = lease.space();
        if !std::mem::take(&mut space.used_lately) {
            space.buffer = None;
        }
    }
}
