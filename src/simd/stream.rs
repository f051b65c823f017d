//! Writing past the caches, which saves reading each line of the target first.

use std::sync::LazyLock;

use bytemuck::Pod;

use super::block::copy_slice;
use super::{Level, level};

/// A server's L3 cache is shared by so many cores that no pass can count on more of it.
const LARGEST_SHARE: usize = 24 << 20;
/// Below this, the consumer of the output would lose more than its producer gains.
const LEAST_SHARE: usize = 8 << 20;
/// A smaller result stays in the L2 caches, where its consumer finds it.
const LEAST_COLD: usize = 3 << 20;
/// Shorter runs have too few whole cache lines.
const LEAST_RUN_BYTES: usize = 512;

/// A pass that could write past the caches.
pub struct Traffic {
    pub read_bytes: usize,
    pub written_bytes: usize,
    /// What is written in one go.
    pub run_bytes: usize,
    /// Whether the target is known to be in no cache.
    pub is_cold: bool,
}

impl Traffic {
    /// Streaming repays if the target would not stay in the L3 cache anyway, or would first have to be fetched into it.
    #[inline]
    pub fn repays_streaming(&self) -> bool {
        static SHARE: LazyLock<usize> = LazyLock::new(|| l3_bytes().unwrap_or(LARGEST_SHARE).min(LARGEST_SHARE));
        let bytes = self.read_bytes.saturating_add(self.written_bytes);
        let is_large = bytes >= LEAST_SHARE && bytes >= *SHARE || self.is_cold && self.written_bytes >= LEAST_COLD;
        is_large && self.run_bytes >= LEAST_RUN_BYTES && level() >= Level::Avx2
    }
}

#[cfg(target_arch = "x86_64")]
fn l3_bytes() -> Option<usize> {
    let cache = raw_cpuid::CpuId::new().get_cache_parameters()?.find(|cache| cache.level() == 3)?;
    Some(cache.associativity() * cache.physical_line_partitions() * cache.coherency_line_size() * cache.sets())
}

#[cfg(not(target_arch = "x86_64"))]
fn l3_bytes() -> Option<usize> {
    None
}

/// Lets `body` fill `target` from its start, run by run; past the caches if it `streams`.
#[inline]
pub fn fill<T: Pod>(target: &mut [T], streams: bool, body: impl FnOnce(&mut Appender<T>)) {
    body(&mut Appender { rest: target, stream: streams.then(Stream::open).flatten() });
}

/// Only ever lent, so its stream is sure to be dropped before the target can be read.
pub struct Appender<'a, T> {
    rest: &'a mut [T],
    stream: Option<Stream>,
}

impl<T: Pod> Appender<'_, T> {
    #[inline]
    pub fn push(&mut self, run: &[T]) {
        let place = self.rest.split_off_mut(..run.len()).expect("the run fits in the target");
        match &self.stream {
            // SAFETY: the place has as many bytes, and stays borrowed until the stream is dropped.
            Some(stream) => unsafe { stream.write(bytemuck::cast_slice(run), place.as_mut_ptr().cast()) },
            None => copy_slice(run, place),
        }
    }
}

/// While it lives, this thread may stream. Such stores are not ordered with others until it is dropped.
pub struct Stream(());

impl Stream {
    pub fn open() -> Option<Self> {
        (level() >= Level::Avx2).then(|| Self(()))
    }

    /// # Safety
    /// `to` is valid for as many bytes outside `from`, and nothing else touches those until this stream is dropped.
    pub unsafe fn write(&self, from: &[u8], to: *mut u8) {
        const LINE: usize = 64;
        let (head, rest) = from.split_at(to.align_offset(LINE).min(from.len()));
        let (lines, tail) = rest.split_at(rest.len() / LINE * LINE);
        // SAFETY: the three parts make up the target, and a stream exists only where the CPU has AVX2.
        unsafe {
            if !head.is_empty() {
                to.copy_from_nonoverlapping(head.as_ptr(), head.len());
            }
            write_lines(lines, to.add(head.len()));
            if !tail.is_empty() {
                to.add(from.len() - tail.len()).copy_from_nonoverlapping(tail.as_ptr(), tail.len());
            }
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

#[cfg(test)]
mod tests {
    #[test]
    fn appends_runs_of_any_length_and_alignment() {
        let source: Vec<u16> = (0..5050).collect();
        let mut target = vec![0; source.len() + 1];
        super::fill(&mut target, true, |target| {
            (0..=100usize).for_each(|len| target.push(&source[len * len.saturating_sub(1) / 2..][..len]));
        });
        assert_eq!(target.split_last(), Some((&0, &source[..])));
    }
}
