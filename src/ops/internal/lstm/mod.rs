//! DL4J's `LSTM` layer, a whole sequence at a time. Sequences are `[time, batch, features]`, and masks `[time, batch]`.
//!
//! Only the product with the recurrent weights has to wait for the step before. That with the input weights, that for
//! the input's gradient and that for the gradient of all parameters are each one product over all steps.

mod activation;
mod cell;
mod recurrence;
#[cfg(test)]
mod tests;

use crate::kernel::arithmetic;
use crate::kernel::matmul::{matmul, product};
use crate::ops::prelude::*;
use crate::tensor::dense::{view, view_mut};
use activation::Activation;
use cell::{BLOCKS, Cell};
use recurrence::{Recurrence, Weights};

/// A pass that keeps no tape takes as many steps at a time as have this many gates.
const GATES_AT_A_TIME: usize = 1 << 20;

/// The gates, the hidden state and the memory of every step, in the compute type. The states have one more row, in
/// front, for the time before the first step. The memory is recorded before it is masked.
type Tape<T> = [T; 3];

/// Gives the hidden state of every step and the last memory, and if asked a tape for the gradient. The mask multiplies
/// both states after each step.
#[op(table = Internal, packs)]
fn lstm_sequence(
    call: Call,
    #[real] x: Tensor,
    #[real] input_weights: Tensor,
    #[real] recurrent_weights: Tensor,
    #[real] bias: Tensor,
    #[real] first_hidden: Tensor,
    #[real] first_memory: Tensor,
    mask: Option<Tensor>,
    gate: usize,
    activation: usize,
    #[default(false)] taped: bool,
) -> Outcome {
    let layer = Layer::checked(&x, input_weights, recurrent_weights, [gate, activation])?;
    let [time, batch, _] = x.sizes()?;
    let units = layer.cell.units;
    bias.expect_len(BLOCKS * units)?;
    first_hidden.expect_shape(&[batch, units])?;
    first_memory.expect_shape(&[batch, units])?;
    let mask = checked_mask(mask, time, batch)?;

    let results = [Spec::new(x.dtype(), &[time, batch, units]), Spec::new(x.dtype(), &[batch, units])];
    if taped {
        let [hidden, last_memory] = results;
        let [a, b, c] = layer.tape_specs(time, batch);
        return call.produce_all([hidden, last_memory, a, b, c], |[hidden, last_memory, tape @ ..]| {
            let first = [first_hidden, first_memory];
            let [_, memory] =
                layer.forward(&x, &mask, &bias, &first, tape.each_mut().map(|part| &mut *part), hidden)?;
            last_memory.assign(&memory)
        });
    }
    call.produce_all(results, |[hidden, last_memory]| {
        let stretch = (GATES_AT_A_TIME / BLOCKS / units / batch).max(1);
        let mut state = [first_hidden, first_memory];
        for start in (0..time).step_by(stretch) {
            let steps = start..time.min(start + stretch);
            let [a, b, c] = layer.tape_specs(steps.len(), batch).map(|spec| TensorMut::dirty(&spec));
            let [x, mask] = [&x, &mask].map(|sequence| sequence.narrow(0, steps.clone()));
            let tape = [&mut a?, &mut b?, &mut c?];
            state = layer.forward(&x, &mask, &bias, &state, tape, &mut hidden.narrow(0, steps))?;
        }
        last_memory.assign(&state[1])
    })
}

/// The gradients for `x`, both weights and the bias, from a tape whose gates it uses up. To truncate them, `x` and
/// `grad_hidden` have only the last steps.
#[op(table = Internal)]
fn lstm_sequence_bp(
    call: Call,
    #[real] x: Tensor,
    #[real] input_weights: Tensor,
    #[real] recurrent_weights: Tensor,
    #[real] mut gates: TensorMut,
    #[real] hidden: Tensor,
    #[real] memory: Tensor,
    #[real] grad_hidden: Tensor,
    mask: Option<Tensor>,
    gate: usize,
    activation: usize,
) -> Outcome {
    let layer = Layer::checked(&x, input_weights, recurrent_weights, [gate, activation])?;
    let [steps, batch, features] = x.sizes()?;
    let [time, _, _] = gates.sizes()?;
    let units = layer.cell.units;
    let width = BLOCKS * units;
    ensure!(steps <= time, "x", "at most {time} time step(s)", x);
    gates.expect_dtype(layer.compute)?;
    gates.expect_shape(&[time, batch, width])?;
    hidden.expect_shape(&[time + 1, batch, units])?;
    memory.expect_shape(&[time + 1, batch, units])?;
    grad_hidden.expect_shape(&[steps, batch, units])?;
    let mask = checked_mask(mask, time, batch)?;

    let shapes = [x.shape(), layer.input_weights.shape(), layer.recurrent_weights.shape(), &[width]];
    call.produce_all(
        shapes.map(|shape| Spec::new(x.dtype(), shape)),
        |[grad_x, grad_input, grad_recurrent, grad_bias]| {
            let first = time - steps;
            let mut gates = gates.narrow(0, first..time);
            let mask = with_first_row(&mask, layer.compute)?.narrow(0, first..time + 1);
            layer.backward(&mut gates, &memory.narrow(0, first..time + 1), &mask, &grad_hidden)?;

            let grad_gates = gates.as_tensor().reshape(&[steps * batch, width])?;
            let factors = factors(&x, &hidden.narrow(0, first..time), layer.compute)?;
            let grad_weights = product(&factors, &grad_gates)?;
            grad_input.assign(&grad_weights.narrow(0, 0..features))?;
            grad_recurrent.assign(&grad_weights.narrow(0, features..features + units))?;
            grad_bias.assign(&grad_weights.select(0, features + units))?;
            let weights = layer.input_weights.transpose();
            grad_x.reshaped(&[steps * batch, features], |out| matmul(&grad_gates, &weights, 1.0, 0.0, out))
        },
    )
}

struct Layer<'a> {
    cell: Cell,
    compute: DType,
    input_weights: Tensor<'a>,
    recurrent_weights: Tensor<'a>,
}

impl<'a> Layer<'a> {
    fn checked(
        x: &Tensor,
        input_weights: Tensor<'a>,
        recurrent_weights: Tensor<'a>,
        [gate, activation]: [usize; 2],
    ) -> Result<Self> {
        let [_, _, features] = x.sizes()?;
        let [units, _] = recurrent_weights.sizes()?;
        ensure!(!x.is_empty(), "x", "at least one time step, example and feature", x);
        ensure!(!recurrent_weights.is_empty(), "recurrent_weights", "at least one unit", recurrent_weights);
        recurrent_weights.expect_shape(&[units, units.saturating_mul(BLOCKS)])?;
        input_weights.expect_shape(&[features, BLOCKS * units])?;
        let gate = Activation::numbered("gate", gate)?;
        let activation = Activation::numbered("activation", activation)?;
        let cell = Cell { units, gate, activation };
        Ok(Self { cell, compute: x.dtype().compute(), input_weights, recurrent_weights })
    }

    fn tape_specs(&self, time: usize, batch: usize) -> Tape<Spec> {
        let units = self.cell.units;
        let states = Spec::new(self.compute, &[time + 1, batch, units]);
        [Spec::new(self.compute, &[time, batch, BLOCKS * units]), states.clone(), states]
    }

    /// Fills the tape and `out`. Takes the first hidden state and memory, and returns the last.
    fn forward(
        &self,
        x: &Tensor,
        mask: &Tensor,
        bias: &Tensor,
        [first_hidden, first_memory]: &[Tensor; 2],
        [gates, hidden, memory]: Tape<&mut TensorMut>,
        out: &mut TensorMut,
    ) -> Result<[Tensor<'static>; 2]> {
        let [time, batch, features] = x.sizes()?;
        let units = self.cell.units;
        let rows = x.reshape(&[time * batch, features])?;
        gates.reshaped(&[time * batch, BLOCKS * units], |sums| matmul(&rows, &self.input_weights, 1.0, 0.0, sums))?;
        hidden.select(0, 0).assign(first_hidden)?;
        memory.select(0, 0).assign(first_memory)?;

        let weights = self.recurrent_weights.cast(self.compute)?;
        let mask = with_first_row(mask, self.compute)?;
        with_real!(self.compute, T => {
            let bias = bias.values::<T>()?;
            let mask = mask.values::<T>()?;
            let mask = view(&mask, [time + 1, batch]);
            let recurrence = Recurrence { cell: self.cell, weights: Weights::new(&weights, batch)?, mask };
            gates.update(|gates| hidden.update(|hidden| memory.update(|memory| {
                let [hidden, memory] = [hidden, memory].map(|states| view_mut(states, [time + 1, batch, units]));
                recurrence.forward(&bias, [view_mut(gates, [time, batch, BLOCKS * units]), hidden, memory])
            })))
        })?;

        let [hidden, memory] = [hidden.as_tensor(), memory.as_tensor()];
        out.assign(&hidden.narrow(0, 1..time + 1))?;
        let last_mask = mask.select(0, time).expand(1).broadcast(&[batch, units])?;
        let last_memory = arithmetic::apply(arithmetic::multiply, &memory.select(0, time), &last_mask)?;
        Ok([hidden.select(0, time).to_dense(self.compute)?, last_memory])
    }

    /// Replaces the gates by the gradient for their products. The memory and the mask have one more row, in front.
    fn backward(&self, gates: &mut TensorMut, memory: &Tensor, mask: &Tensor, grad_hidden: &Tensor) -> Result {
        let [time, batch, units] = grad_hidden.sizes()?;
        let weights = self.recurrent_weights.cast(self.compute)?.transpose();
        let mut grad_states = TensorMut::dirty(&Spec::new(self.compute, grad_hidden.shape()))?;
        grad_states.assign(grad_hidden)?;
        with_real!(self.compute, T => {
            let memory = memory.values::<T>()?;
            let mask = mask.values::<T>()?;
            let mask = view(&mask, [time + 1, batch]);
            let recurrence = Recurrence { cell: self.cell, weights: Weights::new(&weights, batch)?, mask };
            gates.update(|gates| grad_states.update(|grad_hidden| {
                recurrence.backward(
                    view_mut(gates, [time, batch, BLOCKS * units]),
                    view(&memory, [time + 1, batch, units]),
                    view_mut(grad_hidden, [time, batch, units]),
                )
            }))
        })
    }
}

/// What each row of the input weights, of the recurrent weights and of the bias was multiplied by, in all steps.
fn factors(x: &Tensor, previous_hidden: &Tensor, dtype: DType) -> Result<Tensor<'static>> {
    let [time, batch, features] = x.sizes()?;
    let bias = features + previous_hidden.shape()[2];
    let factors = Tensor::build(&Spec::new(dtype, &[bias + 1, time, batch]), |rows| {
        rows.narrow(0, 0..features).assign(&x.permute(&[2, 0, 1]))?;
        rows.narrow(0, features..bias).assign(&previous_hidden.permute(&[2, 0, 1]))?;
        rows.select(0, bias).fill(1.0f32)
    })?;
    factors.reshape(&[bias + 1, time * batch])
}

/// The mask, or else ones.
fn checked_mask(mask: Option<Tensor>, time: usize, batch: usize) -> Result<Tensor> {
    match mask {
        Some(mask) => mask.expect_shape(&[time, batch]).map(|()| mask),
        None => Tensor::constant(DType::F32, &[time, batch], 1.0),
    }
}

/// The mask behind a row of ones, which stands for the first state.
fn with_first_row(mask: &Tensor, dtype: DType) -> Result<Tensor<'static>> {
    let [time, batch] = mask.sizes()?;
    Tensor::build(&Spec::new(dtype, &[time + 1, batch]), |rows| {
        rows.select(0, 0).fill(1.0f32)?;
        rows.narrow(0, 1..time + 1).assign(mask)
    })
}
