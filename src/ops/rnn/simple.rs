//! The plain recurrent layer, `h = tanh(x * input_weights + h * recurrent_weights + both biases)`.

use super::{affine, blocks, deliver, joined, mapped, masked, presence, sequence_sizes, units_of, walked};
use crate::dtype::Class;
use crate::kernel::arithmetic::{add, apply};
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;
use crate::simd::math::tanh;

/// The weights of one direction.
struct Weights<'a> {
    input: Tensor<'a>,
    recurrent: Tensor<'a>,
    biases: Tensor<'a>,
}

impl<'a> Argument<'a> for Weights<'a> {
    const KIND: &'static str = "weights";

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let (input, recurrent) = (arguments.next("input_weights")?, arguments.next("recurrent_weights")?);
        Ok(Some(Self { input, recurrent, biases: arguments.next("biases")? }))
    }
}

/// One direction, checked.
struct Rnn<'a> {
    x: Tensor<'a>,
    weights: Weights<'a>,
    initial: Tensor<'a>,
    lengths: Option<Tensor<'a>>,
    time_major: bool,
    backwards: bool,
}

impl<'a> Rnn<'a> {
    fn new(
        x: &Tensor<'a>,
        weights: Weights<'a>,
        [initial, lengths]: [Option<Tensor<'a>>; 2],
        time_major: bool,
    ) -> Result<Self> {
        sequence_sizes(x)?;
        let x = if time_major { x.clone() } else { x.swap_axes(0, 1) };
        let [_, batch, features] = x.sizes()?;
        let units = units_of(&weights.input, 1)?;
        weights.input.expect_shape(&[features, units])?;
        weights.recurrent.expect_shape(&[units, units])?;
        weights.biases.expect_shape(&[2 * units])?;
        let initial = initial.map_or_else(|| Tensor::constant(x.dtype(), &[batch, units], 0.0), Ok)?;
        initial.expect_shape(&[batch, units])?;
        lengths.iter().try_for_each(|lengths| lengths.expect_shape(&[batch]))?;
        Ok(Self { x, weights, initial, lengths, time_major, backwards: false })
    }

    /// The optional inputs are an initial state, lengths, or both.
    fn single(
        x: &Tensor<'a>,
        weights: Weights<'a>,
        optional: [Option<Tensor<'a>>; 2],
        time_major: bool,
    ) -> Result<Self> {
        match optional {
            [Some(lengths), None] if lengths.rank() != 2 => Self::new(x, weights, [None, Some(lengths)], time_major),
            _ => Self::new(x, weights, optional, time_major),
        }
    }

    /// The optional inputs are an initial state for each direction, lengths, or all three.
    fn pair(
        x: &Tensor<'a>,
        [forward, backward]: [Weights<'a>; 2],
        optional: Option<Vec<Tensor<'a>>>,
        time_major: bool,
    ) -> Result<[Self; 2]> {
        let optional = optional.unwrap_or_default();
        let [first, second, lengths] = match optional.len() {
            1 => [None, None, optional.first().cloned()],
            _ => [0, 1, 2].map(|index| optional.get(index).cloned()),
        };
        let forward = Self::new(x, forward, [first, lengths.clone()], time_major)?;
        Ok([forward, Self { backwards: true, ..Self::new(x, backward, [second, lengths], time_major)? }])
    }

    /// The outputs of all steps, and the last state.
    fn specs(&self) -> [Spec; 2] {
        let mut shape = [self.x.shape()[0], self.x.shape()[1], self.initial.shape()[1]];
        if !self.time_major {
            shape.swap(0, 1);
        }
        [Spec::new(self.x.dtype(), &shape), Spec::new(self.x.dtype(), self.initial.shape())]
    }

    fn run(&self) -> Result<[Tensor<'static>; 2]> {
        let [time, batch, _] = self.x.sizes()?;
        let dtype = self.x.dtype().compute();
        let present = walked(&presence(self.lengths.as_ref(), time, batch)?, self.backwards);
        let [first_bias, second_bias] = blocks(&self.weights.biases);
        let inputs = affine(&self.x, &self.weights.input, &apply(add, &first_bias, &second_bias)?)?;
        let inputs = walked(&inputs, self.backwards);
        let recurrent = self.weights.recurrent.dense(dtype)?;

        let mut state = self.initial.to_dense(dtype)?;
        let states = Tensor::build(&Spec::new(dtype, inputs.shape()), |states| {
            (0..time).try_for_each(|step| {
                let sums = affine(&state, &recurrent, &inputs.select(0, step))?;
                let present = present.select(0, step);
                state = mapped!(COSTLY, [sums, state, present] => if present == 0.0 { state } else { tanh(sums) })?;
                states.select(0, step).assign(&state)
            })
        })?;
        let outputs = walked(&masked(&states, &present)?, self.backwards);
        Ok([if self.time_major { outputs } else { outputs.swap_axes(0, 1) }, state])
    }
}

/// A plain recurrent layer over `[time, batch, features]`: the outputs of all steps, and the last one.
#[op(arity(4, 2, 0, 0))]
fn static_rnn(
    call: Call,
    #[real] x: Tensor,
    weights: Weights,
    initial: Option<Tensor>,
    lengths: Option<Tensor>,
) -> Outcome {
    let rnn = Rnn::single(&x, weights, [initial, lengths], true)?;
    call.produce_all(rnn.specs(), |outputs| deliver(outputs, &rnn.run()?))
}

/// `static_rnn` with the batch first, unless the flag says that the time is.
#[op(arity(4, 2, 0, 0))]
fn dynamic_rnn(
    call: Call,
    #[real] x: Tensor,
    weights: Weights,
    initial: Option<Tensor>,
    lengths: Option<Tensor>,
    #[flag]
    #[default(false)]
    time_major: bool,
) -> Outcome {
    let rnn = Rnn::single(&x, weights, [initial, lengths], time_major)?;
    call.produce_all(rnn.specs(), |outputs| deliver(outputs, &rnn.run()?))
}

/// `static_rnn` in both directions: their outputs joined along the features, and the last state of each.
#[op(arity(7, 3, 0, 0))]
fn static_bidirectional_rnn(
    call: Call,
    #[real] x: Tensor,
    forward: Weights,
    backward: Weights,
    states_and_lengths: Option<Vec<Tensor>>,
) -> Outcome {
    let [forward, backward] = Rnn::pair(&x, [forward, backward], states_and_lengths, true)?;
    let [mut sequence, forward_state] = forward.specs();
    let [_, backward_state] = backward.specs();
    sequence.shape[2] += backward_state.shape[1];
    call.produce_all([sequence, forward_state, backward_state], |outputs| {
        let [forward, forward_state] = forward.run()?;
        let [backward, backward_state] = backward.run()?;
        deliver(outputs, &[joined(&[forward, backward], 2)?, forward_state, backward_state])
    })
}

/// `dynamic_rnn` in both directions: the outputs of each, and the last state of each.
#[op(arity(7, 4, 0, 0))]
fn dynamic_bidirectional_rnn(
    call: Call,
    #[real] x: Tensor,
    forward: Weights,
    backward: Weights,
    states_and_lengths: Option<Vec<Tensor>>,
    #[flag]
    #[default(false)]
    time_major: bool,
) -> Outcome {
    fn interleave<T>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 4] {
        [a, c, b, d]
    }
    let [forward, backward] = Rnn::pair(&x, [forward, backward], states_and_lengths, time_major)?;
    let specs = interleave(forward.specs(), backward.specs());
    call.produce_all(specs, |outputs| deliver(outputs, &interleave(forward.run()?, backward.run()?)))
}
