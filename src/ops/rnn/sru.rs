//! Simple recurrent units (Lei and others, 2017). No gate depends on the state, so only a linear scan is sequential.

use super::{affine, before_and_after, blocks, deliver, joined, mapped, sequence_sizes, single_step};
use crate::dtype::Real;
use crate::kernel::arithmetic::{add, apply, multiply};
use crate::kernel::matmul::product;
use crate::kernel::statistics::total;
use crate::ops::prelude::*;
use crate::simd::math::{sigmoid, tanh};

/// All `time + 1` states of `state = factors[step] * state + terms[step]`.
fn scan(factors: &Tensor, terms: &Tensor, initial: &Tensor) -> Result<Tensor<'static>> {
    fn run<T: Real>(factors: &[T], terms: &[T], initial: &[T], states: &mut TensorMut) -> Result {
        states.write(|states: &mut [T]| {
            states[..initial.len()].copy_from_slice(initial);
            for (index, (&factor, &term)) in factors.iter().zip(terms).enumerate() {
                states[index + initial.len()] = factor * states[index] + term;
            }
            Ok(())
        })
    }
    let [time, batch, units] = factors.sizes()?;
    let dtype = factors.dtype();
    Tensor::build(
        &Spec::new(dtype, &[time + 1, batch, units]),
        |states| with_real!(dtype, T => run::<T>(&factors.values()?, &terms.values()?, &initial.values()?, states)),
    )
}

/// A layer, checked.
struct Sru<'a> {
    x: Tensor<'a>,
    /// With columns for the candidate, the forget gate and the reset gate: in blocks, or with two directions, in turn.
    weights: Tensor<'a>,
    bias: Tensor<'a>,
    initial: Tensor<'a>,
    mask: Tensor<'a>,
    /// Whether the second half of the units runs backwards. Then the mask applies to the squashed state too.
    bidirectional: bool,
}

/// What a run leaves, with every unit's steps in the order in which it walks them.
struct Trace {
    x: Tensor<'static>,
    candidate: Tensor<'static>,
    forget: Tensor<'static>,
    reset: Tensor<'static>,
    cells: Tensor<'static>,
}

impl<'a> Sru<'a> {
    fn new(
        [x, weights, bias, initial]: [Tensor<'a>; 4],
        mask: Option<Tensor<'a>>,
        bidirectional: bool,
    ) -> Result<Self> {
        let [_, batch, units] = sequence_sizes(&x)?;
        ensure!(!bidirectional || units % 2 == 0, "x", "as many features for each direction", x);
        weights.expect_shape(&[units, 3 * units])?;
        initial.expect_shape(&[batch, units])?;
        let mask = mask.map_or_else(|| Tensor::constant(x.dtype(), &[batch, units], 1.0), Ok)?;
        mask.expect_shape(&[batch, units])?;
        Ok(Self { bias: bias.reshape(&[2 * units])?, x, weights, initial, mask, bidirectional })
    }

    /// Reverses the time for the units that run backwards, or restores it.
    fn walked(&self, x: &Tensor<'_>) -> Result<Tensor<'static>> {
        if !self.bidirectional {
            return x.to_dense(self.x.dtype().compute());
        }
        let [forward, backward] = blocks(&x.cast(self.x.dtype().compute())?);
        joined(&[forward, backward.flip(0)], 2)
    }

    fn masked_input(&self) -> Result<Tensor<'static>> {
        apply(multiply, &self.x, &self.mask)
    }

    fn state_mask(&self) -> Result<Tensor<'a>> {
        if self.bidirectional { Ok(self.mask.clone()) } else { Tensor::scalar(1.0) }
    }

    fn run(&self) -> Result<Trace> {
        let x = self.masked_input()?;
        let units = self.x.shape()[2];
        let sums = affine(&x, &self.weights, &Tensor::zero(x.dtype())?)?;
        let [candidate, forget, reset] = match self.bidirectional {
            true => [0, 1, 2].map(|gate| sums.slice(2, gate, units, 3)),
            false => blocks(&sums),
        };
        let gate = |sums: &Tensor, bias: &Tensor| self.walked(&mapped!(COSTLY, [sums, bias] => sigmoid(sums + bias))?);
        let [forget_bias, reset_bias] = blocks(&self.bias);
        let candidate = self.walked(&candidate)?;
        let forget = gate(&forget, &forget_bias)?;
        let reset = gate(&reset, &reset_bias)?;
        let cells = scan(&forget, &mapped!(CHEAP, [forget, candidate] => (1.0 - forget) * candidate)?, &self.initial)?;
        Ok(Trace { x: self.walked(&x)?, candidate, forget, reset, cells })
    }

    /// The outputs and the cell states.
    fn outputs(&self) -> Result<[Tensor<'static>; 2]> {
        let Trace { x, reset, cells, .. } = self.run()?;
        let [_, cells] = before_and_after(&cells);
        let mask = self.state_mask()?;
        let outputs = mapped!(COSTLY, [x, reset, cells, mask] => reset * tanh(cells) * mask + (1.0 - reset) * x)?;
        Ok([self.walked(&outputs)?, self.walked(&cells)?])
    }

    /// The gradients for `x`, the product with the weights, the bias and the initial state.
    fn gradients(&self, grad_last_cell: &Tensor, grad_outputs: &Tensor) -> Result<[Tensor<'static>; 4]> {
        let Trace { x, candidate, forget, reset, cells } = self.run()?;
        let [old, new] = before_and_after(&cells);
        let mask = self.state_mask()?;
        let back = self.walked(grad_outputs)?;
        let by_output = mapped!(COSTLY, [back, reset, new, mask] => back * reset * mask * (1.0 - tanh(new).powi(2)))?;
        let passed = scan(&forget.flip(0), &apply(multiply, &forget, &by_output)?.flip(0), grad_last_cell)?.flip(0);
        let grad_cells = apply(add, &by_output, &before_and_after(&passed)[1])?;

        let grad_candidate = mapped!(CHEAP, [grad_cells, forget] => grad_cells * (1.0 - forget))?;
        let grad_forget = mapped!(CHEAP, [grad_candidate, forget, old, candidate] => {
            grad_candidate * forget * (old - candidate)
        })?;
        let direct = mapped!(CHEAP, [back, reset] => back * (1.0 - reset))?;
        let grad_reset = mapped!(COSTLY, [direct, reset, new, mask, x] => direct * reset * (tanh(new) * mask - x))?;

        let axis = if self.bidirectional { 3 } else { 2 };
        let part = |gradient: &Tensor| self.walked(gradient).map(|gradient| gradient.expand(axis));
        let [time, batch, units] = x.sizes()?;
        let grad_sums = joined(&[part(&grad_candidate)?, part(&grad_forget)?, part(&grad_reset)?], axis)?;
        let grad_sums = grad_sums.reshape(&[time, batch, 3 * units])?;
        let by_sums = affine(&grad_sums, &self.weights.transpose(), &Tensor::zero(x.dtype())?)?;
        let grad_x = apply(multiply, &apply(add, &by_sums, &self.walked(&direct)?)?, &self.mask)?;
        let grad_bias = total(&joined(&[grad_forget, grad_reset], 2)?, &[0, 1])?;
        Ok([grad_x, grad_sums, grad_bias, passed.select(0, 0)])
    }
}

/// The layer of `sru`, whose input is `[batch, features, time]` and whose weights are transposed.
fn time_last<'a>([x, weights, bias, initial]: [Tensor<'a>; 4], mask: Option<Tensor<'a>>) -> Result<Sru<'a>> {
    x.sizes::<3>()?;
    Sru::new([x.permute(&[2, 0, 1]), weights.transpose(), bias, initial], mask, false)
}

/// One step of simple recurrent units: the output and the new cell state.
#[op(name = "sruCell", arity(4, 2, 0, 0))]
fn sru_cell(call: Call, #[real] x: Tensor, #[real] cell: Tensor, weights: Tensor, bias: Tensor) -> Outcome {
    let specs = [cell.spec(), cell.spec()];
    let layer = Sru::new([single_step(&x)?, weights, bias, cell], None, false)?;
    call.produce_all(specs, |outputs| deliver(outputs, &layer.outputs()?))
}

/// A layer of simple recurrent units over `[batch, features, time]`: the outputs and cell states of all steps.
#[op(arity(5, 2, 0, 0))]
fn sru(call: Call, #[real] x: Tensor, weights: Tensor, bias: Tensor, initial: Tensor, mask: Option<Tensor>) -> Outcome {
    let specs = [x.spec(), x.spec()];
    let layer = time_last([x, weights, bias, initial], mask)?;
    call.produce_all(specs, |outputs| deliver(outputs, &layer.outputs()?.map(|result| result.permute(&[1, 2, 0]))))
}

/// The gradients of `sru` for `x`, the weights (for each example apart), the bias and the initial state.
#[op(arity(8, 4, 0, 0), in_place)]
fn sru_bp(
    call: Call,
    #[real] x: Tensor,
    weights: Tensor,
    bias: Tensor,
    initial: Tensor,
    cells: Tensor,
    grad_last_cell: Tensor,
    grad_outputs: Tensor,
    mask: Option<Tensor>,
) -> Outcome {
    cells.expect_shape(x.shape())?;
    grad_outputs.expect_shape(x.shape())?;
    grad_last_cell.expect_shape(initial.shape())?;
    let layer = time_last([x, weights, bias, initial], mask)?;
    let [time, batch, units] = layer.x.sizes()?;
    let shapes: [&[usize]; 4] = [&[batch, units, time], &[batch, 3 * units, units], &[1, 2 * units], &[batch, units]];
    call.produce_all(shapes.map(|shape| Spec::new(layer.x.dtype(), shape)), |outputs| {
        let [grad_x, grad_sums, grad_bias, grad_initial] =
            layer.gradients(&grad_last_cell, &grad_outputs.permute(&[2, 0, 1]))?;
        let grad_weights = product(&grad_sums.permute(&[1, 2, 0]), &layer.masked_input()?.swap_axes(0, 1))?;
        deliver(outputs, &[grad_x.permute(&[1, 2, 0]), grad_weights, grad_bias, grad_initial])
    })
}

/// Simple recurrent units over `[time, batch, features]`, of which the second half run backwards.
#[op(arity(5, 2, 0, 0), in_place)]
fn sru_bi(
    call: Call,
    #[real] x: Tensor,
    weights: Tensor,
    bias: Tensor,
    initial: Tensor,
    mask: Option<Tensor>,
) -> Outcome {
    let layer = Sru::new([x, weights, bias, initial], mask, true)?;
    call.produce_all([layer.x.spec(), layer.x.spec()], |outputs| deliver(outputs, &layer.outputs()?))
}

/// The gradients of `sru_bi` for `x`, the weights (for each time step apart), the bias and the initial state.
#[op(arity(8, 4, 0, 0), in_place)]
fn sru_bi_bp(
    call: Call,
    #[real] x: Tensor,
    weights: Tensor,
    bias: Tensor,
    initial: Tensor,
    cells: Tensor,
    grad_last_cell: Tensor,
    grad_outputs: Tensor,
    mask: Option<Tensor>,
) -> Outcome {
    cells.expect_shape(x.shape())?;
    grad_outputs.expect_shape(x.shape())?;
    grad_last_cell.expect_shape(initial.shape())?;
    let layer = Sru::new([x, weights, bias, initial], mask, true)?;
    let [time, batch, units] = layer.x.sizes()?;
    let shapes: [&[usize]; 4] = [&[time, batch, units], &[time, units, 3 * units], &[2 * units], &[batch, units]];
    call.produce_all(shapes.map(|shape| Spec::new(layer.x.dtype(), shape)), |outputs| {
        let [grad_x, grad_sums, grad_bias, grad_initial] = layer.gradients(&grad_last_cell, &grad_outputs)?;
        let grad_weights = product(&layer.masked_input()?.swap_axes(1, 2), &grad_sums)?;
        deliver(outputs, &[grad_x, grad_weights, grad_bias, grad_initial])
    })
}
