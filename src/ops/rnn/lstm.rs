//! The one LSTM cell and time loop, and their gradients.

use ndarray::{ArrayView2, ArrayViewMut3, Axis};

use super::activation::Activation;
use super::{affine_gradients, before_and_after, blocks, joined, masked, rows, sequence_sizes, units_of};
use crate::dtype::Real;
use crate::kernel::map::COSTLY;
use crate::kernel::matmul::{matmul, product};
use crate::kernel::statistics;
use crate::memory::Buffer;
use crate::ops::prelude::*;
use crate::parallel;
use crate::tensor::{Values, dense};

/// Fewer elements than this leave vector loops idle.
const NARROW: usize = 8;

#[derive(Clone, Copy)]
pub struct Settings {
    pub gate: Activation,
    pub candidate: Activation,
    pub output: Activation,
    /// The limits of the cell state and of the projected output; 0 means none.
    pub cell_clip: f64,
    pub projection_clip: f64,
    pub forget_bias: f64,
    /// The gates are input, forget, candidate and output, or with this, the middle two are swapped.
    pub candidate_second: bool,
}

impl Settings {
    pub const USUAL: Self = Self {
        gate: Activation::Sigmoid {},
        candidate: Activation::Tanh {},
        output: Activation::Tanh {},
        cell_clip: 0.0,
        projection_clip: 0.0,
        forget_bias: 0.0,
        candidate_second: false,
    };

    /// The blocks of a row in the order input, forget, candidate and output.
    fn ordered<B>(&self, [input, second, third, output]: [B; 4]) -> [B; 4] {
        if self.candidate_second { [input, third, second, output] } else { [input, second, third, output] }
    }

    fn split<'a, T>(&self, row: &'a mut [T]) -> [&'a mut [T]; 4] {
        let mut parts = row.chunks_mut(row.len() / 4);
        self.ordered(std::array::from_fn(|_| parts.next().expect("a row has four gates")))
    }
}

/// One direction of a layer. A missing bias or initial state is zero.
pub struct Lstm<'a> {
    pub settings: Settings,
    pub input_weights: Tensor<'a>,
    pub recurrent_weights: Tensor<'a>,
    pub bias: Option<Tensor<'a>>,
    pub hidden: Option<Tensor<'a>>,
    pub cell: Option<Tensor<'a>>,
    /// For the input, forget and output gates.
    pub peepholes: Option<Tensor<'a>>,
    pub projection: Option<Tensor<'a>>,
}

/// What a run leaves. The states start with the initial one, and stand still over steps that are not present.
pub struct Trace {
    /// The gates before their activation.
    sums: Tensor<'static>,
    pub gates: Tensor<'static>,
    pub cells: Tensor<'static>,
    pub hidden: Tensor<'static>,
}

/// The gradients that come back for the results of a run.
pub struct Incoming<'a> {
    /// For the outputs of all steps.
    pub outputs: Tensor<'a>,
    /// For the last hidden and cell states.
    pub last: [Tensor<'a>; 2],
    /// For the gates and the cell states of all steps, if the op returns those.
    pub inner: Option<[Tensor<'a>; 2]>,
}

impl Lstm<'_> {
    /// Checks the shapes, and returns the sizes of the cell state and of the output.
    pub fn check(&self, x: &Tensor) -> Result<[usize; 2]> {
        let [_, batch, features] = sequence_sizes(x)?;
        let units = units_of(&self.input_weights, 4)?;
        let width = self.projection.as_ref().map_or(Ok(units), |projection| units_of(projection, 1))?;
        self.input_weights.expect_shape(&[features, 4 * units])?;
        self.recurrent_weights.expect_shape(&[width, 4 * units])?;
        let expect = |part: &Option<Tensor>, shape: &[usize]| part.iter().try_for_each(|part| part.expect_shape(shape));
        expect(&self.bias, &[4 * units])?;
        expect(&self.hidden, &[batch, width])?;
        expect(&self.cell, &[batch, units])?;
        expect(&self.peepholes, &[3 * units])?;
        expect(&self.projection, &[units, width])?;
        Ok([units, width])
    }

    pub fn run(&self, x: &Tensor, present: &Tensor) -> Result<Trace> {
        with_real!(x.dtype(), T => self.run_as::<T>(x, &present.values()?))
    }

    fn run_as<T: Real>(&self, x: &Tensor, present: &[Bool]) -> Result<Trace> {
        let [time, batch, _] = x.sizes()?;
        let [units, width] = self.check(x)?;
        let recurrent = self.recurrent_weights.dense(T::DTYPE)?;
        let peepholes = self.peepholes.as_ref().map(Tensor::values::<T>).transpose()?;
        let cell = Cell { settings: self.settings, peepholes: peepholes.as_deref() };

        let present = dense::view(present, [time, batch]);

        let all_gates = [time, batch, 4 * units];
        let shapes = [all_gates, all_gates, [time + 1, batch, units], [time + 1, batch, width], [1, batch, units]];
        let [sums, gates, cells, hidden, _] = fill::<T, 5>(shapes, |arrays| {
            let [mut sums, mut gates, mut cells, mut hidden, unprojected] = arrays;
            let unprojected = dense::whole_mut(unprojected);
            start_from(self.cell.as_ref(), dense::part_mut(cells.view_mut(), 0), units)?;
            start_from(self.hidden.as_ref(), dense::part_mut(hidden.view_mut(), 0), width)?;
            // The inputs do not depend on the states, so one product serves all steps.
            let all_sums = dense::whole_mut(sums.view_mut());
            start_from(self.bias.as_ref(), all_sums, 4 * units)?;
            add_product(&x.values::<T>()?, &self.input_weights, all_sums)?;

            for step in 0..time {
                let sums = dense::part_mut(sums.view_mut(), step);
                let gates = dense::part_mut(gates.view_mut(), step);
                let (old_cells, new_cells) = old_and_new(cells.view_mut(), step);
                let (old_hidden, new_hidden) = old_and_new(hidden.view_mut(), step);
                add_product(old_hidden, &recurrent, sums)?;

                let outputs = if self.projection.is_some() { &mut *unprojected } else { &mut *new_hidden };
                cell.step_batch(units, [sums, gates], old_cells, [new_cells, outputs])?;
                if let Some(projection) = &self.projection {
                    add_product(unprojected, projection, new_hidden)?;
                    clip(new_hidden, self.settings.projection_clip);
                }
                keep_absent(dense::part(present, step), old_cells, new_cells);
                keep_absent(dense::part(present, step), old_hidden, new_hidden);
            }
            Ok(())
        })?;
        Ok(Trace { sums, gates, cells, hidden })
    }

    /// The gradients for `x`, both weights, the bias, the initial hidden and cell states and the peepholes, of a layer
    /// without a projection.
    pub fn gradients(&self, x: &Tensor, present: &Tensor, incoming: &Incoming) -> Result<[Tensor<'static>; 7]> {
        let x = masked(x, present)?;
        self.gradients_of(&self.run(&x, present)?, &x, present, incoming)
    }

    /// The same from the trace of a run. `x` has its compute type, and zeros where a step is not present.
    pub fn gradients_of(
        &self,
        trace: &Trace,
        x: &Tensor,
        present: &Tensor,
        incoming: &Incoming,
    ) -> Result<[Tensor<'static>; 7]> {
        let [sums, hidden, cell] = with_real!(x.dtype(), T => self.unwind::<T>(trace, &present.values()?, incoming))?;

        let [grad_x, grad_input_weights, grad_bias] = affine_gradients(x, &self.input_weights, &sums)?;
        let [old_hidden, _] = before_and_after(&trace.hidden);
        let [old_cells, new_cells] = before_and_after(&trace.cells);
        let grad_recurrent_weights = product(&rows(&old_hidden)?.transpose(), &rows(&sums)?)?;
        let [input, forget, _, output] = self.settings.ordered(blocks(&sums));
        let peephole = |gate, cells| statistics::dot(gate, cells, &[0, 1]);
        let grad_peepholes = match self.peepholes {
            Some(_) => joined(
                &[peephole(&input, &old_cells)?, peephole(&forget, &old_cells)?, peephole(&output, &new_cells)?],
                2,
            )?,
            None => Tensor::zero(x.dtype())?,
        };
        Ok([grad_x, grad_input_weights, grad_recurrent_weights, grad_bias, hidden, cell, grad_peepholes])
    }

    /// The gradients for the sums of every step, and for the initial hidden and cell states.
    fn unwind<T: Real>(&self, trace: &Trace, present: &[Bool], incoming: &Incoming) -> Result<[Tensor<'static>; 3]> {
        let [time, batch, width] = trace.sums.sizes()?;
        let units = width / 4;
        let recurrent = self.recurrent_weights.transpose().dense(T::DTYPE)?;
        let peepholes = self.peepholes.as_ref().map(Tensor::values::<T>).transpose()?;
        let cell = Cell { settings: self.settings, peepholes: peepholes.as_deref() };
        let gates_shape = [time, batch, width];
        let states_shape = [time, batch, units];
        let sums = Sequence::of(&trace.sums, gates_shape)?;
        let gates = Sequence::of(&trace.gates, gates_shape)?;
        let cells = Sequence::of(&trace.cells, [time + 1, batch, units])?;
        let grad_outputs = Sequence::of(&incoming.outputs, states_shape)?;
        let grad_inner = match &incoming.inner {
            Some([gates, cells]) => Some([Sequence::of(gates, gates_shape)?, Sequence::of(cells, states_shape)?]),
            None => None,
        };
        let present = dense::view(present, [time, batch]);

        fill::<T, 3>([gates_shape, [1, batch, units], [1, batch, units]], |arrays| {
            let [mut grad_sums, grad_hidden, grad_cells] = arrays;
            // Those of the states after the step at hand.
            let grad_hidden = dense::whole_mut(grad_hidden);
            let grad_cells = dense::whole_mut(grad_cells);
            grad_hidden.copy_from_slice(&incoming.last[0].values::<T>()?);
            grad_cells.copy_from_slice(&incoming.last[1].values::<T>()?);
            for step in (0..time).rev() {
                let [sums, gates, old_cells, grad_outputs] =
                    [&sums, &gates, &cells, &grad_outputs].map(|all| all.at(step));
                let new_cells = cells.at(step + 1);
                let grad_inner = grad_inner.as_ref().map(|both| both.each_ref().map(|all| all.at(step)));
                let grad_sums = dense::part_mut(grad_sums.view_mut(), step);
                let states = grad_hidden.chunks_mut(units).zip(grad_cells.chunks_mut(units));
                let examples = grad_sums.chunks_mut(width).zip(states).enumerate();
                parallel::each(
                    examples,
                    batch * units * 6 * COSTLY,
                    |(example, (grad_sums, (grad_hidden, grad_cell)))| {
                        if !present[[step, example]].get() {
                            return Ok(());
                        }
                        let own = |all| dense::part(all, example);
                        add_terms(own(grad_outputs), grad_hidden);
                        if let Some([_, grad_cells]) = grad_inner {
                            add_terms(own(grad_cells), grad_cell);
                        }
                        let grad_gates = grad_inner.map(|[grad_gates, _]| own(grad_gates));
                        let cells = [own(old_cells), own(new_cells)];
                        cell.step_back([own(sums), own(gates)], cells, grad_gates, [grad_sums, grad_hidden, grad_cell]);
                        Ok(())
                    },
                )?;
                add_product(grad_sums, &recurrent, grad_hidden)?;
            }
            Ok(())
        })
    }
}

/// The values of a tensor, as `[time, batch, size]`.
struct Sequence<'a, T> {
    values: Values<'a, T>,
    shape: [usize; 3],
}

impl<'a, T: Real> Sequence<'a, T> {
    fn of(tensor: &Tensor<'a>, shape: [usize; 3]) -> Result<Self> {
        Ok(Self { values: tensor.values()?, shape })
    }

    fn at(&self, step: usize) -> ArrayView2<'_, T> {
        dense::view(&self.values, self.shape).index_axis_move(Axis(0), step)
    }
}

/// One step, of one example unless it says otherwise.
struct Cell<'a, T> {
    settings: Settings,
    peepholes: Option<&'a [T]>,
}

impl<T: Real> Cell<'_, T> {
    /// Adds `x` times the peephole of the input, forget or output gate.
    fn peep(&self, gate: usize, x: &[T], sums: &mut [T]) {
        if let Some(peepholes) = self.peepholes {
            add_products(x, &peepholes[gate * x.len()..], sums);
        }
    }

    fn step_batch(
        &self,
        units: usize,
        [sums, gates]: [&mut [T]; 2],
        old: &[T],
        [new, hidden]: [&mut [T]; 2],
    ) -> Result {
        let batch = old.len() / units;
        if units < NARROW && batch >= NARROW && self.peepholes.is_none() {
            // A few units would leave the vector loops idle. But units do not interact within a step, so the batch
            // can pass for one example with `batch * units` units, once `[batch, 4, units]` is `[4, batch, units]`.
            let by_gate = Tensor::of_slice(sums, &[batch, 4, units])?.swap_axes(0, 1);
            let mut scratch = Buffer::dirty(2 * sums.len())?;
            let (all_sums, all_gates) = scratch.split_at_mut(gates.len());
            TensorMut::of_slice(all_sums, by_gate.shape())?.assign(&by_gate)?;
            self.step(all_sums, all_gates, old, new, hidden);
            return [(all_sums, sums), (all_gates, gates)].into_iter().try_for_each(|(from, to)| {
                let from = Tensor::of_slice(from, &[4, batch, units])?.swap_axes(0, 1);
                TensorMut::of_slice(to, from.shape())?.assign(&from)
            });
        }
        let gates = sums.chunks_mut(4 * units).zip(gates.chunks_mut(4 * units));
        let states = old.chunks(units).zip(new.chunks_mut(units)).zip(hidden.chunks_mut(units));
        parallel::each(gates.zip(states), old.len() * 5 * COSTLY, |((sums, gates), ((old, new), hidden))| {
            self.step(sums, gates, old, new, hidden);
            Ok(())
        })
    }

    fn step(&self, sums: &mut [T], gates: &mut [T], old: &[T], new: &mut [T], hidden: &mut [T]) {
        let settings = &self.settings;
        let [input_sum, forget_sum, candidate_sum, output_sum] = settings.split(sums);
        let [input, forget, candidate, output] = settings.split(gates);
        self.peep(0, old, input_sum);
        self.peep(1, old, forget_sum);
        forget_sum.iter_mut().for_each(|sum| *sum += T::of(settings.forget_bias));
        settings.gate.apply(input_sum, input);
        settings.gate.apply(forget_sum, forget);
        settings.candidate.apply(candidate_sum, candidate);

        write_products(forget, old, new);
        add_products(input, candidate, new);
        clip(new, settings.cell_clip);

        self.peep(2, new, output_sum);
        settings.gate.apply(output_sum, output);
        settings.output.apply(new, hidden);
        scale(hidden, output);
    }

    /// The reverse of [`Self::step`], which writes `grad_sums`.
    ///
    /// `grad_cell` comes in as the gradient for the new cell state, and leaves as that for the old one. `grad_hidden`
    /// is used up and left zero, ready for the product that gives the old hidden state's. `grad_gates` is there if
    /// the op also returns its gates, and so gets gradients for them.
    fn step_back(
        &self,
        [sums, gates]: [&[T]; 2],
        [old, new]: [&[T]; 2],
        grad_gates: Option<&[T]>,
        [grad_sums, grad_hidden, grad_cell]: [&mut [T]; 3],
    ) {
        let settings = &self.settings;
        let units = old.len();
        let starts = settings.ordered([0, units, 2 * units, 3 * units]);
        let [input_sum, forget_sum, candidate_sum, output_sum] = starts.map(|start| &sums[start..][..units]);
        let [input, forget, candidate, output] = starts.map(|start| &gates[start..][..units]);
        let add_outside = |gate: usize, gradient: &mut [T]| {
            grad_gates.iter().for_each(|grad_gates| add_terms(&grad_gates[starts[gate]..], gradient));
        };
        let [grad_input, grad_forget, grad_candidate, grad_output] = settings.split(grad_sums);

        // Back through `hidden = output * activation(new)`.
        settings.output.apply(new, grad_output);
        scale(grad_output, grad_hidden);
        add_outside(3, grad_output);
        settings.gate.chain(output_sum, grad_output);
        settings.output.chain(new, grad_hidden);
        add_products(grad_hidden, output, grad_cell);
        grad_hidden.fill(T::ZERO);
        self.peep(2, grad_output, grad_cell);
        if settings.cell_clip > 0.0 {
            let limit = T::of(settings.cell_clip);
            grad_cell.iter_mut().zip(new).for_each(|(gradient, state)| *gradient *= T::one_if(state.abs() < limit));
        }

        // Back through `new = forget * old + input * candidate`: each factor gets the gradient times its partner.
        for (gate, activation, sum, partner, gradient) in [
            (0, settings.gate, input_sum, candidate, &mut *grad_input),
            (1, settings.gate, forget_sum, old, &mut *grad_forget),
            (2, settings.candidate, candidate_sum, input, grad_candidate),
        ] {
            write_products(grad_cell, partner, gradient);
            add_outside(gate, gradient);
            activation.chain(sum, gradient);
        }
        scale(grad_cell, forget);
        self.peep(0, grad_input, grad_cell);
        self.peep(1, grad_forget, grad_cell);
    }
}

fn add_terms<T: Real>(terms: &[T], out: &mut [T]) {
    out.iter_mut().zip(terms).for_each(|(out, &term)| *out += term);
}

fn write_products<T: Real>(a: &[T], b: &[T], out: &mut [T]) {
    out.iter_mut().zip(a).zip(b).for_each(|((out, &a), &b)| *out = a * b);
}

fn add_products<T: Real>(a: &[T], b: &[T], out: &mut [T]) {
    out.iter_mut().zip(a).zip(b).for_each(|((out, &a), &b)| *out += a * b);
}

fn scale<T: Real>(values: &mut [T], factors: &[T]) {
    values.iter_mut().zip(factors).for_each(|(value, &factor)| *value *= factor);
}

fn clip<T: Real>(values: &mut [T], limit: f64) {
    if limit > 0.0 {
        values.iter_mut().for_each(|value| *value = crate::simd::math::clamp(*value, -limit, limit));
    }
}

/// `sums += x * weights`, for row-major matrices.
fn add_product<T: Real>(x: &[T], weights: &Tensor, sums: &mut [T]) -> Result {
    let [inner, columns] = weights.sizes()?;
    let rows = sums.len() / columns;
    matmul(&Tensor::of_slice(x, &[rows, inner])?, weights, 1.0, 1.0, &mut TensorMut::of_slice(sums, &[rows, columns])?)
}

/// Broadcasts `initial`, if there is one, to rows of this width.
fn start_from<T: Real>(initial: Option<&Tensor>, rows: &mut [T], width: usize) -> Result {
    let shape = [rows.len() / width, width];
    initial.map_or(Ok(()), |initial| TensorMut::of_slice(rows, &shape)?.assign(initial))
}

/// The states before and after a step.
fn old_and_new<T>(states: ArrayViewMut3<'_, T>, step: usize) -> (&[T], &mut [T]) {
    let (past, future) = states.split_at(Axis(0), step + 1);
    (dense::part_mut(past, step), dense::part_mut(future, 0))
}

fn keep_absent<T: Copy>(present: &[Bool], old: &[T], new: &mut [T]) {
    let len = old.len() / present.len();
    let rows = old.chunks(len).zip(new.chunks_mut(len)).zip(present);
    rows.filter(|(_, present)| !present.get()).for_each(|((old, new), _)| new.copy_from_slice(old));
}

/// Temporaries that `body` writes side by side, and that start with zeros.
fn fill<T: Real, const N: usize>(
    shapes: [[usize; 3]; N],
    body: impl FnOnce([ArrayViewMut3<T>; N]) -> Result,
) -> Result<[Tensor<'static>; N]> {
    let mut lens = [0; N];
    for (len, shape) in lens.iter_mut().zip(&shapes) {
        *len = layout::count(shape)?;
    }
    let mut all = TensorMut::zeroed(&Spec::new(T::DTYPE, &[lens.into_iter().fold(0, usize::saturating_add)]))?;
    all.update(|mut rest: &mut [T]| {
        body(shapes.map(|shape| {
            let part = rest.split_off_mut(..shape.iter().product()).expect("the lengths were added up");
            dense::view_mut(part, shape)
        }))
    })?;

    let all = all.freeze();
    let mut start = 0;
    let mut parts: [Tensor; N] = std::array::from_fn(|_| all.clone());
    for ((part, shape), len) in parts.iter_mut().zip(&shapes).zip(lens) {
        *part = all.narrow(0, start..start + len).reshape(shape)?;
        start += len;
    }
    Ok(parts)
}

#[cfg(test)]
mod tests {
    use crate::op::testing::{TestCall, assert_close, call};

    /// Three steps of two examples, with one feature and one unit.
    const X: [f64; 6] = [0.5, -1.0, 2.0, 0.25, -0.75, 1.5];
    const INPUT_WEIGHTS: [f64; 4] = [0.3, -0.2, 0.8, 0.6];
    const RECURRENT_WEIGHTS: [f64; 4] = [-0.4, 0.9, 0.5, 0.7];

    /// The textbook's equations.
    fn outputs(x: [f64; 6]) -> [f64; 6] {
        let sigmoid = |sum: f64| 1.0 / (1.0 + (-sum).exp());
        let mut hidden = [0.0; 2];
        let mut cell = [0.0; 2];
        std::array::from_fn(|index| {
            let example = index % 2;
            let sum = |gate: usize| INPUT_WEIGHTS[gate] * x[index] + RECURRENT_WEIGHTS[gate] * hidden[example];
            cell[example] = sigmoid(sum(1)) * cell[example] + sigmoid(sum(0)) * sum(2).tanh();
            hidden[example] = sigmoid(sum(3)) * cell[example].tanh();
            hidden[example]
        })
    }

    /// Time-major and forward, with the usual activations and no optional input, for the outputs of all steps.
    fn layer(op: &str) -> TestCall {
        let inputs = call(op).input(&[3, 2, 1], &X).input(&[1, 4], &INPUT_WEIGHTS).input(&[1, 4], &RECURRENT_WEIGHTS);
        inputs.integers(&[0, 0, 2, 0, 0]).floats(&[0.0]).booleans(&[false; 5]).booleans(&[true, false, false])
    }

    #[test]
    fn a_layer_follows_the_equations() {
        assert_close(&layer("lstmLayer").run()[0], &[3, 2, 1], &outputs(X));
    }

    #[test]
    fn the_gradient_is_the_slope_of_the_equations() {
        const NUDGE: f64 = 1e-5;
        let grad_x = layer("lstmLayer_bp").input(&[3, 2, 1], &[1.0; 6]).run()[0].values::<f64>().unwrap();
        for index in 0..X.len() {
            let total = |nudge: f64| {
                let mut x = X;
                x[index] += nudge;
                outputs(x).iter().sum::<f64>()
            };
            let slope = (total(NUDGE) - total(-NUDGE)) / (2.0 * NUDGE);
            assert!((grad_x[index] - slope).abs() < 1e-9, "{grad_x:?} at {index} is not {slope}");
        }
    }
}
