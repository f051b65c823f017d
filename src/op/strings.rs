//! The strings of one call, to which the elements of UTF8 tensors are handles.

use std::cell::RefCell;
use std::ops::Range;

use crate::error::{Result, mismatch};
use crate::memory;

/// Handle 0 is the empty string, so a cleared tensor is valid.
#[derive(Default)]
pub struct Strings(RefCell<Table>);

#[derive(Default)]
struct Table {
    text: Vec<u8>,
    spans: Vec<Range<usize>>,
}

impl Strings {
    pub fn add(&self, string: &[u8]) -> Result<u64> {
        let Table { text, spans } = &mut *self.0.borrow_mut();
        memory::reserve(text, string.len())?;
        memory::reserve(spans, 1)?;
        spans.push(text.len()..text.len() + string.len());
        text.extend_from_slice(string);
        Ok(spans.len() as u64)
    }

    /// Appends the string's bytes to `bytes`.
    pub fn append_to(&self, handle: u64, bytes: &mut Vec<u8>) -> Result {
        let Some(index) = (handle as usize).checked_sub(1) else { return Ok(()) };
        let Table { text, spans } = &*self.0.borrow();
        let span = spans.get(index).ok_or_else(|| mismatch!("string", "a handle from this call", handle))?;
        memory::reserve(bytes, span.len())?;
        bytes.extend_from_slice(&text[span.clone()]);
        Ok(())
    }

    pub fn get(&self, handle: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append_to(handle, &mut bytes)?;
        Ok(bytes)
    }
}
