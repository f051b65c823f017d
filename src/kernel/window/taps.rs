//! Which input pixels each output pixel reads, for images that are laid out pixel by pixel.

use std::ops::Range;

use super::Span;
use crate::error::Result;
use crate::memory;

pub struct Taps {
    spans: [Span; 3],
    /// For each axis and output: the taps that miss the padding, and the input that the first of them reads.
    inside: [Vec<(Range<usize>, usize)>; 3],
    /// Pixels in one input image, one output image and the kernel.
    pub inputs: usize,
    pub outputs: usize,
    pub len: usize,
}

impl Taps {
    pub fn new(given: &[Span]) -> Result<Self> {
        let spans = Span::three(given);
        let inside = |span: Span| {
            memory::collect((0..span.output).map(|output| {
                let inputs = span.inputs_of(output);
                if inputs.len() == span.reach() {
                    return (0..span.kernel, inputs.start);
                }
                let first = (inputs.start + span.padding - output * span.stride) / span.dilation;
                (first..first + inputs.len().div_ceil(span.dilation), inputs.start)
            }))
        };
        let product = |of: fn(&Span) -> usize| spans.iter().map(of).fold(1, usize::saturating_mul);
        Ok(Self {
            spans,
            inside: [inside(spans[0])?, inside(spans[1])?, inside(spans[2])?],
            inputs: product(|span| span.input),
            outputs: product(|span| span.output),
            len: product(|span| span.kernel),
        })
    }

    /// The input pixels from one output to the next in its row.
    pub fn stride(&self) -> usize {
        self.spans[2].stride
    }

    /// Cuts outputs, numbered over the whole batch, into stretches of neighbours in a row that use the same taps.
    /// Gives the first pixel of each, and its length.
    pub fn stretches(&self, mut pixels: Range<usize>) -> impl Iterator<Item = (Pixel<'_>, usize)> {
        let [_, height, width] = &self.spans;
        std::iter::from_fn(move || {
            let pixel = pixels.next()?;
            let image = pixel / self.outputs;
            let within = pixel % self.outputs;
            let rest = within / width.output;
            let column = within % width.output;
            let layer = rest / height.output;
            let row = rest % height.output;
            let inside = [&self.inside[0][layer], &self.inside[1][row], &self.inside[2][column]];
            let later = self.inside[2][column + 1..].iter().take(pixels.len());
            let more = later.take_while(|(taps, _)| *taps == inside[2].0).count();
            pixels.start += more;
            Some((Pixel { taps: self, first_input: image * self.inputs, inside }, 1 + more))
        })
    }

    /// Visits each of these outputs, with its number.
    #[inline(always)]
    pub fn for_each(&self, pixels: Range<usize>, mut visit: impl FnMut(usize, &Pixel)) {
        let mut number = pixels.start;
        for (mut pixel, len) in self.stretches(pixels) {
            for _ in 0..len {
                visit(number, &pixel);
                (number, pixel.first_input) = (number + 1, pixel.first_input + self.stride());
            }
        }
    }
}

pub struct Pixel<'a> {
    taps: &'a Taps,
    first_input: usize,
    inside: [&'a (Range<usize>, usize); 3],
}

impl Pixel<'_> {
    /// The number of taps that miss the padding.
    pub fn inside(&self) -> usize {
        self.inside.iter().map(|(taps, _)| taps.len()).product()
    }

    /// Visits each run of taps that reads adjacent pixels: its first tap, its first input pixel, and its length.
    #[inline(always)]
    pub fn for_each_run(&self, mut visit: impl FnMut(usize, usize, usize)) {
        let [depth, height, width] = &self.taps.spans;
        let [layers, rows, (columns, left)] = self.inside;
        let (runs, len) = if width.dilation == 1 { (columns.len().min(1), columns.len()) } else { (columns.len(), 1) };
        for (layer_step, layer) in layers.0.clone().enumerate() {
            let input_layer = layers.1 + layer_step * depth.dilation;
            for (row_step, row) in rows.0.clone().enumerate() {
                let input_row = input_layer * height.input + rows.1 + row_step * height.dilation;
                // Only a pooling window has so many taps that this wraps, and pooling does not use their numbers.
                let tap = (layer * height.kernel + row).wrapping_mul(width.kernel).wrapping_add(columns.start);
                let input = self.first_input + input_row * width.input + left;
                for run in 0..runs {
                    visit(tap.wrapping_add(run), input + run * width.dilation, len);
                }
            }
        }
    }

    /// Visits each tap, and the input pixel that it reads.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        self.for_each_run(
            #[inline(always)]
            |tap, input, len| {
                for step in 0..len {
                    visit(tap.wrapping_add(step), input + step);
                }
            },
        );
    }
}
