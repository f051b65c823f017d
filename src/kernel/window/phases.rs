//! The gradient for a convolution's input, as convolutions of the incoming gradient with the mirrored weights.
//!
//! With a stride above 1, only some taps ever meet a given input. The inputs that share their taps are a *phase*: they
//! lie a stride apart, and get a convolution of their own, with stride 1 and a part of the kernel.

use smallvec::SmallVec;

use super::Span;
use crate::error::Result;
use crate::kernel::finish::Finish;
use crate::layout::{Grid, Slice};
use crate::memory;
use crate::tensor::{Tensor, TensorMut};

pub type Forward = fn(&[Span], &Tensor, &Tensor, &Finish, &mut TensorMut) -> Result;

/// A phase along one axis.
struct Phase {
    inputs: Slice,
    /// From the last to the first.
    taps: Slice,
    outputs: Slice,
    /// From those outputs to those inputs.
    span: Span,
}

impl Phase {
    const UNIT: Self = {
        let only = Slice { start: 0, len: 1, step: 1 };
        Self { inputs: only, taps: only, outputs: only, span: Span::UNIT }
    };

    /// Those that have inputs and taps.
    fn all(span: Span) -> Result<Vec<Self>> {
        let Span { input, output, kernel, stride, dilation, padding } = span;
        let common = greatest_common_divisor(stride, dilation);
        let tap_step = stride / common;
        let output_step = dilation / common;
        memory::collect((0..kernel.min(tap_step)).filter_map(|first_tap| {
            let taps = (kernel - first_tap).div_ceil(tap_step);
            let last_tap = first_tap + (taps - 1) * tap_step;
            // What the last tap of output 0 reads is a whole number of strides from the phase's first input.
            let reached = (last_tap * dilation) as isize - padding as isize;
            let first_input = reached.rem_euclid(stride as isize) as usize;
            let lead = reached.div_euclid(stride as isize);
            let inputs = input.checked_sub(first_input).filter(|&left| left > 0)?.div_ceil(stride);
            let skipped = ((-lead).max(0) as usize).min(output);
            Some(Self {
                inputs: Slice { start: first_input, len: inputs, step: stride as isize },
                taps: Slice { start: last_tap, len: taps, step: -(tap_step as isize) },
                outputs: (skipped..output).into(),
                span: Span {
                    input: output - skipped,
                    output: inputs,
                    kernel: taps,
                    stride: 1,
                    dilation: if taps == 1 { 1 } else { output_step },
                    padding: lead.max(0) as usize,
                },
            })
        }))
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// `weights` is what `forward` takes to go from the gradient's channels to the input's, but not mirrored yet.
pub fn input_gradient(
    forward: Forward,
    spans: &[Span],
    weights: &Tensor,
    gradient: &Tensor,
    out: &mut TensorMut,
) -> Result {
    let mut phases = [const { Vec::new() }; 3];
    for (axis, phases) in phases.iter_mut().enumerate() {
        *phases = spans.get(axis).map_or_else(|| Ok(vec![Phase::UNIT]), |&span| Phase::all(span))?;
    }
    if spans.iter().zip(&phases).any(|(span, phases)| phases.len() < span.stride.min(span.input)) {
        out.clear()?;
    }
    let grid = Grid { sizes: phases.each_ref().map(Vec::len), block: [1; 3] };
    let gradient = if grid.count() > 1 { gradient.dense(out.dtype().compute())? } else { gradient.clone() };
    let batch = Slice::from(0..out.shape()[0]);
    for places in (0..grid.count()).map(|index| grid.ranges(index)) {
        let phase = || phases.iter().zip(&places).take(spans.len()).map(|(phases, place)| &phases[place.start]);
        let spans: SmallVec<[Span; 3]> = phase().map(|phase| phase.span).collect();
        let taps: SmallVec<[Slice; 3]> = phase().map(|phase| phase.taps).collect();
        let of_images = |axis: fn(&Phase) -> Slice| -> SmallVec<[Slice; 4]> {
            std::iter::once(batch).chain(phase().map(axis)).collect()
        };
        let gradient = gradient.slice_axes(&of_images(|phase| phase.outputs));
        let mut out = out.slice_axes(&of_images(|phase| phase.inputs));
        forward(&spans, &gradient, &weights.slice_axes(&taps), &Finish::default(), &mut out)?;
    }
    Ok(())
}
