//! Packed copies of weights, kept from one call to the next.
//!
//! Java names a buffer by an id and a version, which changes with every write. The packings of one buffer at one
//! version stand on a [`Shelf`]. Another version gets a new shelf, so a packing can be lost but never stale.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smallvec::SmallVec;

use super::heap;
use crate::error::Result;

/// Winograd's method takes the most room: five times that of the weights.
const MOST_PER_BUFFER_BYTE: usize = 8;
/// All shelves together hold at most this many times what the allocator may cache.
const MOST_PER_CACHE_BYTE: usize = 4;
/// A buffer with more views in use than this holds data rather than weights.
const MOST_KEYS: usize = 4096;

static SHELVES: Mutex<BTreeMap<i64, Arc<Shelf>>> = Mutex::new(BTreeMap::new());
static KEPT_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Says which view of the buffer was packed, and how.
pub type PackingKey = (&'static str, SmallVec<[isize; 12]>);

pub trait Packing: Any + Send + Sync {
    fn bytes(&self) -> usize;
}

/// The packings of one buffer at one version.
pub struct Shelf {
    /// 0 for constants.
    id: i64,
    version: i64,
    room: usize,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    by_key: HashMap<PackingKey, Entry>,
    bytes: usize,
    used_lately: bool,
}

enum Entry {
    /// Weights that are being trained get no further, and so take no room.
    AskedOnce,
    Kept(Arc<dyn Any + Send + Sync>),
    /// There was no room, so it is not packed again just to be kept.
    Refused,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shelf {
    /// A shelf that its holder keeps for constants of this size.
    pub fn for_constants(bytes: usize) -> Self {
        Self { id: 0, version: 0, room: bytes.saturating_mul(MOST_PER_BUFFER_BYTE), entries: Mutex::default() }
    }

    /// The shelf for one of Java's buffers, of this size.
    pub fn of(id: i64, version: i64, bytes: usize) -> Arc<Self> {
        let mut shelves = lock(&SHELVES);
        if let Some(shelf) = shelves.get(&id).filter(|shelf| shelf.version == version) {
            return Arc::clone(shelf);
        }
        let shelf = Arc::new(Self { id, version, ..Self::for_constants(bytes) });
        let _outdated = shelves.insert(id, Arc::clone(&shelf));
        drop(shelves);
        shelf
    }

    /// The id and the version of the buffer, if it is one of Java's.
    pub fn content(&self) -> Option<[i64; 2]> {
        (self.id != 0).then_some([self.id, self.version])
    }

    /// The packing for this key, made by `pack` when it is asked for again. `None` if it is not worth keeping, or if
    /// there is no room for its `bytes`, which are an estimate.
    pub fn keep<P: Packing>(&self, key: PackingKey, bytes: usize, pack: impl FnOnce() -> Result<P>) -> Option<Arc<P>> {
        // Held while packing, so that other threads wait for this copy instead of making their own.
        let mut entries = lock(&self.entries);
        entries.used_lately = true;
        match entries.by_key.get(&key) {
            Some(Entry::AskedOnce) => {}
            Some(Entry::Kept(packing)) => return Arc::clone(packing).downcast().ok(),
            Some(Entry::Refused) => return None,
            None => {
                if entries.by_key.len() < MOST_KEYS {
                    entries.by_key.insert(key, Entry::AskedOnce);
                }
                return None;
            }
        }
        let most = heap::cache_limit().saturating_mul(MOST_PER_CACHE_BYTE);
        let fits = entries.bytes + bytes <= self.room && packed_bytes() + bytes <= most;
        // A packing only saves time, so the op goes on without one if memory is short.
        let Some(packing) = fits.then(pack).and_then(Result::ok).map(Arc::new) else {
            entries.by_key.insert(key, Entry::Refused);
            return None;
        };
        entries.bytes += packing.bytes();
        KEPT_BYTES.fetch_add(packing.bytes(), Relaxed);
        entries.by_key.insert(key, Entry::Kept(packing.clone()));
        Some(packing)
    }
}

impl Drop for Entries {
    fn drop(&mut self) {
        KEPT_BYTES.fetch_sub(self.bytes, Relaxed);
    }
}

pub fn packed_bytes() -> usize {
    KEPT_BYTES.load(Relaxed)
}

/// Frees a buffer's packings, once the ops that use them have ended.
pub fn drop_packings(id: i64) {
    let _shelf = lock(&SHELVES).remove(&id);
}

pub fn drop_all_packings() {
    let _shelves = std::mem::take(&mut *lock(&SHELVES));
}

/// Frees the packings of the buffers that no op has used since the last call.
pub(super) fn release_unused() {
    let is_used = |shelf: &Shelf| shelf.entries.try_lock().map_or(true, |mut own| std::mem::take(&mut own.used_lately));
    lock(&SHELVES).retain(|_, shelf| is_used(shelf));
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Stamp(i64);

    impl Packing for Stamp {
        fn bytes(&self) -> usize {
            100
        }
    }

    fn ask(shelf: &Shelf, view: isize, stamp: i64) -> Option<i64> {
        shelf.keep(("test", [view][..].into()), 100, || Ok(Stamp(stamp))).map(|packing| packing.0)
    }

    #[test]
    fn packs_at_the_second_request_and_anew_for_another_version() {
        let stamps = [(1, 10), (1, 11), (1, 12), (2, 13), (2, 14)];
        let answers = stamps.map(|(version, stamp)| ask(&Shelf::of(-1, version, 100), 0, stamp));
        assert_eq!(answers, [None, Some(11), Some(11), None, Some(14)]);
    }

    #[test]
    fn a_dropped_buffer_loses_its_packings() {
        let shelf = || Shelf::of(-2, 1, 100);
        assert_eq!([ask(&shelf(), 0, 1), ask(&shelf(), 0, 2)], [None, Some(2)]);
        drop_packings(-2);
        assert_eq!(ask(&shelf(), 0, 3), None);
    }

    #[test]
    fn overlapping_views_cannot_fill_the_memory() {
        let shelf = Shelf::of(-3, 1, 100);
        let kept = (0..50).filter(|&view| ask(&shelf, view, 0).or(ask(&shelf, view, 0)).is_some());
        assert_eq!(kept.count(), MOST_PER_BUFFER_BYTE);
    }
}
