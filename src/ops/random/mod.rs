//! Named random ops. They draw in row-major order from the thread's stream, and move it on.

mod distributions;
mod dropout;
mod sample;
mod seed;
mod stream;

use crate::kernel::random::Generator;
use crate::ops::prelude::*;

/// The generator for `len` elements. A seed other than 0 takes the place of the stream's position, so that a call
/// repeats its values for as long as the thread's seed stays.
fn draw_seeded(call: &Call, len: usize, seed: Option<i64>) -> Generator {
    match seed {
        None | Some(0) => call.draw(len),
        Some(seed) => at_position(call, seed),
    }
}

fn at_position(call: &Call, seed: i64) -> Generator {
    Generator { node: seed as u64, ..call.random().get() }
}
