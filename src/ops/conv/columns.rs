//! Convolution as a matrix product needs the elements under each window laid out side by side.

use super::Window;
use crate::kernel::window::{Span, columns};
use crate::ops::prelude::*;

/// The elements under each window of NCHW images, as `[batch, channels, kernel rows and columns, output rows and
/// columns]`.
#[op(arity(1, 1, 9, 0))]
fn im2col(call: Call, images: Tensor, window: Window<2>, #[default(0.0)] padding_value: f64) -> Outcome {
    let spans = window.spans(&images)?;
    let shape = unfolded_shape(&images, spans);
    call.produce(Spec::new(images.dtype(), &shape), |out| columns::unfold(&images, spans, padding_value, out))
}

/// Adds the elements of `im2col`'s layout back onto images of the given size.
#[op(arity(1, 1, 9, 0))]
fn col2im(
    call: Call,
    #[numeric] unfolded: Tensor,
    stride: [i64; 2],
    padding: [i64; 2],
    size: [usize; 2],
    dilation: [i64; 2],
) -> Outcome {
    let (shape, spans) = folded(&unfolded, [stride, padding, dilation], size)?;
    call.produce(Spec::new(unfolded.dtype(), &shape), |out| columns::fold(&unfolded, spans, out))
}

/// The gradient of `col2im`.
#[op(arity(2, 1, 9, 0))]
fn col2im_bp(
    call: Call,
    unfolded: Tensor,
    #[real] gradient: Tensor,
    stride: [i64; 2],
    padding: [i64; 2],
    size: [usize; 2],
    dilation: [i64; 2],
) -> Outcome {
    let (shape, spans) = folded(&unfolded, [stride, padding, dilation], size)?;
    gradient.expect_shape(&shape)?;
    call.produce(Spec::new(gradient.dtype(), unfolded.shape()), |out| columns::unfold(&gradient, spans, 0.0, out))
}

/// The gradient of `im2col`.
#[op(arity(2, 1, 9, 0))]
fn im2col_bp(call: Call, images: Tensor, #[numeric] gradient: Tensor, window: Window<2>) -> Outcome {
    let spans = window.spans(&images)?;
    gradient.expect_shape(&unfolded_shape(&images, spans))?;
    call.produce(images.spec().with_dtype(gradient.dtype()), |out| columns::fold(&gradient, spans, out))
}

/// The shape of the images, and the window that unfolds them so.
fn folded(
    unfolded: &Tensor,
    [stride, padding, dilation]: [[i64; 2]; 3],
    size: [usize; 2],
) -> Result<([usize; 4], [Span; 2])> {
    let sizes @ [batch, channels, ..] = unfolded.sizes::<6>()?;
    let span = |axis: usize| {
        let kernel = sizes[2 + axis] as i64;
        let output = sizes[4 + axis];
        Span::with_output(size[axis], output, kernel, stride[axis], dilation[axis], padding[axis])
    };
    Ok(([batch, channels, size[0], size[1]], [span(0)?, span(1)?]))
}

fn unfolded_shape(images: &Tensor, [rows, columns]: [Span; 2]) -> [usize; 6] {
    [images.shape()[0], images.shape()[1], rows.kernel, columns.kernel, rows.output, columns.output]
}
