//! Keeping clear of the end of the caller's stack, as an overflow in native code ends the JVM.
//!
//! The `stacker` crate does the like, but needs a C compiler for each platform, and switches stacks under the JVM.

use std::cell::Cell;
use std::{panic, thread};

use crate::error::{Error, Result};

/// Far more than any op needs.
const FRESH_STACK_BYTES: usize = 2 << 20;

/// The JVM protects up to four pages at the end of a stack, and the system may add one.
const GUARD_PAGES: usize = 5;

thread_local! {
    /// The lowest address that this thread's stack may reach, once it is known. A virtual thread runs native code on
    /// its carrier's stack, so this rightly belongs to the system's thread.
    static LIMIT: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Whether this thread's stack has room for this many more bytes. Where the system does not say, it has.
#[inline]
pub fn has_stack(bytes: usize) -> bool {
    let marker = 0u8;
    let lowest = (&raw const marker).addr().saturating_sub(bytes);
    lowest >= LIMIT.get() || lowest >= settled_limit()
}

#[cold]
fn settled_limit() -> usize {
    if LIMIT.get() == usize::MAX {
        LIMIT.set(stack_end().map_or(0, |end| end + GUARD_PAGES * page_bytes()));
    }
    LIMIT.get()
}

/// Runs `body` on a new thread, and waits for it.
#[cold]
pub fn on_fresh_stack<R: Send>(body: impl FnOnce() -> R + Send) -> Result<R> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("nd4j-rust-stack".into()).stack_size(FRESH_STACK_BYTES);
        let thread = builder.spawn_scoped(scope, body).map_err(|_| Error::OutOfMemory(FRESH_STACK_BYTES))?;
        Ok(thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}

#[cfg(unix)]
fn page_bytes() -> usize {
    // SAFETY: the call only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

#[cfg(not(unix))]
fn page_bytes() -> usize {
    4 << 10
}

#[cfg(target_os = "linux")]
fn stack_end() -> Option<usize> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let mut end = std::ptr::null_mut();
    let mut bytes = 0;
    // SAFETY: the attributes are read and destroyed only if the first call has initialised them.
    unsafe {
        (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then(|| {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut end, &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            end.addr()
        })
    }
}

#[cfg(target_os = "macos")]
fn stack_end() -> Option<usize> {
    // SAFETY: both calls only read the description of this thread.
    unsafe {
        let thread = libc::pthread_self();
        libc::pthread_get_stackaddr_np(thread).addr().checked_sub(libc::pthread_get_stacksize_np(thread))
    }
}

#[cfg(windows)]
fn stack_end() -> Option<usize> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentThreadStackLimits(low: &mut usize, high: &mut usize);
    }
    let mut low = 0;
    let mut high = 0;
    GetCurrentThreadStackLimits(&mut low, &mut high);
    Some(low)
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn stack_end() -> Option<usize> {
    None
}
