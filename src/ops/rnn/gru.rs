//! Gated recurrent units. The reset gate applies after the recurrent product in `gru`, and before it in `gruCell`.

use super::{
    affine, affine_gradients, before_and_after, blocks, deliver, joined, mapped, rows, sequence_sizes, single_step,
    units_of,
};
use crate::dtype::Class;
use crate::kernel::arithmetic::{add, apply, multiply};
use crate::kernel::join::concatenate;
use crate::kernel::matmul::product;
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;
use crate::simd::math::{sigmoid, tanh};

fn blend(update: &Tensor, old: &Tensor, candidate: &Tensor) -> Result<Tensor<'static>> {
    mapped!(CHEAP, [update, old, candidate] => update * old + (1.0 - update) * candidate)
}

/// The gradient for the sum of a sigmoid gate whose own gradient is `a * b + c`.
fn through_gate(gate: &Tensor, [a, b, c]: [&Tensor; 3]) -> Result<Tensor<'static>> {
    mapped!(CHEAP, [gate, a, b, c] => (a * b + c) * gate * (1.0 - gate))
}

/// The gradients for the sums of the update gate and of the candidate, from those for the output of [`blend`], the
/// update gate and the candidate.
fn unblend(
    [update, old, candidate]: [&Tensor; 3],
    [grad_new, grad_update, grad_candidate]: [&Tensor; 3],
) -> Result<[Tensor<'static>; 2]> {
    Ok([
        through_gate(update, [grad_new, &mapped!(CHEAP, [candidate, old] => old - candidate)?, grad_update])?,
        mapped!(CHEAP, [candidate, update, grad_new, grad_candidate] => {
            (grad_new * (1.0 - update) + grad_candidate) * (1.0 - candidate * candidate)
        })?,
    ])
}

/// The inputs of `gru`, checked. The columns of the weights are for the reset gate, the update gate and the candidate.
struct Gru<'a> {
    x: Tensor<'a>,
    initial: Tensor<'a>,
    input_weights: Tensor<'a>,
    recurrent_weights: Tensor<'a>,
    bias: Tensor<'a>,
    output: Spec,
}

impl<'a> Argument<'a> for Gru<'a> {
    const KIND: &'static str = "a layer";

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let mut next = |name| -> Result<Tensor<'a>> { arguments.read(name, Class::Real) };
        let (x, initial, input_weights) = (next("x")?, next("initial")?, next("input_weights")?);
        let (recurrent_weights, bias) = (next("recurrent_weights")?, next("bias")?);
        let [time, batch, features] = sequence_sizes(&x)?;
        let units = units_of(&input_weights, 3)?;
        initial.expect_shape(&[batch, units])?;
        input_weights.expect_shape(&[features, 3 * units])?;
        recurrent_weights.expect_shape(&[units, 3 * units])?;
        bias.expect_shape(&[3 * units])?;
        let output = Spec::new(initial.dtype(), &[time, batch, units]);
        Ok(Some(Self { x, initial, input_weights, recurrent_weights, bias, output }))
    }
}

/// The reset gate, the update gate, the candidate, and the recurrent product that the reset gate scales.
type Gates = [Tensor<'static>; 4];

impl Gru<'_> {
    /// All states, from the initial one on. `visit` sees the gates of each step.
    fn run(&self, mut visit: impl FnMut(Gates)) -> Result<Tensor<'static>> {
        let inputs = affine(&self.x, &self.input_weights, &self.bias)?;
        let dtype = inputs.dtype();
        let [time, batch, width] = inputs.sizes()?;
        let weights = self.recurrent_weights.dense(dtype)?;
        let mut state = self.initial.dense(dtype)?;
        let gate = |a: &Tensor, b: &Tensor| mapped!(COSTLY, [a, b] => sigmoid(a + b));
        Tensor::build(&Spec::new(dtype, &[time + 1, batch, width / 3]), |states| {
            states.select(0, 0).assign(&state)?;
            (0..time).try_for_each(|step| {
                let [reset_input, update_input, input] = blocks(&inputs.select(0, step));
                let [reset, update, recalled] = blocks(&product(&state, &weights)?);
                let reset = gate(&reset, &reset_input)?;
                let update = gate(&update, &update_input)?;
                let candidate = mapped!(COSTLY, [reset, recalled, input] => tanh(reset * recalled + input))?;
                state = blend(&update, &state, &candidate)?;
                visit([reset, update, candidate, recalled]);
                states.select(0, step + 1).assign(&state)
            })
        })
    }

    fn gradients(&self, incoming: &Tensor) -> Result<[Tensor<'static>; 5]> {
        let [time, batch, units] = incoming.sizes()?;
        let mut steps = Vec::new();
        crate::memory::reserve(&mut steps, time)?;
        let [old, _] = before_and_after(&self.run(|gates| steps.push(gates))?);
        let weights = self.recurrent_weights.transpose().dense(old.dtype())?;
        let zero = Tensor::zero(old.dtype())?;

        let spec = Spec::new(old.dtype(), &[time, batch, 3 * units]);
        let mut grad_inputs = TensorMut::dirty(&spec)?;
        let mut grad_products = TensorMut::dirty(&spec)?;
        let mut grad_state = zero.clone();
        for (step, [reset, update, candidate, recalled]) in steps.iter().enumerate().rev() {
            let grad_new = apply(add, &grad_state, &incoming.select(0, step))?;
            let [grad_update, grad_candidate] =
                unblend([update, &old.select(0, step), candidate], [&grad_new, &zero, &zero])?;
            let grad_reset = through_gate(reset, [&grad_candidate, recalled, &zero])?;
            let grad_recalled = apply(multiply, &grad_candidate, reset)?;
            let grad_product = joined(&[grad_reset.clone(), grad_update.clone(), grad_recalled], 1)?;
            grad_state = affine(&grad_product, &weights, &apply(multiply, &grad_new, update)?)?;
            grad_products.select(0, step).assign(&grad_product)?;
            concatenate(&[grad_reset, grad_update, grad_candidate], 1, &mut grad_inputs.select(0, step))?;
        }
        let [grad_x, grad_input_weights, grad_bias] =
            affine_gradients(&self.x, &self.input_weights, &grad_inputs.freeze())?;
        let grad_recurrent_weights = product(&rows(&old)?.transpose(), &rows(&grad_products.freeze())?)?;
        Ok([grad_x, grad_state, grad_input_weights, grad_recurrent_weights, grad_bias])
    }
}

/// A layer of gated recurrent units over `[time, batch, features]`: the outputs of all steps.
#[op(arity(5, 1, 0, 0))]
fn gru(call: Call, layer: Gru) -> Outcome {
    call.produce(layer.output.clone(), |out| out.assign(&before_and_after(&layer.run(drop)?)[1]))
}

/// The gradients of `gru` for its five inputs.
#[op(arity(6, 5, 0, 0))]
fn gru_bp(call: Call, layer: Gru, #[real] gradient: Tensor) -> Outcome {
    gradient.expect_shape(&layer.output.shape)?;
    let inputs = [&layer.x, &layer.initial, &layer.input_weights, &layer.recurrent_weights, &layer.bias];
    let specs = inputs.map(|input| input.spec().with_dtype(gradient.dtype()));
    call.produce_all(specs, |outputs| deliver(outputs, &layer.gradients(&gradient)?))
}

/// The inputs of `gruCell`, checked: `x`, the state, the weights of the two gates and of the candidate, whose rows are
/// for `x` and then the state, and their biases.
struct Step<'a>([Tensor<'a>; 6]);

impl<'a> Argument<'a> for Step<'a> {
    const KIND: &'static str = "a cell";

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let mut next = |name| -> Result<Tensor<'a>> { arguments.read(name, Class::Real) };
        let (x, state, gate_weights, weights) = (next("x")?, next("state")?, next("gate_weights")?, next("weights")?);
        let (gate_bias, bias) = (next("gate_bias")?, next("bias")?);
        let [_, batch, features] = sequence_sizes(&single_step(&x)?)?;
        let units = units_of(&weights, 1)?;
        state.expect_shape(&[batch, units])?;
        gate_weights.expect_shape(&[features + units, 2 * units])?;
        weights.expect_shape(&[features + units, units])?;
        gate_bias.expect_shape(&[2 * units])?;
        bias.expect_shape(&[units])?;
        Ok(Some(Self([x, state, gate_weights, weights, gate_bias, bias])))
    }
}

impl Step<'_> {
    /// The reset gate, the update gate and the candidate; and what each of the two weights is multiplied by.
    fn run(&self) -> Result<([Tensor<'static>; 3], [Tensor<'static>; 2])> {
        let [x, state, gate_weights, weights, gate_bias, bias] = &self.0;
        let x = x.cast(x.dtype().compute())?;
        let gate_input = joined(&[x.clone(), state.clone()], 1)?;
        let sums = affine(&gate_input, gate_weights, gate_bias)?;
        let [reset, update] = blocks(&mapped!(COSTLY, [sums] => sigmoid(sums))?);
        let input = joined(&[x, apply(multiply, &reset, state)?], 1)?;
        let sums = affine(&input, weights, bias)?;
        Ok(([reset, update, mapped!(COSTLY, [sums] => tanh(sums))?], [gate_input, input]))
    }

    fn gradients(
        &self,
        [grad_reset, grad_update, grad_candidate, grad_new]: [&Tensor; 4],
    ) -> Result<[Tensor<'static>; 6]> {
        let [x, state, gate_weights, weights, ..] = &self.0;
        let ([reset, update, candidate], [gate_input, input]) = self.run()?;
        let split =
            |both: &Tensor<'static>| [both.narrow(1, 0..x.shape()[1]), both.narrow(1, x.shape()[1]..both.shape()[1])];

        let [grad_update, grad_candidate] =
            unblend([&update, state, &candidate], [grad_new, grad_update, grad_candidate])?;
        let [grad_input, grad_weights, grad_bias] = affine_gradients(&input, weights, &grad_candidate)?;
        let [grad_x, grad_kept] = split(&grad_input);
        let grad_gates = joined(&[through_gate(&reset, [&grad_kept, state, grad_reset])?, grad_update], 1)?;
        let [grad_input, grad_gate_weights, grad_gate_bias] = affine_gradients(&gate_input, gate_weights, &grad_gates)?;
        let [x_by_gates, by_gates] = split(&grad_input);
        let grad_state = mapped!(CHEAP, [by_gates, grad_kept, reset, grad_new, update] => {
            by_gates + grad_kept * reset + grad_new * update
        })?;
        Ok([apply(add, &grad_x, &x_by_gates)?, grad_state, grad_gate_weights, grad_weights, grad_gate_bias, grad_bias])
    }
}

/// One step of gated recurrent units: the reset gate, the update gate, the candidate and the new state.
#[op(name = "gruCell", arity(6, 4, 0, 0))]
fn gru_cell(call: Call, step: Step) -> Outcome {
    let [x, state, ..] = &step.0;
    call.produce_all::<4>(std::array::from_fn(|_| Spec::new(x.dtype(), state.shape())), |outputs| {
        let ([reset, update, candidate], _) = step.run()?;
        let new = blend(&update, state, &candidate)?;
        deliver(outputs, &[reset, update, candidate, new])
    })
}

/// The gradients of `gruCell` for its six inputs, from those for its four outputs.
#[op(name = "gruCell_bp", arity(10, 6, 0, 0))]
fn gru_cell_bp(
    call: Call,
    step: Step,
    grad_reset: Tensor,
    grad_update: Tensor,
    grad_candidate: Tensor,
    grad_state: Tensor,
) -> Outcome {
    let incoming = [&grad_reset, &grad_update, &grad_candidate, &grad_state];
    incoming.iter().try_for_each(|gradient| gradient.expect_shape(step.0[1].shape()))?;
    call.produce_all(step.0.each_ref().map(|input| input.spec()), |outputs| {
        deliver(outputs, &step.gradients(incoming)?)
    })
}
