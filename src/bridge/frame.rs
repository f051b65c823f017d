//! The Rust side of `docs/call-frame.md`.

use std::ptr::with_exposed_provenance_mut;
use std::slice;

use bytemuck::{cast_slice, cast_slice_mut};

use super::text::TextBuffers;
use crate::dtype::DType;
use crate::error::{Error, Result, ensure, mismatch};
use crate::kernel::random::Generator;
use crate::layout::{MAX_RANK, Order};
use crate::memory::{self, Shelf};
use crate::op::{Context, Mode};
use crate::tensor::{Description, Spec};

/// The last word, Java's spare scalar, is left out: an operand may point at it.
#[repr(C)]
struct Header {
    mode: i64,
    entries: usize,
    random_root: u64,
    random_node: u64,
    reply_block: usize,
    reply_bytes: usize,
    list: i64,
    capacity: usize,
}

const HEADER_WORDS: usize = 9;

const INPUT: i64 = 0;
const OUTPUT: i64 = 1;
const INTEGER: i64 = 2;
const FLOAT: i64 = 3;
const BOOLEAN: i64 = 4;
const DATA_TYPE: i64 = 5;
const STRING: i64 = 6;
const VERSION: i64 = 7;

pub struct Frame<'a> {
    header: &'a mut Header,
    entries: &'a [i64],
    /// The free words after the entries.
    room: &'a mut [i64],
    /// The size of the last operand's buffer.
    buffer_bytes: usize,
}

impl<'a> Frame<'a> {
    /// # Safety
    /// As for [`super::enter`], for the frame's lifetime.
    pub unsafe fn at(address: i64) -> Self {
        let words = with_exposed_provenance_mut::<i64>(address as usize);
        // SAFETY: a frame has as many words as its header says: that header, the entries, and free ones.
        unsafe {
            let header = &mut *words.cast::<Header>();
            (header.reply_block, header.reply_bytes, header.list) = (0, 0, 0);
            let used = HEADER_WORDS + header.entries;
            let room = slice::from_raw_parts_mut(words.add(used), header.capacity - used);
            Self {
                entries: slice::from_raw_parts(words.add(HEADER_WORDS), header.entries),
                room,
                header,
                buffer_bytes: 0,
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, words: usize) -> Result<&'a [i64]> {
        self.entries.split_off(..words).ok_or_else(|| Error::failed("the call's frame ends inside an entry"))
    }

    fn word(&mut self) -> Result<i64> {
        Ok(self.take(1)?[0])
    }

    pub fn decode(&mut self, context: &mut Context<'a>, text: &mut TextBuffers) -> Result {
        context.mode = match self.header.mode {
            0 => Mode::Run,
            1 => Mode::Plan,
            _ => Mode::RunFresh,
        };
        context.random.set(Generator { root: self.header.random_root, node: self.header.random_node });
        while let Some(&tag) = self.entries.split_off_first() {
            match tag {
                INPUT | OUTPUT => self.decode_operand(tag == OUTPUT, context, text)?,
                _ => self.decode_argument(tag, context)?,
            }
        }
        context.operands.mark_aliases()
    }

    #[inline(never)]
    fn decode_argument(&mut self, tag: i64, context: &mut Context) -> Result {
        match tag {
            INTEGER => context.attributes.integers.push(self.word()?),
            FLOAT => context.attributes.floats.push(f64::from_bits(self.word()? as u64)),
            BOOLEAN => context.attributes.booleans.push(self.word()? != 0),
            DATA_TYPE => context.attributes.dtypes.push(DType::from_code(self.word()?)?),
            VERSION => context.operands.keep_packings_on(Shelf::of(self.word()?, self.word()?, self.buffer_bytes)),
            STRING => {
                let bytes = self.word()? as usize;
                let padded: &[u8] = cast_slice(self.take(bytes.div_ceil(8))?);
                context.attributes.texts.push(String::from_utf8_lossy(&padded[..bytes]).into_owned());
            }
            _ => return Err(mismatch!("frame", "the tag of an entry", tag)),
        }
        Ok(())
    }

    #[inline(never)]
    fn decode_operand(&mut self, is_output: bool, context: &mut Context<'a>, text: &mut TextBuffers) -> Result {
        let &[address, bytes, strings, offset, dtype, rank] = self.take(6)? else { unreachable!("six were taken") };
        ensure!(bytes >= 0, "buffer", "a size of 0 or more", bytes);
        let dtype = DType::from_code(dtype)?;
        // A negative size reads as one that is far too large.
        let geometry = match usize::try_from(rank) {
            Ok(rank) => Some((cast_slice(self.take(rank)?), cast_slice(self.take(rank)?))),
            Err(_) => None,
        };
        ensure!(rank <= MAX_RANK as i64, "array", "a rank of at most {MAX_RANK}", rank);
        if is_output && context.mode == Mode::Plan {
            return Ok(());
        }
        self.buffer_bytes = bytes as usize;
        let mut buffer = (with_exposed_provenance_mut::<u8>(address as usize), bytes as usize);
        if dtype == DType::Utf8 {
            let encoded: &'a [u8] = match address {
                0 => &[],
                // SAFETY: Java keeps the buffer for the frame's lifetime, and it is only read.
                _ => unsafe { slice::from_raw_parts(buffer.0, buffer.1) },
            };
            buffer = text.decode(encoded, strings as usize, is_output, &mut context.strings)?;
        }
        // SAFETY: Java's buffers stay allocated for the call, and the handles of strings until its op has ended.
        // `decode` marks the aliases.
        unsafe { context.operands.push(is_output, Description { buffer, dtype, geometry, offset: offset as isize }) }
    }

    /// Where to write a reply of this size: in the frame if it fits, or else in a block that Java will free.
    fn reply(&mut self, bytes: usize) -> Result<&mut [u8]> {
        if bytes <= size_of_val(self.room) {
            self.header.reply_bytes = bytes;
            return Ok(&mut cast_slice_mut(self.room)[..bytes]);
        }
        let block = memory::allocate(bytes, true).ok_or(Error::OutOfMemory(bytes))?.as_ptr();
        (self.header.reply_block, self.header.reply_bytes) = (block.expose_provenance(), bytes);
        // SAFETY: the block has this many initialised bytes, and nothing else reaches it until the call returns.
        Ok(unsafe { slice::from_raw_parts_mut(block, bytes) })
    }

    /// Without memory for all of the message, it is cut short.
    pub fn reply_with_message(&mut self, message: &str) {
        let mut send = |text: &[u8]| self.reply(text.len()).map(|reply| reply.copy_from_slice(text));
        if send(message.as_bytes()).is_err() {
            self.reply_with_message(&message[..message.floor_char_boundary(size_of_val(self.room))]);
        }
    }

    pub fn reply_with_plan(&mut self, outputs: &[Spec]) -> Result {
        let rank = |spec: &Spec| if spec.shapeless { 0 } else { spec.shape.len() };
        let len = 1 + outputs.iter().map(|spec| 3 + rank(spec)).sum::<usize>();
        let mut words = cast_slice_mut::<_, i64>(self.reply(len * size_of::<i64>())?).iter_mut();
        let mut put = |values: &[i64]| values.iter().zip(&mut words).for_each(|(&value, word)| *word = value);
        put(&[outputs.len() as i64]);
        for spec in outputs {
            let order = if spec.order == Order::F { b'f' } else { b'c' };
            put(&[spec.dtype as i64, order.into(), if spec.shapeless { -1 } else { rank(spec) as i64 }]);
            put(cast_slice(&spec.shape[..rank(spec)]));
        }
        Ok(())
    }

    #[inline]
    pub fn reply_after_run(&mut self, context: &Context, text: &[i64]) -> Result {
        if !text.is_empty() {
            self.reply(size_of_val(text))?.copy_from_slice(cast_slice(text));
        }
        Generator { root: self.header.random_root, node: self.header.random_node } = context.random.get();
        self.header.list = context.list.get();
        Ok(())
    }
}
