//! Zeroed pages straight from the kernel. Any run of them can be given back, whichever calls handed it out.
//!
//! Touching fresh 4 KiB pages costs more than most arithmetic on them, so they are cut from mappings of huge pages.

use std::collections::BTreeSet;
use std::ptr;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use super::spans::{Span, Spans};

const HUGE_PAGE: usize = 2 << 20;
const SMALLEST_MAPPING: usize = 16 * HUGE_PAGE;

struct Mappings {
    /// Mapped, but zero and as a rule not backed by memory.
    unused: Spans,
    /// The starts of the huge pages of which a part was given back. Linux is told not to keep those huge, or its
    /// `khugepaged` would fill the holes again, even while the process is idle.
    with_holes: BTreeSet<usize>,
}

impl Mappings {
    fn lock() -> MutexGuard<'static, Self> {
        static MAPPINGS: Mutex<Mappings> = Mutex::new(Mappings { unused: Spans::new(), with_holes: BTreeSet::new() });
        MAPPINGS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&mut self, bytes: usize) -> Option<Span> {
        let span = self.unused.take(bytes)?;
        let is_filled = |&page: &usize| !self.unused.overlaps(page..page + HUGE_PAGE);
        for page in self.with_holes.extract_if(huge_page_of(span.start)..span.end, is_filled) {
            advise_huge_pages(page..page + HUGE_PAGE, true);
        }
        Some(span)
    }

    /// Keeps `rest` mapped, and frees the memory of the part that lies in `released`.
    ///
    /// # Safety
    /// The pages of `rest` are ours, and not in use.
    unsafe fn keep_mapped(&mut self, rest: Span, released: &Span) {
        let hole = rest.start.max(released.start)..rest.end.min(released.end);
        self.unused.add(rest);
        if hole.is_empty() {
            return;
        }
        for page in (huge_page_of(hole.start)..hole.end).step_by(HUGE_PAGE) {
            if cfg!(target_os = "linux") && self.with_holes.insert(page) {
                advise_huge_pages(page..page + HUGE_PAGE, false);
            }
        }
        // SAFETY: the hole lies in `rest`.
        unsafe { clear(hole) };
    }
}

fn huge_page_of(address: usize) -> usize {
    address - address % HUGE_PAGE
}

pub fn page_bytes() -> usize {
    // SAFETY: this only reads a constant.
    static BYTES: LazyLock<usize> = LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize);
    *BYTES
}

/// `bytes` is a whole number of pages.
pub fn obtain(bytes: usize) -> Option<Span> {
    let mut mappings = Mappings::lock();
    mappings.take(bytes).or_else(|| {
        let fresh = map(bytes.checked_next_multiple_of(HUGE_PAGE)?.max(SMALLEST_MAPPING))?;
        let joined = mappings.unused.absorb_neighbours(fresh);
        mappings.unused.add(joined);
        mappings.take(bytes)
    })
}

/// # Safety
/// These whole pages came from [`obtain`], and are not used again.
pub unsafe fn release(span: Span) {
    let mut mappings = Mappings::lock();
    let joined = mappings.unused.absorb_neighbours(span.clone());
    let gone = worth_unmapping(&joined);
    mappings.with_holes.extract_if(gone.clone(), |_| true).for_each(drop);
    // SAFETY: the caller gives up `span`, and its neighbours were unused.
    unsafe {
        mappings.keep_mapped(joined.start..gone.start, &span);
        mappings.keep_mapped(gone.end..joined.end, &span);
        unmap(gone);
    }
}

/// Each gap splits a mapping, and a process may have only so many, so short ranges stay mapped. On Linux only whole
/// huge pages go, so that advice about one never reaches a stranger's memory.
fn worth_unmapping(unused: &Span) -> Span {
    let whole_pages = unused.start.next_multiple_of(HUGE_PAGE)..huge_page_of(unused.end);
    let span = if cfg!(target_os = "linux") { whole_pages } else { unused.clone() };
    if span.len() >= HUGE_PAGE { span } else { unused.end..unused.end }
}

/// For a whole number of huge pages.
fn map(bytes: usize) -> Option<Span> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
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
    }
    advise_huge_pages(start..start + bytes, true);
    Some(start..start + bytes)
}

#[cfg(target_os = "linux")]
fn advise_huge_pages(span: Span, wanted: bool) {
    let advice = if wanted { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
    // SAFETY: this advice changes neither what memory holds nor who may use it.
    unsafe { libc::madvise(ptr::with_exposed_provenance_mut(span.start), span.len(), advice) };
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: Span, _: bool) {}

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
