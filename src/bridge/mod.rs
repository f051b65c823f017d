//! The boundary with Java: decoding a call's frame, catching panics, and the natives that are not ops.

mod frame;
mod guard;
mod natives;
mod text;

use crate::error::{Error, Result};
use crate::op::{Context, Mode, Op, Stage};
use crate::parallel;
use frame::Frame;
use text::TextBuffers;

/// What an op may use of the stack without asking [`parallel::has_stack`] for more.
const STACK_BYTES: usize = 56 << 10;

/// The values that `docs/call-frame.md` lists.
#[derive(Clone, Copy)]
enum Status {
    Done = 0,
    Refused = 1,
    Failed = 2,
    OutOfMemory = 3,
    Panicked = 4,
}

/// Every op's entry point: runs or plans `op`, leaves the reply in the frame, and returns a status.
///
/// # Safety
/// `frame` is the address of a frame as `docs/call-frame.md` describes it, which only this thread uses, and the buffers
/// that it names stay allocated until the call returns.
pub unsafe fn enter(op: &Op, frame: i64) -> i32 {
    // SAFETY: the caller's promise.
    let mut frame = unsafe { Frame::at(frame) };
    if parallel::has_stack(STACK_BYTES) { answer(op, &mut frame) } else { answer_on_fresh_stack(op, &mut frame) }
}

#[cold]
fn answer_on_fresh_stack(op: &Op, frame: &mut Frame) -> i32 {
    parallel::on_fresh_stack(|| answer(op, frame)).unwrap_or_else(|error| {
        frame.reply_with_message(&format!("{}: {error}", op.name));
        Status::OutOfMemory as i32
    })
}

/// Not inlined, so that its frame comes after the look at the stack.
#[inline(never)]
fn answer(op: &Op, frame: &mut Frame) -> i32 {
    let mut context = Context::default();
    let (status, message) = match guard::catch(|| serve(op, frame, &mut context)) {
        Ok(Ok(())) => return Status::Done as i32,
        Ok(Err(error @ Error::OutOfMemory(_))) => (Status::OutOfMemory, error.to_string()),
        Ok(Err(error)) if context.stage.get() == Stage::Checking => (Status::Refused, error.to_string()),
        Ok(Err(error)) => (Status::Failed, error.to_string()),
        Err(panic) => (Status::Panicked, format!("{panic}; this is a bug in nd4j-rust")),
    };
    frame.reply_with_message(&format!("{}: {message}", op.name));
    status as i32
}

fn serve<'a>(op: &Op, frame: &mut Frame<'a>, context: &mut Context<'a>) -> Result {
    let mut text = TextBuffers::default();
    frame.decode(context, &mut text)?;
    context.call(op)?;
    match context.mode {
        Mode::Plan => frame.reply_with_plan(&context.planned.borrow()),
        Mode::Run | Mode::RunFresh if text.is_empty() => frame.reply_after_run(context, &[]),
        Mode::Run | Mode::RunFresh => frame.reply_after_run(context, &text.encode_outputs(&context.strings)?),
    }
}
