//! Fallible allocation. Everything whose size depends on an input comes from here, because `Vec` aborts the process
//! when memory runs out.

#[cfg(unix)]
mod anonymous;
mod buffer;
mod heap;
mod mapped;
mod packings;
mod pages;
mod scratch;
mod spans;

pub use buffer::Buffer;
pub use heap::{ALIGNMENT, allocate, cached_bytes, free, live_bytes, reuse, set_cache_limit, trim_cache};
pub use mapped::{map_file, unmap_file};
pub use packings::{Packing, Shelf, drop_all_packings, drop_packings, packed_bytes};
pub use scratch::{with_scratch, with_scratches};

use crate::error::{Error, Result};

/// Gives the system all memory that is only kept for reuse.
pub fn release_all() {
    drop_all_packings();
    scratch::release_all();
    heap::release_all();
}

/// Gives the system the memory that was kept for reuse, but not needed, ever since the last call.
pub fn release_unused() {
    packings::release_unused();
    scratch::release_unused();
    heap::release_unused();
}

/// Makes room for `additional` more elements, so that pushing them cannot abort.
pub fn reserve<T>(vector: &mut Vec<T>, additional: usize) -> Result {
    vector.try_reserve(additional).map_err(|_| Error::OutOfMemory(additional.saturating_mul(size_of::<T>())))
}

/// `Iterator::collect` that fails instead of aborting.
pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    try_collect(items.into_iter().map(Ok))
}

/// [`collect`] that stops at the first error.
pub fn try_collect<T>(items: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let items = items.into_iter();
    let mut vector = Vec::new();
    reserve(&mut vector, items.size_hint().0)?;
    for item in items {
        reserve(&mut vector, 1)?;
        vector.push(item?);
    }
    Ok(vector)
}
