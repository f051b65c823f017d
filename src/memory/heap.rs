//! The allocator behind arrays and scratch space. It counts what is live, and recycles large blocks, whose pages
//! would otherwise be faulted in and zeroed again.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::pages;

/// A cache line, and enough for any vector.
pub const ALIGNMENT: usize = 64;

/// The system allocator recycles smaller blocks well by itself.
pub(super) const RECYCLED_FROM: usize = 16 << 10;

const MAX_CACHED_BLOCKS: usize = 4096;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static CACHE: Mutex<Cache> = Mutex::new(Cache { blocks: VecDeque::new(), bytes: 0, limit: 256 << 20 });

struct Cache {
    /// The oldest first.
    blocks: VecDeque<(NonNull<u8>, usize)>,
    bytes: usize,
    limit: usize,
}

// SAFETY: the cache is the only owner of its blocks, which are plain memory.
unsafe impl Send for Cache {}

impl Cache {
    fn lock() -> MutexGuard<'static, Self> {
        CACHE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The newest block of this size, as it is the likeliest to be in the CPU's cache.
    fn take(&mut self, size: usize) -> Option<NonNull<u8>> {
        let index = self.blocks.iter().rposition(|block| block.1 == size)?;
        self.bytes -= size;
        self.blocks.remove(index).map(|block| block.0)
    }

    fn shrink_to(&mut self, bytes: usize) {
        while (self.bytes > bytes || self.blocks.len() > MAX_CACHED_BLOCKS)
            && let Some((block, size)) = self.blocks.pop_front()
        {
            self.bytes -= size;
            // SAFETY: the block was obtained with this size, and has just left its only owner.
            unsafe { pages::release(block, size) };
        }
    }
}

/// Large sizes are rounded up by at most an eighth, so that similar requests share blocks.
fn size_class(bytes: usize) -> Option<usize> {
    if bytes < RECYCLED_FROM { Some(bytes.max(1)) } else { bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 3)) }
}

/// A block aligned to 16 bytes, and from 1 KiB on to [`ALIGNMENT`], or nothing if the system has no such block.
pub fn allocate(bytes: usize, zeroed: bool) -> Option<NonNull<u8>> {
    let size = size_class(bytes)?;
    let recycled = if size < RECYCLED_FROM { None } else { Cache::lock().take(size) };
    let block = match recycled {
        Some(block) if zeroed => {
            // SAFETY: the block holds at least `bytes`, and is now ours.
            unsafe { block.write_bytes(0, bytes) };
            block
        }
        Some(block) => block,
        None => pages::obtain(size, zeroed).or_else(|| {
            Cache::lock().shrink_to(0);
            pages::obtain(size, zeroed)
        })?,
    };
    LIVE.fetch_add(bytes, Relaxed);
    Some(block)
}

/// # Safety
/// `block` came from [`allocate`] with this size, and is not used again.
pub unsafe fn free(block: NonNull<u8>, bytes: usize) {
    let Some(size) = size_class(bytes) else { return };
    LIVE.fetch_sub(bytes, Relaxed);
    if size >= RECYCLED_FROM {
        let mut cache = Cache::lock();
        let limit = cache.limit;
        if size <= limit && cache.blocks.try_reserve(1).is_ok() {
            cache.blocks.push_back((block, size));
            cache.bytes += size;
            return cache.shrink_to(limit);
        }
    }
    // SAFETY: the caller gives up the block, which was obtained with this size.
    unsafe { pages::release(block, size) }
}

pub fn live_bytes() -> usize {
    LIVE.load(Relaxed)
}

pub fn cached_bytes() -> usize {
    Cache::lock().bytes
}

pub fn set_cache_limit(bytes: usize) {
    let mut cache = Cache::lock();
    cache.limit = bytes;
    cache.shrink_to(bytes);
}
