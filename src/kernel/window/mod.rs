//! Windows that slide over images: the geometry that convolution and pooling share, and their kernels.

pub mod columns;
pub mod convolve;
pub mod depthwise;
mod filter_major;
mod patches;
mod phases;
pub mod pool;
mod sweep;
mod taps;
mod weights;
mod winograd;

use std::ops::Range;

use crate::dtype::Real;
use crate::error::{Result, ensure};

/// No sum or product of a few such numbers overflows.
const MAX_SIZE: i64 = i32::MAX as i64;

#[derive(Clone, Copy, Debug)]
pub enum Padding {
    /// This many zeros at both ends.
    Explicit(i64),
    /// As many as give one output for each stride, with the odd one at the end.
    Same,
    /// As many as [`Self::Same`] would need with stride 1, all at the start.
    Causal,
}

/// How a window moves along one axis. Tap `t` of output `o` reads input `o * stride + t * dilation - padding`.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub input: usize,
    pub output: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// Before the first element.
    pub padding: usize,
}

impl Span {
    /// An axis that the window does not have, so that one kernel serves one to three dimensions.
    pub const UNIT: Self = Self { input: 1, output: 1, kernel: 1, stride: 1, dilation: 1, padding: 0 };

    pub fn new(input: usize, kernel: i64, stride: i64, dilation: i64, padding: Padding) -> Result<Self> {
        let span = Self::with_output(
            input,
            0,
            kernel,
            stride,
            dilation,
            if let Padding::Explicit(size) = padding { size } else { 0 },
        )?;
        let reach = span.reach();
        let per_stride = input.div_ceil(span.stride);
        Ok(match padding {
            Padding::Explicit(_) => {
                let padded = input + 2 * span.padding;
                ensure!(reach <= padded, "kernel", "a dilated size of at most the padded input's {padded}", reach);
                Self { output: (padded - reach) / span.stride + 1, ..span }
            }
            Padding::Same => {
                let needed = per_stride.saturating_sub(1) * span.stride + reach;
                Self { output: per_stride, padding: needed.saturating_sub(input) / 2, ..span }
            }
            Padding::Causal => Self { output: per_stride, padding: reach - 1, ..span },
        })
    }

    /// For a number of outputs that is already known. Taps beyond the input read padding.
    pub fn with_output(
        input: usize,
        output: usize,
        kernel: i64,
        stride: i64,
        dilation: i64,
        padding: i64,
    ) -> Result<Self> {
        for (name, value, least) in
            [("kernel", kernel, 1), ("stride", stride, 1), ("dilation", dilation, 1), ("padding", padding, 0)]
        {
            ensure!((least..=MAX_SIZE).contains(&value), name, "a size from {least} to 2^31 - 1", value);
        }
        ensure!(output as i64 <= MAX_SIZE, "output", "a size below 2^31", output);
        let [kernel, stride, dilation, padding] = [kernel, stride, dilation, padding].map(|value| value as usize);
        Ok(Self { input, output, kernel, stride, dilation, padding })
    }

    /// One to three spans as exactly three.
    fn three(spans: &[Self]) -> [Self; 3] {
        let mut three = [Self::UNIT; 3];
        three[3 - spans.len()..].copy_from_slice(spans);
        three
    }

    /// From the first tap to just past the last.
    pub fn reach(&self) -> usize {
        (self.kernel - 1) * self.dilation + 1
    }

    /// The length of an input with all the padding that some tap reads.
    pub fn padded(&self) -> usize {
        (self.output.saturating_sub(1) * self.stride + self.reach()).max(self.padding + self.input)
    }

    /// The inputs that output `output` reads, which are `dilation` apart; the padding is left out.
    pub fn inputs_of(&self, output: usize) -> Range<usize> {
        let start = output * self.stride;
        let skipped = if start < self.padding { (self.padding - start).next_multiple_of(self.dilation) } else { 0 };
        start + skipped - self.padding..(start + self.reach()).saturating_sub(self.padding).min(self.input)
    }
}

/// The channels of images, or the filters of weights.
fn last(shape: &[usize]) -> usize {
    shape[shape.len() - 1]
}

/// Adds `values` to the first `sums`. The runs are often short, so whole vectors are spelt out.
#[inline(always)]
fn add<T: Real>(values: &[T], sums: &mut [T]) {
    let (values, sums) = add_groups::<T, 8>(values, &mut sums[..values.len()]);
    let (values, sums) = add_groups::<T, 4>(values, sums);
    add_groups::<T, 1>(values, sums);
}

/// Returns what is left of both.
#[inline(always)]
fn add_groups<'a, T: Real, const LANES: usize>(values: &'a [T], sums: &'a mut [T]) -> (&'a [T], &'a mut [T]) {
    let (groups, rest) = values.as_chunks::<LANES>();
    let (group_sums, rest_sums) = sums.as_chunks_mut::<LANES>();
    for (sums, values) in group_sums.iter_mut().zip(groups) {
        *sums = std::array::from_fn(|lane| sums[lane] + values[lane]);
    }
    (rest, rest_sums)
}
