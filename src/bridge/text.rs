//! Translating between ND4J's UTF8 buffers and the handles that ops see.

use crate::error::Result;
use crate::memory::{self, Buffer};
use crate::op::Strings;
use crate::simd::vectorize;

/// A buffer of handles for each UTF8 operand, and whether it is an output.
#[derive(Default)]
pub struct TextBuffers(Vec<(Buffer<u64>, bool)>);

impl TextBuffers {
    /// Lends the `count` strings of a buffer to `strings`, and returns the address and bytes of their handles.
    pub fn decode<'a>(
        &mut self,
        encoded: &'a [u8],
        count: usize,
        is_output: bool,
        strings: &mut Strings<'a>,
    ) -> Result<(*mut u8, usize)> {
        let first = strings.lend(encoded, count)?;
        let mut handles = Buffer::dirty(count)?;
        vectorize!(for (handle, number) in handles.iter_mut().zip(first..first + count as u64) {
            *handle = number;
        });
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
            let start = words.len();
            let mut text = Vec::new();
            memory::reserve(&mut words, handles.len() + 2)?;
            words.extend([0, 0]);
            for &handle in handles.iter() {
                strings.append_to(handle, &mut text)?;
                words.push(text.len() as i64);
            }
            words[start] = ((handles.len() + 1) * size_of::<u64>() + text.len()) as i64;

            let text_start = words.len();
            memory::reserve(&mut words, text.len().div_ceil(8))?;
            words.resize(text_start + text.len().div_ceil(8), 0);
            bytemuck::cast_slice_mut(&mut words[text_start..])[..text.len()].copy_from_slice(&text);
        }
        Ok(words)
    }
}
