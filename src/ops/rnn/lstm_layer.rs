//! `lstmLayer` and its cell: any activations, directions and formats.

use super::activation::Activation;
use super::lstm::{Incoming, Lstm, Settings};
use super::{before_and_after, deliver, masked, presence, single_step, walked};
use crate::dtype::Class;
use crate::kernel::arithmetic::{add, apply};
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

/// The codes of three activations, the limit of the cell state, and the activations' parameters.
impl<'a> Argument<'a> for Settings {
    const KIND: &'static str = "activations";

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let [gate, candidate, output]: [i64; 3] = arguments.next("activations")?;
        let cell_clip: f64 = arguments.next("clip")?;
        ensure!(cell_clip >= 0.0, "clip", "0 or more", cell_clip);
        let mut floats: &[f64] = arguments.next("parameters")?;
        let mut read = |code| Activation::read(code, &mut floats);
        Ok(Some(Self {
            gate: read(gate)?,
            candidate: read(candidate)?,
            output: read(output)?,
            cell_clip,
            ..Self::USUAL
        }))
    }
}

fn input_if<'a>(arguments: &mut Arguments<'a>, given: bool, name: &'static str) -> Result<Option<Tensor<'a>>> {
    given.then(|| arguments.next(name)).transpose()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
    /// Both, with their outputs added, joined along the features, or on an axis of their own.
    Sum,
    Concat,
    Stacked,
}

/// All arguments of the forward op. With two directions, each weight and state has a first axis of size 2.
struct Layer<'a> {
    x: Tensor<'a>,
    /// The axes of the time, batch and features.
    axes: [usize; 3],
    direction: Direction,
    both: Lstm<'a>,
    lengths: Option<Tensor<'a>>,
    /// Whether to return the sequence, the last hidden state and the last cell state.
    returns: [bool; 3],
}

impl<'a> Argument<'a> for Layer<'a> {
    const KIND: &'static str = "a layer";

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let (format, mode): (i64, i64) = (arguments.next("format")?, arguments.next("direction")?);
        let direction = match mode {
            0 => Direction::Forward,
            1 => Direction::Backward,
            2 => Direction::Sum,
            3 => Direction::Concat,
            4 => Direction::Stacked,
            _ => return Err(mismatch!("direction", "0 to 4", mode)),
        };
        let axes = match (format, direction) {
            (0, _) | (3, Direction::Stacked) => [0, 1, 2],
            (1, _) => [1, 0, 2],
            (2, _) => [2, 0, 1],
            _ => return Err(mismatch!("format", "0, 1 or 2, or 3 with direction 4", format)),
        };
        let settings = arguments.next("activations")?;
        let [bias, lengths, hidden, cell, peepholes]: [bool; 5] = arguments.next("given inputs")?;
        let returns: [bool; 3] = arguments.next("wanted outputs")?;
        ensure!(returns.contains(&true), "wanted outputs", "at least one", returns);

        let x: Tensor = arguments.read("x", Class::Real)?;
        x.sizes::<3>()?;
        let (input_weights, recurrent_weights) =
            (arguments.next("input_weights")?, arguments.next("recurrent_weights")?);
        let (bias, lengths) = (input_if(arguments, bias, "bias")?, input_if(arguments, lengths, "lengths")?);
        let (hidden, cell) = (input_if(arguments, hidden, "hidden")?, input_if(arguments, cell, "cell")?);
        let peepholes = input_if(arguments, peepholes, "peepholes")?;
        let both = Lstm { settings, input_weights, recurrent_weights, bias, hidden, cell, peepholes, projection: None };
        Ok(Some(Self { x, axes, direction, both, lengths, returns }))
    }
}

/// The weights, the bias, the initial states and the peepholes: the order of inputs and of gradients.
fn parameters<'a, 'b>(lstm: &'b Lstm<'a>) -> [Option<&'b Tensor<'a>>; 6] {
    let [bias, hidden, cell, peepholes] = [&lstm.bias, &lstm.hidden, &lstm.cell, &lstm.peepholes].map(Option::as_ref);
    [Some(&lstm.input_weights), Some(&lstm.recurrent_weights), bias, hidden, cell, peepholes]
}

impl<'a> Layer<'a> {
    fn is_bidirectional(&self) -> bool {
        !matches!(self.direction, Direction::Forward | Direction::Backward)
    }

    fn sides(&self) -> std::ops::Range<usize> {
        0..1 + usize::from(self.is_bidirectional())
    }

    /// One direction's part of a weight or state.
    fn part<'b>(&self, x: &Tensor<'b>, side: usize) -> Tensor<'b> {
        if self.is_bidirectional() { x.select(0, side) } else { x.clone() }
    }

    fn write_part(&self, out: &mut TensorMut, side: usize, part: &Tensor) -> Result {
        let write = |out: &mut TensorMut| out.assign(&part.reshape(out.shape())?);
        if self.is_bidirectional() { write(&mut out.select(0, side)) } else { write(out) }
    }

    fn lstm(&self, side: usize) -> Lstm<'a> {
        let [bias, hidden, cell, peepholes] =
            [2, 3, 4, 5].map(|at| parameters(&self.both)[at].map(|x| self.part(x, side)));
        Lstm {
            settings: self.both.settings,
            input_weights: self.part(&self.both.input_weights, side),
            recurrent_weights: self.part(&self.both.recurrent_weights, side),
            bias,
            hidden,
            cell,
            peepholes,
            projection: None,
        }
    }

    /// Checks the shapes, and returns those of the sequence and of a last state.
    fn check(&self) -> Result<[Shape; 2]> {
        for parameter in parameters(&self.both).into_iter().flatten().filter(|_| self.is_bidirectional()) {
            ensure!(parameter.shape().first() == Some(&2), parameter.name(), "a first axis of 2 directions", parameter);
        }
        let x = self.x.permute(&self.axes);
        let [time, batch, _] = x.sizes()?;
        let [units, _] = self.lstm(0).check(&x)?;
        self.lengths.iter().try_for_each(|lengths| lengths.expect_len(batch))?;

        let mut sequence = layout::shape_of(self.x.shape());
        match self.direction {
            Direction::Stacked => sequence = layout::shape_of(&[time, 2, batch, units]),
            Direction::Concat => sequence[self.axes[2]] = 2 * units,
            _ => sequence[self.axes[2]] = units,
        }
        Ok([sequence, layout::shape_of(&[2, batch, units][usize::from(!self.is_bidirectional())..])])
    }

    /// Whether a direction walks backwards; its input and the steps that are present, in the order of that walk; and
    /// the examples that have any step. The last state of the others is zero.
    fn walk(&self, side: usize) -> Result<(bool, [Tensor<'a>; 3])> {
        let x = self.x.permute(&self.axes);
        let present = presence(self.lengths.as_ref(), x.shape()[0], x.shape()[1])?;
        let backwards = side == 1 || self.direction == Direction::Backward;
        // A layer that only runs backwards takes its sequences to be padded at the start.
        Ok((backwards, [walked(&x, backwards), walked(&present, side == 1), present.select(0, 0)]))
    }

    fn write_sequence(&self, out: &mut TensorMut, side: usize, outputs: &Tensor) -> Result {
        let units = outputs.shape()[2];
        match self.direction {
            Direction::Stacked => out.select(1, side).assign(outputs),
            Direction::Concat => out.permute(&self.axes).narrow(2, side * units..(side + 1) * units).assign(outputs),
            _ => accumulate(&mut out.permute(&self.axes), side, outputs),
        }
    }

    /// One direction's part of an array that is shaped like the returned sequence.
    fn sequence_part<'b>(&self, sequence: &Tensor<'b>, side: usize) -> Tensor<'b> {
        match self.direction {
            Direction::Stacked => sequence.select(1, side),
            Direction::Concat => super::blocks::<2>(&sequence.permute(&self.axes))[side].clone(),
            _ => sequence.permute(&self.axes),
        }
    }
}

/// Writes the first direction's term, and adds the second's.
fn accumulate(out: &mut TensorMut, side: usize, term: &Tensor) -> Result {
    if side == 0 { out.assign(term) } else { apply(add, &out.as_tensor(), term).and_then(|sum| out.assign(&sum)) }
}

/// An LSTM layer in one or both directions. Returns those that are asked for of the outputs of all steps, the last
/// output and the last cell state.
#[op(name = "lstmLayer", arity(3, 1, 5, 1))]
fn lstm_layer(call: Call, layer: Layer) -> Outcome {
    let [sequence, state] = layer.check()?;
    let wanted = || (0..3).filter(|&output| layer.returns[output]);
    let specs: Vec<_> =
        wanted().map(|output| Spec::new(layer.x.dtype(), [&sequence, &state, &state][output])).collect();
    call.produce_many(&specs, |outputs| {
        for side in layer.sides() {
            let (backwards, [x, present, started]) = layer.walk(side)?;
            let trace = layer.lstm(side).run(&x, &present)?;
            let last = |states: &Tensor| masked(&states.select(0, x.shape()[0]), &started);
            for (out, output) in outputs.iter_mut().zip(wanted()) {
                match output {
                    0 => {
                        let steps = masked(&before_and_after(&trace.hidden)[1], &present)?;
                        layer.write_sequence(out, side, &walked(&steps, backwards))?;
                    }
                    1 => layer.write_part(out, side, &last(&trace.hidden)?)?,
                    _ => layer.write_part(out, side, &last(&trace.cells)?)?,
                }
            }
        }
        Ok(())
    })
}

/// The gradients of `lstmLayer` for each of its inputs, from those for each of its outputs.
#[op(name = "lstmLayer_bp", arity(4, 1, 5, 1))]
fn lstm_layer_bp(call: Call, layer: Layer, gradients: Vec<Tensor>) -> Outcome {
    let [sequence, state] = layer.check()?;
    let mut given = gradients.iter();
    let mut incoming = |returned: bool, shape: &[usize]| match returned.then(|| given.next()) {
        None => Tensor::constant(layer.x.dtype(), shape, 0.0),
        Some(None) => Err(mismatch!("gradients", "one for each output", gradients.len())),
        Some(Some(gradient)) if gradient.len() == 1 => gradient.squeeze_single()?.broadcast(shape),
        Some(Some(gradient)) => gradient.expect_shape(shape).map(|()| gradient.clone()),
    };
    let grad_sequence = incoming(layer.returns[0], &sequence)?;
    let grad_hidden = incoming(layer.returns[1], &state)?;
    let grad_cell = incoming(layer.returns[2], &state)?;

    // Each input, and where its gradient is among those of an `Lstm`. The lengths follow the bias, and have none.
    let mut inputs: Vec<_> = parameters(&layer.both).into_iter().zip((1..).map(Some)).collect();
    inputs.insert(3, (layer.lengths.as_ref(), None));
    let inputs: Vec<_> = inputs.into_iter().filter_map(|(input, place)| Some((input?, place))).collect();
    let specs: Vec<_> = [layer.x.spec()].into_iter().chain(inputs.iter().map(|(input, _)| input.spec())).collect();
    call.produce_many(&specs, |outputs| {
        for side in layer.sides() {
            let (backwards, [x, present, started]) = layer.walk(side)?;
            let last = |gradient: &Tensor| masked(&layer.part(gradient, side).cast(x.dtype().compute())?, &started);
            let steps = walked(&layer.sequence_part(&grad_sequence, side), backwards);
            let incoming = Incoming { outputs: steps, last: [last(&grad_hidden)?, last(&grad_cell)?], inner: None };
            let results = layer.lstm(side).gradients(&x, &present, &incoming)?;
            accumulate(&mut outputs[0].permute(&layer.axes), side, &walked(&results[0], backwards))?;
            for (out, &(_, place)) in outputs[1..].iter_mut().zip(&inputs) {
                match place {
                    Some(place) => layer.write_part(out, side, &results[place])?,
                    None => out.clear()?,
                }
            }
        }
        Ok(())
    })
}

/// All arguments of `lstmLayerCell`, checked, as a sequence of one step. A single example may lack the batch axis.
struct Step<'a> {
    x: Tensor<'a>,
    lstm: Lstm<'a>,
    present: Tensor<'a>,
    state: Spec,
    inputs: Vec<Spec>,
}

impl<'a> Argument<'a> for Step<'a> {
    const KIND: &'static str = "a cell";

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let settings = arguments.next("activations")?;
        let [bias, peepholes]: [bool; 2] = arguments.next("given inputs")?;
        let x: Tensor = arguments.read("x", Class::Real)?;
        let (input_weights, recurrent_weights) =
            (arguments.next("input_weights")?, arguments.next("recurrent_weights")?);
        let bias = input_if(arguments, bias, "bias")?;
        let (hidden, cell): (Tensor, Tensor) = (arguments.next("hidden")?, arguments.next("cell")?);
        let peepholes = input_if(arguments, peepholes, "peepholes")?;
        let state = Spec::new(x.dtype(), hidden.shape());
        let hidden = Some(hidden);
        let cell = Some(cell);
        let mut lstm =
            Lstm { settings, input_weights, recurrent_weights, bias, hidden, cell, peepholes, projection: None };
        let inputs =
            [&x].into_iter().chain(parameters(&lstm).into_iter().flatten()).map(|input| input.spec()).collect();

        let batched = |part: &Tensor<'a>| if x.rank() == 1 { part.expand(0) } else { part.clone() };
        (lstm.hidden, lstm.cell) = (lstm.hidden.as_ref().map(batched), lstm.cell.as_ref().map(batched));
        let x = single_step(&batched(&x))?;
        lstm.check(&x)?;
        Ok(Some(Self { present: presence(None, 1, x.shape()[1])?, x, lstm, state, inputs }))
    }
}

/// One step of `lstmLayer`: the new output and cell state.
#[op(name = "lstmLayerCell", arity(5, 2, 3, 1))]
fn lstm_layer_cell(call: Call, step: Step) -> Outcome {
    call.produce_all([step.state.clone(), step.state.clone()], |outputs| {
        let trace = step.lstm.run(&step.x, &step.present)?;
        deliver(outputs, &[trace.hidden.select(0, 1), trace.cells.select(0, 1)])
    })
}

/// The gradients of `lstmLayerCell` for each of its inputs, from those for the output and, if given, the cell state.
#[op(name = "lstmLayerCellBp", arity(7, 5, 3, 1))]
fn lstm_layer_cell_bp(call: Call, step: Step, grad_hidden: Tensor, grad_cell: Option<Tensor>) -> Outcome {
    let zeros = Tensor::constant(step.state.dtype, &step.state.shape, 0.0)?;
    let incoming = Incoming { outputs: zeros.clone(), last: [grad_hidden, grad_cell.unwrap_or(zeros)], inner: None };
    incoming.last.iter().try_for_each(|gradient| gradient.expect_shape(&step.state.shape))?;
    call.produce_many(&step.inputs, |outputs| {
        let given = [true].into_iter().chain(parameters(&step.lstm).map(|parameter| parameter.is_some()));
        let results = step.lstm.gradients(&step.x, &step.present, &incoming)?.into_iter().zip(given);
        deliver(outputs, &results.filter_map(|(result, given)| given.then_some(result)).collect::<Vec<_>>())
    })
}
