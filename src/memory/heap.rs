//! The allocator behind arrays and scratch space. It counts what is live, and recycles large blocks, whose pages
//! would otherwise be faulted in and zeroed again. Where the system allows, freed blocks are joined and cut anew, so
//! a program whose sizes change needs no fresh memory for that.

use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::pages::{self, DIVISIBLE, LARGE};
use super::spans::Spans;

/// A cache line, and enough for any vector.
pub const ALIGNMENT: usize = 64;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static CACHE: Mutex<Cache> = Mutex::new(Cache { free: Spans::new(), limit: 256 << 20 });

struct Cache {
    free: Spans,
    limit: usize,
}

impl Cache {
    fn lock() -> MutexGuard<'static, Self> {
        CACHE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&mut self, size: usize) -> Option<NonNull<u8>> {
        if !DIVISIBLE && self.free.shortest_from(size) != Some(size) {
            return None;
        }
        NonNull::new(ptr::with_exposed_provenance_mut(self.free.take(size)?.start))
    }

    fn keep(&mut self, block: NonNull<u8>, size: usize) {
        let start = block.as_ptr().expose_provenance();
        let span = if DIVISIBLE { self.free.absorb_neighbours(start..start + size) } else { start..start + size };
        self.free.add(span);
        self.shrink_to(self.limit);
    }

    /// The shortest ranges go first, as they serve the fewest requests.
    fn shrink_to(&mut self, bytes: usize) {
        while self.free.bytes() > bytes
            && let Some(shortest) = self.free.shortest_from(0)
        {
            let excess = (self.free.bytes() - bytes).max(LARGE);
            let size = pages::rounded(excess).filter(|&excess| DIVISIBLE && excess < shortest).unwrap_or(shortest);
            let Some(block) = self.take(size) else { return };
            // SAFETY: this is a whole block, or whole pages of divisible ones, and has just left its only owner.
            unsafe { pages::release_large(block, size) };
        }
    }
}

/// A block aligned to 16 bytes, and from 1 KiB on to [`ALIGNMENT`], or nothing if the system has no such block.
pub fn allocate(bytes: usize, zeroed: bool) -> Option<NonNull<u8>> {
    let attempt = || if bytes < LARGE { pages::obtain(bytes, zeroed) } else { allocate_large(bytes, zeroed) };
    let block = attempt().or_else(|| {
        Cache::lock().shrink_to(0);
        attempt()
    })?;
    LIVE.fetch_add(bytes, Relaxed);
    Some(block)
}

fn allocate_large(bytes: usize, zeroed: bool) -> Option<NonNull<u8>> {
    let size = pages::rounded(bytes)?;
    let Some(block) = Cache::lock().take(size) else { return pages::obtain_large(size, zeroed) };
    if zeroed {
        // SAFETY: the block holds at least `bytes`, and is now ours.
        unsafe { block.write_bytes(0, bytes) };
    }
    Some(block)
}

/// # Safety
/// `block` came from [`allocate`] with this size, and is not used again.
pub unsafe fn free(block: NonNull<u8>, bytes: usize) {
    LIVE.fetch_sub(bytes, Relaxed);
    if bytes < LARGE {
        // SAFETY: the caller gives up the block, which was obtained with this size.
        return unsafe { pages::release(block, bytes) };
    }
    let Some(size) = pages::rounded(bytes) else { return };
    let mut cache = Cache::lock();
    if size <= cache.limit {
        return cache.keep(block, size);
    }
    drop(cache);
    // SAFETY: as above.
    unsafe { pages::release_large(block, size) }
}

pub fn live_bytes() -> usize {
    LIVE.load(Relaxed)
}

pub fn cached_bytes() -> usize {
    Cache::lock().free.bytes()
}

pub fn set_cache_limit(bytes: usize) {
    let mut cache = Cache::lock();
    cache.limit = bytes;
    cache.shrink_to(bytes);
}
