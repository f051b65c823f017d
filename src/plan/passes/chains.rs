//! Fuses elementwise ops, each of which is the only reader of the one before, into one pass.

use super::formula::{Formula, formula};
use crate::kernel::chain::{Function, MOST_INPUTS};
use crate::plan::graph::{Application, Graph, Value};

/// A function, its other argument, and whether that comes first.
type Link = (Function, Option<Value>, bool);

/// Walks back from the end of a chain.
pub fn fuse(graph: &mut Graph, end: Value) -> Option<()> {
    // What follows from weights alone is better computed once.
    let continues = |value| {
        let is_inside = graph.is_read_once(value) && graph.is_invariant(value) == graph.is_invariant(end);
        is_inside && graph.shape(value) == graph.shape(end) && formula(graph, value).is_some()
    };
    let mut links: Vec<Link> = Vec::new();
    let (mut start, mut arrays) = (end, 1);
    while arrays < MOST_INPUTS && (start == end || continues(start)) {
        let (previous, link) = match formula(graph, start)? {
            Formula::Unary(function, x) => (x, (function, None, false)),
            Formula::Binary(function, [x, y]) if graph.number(x).is_some() || !continues(x) && continues(y) => {
                (y, (function, Some(x), true))
            }
            Formula::Binary(function, [x, y]) => (x, (function, Some(y), false)),
        };
        arrays += usize::from(link.1.is_some_and(|operand| graph.number(operand).is_none()));
        links.push(link);
        start = previous;
    }
    let fused = (links.len() > 1).then(|| encode(graph, start, links.into_iter().rev()))?;
    graph.redefine(end, fused)
}

fn encode(graph: &Graph, start: Value, links: impl Iterator<Item = Link>) -> Application {
    links.fold(Application::new("Internal.chain", [start]), |mut chain, (function, operand, is_reversed)| {
        let operand = operand.unwrap_or(start);
        let number = graph.number(operand);
        let input = match chain.inputs.iter().position(|&input| input == operand) {
            _ if number.is_some() => -1,
            Some(known) => known as i64,
            None => {
                chain.inputs.push(operand);
                chain.inputs.len() as i64 - 1
            }
        };
        chain.integers([function.code(), input, is_reversed.into()]).floats(number)
    })
}

#[cfg(test)]
mod tests {
    use crate::plan::testing::Sketch;

    #[test]
    fn a_chain_keeps_the_order_of_its_arguments() {
        let mut sketch = Sketch::default();
        let [x, row] = [sketch.placeholder(&[70, 33]), sketch.variable(&[33])];
        let exponential = sketch.op("TransformStrict.exp", &[x]);
        let quotient = sketch.op("divide", &[row, exponential]);
        let rest = sketch.scalar_op("Scalar.rsub_scalar", quotient, 2.0);
        let y = sketch.op("subtract", &[rest, x]);
        assert_eq!(sketch.steps(&[y]), "chain+exp+divide+subtract+subtract");
        assert_eq!(sketch.steps(&[y, quotient]), "chain+exp+divide chain+subtract+subtract");
    }

    #[test]
    fn too_many_inputs_make_two_chains() {
        let mut sketch = Sketch::default();
        let mut sum = sketch.placeholder(&[4]);
        for _ in 0..8 {
            let addend = sketch.placeholder(&[4]);
            sum = sketch.op("add", &[sum, addend]);
        }
        assert_eq!(sketch.steps(&[sum]), "chain+add+add chain+add+add+add+add+add+add");
    }
}
