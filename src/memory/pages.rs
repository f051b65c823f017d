//! Memory from the system.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use super::ALIGNMENT;
#[cfg(unix)]
use super::anonymous;

/// The system's allocator recycles smaller blocks well by itself.
pub const LARGE: usize = 16 << 10;

/// Whether large blocks may be cut and joined at whole pages before they are released.
pub const DIVISIBLE: bool = cfg!(unix);

/// Whether a block is given whole pages of its own.
pub fn is_large(bytes: usize) -> bool {
    #[cfg(unix)]
    return bytes >= LARGE && fills_pages(bytes, anonymous::page_bytes());
    #[cfg(not(unix))]
    return bytes >= LARGE;
}

/// Rounding up then adds at most a quarter to what is counted, also where a page has 16 or 64 KiB.
#[cfg(unix)]
fn fills_pages(bytes: usize, page_bytes: usize) -> bool {
    bytes >= 4 * page_bytes
}

/// The size in which a large block is obtained and released.
#[cfg(unix)]
pub fn rounded(bytes: usize) -> Option<usize> {
    bytes.checked_next_multiple_of(anonymous::page_bytes())
}

/// The size in which a large block is obtained and released: up to an eighth more, so that similar ones are alike.
#[cfg(not(unix))]
pub fn rounded(bytes: usize) -> Option<usize> {
    bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 3))
}

/// Always zeroed, so that a large block is initialised however often it is recycled.
#[cfg(unix)]
pub fn obtain_large(bytes: usize, _zeroed: bool) -> Option<NonNull<u8>> {
    NonNull::new(std::ptr::with_exposed_provenance_mut(anonymous::obtain(bytes)?.start))
}

/// # Safety
/// These whole pages came from [`obtain_large`], and are not used again.
#[cfg(unix)]
pub unsafe fn release_large(block: NonNull<u8>, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { anonymous::release(block.addr().get()..block.addr().get() + bytes) }
}

/// Always zeroed, so that a large block is initialised however often it is recycled.
#[cfg(not(unix))]
pub fn obtain_large(bytes: usize, _zeroed: bool) -> Option<NonNull<u8>> {
    obtain(bytes, true)
}

#[cfg(not(unix))]
pub use self::release as release_large;

/// `malloc` is several times quicker than its aligned form, which only repays that for longer loops.
fn alignment(bytes: usize) -> usize {
    if bytes < 1024 { 16 } else { ALIGNMENT }
}

/// From the system's allocator.
pub fn obtain(bytes: usize, zeroed: bool) -> Option<NonNull<u8>> {
    let layout = Layout::from_size_align(bytes.max(1), alignment(bytes)).ok()?;
    // SAFETY: the size is not 0.
    NonNull::new(unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } })
}

/// # Safety
/// `block` came from [`obtain`] with this size, and is not used again.
pub unsafe fn release(block: NonNull<u8>, bytes: usize) {
    // SAFETY: `obtain` checked this layout and allocated with it.
    unsafe { alloc::dealloc(block.as_ptr(), Layout::from_size_align_unchecked(bytes.max(1), alignment(bytes))) }
}

/// Returns the free pages of the system's allocator. Others do so by themselves, but glibc's only at the end of a heap.
pub fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this touches only memory that is free, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::{LARGE, fills_pages};

    #[test]
    fn whole_pages_waste_at_most_a_quarter_at_any_page_size() {
        for page in [4 << 10, 16 << 10, 64 << 10] {
            let mut large = (LARGE..1 << 20).step_by(509).filter(|&bytes| fills_pages(bytes, page)).peekable();
            assert!(large.peek().is_some());
            assert!(large.all(|bytes| bytes.next_multiple_of(page) <= bytes + bytes / 4));
        }
    }
}
