//! One time step of one example, between the products.

use super::activation::Activation;
use crate::dtype::Real;
use crate::simd::vectorize;

/// The candidate, and the forget, output and input gates, which lie side by side in this order.
pub const BLOCKS: usize = 4;

#[derive(Clone, Copy)]
pub struct Cell {
    pub units: usize,
    pub gate: Activation,
    /// For the candidate and for the memory.
    pub activation: Activation,
}

/// What the forward pass left of a step.
pub struct Record<'a, T> {
    pub gates: &'a [T],
    /// Before the mask.
    pub memory: &'a [T],
    pub mask: T,
    pub previous_memory: &'a [T],
    pub previous_mask: T,
}

impl Cell {
    /// Turns the products in `gates` into the gates, advances `memory`, and writes `hidden`.
    pub fn forward<T: Real>(self, bias: &[T], gates: &mut [T], memory: &mut [T], hidden: &mut [T]) {
        vectorize!(gates.iter_mut().zip(bias).for_each(|(sum, &bias)| *sum += bias));
        self.activation.apply(&mut gates[..self.units]);
        self.gate.apply(&mut gates[self.units..]);

        let [candidate, forget, output, input] = self.blocks(gates);
        let factors = forget.iter().zip(input).zip(candidate);
        vectorize!(for (memory, ((&forget, &input), &candidate)) in memory.iter_mut().zip(factors) {
            *memory = forget * *memory + input * candidate;
        });
        hidden.copy_from_slice(memory);
        self.activation.apply(hidden);
        multiply(hidden, output);
    }

    /// Writes the gradient for the products, and takes `grad_memory` one step back. `grad_hidden` is used up.
    ///
    /// As in DL4J, the mask changes the values that a gradient meets, but is not a factor of the gradient.
    pub fn backward<T: Real>(
        self,
        step: &Record<T>,
        grad_hidden: &mut [T],
        grad_memory: &mut [T],
        grad_gates: &mut [T],
    ) {
        let [candidate, forget, output, input] = self.blocks(step.gates);
        let (grad_candidate, rest) = grad_gates.split_at_mut(self.units);
        let (grad_forget, rest) = rest.split_at_mut(self.units);
        let (grad_output, grad_input) = rest.split_at_mut(self.units);

        // The candidate's block is written last, and until then holds the activated memory.
        let activated = &mut *grad_candidate;
        activated.copy_from_slice(step.memory);
        self.activation.apply(activated);
        product(grad_output, grad_hidden, activated);
        if step.mask != T::ONE {
            activated.copy_from_slice(step.memory);
            apply_mask(activated, step.mask);
            self.activation.apply(activated);
        }
        multiply(grad_hidden, output);
        self.activation.chain(activated, grad_hidden);
        vectorize!(grad_memory.iter_mut().zip(&*grad_hidden).for_each(|(sum, &term)| *sum += term));

        product(grad_forget, grad_memory, step.previous_memory);
        apply_mask(grad_forget, step.previous_mask);
        product(grad_input, grad_memory, candidate);
        product(grad_candidate, grad_memory, input);
        multiply(grad_memory, forget);

        self.activation.chain(candidate, grad_candidate);
        self.gate.chain(&step.gates[self.units..], &mut grad_gates[self.units..]);
    }

    fn blocks<T>(self, gates: &[T]) -> [&[T]; BLOCKS] {
        std::array::from_fn(|block| &gates[block * self.units..][..self.units])
    }
}

pub fn apply_mask<T: Real>(values: &mut [T], mask: T) {
    if mask != T::ONE {
        values.iter_mut().for_each(|value| *value *= mask);
    }
}

fn multiply<T: Real>(values: &mut [T], factors: &[T]) {
    vectorize!(values.iter_mut().zip(factors).for_each(|(value, &factor)| *value *= factor));
}

fn product<T: Real>(out: &mut [T], a: &[T], b: &[T]) {
    vectorize!(out.iter_mut().zip(a).zip(b).for_each(|((out, &a), &b)| *out = a * b));
}
