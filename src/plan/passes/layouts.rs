//! Chooses how each result lies in memory, so that the steps after it need no copy.
//!
//! Steps take any strides, so no choice here can change a result.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::formula::formula;
use super::layers::Layer;
use crate::error::Result;
use crate::layout::{self, Axes, Layout, Order, Shape};
use crate::plan::graph::{Graph, Node, Value};

/// Ops besides plain arithmetic that are as quick with the channels last, and so keep images that way.
const FOLLOWERS: [&str; 12] = [
    "Internal.chain",
    "Scalar.leakyrelu",
    "TransformStrict.hard_sigmoid",
    "TransformStrict.mish",
    "avgpool2d",
    "batchnorm",
    "biasadd",
    "clipbyvalue",
    "concat",
    "hardsigmoid",
    "maxpool2d",
    "prelu",
];
const CHANNELS_LAST: [usize; 4] = [0, 2, 3, 1];

pub enum Placement {
    /// In new memory, in the order that the op likes.
    Usual,
    /// In new memory, with its axes in this order.
    Permuted(Axes),
    /// Straight in this output of the plan.
    Output(usize),
    View,
    /// A reshape that strides cannot express.
    Copy,
}

pub fn inverse(permutation: &[usize]) -> Axes {
    let mut back = Axes::from_slice(permutation);
    permutation.iter().enumerate().for_each(|(place, &axis)| back[axis] = place);
    back
}

/// A placement for each of these nodes, which are in the order in which they run.
pub fn choose(graph: &Graph, nodes: &[Arc<Node>], outputs: &[Value]) -> Result<Vec<Placement>> {
    let wanted: HashMap<_, _> = nodes.iter().filter_map(|node| wanted_by_permute(graph, node)).collect();
    let mut images = HashSet::new();
    let mut layouts = HashMap::<Value, Layout>::new();
    let mut placements = Vec::with_capacity(nodes.len());
    for node in nodes {
        let &[value] = &node.outputs[..] else {
            placements.push(if node.step.is_view() { Placement::View } else { Placement::Usual });
            continue;
        };
        let shape = graph.shape(value);
        let operand_layout = || layouts.get(node.operands.first()?).cloned();
        let output = outputs.iter().position(|&output| output == value).filter(|_| graph.is_read_once(value));
        let (placement, layout) = if let Some(index) = output {
            (Placement::Output(index), None)
        } else if let Some(axes) = permutation(graph, node) {
            let whole = operand_layout().map_or_else(|| Layout::dense(graph.shape(node.inputs[0]), Order::C), Ok)?;
            (Placement::View, Some(whole.permute(&axes)))
        } else if node.step.is_view() {
            match operand_layout().filter(|_| node.op.name == "reshape").map(|whole| whole.reshape(shape)) {
                Some(None) => (Placement::Copy, None),
                layout => (Placement::View, layout.flatten()),
            }
        } else {
            let has_channels_last = keeps_channels_last(graph, node, &images);
            images.extend(has_channels_last.then_some(value));
            match has_channels_last.then(|| CHANNELS_LAST[..].into()).or_else(|| wanted.get(&value).cloned()) {
                Some(order) => {
                    let stored: Shape = order.iter().map(|&axis| shape[axis]).collect();
                    let layout = Layout::dense(&stored, Order::C)?.permute(&inverse(&order));
                    (Placement::Permuted(order), Some(layout))
                }
                None => (Placement::Usual, None),
            }
        };
        layouts.extend(layout.map(|layout| (value, layout)));
        placements.push(placement);
    }
    Ok(placements)
}

/// Convolutions work with the channels last, whatever the user's data format.
fn keeps_channels_last(graph: &Graph, node: &Node, images: &HashSet<Value>) -> bool {
    let value = node.outputs[0];
    if graph.shape(value).len() != CHANNELS_LAST.len() || graph.len(value) == 0 {
        return false;
    }
    if let Some(layer) = Layer::of_node(node) {
        return layer.convolution.is_some_and(|convolution| !convolution.has_channels_last());
    }
    node.operands.iter().any(|operand| images.contains(operand))
        && (FOLLOWERS.contains(&node.op.name) || formula(graph, value).is_some())
}

/// A batch of products can write its rows where the permutation that follows wants them, as when heads are merged.
fn wanted_by_permute(graph: &Graph, node: &Node) -> Option<(Value, Axes)> {
    let (axes, x) = (permutation(graph, node)?, node.inputs[0]);
    let is_product = matches!(graph.node(x)?.op.name, "Internal.attention" | "matmul");
    let keeps_rows = axes.last().is_some_and(|&last| last + 1 == axes.len());
    (is_product && keeps_rows && graph.is_read_once(x) && graph.len(x) > 0).then_some((x, axes))
}

fn permutation(graph: &Graph, node: &Node) -> Option<Axes> {
    if !matches!(node.op.name, "permute" | "transpose") {
        return None;
    }
    let rank = graph.shape(node.inputs[0]).len();
    let given = match node.inputs.get(1) {
        Some(&axes) => graph.constant(axes)?.integers().ok()?.to_vec(),
        None => node.attributes.integers.to_vec(),
    };
    if given.len() != rank {
        return Some((0..rank).rev().collect());
    }
    given.iter().map(|&axis| layout::axis("axes", axis, rank).ok()).collect()
}

#[cfg(test)]
mod tests {
    use crate::plan::testing::Sketch;

    #[test]
    fn images_keep_their_channels_last_between_convolutions() {
        let mut sketch = Sketch::default();
        let [x, weights] = [sketch.placeholder(&[2, 3, 6, 6]), sketch.variable(&[1, 1, 3, 3])];
        let first = sketch.op_with("conv2d", &[x, weights], &[1, 1, 1, 1, 0, 0, 1, 1, 0]);
        let pooled = sketch.op_with("maxpool2d", &[first], &[2, 2, 2, 2, 0, 0, 1, 1, 0]);
        let y = sketch.op_with("conv2d", &[pooled, weights], &[1, 1, 1, 1, 0, 0, 1, 1, 0]);
        assert_eq!(sketch.text(&[y]).matches("laid out as [0, 2, 3, 1]").count(), 2);
    }

    #[test]
    fn heads_are_merged_without_a_copy() {
        let mut sketch = Sketch::default();
        let [a, b] = [sketch.placeholder(&[2, 3, 4, 5]), sketch.placeholder(&[2, 3, 5, 6])];
        let heads = sketch.op("matmul", &[a, b]);
        let permuted = sketch.op_with("permute", &[heads], &[0, 2, 1, 3]);
        let merged = sketch.op_with("reshape", &[permuted], &[8, 18]);
        let y = sketch.op("softplus", &[merged]);
        assert_eq!(sketch.text(&[y]).matches("a view").count(), 2);
    }
}
