//! Recognises GELU and swish, which exporters write out in parts.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::formula::{Factors, argument, arguments, either_way, is_about};
use crate::kernel::activation::{GELU_CUBIC, GELU_STEEPNESS};
use crate::kernel::chain::Function;
use crate::kernel::finish::Activation;
use crate::plan::graph::{Application, Graph, Value};

/// Each of them is `x` times a gate, which is a function of `x`.
pub fn recognise(graph: &mut Graph, value: Value) -> Option<()> {
    arguments(graph, value, Function::Multiply).or_else(|| arguments(graph, value, Function::Divide))?;
    let Factors { coefficient, values } = Factors::of_root(graph, value);
    let &[first, second] = &values[..] else { return None };
    let (x, activation) = [[first, second], [second, first]].into_iter().find_map(|[x, gate]| {
        let activation = match coefficient {
            _ if !graph.is_read_once(gate) => None,
            1.0 => sigmoid_gate(graph, x, gate),
            0.5 => gelu_gate(graph, x, gate),
            _ => None,
        };
        Some((x, activation?))
    })?;
    graph.redefine(
        value,
        Application::new("Internal.chain", [x]).integers([Function::Activate(activation).code(), 0, 0]),
    )
}

/// Whether `value` is this multiple of this power of `x`.
fn is_term(graph: &Graph, value: Value, multiple: f64, x: Value, power: usize) -> bool {
    let Factors { coefficient, values } = Factors::of(graph, value);
    is_about(graph, x, coefficient, multiple) && values.len() == power && values.iter().all(|&factor| factor == x)
}

/// What is added to 1.
fn beside_one(graph: &Graph, sum: Value) -> Option<Value> {
    either_way(graph, sum, Function::Add).find(|&[one, _]| graph.number(one) == Some(1.0)).map(|[_, other]| other)
}

fn sigmoid_gate(graph: &Graph, x: Value, gate: Value) -> Option<Activation> {
    let inner = argument(graph, gate, Function::Activate(Activation::Sigmoid))?;
    let kinds = [(1.0, Activation::Swish), (GELU_STEEPNESS, Activation::SigmoidGelu)];
    kinds.into_iter().find(|&(steepness, _)| is_term(graph, inner, steepness, x, 1)).map(|(_, kind)| kind)
}

fn gelu_gate(graph: &Graph, x: Value, gate: Value) -> Option<Activation> {
    let curve = beside_one(graph, gate).filter(|&curve| graph.is_read_once(curve))?;
    if let Some(inner) = argument(graph, curve, Function::Erf) {
        return is_term(graph, inner, FRAC_1_SQRT_2, x, 1).then_some(Activation::Gelu);
    }
    let inner = Factors::of(graph, argument(graph, curve, Function::Activate(Activation::Tanh))?);
    let is_cubic = match inner.values[..] {
        [sum] => either_way(graph, sum, Function::Add).any(|[a, b]| a == x && is_term(graph, b, GELU_CUBIC, x, 3)),
        [a, b] => [[a, b], [b, a]].into_iter().any(|[factor, sum]| {
            factor == x && beside_one(graph, sum).is_some_and(|term| is_term(graph, term, GELU_CUBIC, x, 2))
        }),
        _ => false,
    };
    (is_cubic && is_about(graph, x, inner.coefficient, FRAC_2_PI.sqrt())).then_some(Activation::TanhGelu)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::{Item, Sketch};

    fn gated(curve: impl Fn(&mut Sketch, Item) -> Item) -> String {
        let mut sketch = Sketch::default();
        let x = sketch.placeholder(&[3, 7]);
        let curve = curve(&mut sketch, x);
        let gate = sketch.scalar_op("add", curve, 1.0);
        let half = sketch.scalar_op("Scalar.mul_scalar", x, 0.5);
        let y = sketch.op("multiply", &[half, gate]);
        sketch.steps(&[y])
    }

    #[test]
    fn the_exact_gelu_needs_its_own_constant() {
        let with_divisor = |divisor| {
            gated(|sketch, x| {
                let scaled = sketch.scalar_op("divide", x, divisor);
                sketch.op("TransformStrict.erf", &[scaled])
            })
        };
        assert_eq!(with_divisor(2.0_f64.sqrt()), "chain+gelu");
        assert!(!with_divisor(1.5).contains("gelu"));
    }

    #[test]
    fn the_tanh_approximation_is_recognised() {
        let steps = gated(|sketch, x| {
            let cube = sketch.scalar_op("Pow", x, 3.0);
            let term = sketch.scalar_op("multiply", cube, 0.044_715);
            let sum = sketch.op("add", &[x, term]);
            let inner = sketch.scalar_op("multiply", sum, FRAC_2_PI.sqrt());
            sketch.op("tanh", &[inner])
        });
        assert_eq!(steps, "chain+tanhgelu");
    }

    #[test]
    fn swish_is_recognised() {
        let mut sketch = Sketch::default();
        let x = sketch.placeholder(&[9]);
        let gate = sketch.op("sigmoid", &[x]);
        let y = sketch.op("multiply", &[gate, x]);
        assert_eq!(sketch.steps(&[y]), "chain+swish");
    }
}
