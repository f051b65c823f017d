//! The LSTM ops with fixed activations: TensorFlow's block LSTM, and the LSTM with a projection.

use super::lstm::{Incoming, Lstm, Settings, Trace};
use super::{before_and_after, blocks, deliver, joined, mapped, presence, sequence_sizes, single_step};
use crate::dtype::Class;
use crate::kernel::activation::tanh_slope;
use crate::kernel::unary;
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

fn run_all_steps(lstm: &Lstm, x: &Tensor) -> Result<Trace> {
    lstm.run(x, &presence(None, x.shape()[0], x.shape()[1])?)
}

/// The arguments of a block LSTM that follow its input.
struct BlockCell<'a> {
    cell: Tensor<'a>,
    hidden: Tensor<'a>,
    /// The input weights above the recurrent ones.
    weights: Tensor<'a>,
    peepholes: [Tensor<'a>; 3],
    use_peepholes: bool,
    bias: Tensor<'a>,
    settings: Settings,
}

impl<'a> Argument<'a> for BlockCell<'a> {
    const KIND: &'static str = "a block";

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let (cell, hidden, weights) = (arguments.next("cell")?, arguments.next("hidden")?, arguments.next("weights")?);
        let peepholes = [arguments.next("peepholes")?, arguments.next("peepholes")?, arguments.next("peepholes")?];
        let use_peepholes = arguments.next::<i64>("use_peepholes")? != 0;
        let (bias, forget_bias, cell_clip) =
            (arguments.next("bias")?, arguments.next("forget_bias")?, arguments.next("clip")?);
        let settings = Settings { forget_bias, cell_clip, candidate_second: true, ..Settings::USUAL };
        Ok(Some(Self { cell, hidden, weights, peepholes, use_peepholes, bias, settings }))
    }
}

/// The input of a block LSTM, whose outputs are shaped like it but for the features.
struct Input<'a> {
    /// Of rank 3, even for a single step.
    x: Tensor<'a>,
    /// The axes of the time, batch and features.
    axes: [usize; 3],
    with_time: bool,
}

impl<'a> Input<'a> {
    fn of_sequence(x: Tensor<'a>, format: i64) -> Result<Self> {
        x.sizes::<3>()?;
        let axes = match format {
            0 => [0, 1, 2],
            1 => [2, 0, 1],
            2 => [1, 0, 2],
            _ => return Err(mismatch!("format", "0, 1 or 2", format)),
        };
        Ok(Self { x, axes, with_time: true })
    }

    fn of_step(x: &Tensor<'a>) -> Result<Self> {
        Ok(Self { x: single_step(x)?, axes: [0, 1, 2], with_time: false })
    }

    fn sequence(&self) -> Tensor<'a> {
        self.x.permute(&self.axes)
    }

    /// The shape of `x` with another number of features.
    fn shape_with(&self, features: usize) -> Shape {
        let mut shape = layout::shape_of(self.x.shape());
        shape[self.axes[2]] = features;
        shape
    }

    /// The same as the caller sees it.
    fn spec_with(&self, features: usize) -> Spec {
        Spec::new(self.x.dtype(), &self.shape_with(features)[usize::from(!self.with_time)..])
    }

    fn write(&self, out: &mut TensorMut, sequence: &Tensor) -> Result {
        out.reshaped(&self.shape_with(sequence.shape()[2]), |out| out.permute(&self.axes).assign(sequence))
    }
}

impl<'a> BlockCell<'a> {
    /// The layer, checked, and its units.
    fn lstm(&self, sequence: &Tensor) -> Result<(Lstm<'a>, usize)> {
        let [_, _, features] = sequence_sizes(sequence)?;
        let [_, units] = self.cell.sizes()?;
        self.weights.expect_shape(&[features.saturating_add(units), units.saturating_mul(4)])?;
        let peepholes = self.use_peepholes.then(|| {
            let [input, forget, output] = &self.peepholes;
            joined(&[input.reshape(&[units])?, forget.reshape(&[units])?, output.reshape(&[units])?], 0)
        });
        let lstm = Lstm {
            settings: self.settings,
            input_weights: self.weights.narrow(0, 0..features),
            recurrent_weights: self.weights.narrow(0, features..features + units),
            bias: Some(self.bias.clone()),
            hidden: Some(self.hidden.clone()),
            cell: Some(self.cell.clone()),
            peepholes: peepholes.transpose()?,
            projection: None,
        };
        lstm.check(sequence)?;
        Ok((lstm, units))
    }

    fn produce(&self, call: Call, input: &Input) -> Outcome {
        let sequence = input.sequence();
        let (lstm, units) = self.lstm(&sequence)?;
        call.produce_all::<7>(std::array::from_fn(|_| input.spec_with(units)), |outputs| {
            let trace = run_all_steps(&lstm, &sequence)?;
            let [input_gate, candidate, forget, output] = blocks(&trace.gates);
            let [_, cells] = before_and_after(&trace.cells);
            let [_, hidden] = before_and_after(&trace.hidden);
            let squashed = Tensor::build(&cells.spec(), |out| unary::tanh(&cells, out))?;
            let results = [input_gate, cells, forget, output, candidate, squashed, hidden];
            outputs.iter_mut().zip(results).try_for_each(|(out, result)| input.write(out, &result))
        })
    }

    fn produce_gradients(&self, call: Call, input: &Input, gradients: &[Tensor]) -> Outcome {
        let sequence = input.sequence();
        let (lstm, units) = self.lstm(&sequence)?;
        let [time, batch, features] = sequence.sizes()?;
        ensure!(gradients.len() == 7, "gradients", "one for each of the 7 outputs", gradients.len());
        gradients.iter().try_for_each(|gradient| gradient.expect_shape(&input.spec_with(units).shape))?;
        let parameters =
            [&self.cell, &self.hidden, &self.weights].into_iter().chain(&self.peepholes).chain([&self.bias]);
        let specs: Vec<_> =
            [input.spec_with(features)].into_iter().chain(parameters.map(|parameter| parameter.spec())).collect();

        call.produce_many(&specs, |outputs| {
            let dtype = sequence.dtype().compute();
            let given =
                |output: usize| gradients[output].reshape(&input.shape_with(units))?.permute(&input.axes).cast(dtype);
            let sequence = sequence.cast(dtype)?;
            let present = presence(None, time, batch)?;
            let trace = lstm.run(&sequence, &present)?;

            let [_, cells] = before_and_after(&trace.cells);
            let grad_cells = given(1)?;
            let grad_squashed = given(5)?;
            let grad_cells =
                mapped!(COSTLY, [cells, grad_cells, grad_squashed] => grad_cells + grad_squashed * tanh_slope(cells))?;
            let grad_gates = joined(&[given(0)?, given(4)?, given(2)?, given(3)?], 2)?;
            let zeros = Tensor::constant(dtype, &[batch, units], 0.0)?;
            let incoming =
                Incoming { outputs: given(6)?, last: [zeros.clone(), zeros], inner: Some([grad_gates, grad_cells]) };
            let [x, input_weights, recurrent_weights, bias, hidden, cell, peepholes] =
                lstm.gradients_of(&trace, &sequence, &present, &incoming)?;

            input.write(&mut outputs[0], &x)?;
            deliver(&mut outputs[1..4], &[cell, hidden, joined(&[input_weights, recurrent_weights], 0)?])?;
            match self.use_peepholes {
                true => deliver(&mut outputs[4..7], &blocks::<3>(&peepholes))?,
                false => outputs[4..7].iter_mut().try_for_each(TensorMut::clear)?,
            }
            deliver(&mut outputs[7..], &[bias])
        })
    }
}

/// TensorFlow's block LSTM over all time steps; as in nd4j-native, the first input is ignored. Returns the input gate,
/// cell state, forget gate, output gate, candidate, tanh of the cell state, and output.
#[op(name = "lstmBlock", arity(9, 7, 2, 2))]
fn lstm_block(call: Call, _longest: Tensor, #[real] x: Tensor, block: BlockCell, format: i64) -> Outcome {
    block.produce(call, &Input::of_sequence(x, format)?)
}

/// The gradients of `lstmBlock` for its inputs after the first, from those for its seven outputs.
#[op(name = "lstmBlock_bp", arity(16, 8, 2, 2))]
fn lstm_block_bp(
    call: Call,
    _longest: Tensor,
    #[real] x: Tensor,
    block: BlockCell,
    gradients: Vec<Tensor>,
    format: i64,
) -> Outcome {
    block.produce_gradients(call, &Input::of_sequence(x, format)?, &gradients)
}

/// One step of `lstmBlock`.
#[op(name = "lstmBlockCell", arity(8, 7, 1, 2))]
fn lstm_block_cell(call: Call, #[real] x: Tensor, block: BlockCell) -> Outcome {
    block.produce(call, &Input::of_step(&x)?)
}

/// The gradients of `lstmBlockCell` for its eight inputs, from those for its seven outputs.
#[op(name = "lstmBlockCell_bp", arity(15, 8, 1, 2))]
fn lstm_block_cell_bp(call: Call, #[real] x: Tensor, block: BlockCell, gradients: Vec<Tensor>) -> Outcome {
    block.produce_gradients(call, &Input::of_step(&x)?, &gradients)
}

/// The arguments of `lstm` that follow its input.
struct Projected<'a>(Lstm<'a>);

impl<'a> Argument<'a> for Projected<'a> {
    const KIND: &'static str = "a layer";

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let [use_peepholes, use_projection]: [i64; 2] = arguments.next("options")?;
        let [cell_clip, projection_clip, forget_bias]: [f64; 3] = arguments.next("clips and forget_bias")?;
        Ok(Some(Self(Lstm {
            settings: Settings { cell_clip, projection_clip, forget_bias, ..Settings::USUAL },
            hidden: Some(arguments.next("hidden")?),
            cell: Some(arguments.next("cell")?),
            input_weights: arguments.next("input_weights")?,
            recurrent_weights: arguments.next("recurrent_weights")?,
            peepholes: Some(arguments.next("peepholes")?).filter(|_| use_peepholes != 0),
            projection: Some(arguments.next("projection")?).filter(|_| use_projection != 0),
            bias: Some(arguments.next("bias")?),
        })))
    }
}

impl Projected<'_> {
    fn produce(&self, call: Call, x: &Tensor, with_time: bool) -> Outcome {
        let [units, width] = self.0.check(x)?;
        let [time, batch, _] = x.sizes()?;
        let specs = [width, units].map(|size| Spec::new(x.dtype(), &[time, batch, size][usize::from(!with_time)..]));
        call.produce_all(specs, |outputs| {
            let trace = run_all_steps(&self.0, x)?;
            deliver(outputs, &[trace.hidden, trace.cells].map(|states| states.narrow(0, 1..time + 1)))
        })
    }
}

/// An LSTM with optional peepholes and a projection of its output: the outputs and cell states of all time steps.
#[op(arity(8, 2, 2, 3))]
fn lstm(call: Call, #[real] x: Tensor, layer: Projected) -> Outcome {
    layer.produce(call, &x, true)
}

/// One step of `lstm`.
#[op(name = "lstmCell", arity(8, 2, 2, 3))]
fn lstm_cell(call: Call, #[real] x: Tensor, layer: Projected) -> Outcome {
    layer.produce(call, &single_step(&x)?, false)
}
