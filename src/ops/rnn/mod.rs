//! Recurrent layers. Inside this module, a sequence is `[time, batch, features]`, and runs forwards: other formats
//! and directions are views. The inputs of all time steps are multiplied by their weights in one product.

mod activation;
mod gru;
mod lstm;
mod lstm_block;
mod lstm_layer;
mod simple;
mod sru;

use crate::kernel::matmul::{matmul, product};
use crate::kernel::{join, statistics};
use crate::memory;
use crate::ops::prelude::*;

/// A temporary of [`map!`] over real tensors, with the shape and compute type of the first.
macro_rules! mapped {
    ($cost:ident, [$first:ident $(, $name:ident)*] => $body:expr) => {{
        let dtype = $first.dtype().compute();
        Tensor::build(&Spec::new(dtype, $first.shape()), |out| {
            with_real!(dtype, T => map!(out, $cost, T, [$first $(, $name)*] => $body))
        })
    }};
}

use mapped;

/// The time, batch and features of a sequence.
fn sequence_sizes(x: &Tensor) -> Result<[usize; 3]> {
    let sizes = x.sizes()?;
    ensure!(!x.is_empty(), x.name(), "at least one time step, example and feature", x);
    Ok(sizes)
}

/// The units of a layer whose weights have a block of columns for each of `gates`.
fn units_of(weights: &Tensor, gates: usize) -> Result<usize> {
    let [_, columns] = weights.sizes()?;
    ensure!(columns > 0 && columns % gates == 0, weights.name(), "{gates} column(s) for each unit", weights);
    Ok(columns / gates)
}

/// A matrix as a sequence of one time step.
fn single_step<'a>(x: &Tensor<'a>) -> Result<Tensor<'a>> {
    x.sizes::<2>()?;
    Ok(x.expand(0))
}

/// The last axis, cut into equal blocks.
fn blocks<'a, const N: usize>(x: &Tensor<'a>) -> [Tensor<'a>; N] {
    let axis = x.rank() - 1;
    let len = x.shape()[x.rank() - 1] / N;
    std::array::from_fn(|block| x.narrow(axis, block * len..(block + 1) * len))
}

/// `parts` joined along the axis.
fn joined(parts: &[Tensor], axis: usize) -> Result<Tensor<'static>> {
    let shape = join::concatenated_shape(parts, axis)?;
    Tensor::build(&Spec::new(parts[0].dtype(), &shape), |out| join::concatenate(parts, axis, out))
}

/// A matrix with a row for each place on the leading axes.
fn rows<'a>(x: &Tensor<'a>) -> Result<Tensor<'a>> {
    let (leading, last) = x.shape().split_at(x.rank() - 1);
    x.reshape(&[leading.iter().product(), last[0]])
}

/// `x * weights + bias` for every row of `x`, in its compute type. The bias broadcasts to the rows.
fn affine(x: &Tensor, weights: &Tensor, bias: &Tensor) -> Result<Tensor<'static>> {
    let matrix = rows(x)?;
    let columns = weights.shape()[1];
    let result = Tensor::build(&Spec::new(x.dtype().compute(), &[matrix.shape()[0], columns]), |out| {
        out.assign(bias)?;
        matmul(&matrix, weights, 1.0, 1.0, out)
    })?;
    result.reshape(&x.shape()[..x.rank() - 1].iter().copied().chain([columns]).collect::<Shape>())
}

/// The gradients of [`affine`] for `x`, the weights and the bias.
fn affine_gradients(x: &Tensor, weights: &Tensor, gradient: &Tensor) -> Result<[Tensor<'static>; 3]> {
    let gradient = rows(gradient)?;
    Ok([
        product(&gradient, &weights.transpose())?.reshape(x.shape())?,
        product(&rows(x)?.transpose(), &gradient)?,
        statistics::total(&gradient, &[0])?.flatten()?,
    ])
}

/// The states of a layer before each time step, and after it, from all `time + 1` of them.
fn before_and_after<'a>(states: &Tensor<'a>) -> [Tensor<'a>; 2] {
    let time = states.shape()[0] - 1;
    [states.narrow(0, 0..time), states.narrow(0, 1..time + 1)]
}

/// Whether each example has each time step, as `[time, batch, 1]`.
fn presence(lengths: Option<&Tensor>, time: usize, batch: usize) -> Result<Tensor<'static>> {
    let Some(lengths) = lengths else { return Tensor::constant(DType::Bool, &[time, batch, 1], 1.0) };
    let name = lengths.name();
    let lengths = lengths.integers()?;
    ensure!(lengths.iter().all(|&length| length >= 0), name, "0 or more", lengths);
    let steps = (0..time as i64).flat_map(|step| lengths.iter().map(move |&length| Bool::new(step < length)));
    Tensor::of_slice(&memory::collect(steps)?, &[time, batch, 1])?.to_dense(DType::Bool)
}

/// `x`, but 0 wherever a step is not present, even if the padding is NaN.
fn masked(x: &Tensor, present: &Tensor) -> Result<Tensor<'static>> {
    mapped!(CHEAP, [x, present] => if present == 0.0 { 0.0 } else { x })
}

/// The sequence in the order in which a layer walks it, or back again.
fn walked<'a>(x: &Tensor<'a>, backwards: bool) -> Tensor<'a> {
    if backwards { x.flip(0) } else { x.clone() }
}

/// Writes each result to the output of as many elements.
fn deliver(outputs: &mut [TensorMut], results: &[Tensor]) -> Result {
    outputs.iter_mut().zip(results).try_for_each(|(out, result)| out.assign(&result.reshape(out.shape())?))
}
