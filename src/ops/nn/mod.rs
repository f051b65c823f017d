//! The layers of neural networks.

mod attention;
mod batch_norm;
mod dense;
mod layer_norm;
mod response;
mod softmax;

use crate::kernel::statistics::total_to_shape;
use crate::ops::prelude::*;

/// `parameter`, which has a value for each place along `axes` of `x`, under a shape that broadcasts to that.
fn along<'a>(parameter: &Tensor<'a>, x: &Tensor, axes: &[usize]) -> Result<Tensor<'a>> {
    let size = |axis: usize| if axes.contains(&axis) { x.shape()[axis] } else { 1 };
    parameter.reshape(&(0..x.rank()).map(size).collect::<Shape>())
}

fn channel_axis(x: &Tensor, channels_first: bool) -> Result<usize> {
    x.axis("channels", if channels_first { 1 } else { -1 })
}

/// Writes the gradient of a parameter that was broadcast from the shape of `aligned`.
fn add_up(gradient: &Tensor, aligned: &Tensor, out: &mut TensorMut) -> Result {
    out.assign(&total_to_shape(gradient, aligned.shape())?.reshape(out.shape())?)
}

/// A temporary of the shape of `x`, in its compute type.
fn like(x: &Tensor, body: impl FnOnce(&mut TensorMut) -> Result) -> Result<Tensor<'static>> {
    Tensor::build(&x.spec().with_dtype(x.dtype().or_real().compute()), body)
}
