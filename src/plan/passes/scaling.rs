//! Folds batch norm, whole or in parts, into the weights and the bias of the convolution before it.
//!
//! The new weights are ordinary values that follow from the old ones, so they are [derived](crate::plan::derived).

use super::formula::{Formula, formula};
use super::layers::Layer;
use super::{are_like, lies_along};
use crate::kernel::chain::Function;
use crate::layout::{self, Shape};
use crate::plan::graph::{Application, Graph, Value};
use crate::tensor::Tensor;

pub fn fold(graph: &mut Graph, value: Value) -> Option<()> {
    let layer = match formula(graph, value) {
        Some(Formula::Binary(function, [a, b])) => {
            let commutes = matches!(function, Function::Add | Function::Multiply);
            part(graph, function, a, b).or_else(|| commutes.then(|| part(graph, function, b, a))?)?
        }
        _ => batch_norm(graph, value)?,
    };
    graph.redefine(value, layer.application())
}

/// A convolution whose result is linear in its weights and its bias, and the number of its channels.
fn linear_layer(graph: &Graph, sums: Value) -> Option<(Layer, usize)> {
    let layer = Layer::open(graph, sums).filter(|layer| layer.residual.is_none())?;
    let channels = graph.shape(sums)[layer.channel_axis(graph.shape(sums).len())];
    let has_filter_each =
        layer.convolution.as_ref().map(|it| graph.shape(layer.weights)[it.filter_axis()]) == Some(channels);
    let is_invariant = layer.bias.iter().chain([&layer.weights]).all(|&weight| graph.is_invariant(weight));
    (has_filter_each && is_invariant).then_some((layer, channels))
}

/// `function(sums, operand)`, with one element of the operand for each channel.
fn part(graph: &mut Graph, function: Function, sums: Value, operand: Value) -> Option<Layer> {
    let (layer, _) = linear_layer(graph, sums)?;
    let shape = graph.shape(sums);
    let is_for_channels = lies_along(graph, operand, shape, layer.channel_axis(shape.len()));
    if !is_for_channels || !graph.is_invariant(operand) || !are_like(graph, sums, &[operand]) {
        return None;
    }
    match function {
        Function::Add => shifted(graph, layer, "add", operand),
        Function::Subtract => shifted(graph, layer, "subtract", operand),
        Function::Multiply => scaled(graph, layer, "multiply", operand),
        Function::Divide => scaled(graph, layer, "divide", operand),
        _ => None,
    }
}

fn batch_norm(graph: &mut Graph, value: Value) -> Option<Layer> {
    let node =
        graph.node(value).filter(|node| node.op.name == "batchnorm" && are_like(graph, value, &node.inputs))?.clone();
    let (&sums, parameters) = node.inputs.split_first()?;
    let (layer, channels) = linear_layer(graph, sums)?;
    let (&[has_gain, has_offset], axes) = node.attributes.integers.split_first_chunk()?;
    let rank = graph.shape(sums).len();
    let axes = layout::axes("axes", if axes.is_empty() { &[-1] } else { axes }, rank).ok()?;
    let fits = |&parameter: &Value| graph.is_invariant(parameter) && graph.len(parameter) == channels;
    if axes[..] != [layer.channel_axis(rank)] || !parameters.iter().all(fits) {
        return None;
    }

    let mut parameters = parameters.iter().copied();
    let (mean, variance) = (parameters.next()?, parameters.next()?);
    let epsilon = graph.add_constant(&Tensor::scalar(*node.attributes.floats.first()?).ok()?).ok()?;
    let padded = graph.add(Application::new("Scalar.add_scalar", [variance, epsilon]))?;
    let mut scale = graph.add(Application::new("TransformFloat.rsqrt", [padded]))?;
    if has_gain != 0 {
        scale = combined(graph, "multiply", [scale, parameters.next()?])?;
    }
    let centred = shifted(graph, layer, "subtract", mean)?;
    let layer = scaled(graph, centred, "multiply", scale)?;
    if has_offset != 0 { shifted(graph, layer, "add", parameters.next()?) } else { Some(layer) }
}

/// An op of two arrays as vectors.
fn combined(graph: &mut Graph, op: &str, operands: [Value; 2]) -> Option<Value> {
    let [a, b] = operands.map(|operand| graph.add(Application::reshape(operand, &[graph.len(operand)])));
    graph.add(Application::new(op, [a?, b?]))
}

fn shifted(graph: &mut Graph, layer: Layer, op: &str, shift: Value) -> Option<Layer> {
    let bias = layer.bias.or_else(|| graph.add_constant(&Tensor::zero(graph.spec(shift).dtype).ok()?).ok())?;
    Some(Layer { bias: Some(combined(graph, op, [bias, shift])?), ..layer })
}

fn scaled(graph: &mut Graph, layer: Layer, op: &str, scale: Value) -> Option<Layer> {
    let mut shape = Shape::from_elem(1, graph.shape(layer.weights).len());
    shape[layer.convolution.as_ref()?.filter_axis()] = graph.len(scale);
    let aligned = graph.add(Application::reshape(scale, &shape))?;
    let weights = graph.add(Application::new(op, [layer.weights, aligned]))?;
    let bias = match layer.bias {
        Some(bias) => Some(combined(graph, op, [bias, scale])?),
        None => None,
    };
    Some(Layer { weights, bias, ..layer })
}

#[cfg(test)]
mod tests {
    use crate::plan::testing::Sketch;

    #[test]
    fn batch_norm_is_folded_in_every_format_of_weights() {
        let full = [[3, 3, 4, 4], [4, 4, 3, 3], [4, 3, 3, 4]];
        let depthwise = [[3, 3, 4, 1], [1, 4, 3, 3], [1, 3, 3, 4]];
        for (op, shapes) in [("conv2d", full), ("depthwise_conv2d", depthwise)] {
            for (format, shape) in (0..).zip(shapes) {
                let mut sketch = Sketch::default();
                let [x, weights] = [sketch.placeholder(&[2, 4, 5, 5]), sketch.variable(&shape)];
                let [mean, root, gain, offset] = [(); 4].map(|()| sketch.variable(&[4]));
                let variance = sketch.op("square", &[root]);
                let sums = sketch.op_with(op, &[x, weights], &[3, 3, 1, 1, 0, 0, 1, 1, 0, 0, format]);
                let normalised = sketch.op_with("batchnorm", &[sums, mean, variance, gain, offset], &[1, 1, 1]);
                sketch.attributes().floats.push(1e-3);
                let y = sketch.op("relu", &[normalised]);
                assert_eq!(sketch.steps(&[y]), "convolve+bias+relu");
            }
        }
    }

    #[test]
    fn its_parts_are_folded_too() {
        let mut sketch = Sketch::default();
        let [x, weights] = [sketch.placeholder(&[1, 2, 4, 4]), sketch.variable(&[1, 1, 2, 3])];
        let mut y = sketch.op_with("conv2d", &[x, weights], &[1, 1, 1, 1, 0, 0, 1, 1, 0]);
        for op in ["subtract", "divide", "multiply", "add"] {
            let operand = sketch.variable(&[3, 1, 1]);
            y = sketch.op(op, &[y, operand]);
        }
        assert_eq!(sketch.steps(&[y]), "convolve+bias");
    }
}
