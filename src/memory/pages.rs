//! Memory from the system.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use super::ALIGNMENT;

/// From this size on, blocks come straight from the kernel, already zeroed.
#[cfg(unix)]
const MAPPED_FROM: usize = 128 << 10;

/// `malloc` is several times quicker than its aligned form, which only repays that for longer loops.
fn alignment(bytes: usize) -> usize {
    if bytes < 1024 { 16 } else { ALIGNMENT }
}

/// `bytes` of memory, which is not 0.
pub fn obtain(bytes: usize, zeroed: bool) -> Option<NonNull<u8>> {
    #[cfg(unix)]
    if bytes >= MAPPED_FROM {
        return map(bytes);
    }
    let layout = Layout::from_size_align(bytes, alignment(bytes)).ok()?;
    // SAFETY: the size is not 0.
    NonNull::new(unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } })
}

/// # Safety
/// `block` came from [`obtain`] with this size, and is not used again.
pub unsafe fn release(block: NonNull<u8>, bytes: usize) {
    #[cfg(unix)]
    if bytes >= MAPPED_FROM {
        // SAFETY: `map` returned exactly this range.
        unsafe { libc::munmap(block.as_ptr().cast(), bytes) };
        return;
    }
    // SAFETY: `obtain` checked this layout and allocated with it.
    unsafe { alloc::dealloc(block.as_ptr(), Layout::from_size_align_unchecked(bytes, alignment(bytes))) }
}

/// Touching fresh 4 KiB pages costs more than most arithmetic on them, so large blocks are aligned for huge pages.
#[cfg(unix)]
fn map(bytes: usize) -> Option<NonNull<u8>> {
    const HUGE_PAGE: usize = 2 << 20;
    let slack = if cfg!(target_os = "linux") && bytes >= HUGE_PAGE { HUGE_PAGE } else { 0 };
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: a new anonymous mapping affects no existing memory.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes.checked_add(slack)?, access, flags, -1, 0) };
    if start == libc::MAP_FAILED {
        return None;
    }
    let head = if slack == 0 { 0 } else { start.addr().next_multiple_of(HUGE_PAGE) - start.addr() };
    let block = start.wrapping_byte_add(head);
    #[cfg(target_os = "linux")]
    if slack != 0 {
        // SAFETY: all three ranges lie in the mapping above, and the two that go are outside the block, whose size
        // class makes it a whole number of pages.
        unsafe {
            libc::munmap(start, head);
            libc::munmap(block.byte_add(bytes), slack - head);
            libc::madvise(block, bytes, libc::MADV_HUGEPAGE);
        }
    }
    NonNull::new(block.cast())
}
