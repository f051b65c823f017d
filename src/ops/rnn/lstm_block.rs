//! The LSTM ops with fixed activations: TensorFlow's block LSTM, and the LSTM with a projection.

use super::lstm::{Lstm, Settings, Trace};
use super::{before_and_after, blocks, joined, presence, sequence_sizes, single_step};
use crate::dtype::Class;
use crate::kernel::unary;
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

fn run_all_steps(lstm: &Lstm, x: &Tensor) -> Result<Trace> {
    lstm.run(x, &presence(None, x.shape()[0], x.shape()[1])?)
}

/// The arguments of a block LSTM that follow its input.
struct Block<'a> {
    cell: Tensor<'a>,
    hidden: Tensor<'a>,
    /// The input weights above the recurrent ones.
    weights: Tensor<'a>,
    peepholes: Option<[Tensor<'a>; 3]>,
    bias: Tensor<'a>,
    settings: Settings,
}

impl<'a> Argument<'a> for Block<'a> {
    const KIND: &'static str = "a block";

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let (cell, hidden, weights) = (arguments.next("cell")?, arguments.next("hidden")?, arguments.next("weights")?);
        let peepholes = [arguments.next("peepholes")?, arguments.next("peepholes")?, arguments.next("peepholes")?];
        let peepholes = (arguments.next::<i64>("use_peepholes")? != 0).then_some(peepholes);
        let (bias, forget_bias, cell_clip) =
            (arguments.next("bias")?, arguments.next("forget_bias")?, arguments.next("clip")?);
        let settings = Settings { forget_bias, cell_clip, candidate_second: true, ..Settings::USUAL };
        Ok(Some(Self { cell, hidden, weights, peepholes, bias, settings }))
    }
}

impl Block<'_> {
    /// The outputs are shaped like `x`, but for its features; `axes` are those of its time, batch and features.
    fn produce(self, call: Call, x: &Tensor, axes: [usize; 3], with_time: bool) -> Outcome {
        let sequence = x.permute(&axes);
        let ([_, _, features], [_, units]) = (sequence_sizes(&sequence)?, self.cell.sizes()?);
        self.weights.expect_shape(&[features.saturating_add(units), units.saturating_mul(4)])?;
        let peepholes = match &self.peepholes {
            Some([input, forget, output]) => {
                Some(joined(&[input.reshape(&[units])?, forget.reshape(&[units])?, output.reshape(&[units])?], 0)?)
            }
            None => None,
        };
        let lstm = Lstm {
            settings: self.settings,
            input_weights: self.weights.narrow(0, 0..features),
            recurrent_weights: self.weights.narrow(0, features..features + units),
            bias: Some(self.bias),
            hidden: Some(self.hidden),
            cell: Some(self.cell),
            peepholes,
            projection: None,
        };
        lstm.check(&sequence)?;

        let mut shape = layout::shape_of(x.shape());
        shape[axes[2]] = units;
        let spec = Spec::new(x.dtype(), &shape[usize::from(!with_time)..]);
        call.produce_all::<7>(std::array::from_fn(|_| spec.clone()), |outputs| {
            let trace = run_all_steps(&lstm, &sequence)?;
            let [input, candidate, forget, output] = blocks(&trace.gates);
            let ([_, cells], [_, hidden]) = (before_and_after(&trace.cells), before_and_after(&trace.hidden));
            let squashed = Tensor::build(&cells.spec(), |out| unary::tanh(&cells, out))?;
            let results = [input, cells, forget, output, candidate, squashed, hidden];
            outputs
                .iter_mut()
                .zip(results)
                .try_for_each(|(out, result)| out.reshaped(&shape, |out| out.permute(&axes).assign(&result)))
        })
    }
}

/// TensorFlow's block LSTM over all time steps; as in nd4j-native, the first input is ignored. Returns the input gate,
/// cell state, forget gate, output gate, candidate, tanh of the cell state, and output.
#[op(name = "lstmBlock", arity(9, 7, 2, 2))]
fn lstm_block(call: Call, _longest: Tensor, #[real] x: Tensor, block: Block, format: i64) -> Outcome {
    x.sizes::<3>()?;
    let axes = match format {
        0 => [0, 1, 2],
        1 => [2, 0, 1],
        2 => [1, 0, 2],
        _ => return Err(mismatch!("format", "0, 1 or 2", format)),
    };
    block.produce(call, &x, axes, true)
}

/// One step of `lstmBlock`.
#[op(name = "lstmBlockCell", arity(8, 7, 1, 2))]
fn lstm_block_cell(call: Call, #[real] x: Tensor, block: Block) -> Outcome {
    block.produce(call, &single_step(&x)?, [0, 1, 2], false)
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
        let ([units, width], [time, batch, _]) = (self.0.check(x)?, x.sizes()?);
        let specs = [width, units].map(|size| Spec::new(x.dtype(), &[time, batch, size][usize::from(!with_time)..]));
        call.produce_all(specs, |outputs| {
            let trace = run_all_steps(&self.0, x)?;
            super::deliver(outputs, &[trace.hidden, trace.cells].map(|states| states.narrow(0, 1..time + 1)))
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
