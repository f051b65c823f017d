//! Convolution and pooling.

mod columns;
mod pool;

use crate::dtype::Class;
use crate::kernel::window::{Padding, Span};
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

/// The integer arguments with which these ops start: kernel, stride, padding and dilation for each of `N` axes, and
/// whether the padding is "same".
struct Window<const N: usize> {
    kernel: [i64; N],
    stride: [i64; N],
    padding: [i64; N],
    dilation: [i64; N],
    same: bool,
}

impl<'a, const N: usize> Argument<'a> for Window<N> {
    const KIND: &'static str = "integer arguments";

    fn take(from: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let (kernel, stride, padding) = (from.next("kernel")?, from.next("stride")?, from.next("padding")?);
        let (dilation, same) = (from.next("dilation")?, from.next::<i64>("same_mode")? != 0);
        Ok(Some(Self { kernel, stride, padding, dilation, same }))
    }
}

impl<const N: usize> Window<N> {
    /// The geometry for images `[batch, channels, ...]`.
    fn spans(&self, images: &Tensor) -> Result<[Span; N]> {
        let rank = N + 2;
        ensure!(images.rank() == rank, images.name(), "rank {rank}", images);
        let mut spans = [Span::UNIT; N];
        for (axis, span) in spans.iter_mut().enumerate() {
            let padding = if self.same { Padding::Same } else { Padding::Explicit(self.padding[axis]) };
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

/// The permutation that brings the channels of images of this rank to axis 1.
fn channels_first(rank: usize, channels_last: bool) -> Axes {
    let mut axes: Axes = (0..rank).collect();
    if channels_last && rank > 1 {
        axes[1..].rotate_right(1);
    }
    axes
}
