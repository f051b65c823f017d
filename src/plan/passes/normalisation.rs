//! Recognises layer norm along the last axis from its parts, and takes in its gain and its bias.

use super::formula::{argument, arguments, either_way};
use super::{are_like, lies_along};
use crate::kernel::chain::Function;
use crate::plan::graph::{Application, Graph, Value};
use crate::tensor::Tensor;

const OP: &str = "Internal.normalise_rows";

/// `(x - mean) / sqrt(variance + epsilon)`, or the same with `rsqrt`.
pub fn recognise(graph: &mut Graph, value: Value) -> Option<()> {
    let root = |[centred, root]: [Value; 2], function| Some((centred, argument(graph, root, function)?, root));
    let (centred, sum, root) = match arguments(graph, value, Function::Divide) {
        Some(quotient) => root(quotient, Function::Sqrt)?,
        None => either_way(graph, value, Function::Multiply).find_map(|product| root(product, Function::Rsqrt))?,
    };
    let [x, mean] = arguments(graph, centred, Function::Subtract)?;
    let (variance, epsilon) = either_way(graph, sum, Function::Add).find_map(|[a, b]| Some((a, graph.number(b)?)))?;
    let squares = averaged(graph, variance)?;
    let is_square = argument(graph, squares, Function::Square) == Some(centred)
        || arguments(graph, squares, Function::Multiply) == Some([centred; 2]);
    let is_unshared = [root, sum, variance].iter().all(|&part| graph.is_read_once(part));
    if !(is_square && is_unshared && averaged(graph, mean)? == x && epsilon > 0.0) {
        return None;
    }
    let [one, zero] = [1.0, 0.0].map(|number| graph.add_constant(&Tensor::scalar(number).ok()?).ok());
    graph.redefine(value, Application::new(OP, [x, one?, zero?]).floats([epsilon]))
}

/// The array of which this is the mean along the last axis, with that axis kept.
fn averaged(graph: &Graph, mean: Value) -> Option<Value> {
    let node = graph.node(mean).filter(|node| node.op.op.name == "reduce_mean")?;
    let x = node.inputs[0];
    let (_, rows) = graph.shape(x).split_last()?;
    (graph.shape(mean).split_last()? == (&1, rows) && are_like(graph, mean, &[x])).then_some(x)
}

/// A product with a gain, and then a sum with a bias.
pub fn absorb(graph: &mut Graph, value: Value) -> Option<()> {
    let shape = graph.shape(value);
    let last = shape.len().checked_sub(1)?;
    let with = |function, place: usize, neutral: &[(usize, f64)]| {
        either_way(graph, value, function).find_map(|[normalised, operand]| {
            let node = graph.node(normalised).filter(|node| node.op.name == OP && graph.is_read_once(normalised))?;
            let is_free = neutral.iter().all(|&(place, number)| graph.number(node.inputs[place]) == Some(number));
            let mut inputs = node.inputs.clone();
            inputs[place] = operand;
            (is_free && lies_along(graph, operand, shape, last))
                .then(|| Application::new(OP, inputs).floats(node.attributes.floats.clone()))
        })
    };
    let fused = with(Function::Multiply, 1, &[(1, 1.0), (2, 0.0)]).or_else(|| with(Function::Add, 2, &[(2, 0.0)]))?;
    graph.redefine(value, fused)
}

#[cfg(test)]
mod tests {
    use crate::plan::testing::{Item, Sketch};

    fn steps(axis: i64) -> String {
        let mut sketch = Sketch::default();
        let mean = |sketch: &mut Sketch, x: Item| {
            let mean = sketch.op_with("ReduceFloat.reduce_mean", &[x], &[axis]);
            sketch.attributes().booleans.push(true);
            mean
        };
        let [x, gain, bias] = [sketch.placeholder(&[2, 6, 6]), sketch.variable(&[6]), sketch.variable(&[1, 6])];
        let centre = mean(&mut sketch, x);
        let centred = sketch.op("subtract", &[x, centre]);
        let squares = sketch.scalar_op("Pow", centred, 2.0);
        let variance = mean(&mut sketch, squares);
        let sum = sketch.scalar_op("add", variance, 1e-2);
        let deviation = sketch.op("TransformFloat.sqrt", &[sum]);
        let normalised = sketch.op("divide", &[centred, deviation]);
        let scaled = sketch.op("multiply", &[gain, normalised]);
        let y = sketch.op("add", &[scaled, bias]);
        sketch.steps(&[y])
    }

    #[test]
    fn only_the_last_axis_is_recognised() {
        assert_eq!(steps(-1), "normalise_rows");
        assert!(!steps(1).contains("normalise_rows"));
    }
}
