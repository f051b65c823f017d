//! Rewrites of a graph. Each is shown one value at a time, and may redefine it if it recognises how it is computed.
//!
//! A rewrite gives `None` where it does not apply. It takes in only values that nothing else reads, so it never adds
//! work. Apart from quantisation, it leaves alone all types but FLOAT and DOUBLE, whose ops compute in the type that
//! they store.

mod activations;
mod attention;
mod chains;
mod formula;
pub mod layers;
pub mod layouts;
mod normalisation;
mod product;
mod quantised;
mod scaling;

use super::graph::{Graph, Value};
use crate::dtype::DType;

type Rewrite = fn(&mut Graph, Value) -> Option<()>;

pub fn run_all(graph: &mut Graph) {
    let rewrite_all = |graph: &mut Graph, values: Vec<Value>, rewrites: &[Rewrite]| {
        for value in values {
            if graph.is_read(value) {
                graph.variable = graph.node(value).map(|node| node.variable.clone()).unwrap_or_default();
                rewrites.iter().find_map(|rewrite| rewrite(graph, value));
            }
        }
    };
    let recognisers: [Rewrite; 5] = [
        activations::recognise,
        normalisation::recognise,
        normalisation::absorb,
        attention::recognise,
        quantised::recognise_calibration,
    ];
    rewrite_all(graph, candidates(graph).collect(), &recognisers);
    let fusers: [Rewrite; 5] =
        [quantised::recognise_product, quantised::absorb_scale, layers::recognise, layers::absorb, scaling::fold];
    rewrite_all(graph, candidates(graph).collect(), &fusers);
    rewrite_all(graph, candidates(graph).collect(), &[quantised::read_calibration]);
    let bytes = values_of(graph, [DType::I8, DType::U8]).collect();
    rewrite_all(graph, bytes, &[quantised::recognise_rounding]);
    // A chain grows from its end.
    rewrite_all(graph, candidates(graph).rev().collect(), &[chains::fuse]);
}

fn candidates(graph: &Graph) -> impl DoubleEndedIterator<Item = Value> {
    values_of(graph, [DType::F32, DType::F64])
}

/// Each after those that it reads.
fn values_of(graph: &Graph, dtypes: [DType; 2]) -> impl DoubleEndedIterator<Item = Value> {
    let values = graph.live_nodes().into_iter().filter(|node| node.outputs.len() == 1).map(|node| node.outputs[0]);
    values.filter(move |&value| dtypes.contains(&graph.spec(value).dtype) && graph.len(value) > 0)
}

/// Whether all these have the type of `value`, and have elements.
fn are_like(graph: &Graph, value: Value, others: &[Value]) -> bool {
    others.iter().all(|&other| graph.spec(other).dtype == graph.spec(value).dtype && graph.len(other) > 0)
}

/// Whether broadcasting `operand` to `shape` lays all its elements along this axis, one for each place.
fn lies_along(graph: &Graph, operand: Value, shape: &[usize], axis: usize) -> bool {
    let own = graph.shape(operand);
    let place = (axis + own.len()).checked_sub(shape.len());
    own.len() <= shape.len()
        && graph.len(operand) == shape[axis]
        && place.is_some_and(|place| own[place] == shape[axis])
}
