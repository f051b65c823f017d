//! Zeroed pages straight from the kernel. Any run of them can be given back, whichever calls handed it out.
//!
//! Touching fresh 4 KiB pages costs more than most arithmetic on them, so they are cut from mappings of huge pages.

use std::ptr;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use super::spans::{Span, Spans};

const HUGE_PAGE: usize = 2 << 20;
const SMALLEST_MAPPING: usize = 16 * HUGE_PAGE;

/// Mapped, but zero and as a rule not backed by memory.
fn unused() -> MutexGuard<'static, Spans> {
    static UNUSED: Mutex<Spans> = Mutex::new(Spans::new());
    UNUSED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn page_bytes() -> usize {
    // SAFETY: this only reads a constant.
    static BYTES: LazyLock<usize> = LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize);
    *BYTES
}

/// `bytes` is a whole number of pages.
pub fn obtain(bytes: usize) -> Option<Span> {
    let mut unused = unused();
    unused.take(bytes).or_else(|| {
        let fresh = map(bytes.checked_next_multiple_of(HUGE_PAGE)?.max(SMALLEST_MAPPING))?;
        let joined = unused.absorb_neighbours(fresh);
        unused.add(joined);
        unused.take(bytes)
    })
}

/// # Safety
/// These whole pages came from [`obtain`], and are not used again.
pub unsafe fn release(span: Span) {
    let mut unused = unused();
    let joined = unused.absorb_neighbours(span.clone());
    // SAFETY: the caller gives up `span`, and its neighbours were unused.
    unsafe {
        // Each hole splits a mapping, and a process may have only so many. So small ones stay mapped.
        if joined.len() >= HUGE_PAGE {
            return unmap(joined);
        }
        clear(span);
    }
    unused.add(joined);
}

/// For a whole number of huge pages.
fn map(bytes: usize) -> Option<Span> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: a new anonymous mapping affects no existing memory.
    let mapping = unsafe { libc::mmap(ptr::null_mut(), bytes.checked_add(HUGE_PAGE)?, access, flags, -1, 0) };
    if mapping == libc::MAP_FAILED {
        return None;
    }
    // The highest aligned part, as Linux maps downwards: it then touches the one before.
    let first = mapping.expose_provenance();
    let start = (first + 1).next_multiple_of(HUGE_PAGE);
    // SAFETY: all three ranges lie in the mapping above, and the two that go are outside the result.
    unsafe {
        unmap(first..start);
        unmap(start + bytes..first + bytes + HUGE_PAGE);
        #[cfg(target_os = "linux")]
        libc::madvise(mapping.with_addr(start), bytes, libc::MADV_HUGEPAGE);
    }
    Some(start..start + bytes)
}

/// # Safety
/// These pages are ours, and not in use.
unsafe fn unmap(span: Span) {
    if !span.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(span.start), span.len()) };
    }
}

/// Zeroes pages, and on Linux frees their memory unless it is locked.
///
/// # Safety
/// As for [`unmap`].
unsafe fn clear(span: Span) {
    let start = ptr::with_exposed_provenance_mut::<u8>(span.start);
    // SAFETY: the caller's promise.
    unsafe {
        if !cfg!(target_os = "linux") || libc::madvise(start.cast(), span.len(), libc::MADV_DONTNEED) != 0 {
            start.write_bytes(0, span.len());
        }
    }
}
