//! Large blocks straight from the kernel, already zeroed.
//!
//! Touching fresh 4 KiB pages costs more than most arithmetic on them. So every mapping is aligned for huge pages, and
//! blocks of up to a few of them are cut from a mapping that they share.

use std::ptr::{self, NonNull};
use std::sync::{Mutex, PoisonError};

/// Smaller blocks could use up the mappings that a process may have.
pub const SMALLEST: usize = 128 << 10;

const HUGE_PAGE: usize = 2 << 20;
const SHARED_BYTES: usize = 16 * HUGE_PAGE;

/// The address and the size of what is left of the shared mapping.
static REST: Mutex<(usize, usize)> = Mutex::new((0, 0));

fn whole_pages(bytes: usize) -> Option<usize> {
    // SAFETY: this only reads a constant.
    bytes.checked_next_multiple_of(unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize)
}

pub fn map(bytes: usize) -> Option<NonNull<u8>> {
    let bytes = whole_pages(bytes)?;
    if bytes >= SHARED_BYTES / 8 {
        return map_aligned(bytes);
    }
    let mut rest = REST.lock().unwrap_or_else(PoisonError::into_inner);
    if rest.1 < bytes {
        let fresh = (map_aligned(SHARED_BYTES)?.as_ptr().expose_provenance(), SHARED_BYTES);
        let (address, left) = std::mem::replace(&mut *rest, fresh);
        // SAFETY: no block was cut from this range, and now none will be.
        unsafe { unmap(ptr::with_exposed_provenance_mut(address), left) };
    }
    let block = ptr::with_exposed_provenance_mut(rest.0);
    *rest = (rest.0 + bytes, rest.1 - bytes);
    NonNull::new(block)
}

/// # Safety
/// The pages of this range came from [`map`], and are not used again.
pub unsafe fn unmap(start: *mut u8, bytes: usize) {
    if bytes > 0 {
        // SAFETY: the caller's promise.
        unsafe { libc::munmap(start.cast(), bytes) };
    }
}

/// For a whole number of pages.
fn map_aligned(bytes: usize) -> Option<NonNull<u8>> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: a new anonymous mapping affects no existing memory.
    let start = unsafe { libc::mmap(ptr::null_mut(), bytes.checked_add(HUGE_PAGE)?, access, flags, -1, 0) };
    if start == libc::MAP_FAILED {
        return None;
    }
    let head = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
    let block = start.cast::<u8>().wrapping_add(head);
    // SAFETY: all three ranges lie in the mapping above, and the two that go are outside the block.
    unsafe {
        unmap(start.cast(), head);
        unmap(block.add(bytes), HUGE_PAGE - head);
        #[cfg(target_os = "linux")]
        libc::madvise(block.cast(), bytes, libc::MADV_HUGEPAGE);
    }
    NonNull::new(block)
}
