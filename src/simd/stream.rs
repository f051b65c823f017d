//! Writing past the caches, which saves reading each line of the target first.

use super::{Level, level};

/// While it lives, this thread may stream. Such stores are not ordered with others until it is dropped.
pub struct Stream(());

impl Stream {
    pub fn is_available() -> bool {
        level() >= Level::Avx2
    }

    pub fn open() -> Option<Self> {
        if Self::is_available() { Some(Self(())) } else { None }
    }

    /// # Safety
    /// `to` is valid for as many bytes outside `from`, and nothing else touches those until this stream is dropped.
    pub unsafe fn write(&self, from: &[u8], to: *mut u8) {
        const LINE: usize = 64;
        let (head, rest) = from.split_at(to.align_offset(LINE).min(from.len()));
        let (lines, tail) = rest.split_at(rest.len() / LINE * LINE);
        // SAFETY: the three parts make up the target, and a stream exists only where the CPU has AVX2.
        unsafe {
            to.copy_from_nonoverlapping(head.as_ptr(), head.len());
            write_lines(lines, to.add(head.len()));
            to.add(from.len() - tail.len()).copy_from_nonoverlapping(tail.as_ptr(), tail.len());
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has this instruction.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

/// # Safety
/// As for [`Stream::write`], on a CPU with AVX2, for whole cache lines of the target.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn write_lines(from: &[u8], to: *mut u8) {
    use std::arch::x86_64::{__m256i, _mm256_loadu_si256, _mm256_stream_si256};

    for (index, vector) in from.as_chunks::<32>().0.iter().enumerate() {
        // SAFETY: the caller's promise, which makes each vector of the target aligned.
        unsafe { _mm256_stream_si256(to.cast::<__m256i>().add(index), _mm256_loadu_si256(vector.as_ptr().cast())) };
    }
}

#[cfg(not(target_arch = "x86_64"))]
unsafe fn write_lines(_: &[u8], _: *mut u8) {
    unreachable!("only x86-64 has streams");
}
