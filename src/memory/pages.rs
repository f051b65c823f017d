//! Memory from the system.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use super::ALIGNMENT;
#[cfg(unix)]
use super::anonymous;

/// `malloc` is several times quicker than its aligned form, which only repays that for longer loops.
fn alignment(bytes: usize) -> usize {
    if bytes < 1024 { 16 } else { ALIGNMENT }
}

/// `bytes` of memory, which is not 0.
pub fn obtain(bytes: usize, zeroed: bool) -> Option<NonNull<u8>> {
    #[cfg(unix)]
    if bytes >= anonymous::SMALLEST {
        return anonymous::map(bytes);
    }
    let layout = Layout::from_size_align(bytes, alignment(bytes)).ok()?;
    // SAFETY: the size is not 0.
    NonNull::new(unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } })
}

/// # Safety
/// `block` came from [`obtain`] with this size, and is not used again.
pub unsafe fn release(block: NonNull<u8>, bytes: usize) {
    #[cfg(unix)]
    if bytes >= anonymous::SMALLEST {
        // SAFETY: `anonymous::map` returned exactly this range.
        return unsafe { anonymous::unmap(block.as_ptr(), bytes) };
    }
    // SAFETY: `obtain` checked this layout and allocated with it.
    unsafe { alloc::dealloc(block.as_ptr(), Layout::from_size_align_unchecked(bytes, alignment(bytes))) }
}
