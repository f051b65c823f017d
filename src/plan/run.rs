//! Runs a plan. A result's memory goes back to the allocator after its last reader, and so serves the next step.

use std::cell::Cell;
use std::time::Instant;

use smallvec::SmallVec;

use super::passes::layouts::Placement;
use super::schedule::{Instruction, Plan};
use crate::error::Result;
use crate::kernel::random::Generator;
use crate::layout::{Axes, Shape};
use crate::memory;
use crate::tensor::{Spec, Tensor, TensorMut};

impl Plan {
    /// Writes the outputs, and the nanoseconds that each step took into `times` if that has room for them.
    pub fn run(
        &self,
        inputs: &[Tensor],
        outputs: &mut [TensorMut],
        random: &Cell<Generator>,
        times: &mut [i64],
    ) -> Result {
        let derived = memory::try_collect(self.derivations.iter().map(|derivation| derivation.get(inputs)))?;
        let mut values = memory::collect((0..self.value_count).map(|_| None))?;
        for &(value, number) in &self.inputs {
            values[value.0] = Some(inputs[number].clone());
        }
        for (value, constant) in &self.constants {
            values[value.0] = Some(constant.clone());
        }
        for (derivation, derived) in self.derivations.iter().zip(&derived) {
            values[derivation.value.0] = Some(derived.tensor());
        }

        let mut times = times.iter_mut();
        for instruction in &self.instructions {
            let clock = times.next().map(|time| (time, Instant::now()));
            let node = &instruction.node;
            execute(instruction, &mut values, outputs, random).map_err(|error| node.op.blame(&node.variable, error))?;
            instruction.frees.iter().for_each(|value| values[value.0] = None);
            if let Some((time, start)) = clock {
                *time = start.elapsed().as_nanos() as i64;
            }
        }
        // Those that are missing were written where they belong.
        let results = self.outputs.iter().map(|output| &values[output.0]);
        results.zip(outputs).try_for_each(|(result, out)| result.as_ref().map_or(Ok(()), |result| out.assign(result)))
    }
}

fn execute(
    Instruction { node, placement, .. }: &Instruction,
    values: &mut [Option<Tensor>],
    outputs: &mut [TensorMut],
    random: &Cell<Generator>,
) -> Result {
    let operands = node.operands.iter().map(|operand| values[operand.0].as_ref().expect("its step came earlier"));
    let operands: SmallVec<[&Tensor; 6]> = operands.collect();
    let write = |out: &mut TensorMut| node.step.run_into(&operands, std::slice::from_mut(out), random);
    let results = match placement {
        Placement::Output(index) => return write(&mut outputs[*index]),
        Placement::Permuted(order) => vec![build_in_order(&node.step.outputs()[0], order, write)?],
        Placement::Usual | Placement::View | Placement::Copy => node.step.run(&operands, random)?,
    };
    drop(operands);
    node.outputs.iter().zip(results).for_each(|(output, result)| values[output.0] = Some(result));
    Ok(())
}

/// A tensor whose axes lie in memory in this order.
fn build_in_order(
    spec: &Spec,
    order: &[usize],
    body: impl FnOnce(&mut TensorMut) -> Result,
) -> Result<Tensor<'static>> {
    let shape: Shape = order.iter().map(|&axis| spec.shape[axis]).collect();
    let back: Axes = super::passes::layouts::inverse(order);
    Ok(Tensor::build(&Spec::new(spec.dtype, &shape), |out| body(&mut out.permute(&back)))?.permute(&back))
}
