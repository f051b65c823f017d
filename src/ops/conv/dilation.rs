//! Morphological dilation.

use crate::kernel::window::{Padding, Span, depthwise};
use crate::ops::prelude::*;

/// The largest sum of a pixel and its weight under each window of NHWC images. The four rates and four strides are
/// two more inputs, or follow the flag.
#[op(arity(2, 1, 1, 0))]
fn dilation2d(
    call: Call,
    #[numeric] images: Tensor,
    #[real] weights: Tensor,
    rates_array: Option<Ints>,
    strides_array: Option<Ints>,
    #[flag] same: bool,
    rates_and_strides: &[i64],
) -> Outcome {
    let [batch, height, width, channels] = images.sizes()?;
    let [rows, columns, _] = weights.sizes()?;
    weights.expect_shape(&[rows, columns, channels])?;
    let (rates, strides) = match (&rates_array, &strides_array) {
        (Some(rates), Some(strides)) => (&rates[..], &strides[..]),
        _ => rates_and_strides.split_at(rates_and_strides.len().min(4)),
    };
    ensure!(rates.len() == 4 && strides.len() == 4, "rates and strides", "four of each", [rates.len(), strides.len()]);
    let padding = if same { Padding::Same } else { Padding::Explicit(0) };
    let span = |axis: usize, size, kernel| Span::new(size, kernel as i64, strides[axis], rates[axis], padding);
    let spans = [span(1, height, rows)?, span(2, width, columns)?];
    let spec = Spec::new(weights.dtype(), &[batch, spans[0].output, spans[1].output, channels]);
    call.produce(spec, |out| depthwise::dilate(&spans, &images, &weights, out))
}
