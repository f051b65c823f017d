//! Convolution and pooling.

mod columns;
mod convolution;
mod dilation;
mod fused;
mod geometry;
mod pool;
mod separable;
mod upsampling;

use crate::dtype::Class;
use crate::kernel::window::{Padding, Span};
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

/// The integer arguments with which these ops start: kernel, stride, padding and dilation for each of `N` axes, and
/// the padding mode: 0 for explicit, 1 for "same", and for convolutions 2 for causal.
struct Window<const N: usize> {
    kernel: [i64; N],
    stride: [i64; N],
    padding: [i64; N],
    dilation: [i64; N],
    mode: i64,
}

impl<'a, const N: usize> Argument<'a> for Window<N> {
    const KIND: &'static str = "integer arguments";

    fn take(from: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let (kernel, stride, padding) = (from.next("kernel")?, from.next("stride")?, from.next("padding")?);
        let (dilation, mode) = (from.next("dilation")?, from.next("padding_mode")?);
        Ok(Some(Self { kernel, stride, padding, dilation, mode }))
    }
}

impl<const N: usize> Window<N> {
    /// The geometry for images `[batch, channels, ...]`.
    fn spans(&self, images: &Tensor) -> Result<[Span; N]> {
        let rank = N + 2;
        ensure!(images.rank() == rank, images.name(), "rank {rank}", images);
        let mut spans = [Span::UNIT; N];
        for (axis, span) in spans.iter_mut().enumerate() {
            let padding = if self.mode != 0 { Padding::Same } else { Padding::Explicit(self.padding[axis]) };
            *span = Span::new(
                images.shape()[axis + 2],
                self.kernel[axis],
                self.stride[axis],
                self.dilation[axis],
                padding,
            )?;
        }
        Ok(spans)
    }
}
