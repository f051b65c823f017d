//! The strings of one call, to which the elements of UTF8 tensors are handles.

use std::cell::RefCell;
use std::ops::Range;

use crate::error::{Error, Result, mismatch};
use crate::memory;

const OFFSET_BYTES: usize = size_of::<u64>();

/// Marks the handles of strings that the op has made.
const ADDED: u64 = 1 << 63;

/// Handle 0 is the empty string, so a cleared tensor is valid.
#[derive(Default)]
pub struct Strings<'a> {
    operands: Vec<Encoded<'a>>,
    added: RefCell<Added>,
}

/// The strings that the op has made.
#[derive(Default)]
struct Added {
    text: Vec<u8>,
    spans: Vec<Range<usize>>,
}

/// One of ND4J's UTF8 buffers. It is read only where an op asks for a string.
struct Encoded<'a> {
    handles: Range<u64>,
    offsets: &'a [[u8; OFFSET_BYTES]],
    text: &'a [u8],
}

impl<'a> Strings<'a> {
    fn find<'s>(&'s self, added: &'s Added, handle: u64) -> Result<&'s [u8]> {
        let unknown = || mismatch!("string", "a handle from this call", handle);
        if handle == 0 {
            return Ok(&[]);
        }
        if handle >= ADDED {
            let span = added.spans.get((handle - ADDED) as usize).ok_or_else(unknown)?;
            return Ok(&added.text[span.clone()]);
        }
        let place = self.operands.partition_point(|operand| operand.handles.end <= handle);
        let Encoded { handles, offsets, text } = self.operands.get(place).ok_or_else(unknown)?;
        let index = (handle - handles.start) as usize;
        let [start, end] = [index, index + 1].map(|index| u64::from_ne_bytes(offsets[index]) as usize);
        text.get(start..end)
            .ok_or_else(|| Error::failed(format_args!("the offsets of string {index} lie outside its UTF8 buffer")))
    }

    /// Gives handles to the `count` strings of a buffer, and returns the first.
    pub fn lend(&mut self, buffer: &'a [u8], count: usize) -> Result<u64> {
        let damaged =
            || Error::failed(format_args!("a UTF8 buffer of {} bytes does not hold {count} strings", buffer.len()));
        let header_bytes = if count == 0 { 0 } else { count.saturating_add(1).saturating_mul(OFFSET_BYTES) };
        let (header, text) = buffer.split_at_checked(header_bytes).ok_or_else(damaged)?;
        let operands = &mut self.operands;
        let first = operands.last().map_or(1, |last| last.handles.end);
        memory::reserve(operands, 1)?;
        operands.push(Encoded { handles: first..first + count as u64, offsets: header.as_chunks().0, text });
        Ok(first)
    }

    pub fn add(&self, string: &[u8]) -> Result<u64> {
        let Added { text, spans } = &mut *self.added.borrow_mut();
        memory::reserve(text, string.len())?;
        memory::reserve(spans, 1)?;
        spans.push(text.len()..text.len() + string.len());
        text.extend_from_slice(string);
        Ok(ADDED + spans.len() as u64 - 1)
    }

    /// Appends the string's bytes to `bytes`.
    pub fn append_to(&self, handle: u64, bytes: &mut Vec<u8>) -> Result {
        let added = self.added.borrow();
        let string = self.find(&added, handle)?;
        memory::reserve(bytes, string.len())?;
        bytes.extend_from_slice(string);
        Ok(())
    }

    pub fn get(&self, handle: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append_to(handle, &mut bytes)?;
        Ok(bytes)
    }
}
