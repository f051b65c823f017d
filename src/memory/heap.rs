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

/// Trimming walks all of the system allocator's heaps, so it waits until there is this much to gain.
const WORTH_TRIMMING: usize = 8 << 20;

static LIVE_LARGE: AtomicUsize = AtomicUsize::new(0);
static LIVE_SMALL: AtomicUsize = AtomicUsize::new(0);

/// The most that small blocks have held since the last [`release_unused`], and since the last trim.
static RECENT_SMALL_PEAK: AtomicUsize = AtomicUsize::new(0);
static UNTRIMMED_SMALL_PEAK: AtomicUsize = AtomicUsize::new(0);

static CACHE: Mutex<Cache> = Mutex::new(Cache { free: Spans::new(), limit: 256 << 20, unneeded: 0 });

struct Cache {
    free: Spans,
    limit: usize,
    /// The fewest free bytes since the last [`release_unused`].
    unneeded: usize,
}

impl Cache {
    fn lock() -> MutexGuard<'static, Self> {
        CACHE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&mut self, size: usize) -> Option<NonNull<u8>> {
        if !DIVISIBLE && self.free.shortest_from(size) != Some(size) {
            return None;
        }
        let span = self.free.take(size)?;
        self.unneeded = self.unneeded.min(self.free.bytes());
        NonNull::new(ptr::with_exposed_provenance_mut(span.start))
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
    let attempt = || if pages::is_large(bytes) { allocate_large(bytes, zeroed) } else { allocate_small(bytes, zeroed) };
    attempt().or_else(|| {
        trim_cache(0);
        attempt()
    })
}

/// A dirty block as from [`allocate`], or nothing if that would take fresh pages, which are zero at no cost.
pub fn reuse(bytes: usize) -> Option<NonNull<u8>> {
    if pages::is_large(bytes) { take_cached(bytes) } else { allocate_small(bytes, false) }
}

fn allocate_small(bytes: usize, zeroed: bool) -> Option<NonNull<u8>> {
    let block = pages::obtain(bytes, zeroed)?;
    let live = LIVE_SMALL.fetch_add(bytes, Relaxed) + bytes;
    if live > RECENT_SMALL_PEAK.load(Relaxed) {
        RECENT_SMALL_PEAK.fetch_max(live, Relaxed);
    }
    Some(block)
}

fn allocate_large(bytes: usize, zeroed: bool) -> Option<NonNull<u8>> {
    let Some(block) = take_cached(bytes) else {
        let fresh = pages::obtain_large(pages::rounded(bytes)?, zeroed)?;
        LIVE_LARGE.fetch_add(bytes, Relaxed);
        return Some(fresh);
    };
    if zeroed {
        // SAFETY: the block holds at least `bytes`, and is now ours.
        unsafe { block.write_bytes(0, bytes) };
    }
    Some(block)
}

fn take_cached(bytes: usize) -> Option<NonNull<u8>> {
    let block = Cache::lock().take(pages::rounded(bytes)?)?;
    LIVE_LARGE.fetch_add(bytes, Relaxed);
    Some(block)
}

/// # Safety
/// `block` came from [`allocate`] or [`reuse`] with this size, and is not used again.
pub unsafe fn free(block: NonNull<u8>, bytes: usize) {
    if !pages::is_large(bytes) {
        LIVE_SMALL.fetch_sub(bytes, Relaxed);
        // SAFETY: the caller gives up the block, which was obtained with this size.
        return unsafe { pages::release(block, bytes) };
    }
    LIVE_LARGE.fetch_sub(bytes, Relaxed);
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
    LIVE_LARGE.load(Relaxed) + LIVE_SMALL.load(Relaxed)
}

pub fn cached_bytes() -> usize {
    Cache::lock().free.bytes()
}

pub(super) fn cache_limit() -> usize {
    Cache::lock().limit
}

pub fn set_cache_limit(bytes: usize) {
    let mut cache = Cache::lock();
    cache.limit = bytes;
    cache.shrink_to(bytes);
}

/// Releases the cached bytes beyond these, this once.
pub fn trim_cache(bytes: usize) {
    Cache::lock().shrink_to(bytes);
}

pub fn release_all() {
    trim_cache(0);
    trim_small(LIVE_SMALL.load(Relaxed));
}

/// Releases as many bytes as were free throughout the time since the last call.
pub fn release_unused() {
    let mut cache = Cache::lock();
    let needed = cache.free.bytes() - cache.unneeded;
    cache.shrink_to(needed);
    cache.unneeded = cache.free.bytes();
    drop(cache);
    trim_small(RECENT_SMALL_PEAK.load(Relaxed));
}

/// Trims the system's allocator, if small blocks once held much more than they need now.
fn trim_small(needed: usize) {
    let recent = RECENT_SMALL_PEAK.swap(LIVE_SMALL.load(Relaxed), Relaxed);
    if UNTRIMMED_SMALL_PEAK.fetch_max(recent, Relaxed).max(recent) >= needed + WORTH_TRIMMING {
        UNTRIMMED_SMALL_PEAK.store(needed, Relaxed);
        pages::trim();
    }
}
