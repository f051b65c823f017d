//! Translating between ND4J's UTF8 buffers and the handles that ops see.

use crate::error::{Error, Result};
use crate::memory::{self, Buffer};
use crate::op::Strings;

const OFFSET_BYTES: usize = size_of::<u64>();

/// A buffer of handles for each UTF8 operand, and whether it is an output.
#[derive(Default)]
pub struct TextBuffers(Vec<(Buffer<u64>, bool)>);

impl TextBuffers {
    /// Adds the `count` strings of a buffer to `strings`, and returns the address and bytes of their handles.
    pub fn decode(
        &mut self,
        encoded: &[u8],
        count: usize,
        is_output: bool,
        strings: &Strings,
    ) -> Result<(*mut u8, usize)> {
        let damaged =
            || Error::failed(format_args!("a UTF8 buffer of {} bytes does not hold {count} strings", encoded.len()));
        let header_bytes = if count == 0 { 0 } else { count.saturating_add(1).saturating_mul(OFFSET_BYTES) };
        let (header, text) = encoded.split_at_checked(header_bytes).ok_or_else(damaged)?;
        let offsets = header.as_chunks::<OFFSET_BYTES>().0;

        let mut handles = Buffer::dirty(count)?;
        for (handle, span) in handles.iter_mut().zip(offsets.windows(2)) {
            let [start, end] = [span[0], span[1]].map(|offset| u64::from_ne_bytes(offset) as usize);
            *handle = match text.get(start..end) {
                Some(string) => strings.add(string)?,
                None if is_output => 0,
                None => return Err(damaged()),
            };
        }
        let buffer = (handles.address().cast(), count * size_of::<u64>());
        self.0.push((handles, is_output));
        Ok(buffer)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For each output, its size in bytes and then its content.
    pub fn encode_outputs(&self, strings: &Strings) -> Result<Vec<i64>> {
        let mut words = Vec::new();
        for (handles, _) in self.0.iter().filter(|(_, is_output)| *is_output) {
            let (start, mut text) = (words.len(), Vec::new());
            memory::reserve(&mut words, handles.len() + 2)?;
            words.extend([0, 0]);
            for &handle in handles.iter() {
                strings.append_to(handle, &mut text)?;
                words.push(text.len() as i64);
            }
            words[start] = ((handles.len() + 1) * OFFSET_BYTES + text.len()) as i64;

            let text_start = words.len();
            memory::reserve(&mut words, text.len().div_ceil(8))?;
            words.resize(text_start + text.len().div_ceil(8), 0);
            bytemuck::cast_slice_mut(&mut words[text_start..])[..text.len()].copy_from_slice(&text);
        }
        Ok(words)
    }
}
