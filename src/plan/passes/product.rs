//! Sees a `matmul` as two factors, whichever of them it transposes.

use super::are_like;
use crate::plan::graph::{Application, Graph, Value};

pub struct Product {
    pub factors: [Value; 2],
    pub are_transposed: [bool; 2],
    pub alpha: f64,
}

impl Product {
    /// For a product of matrices, or batches of them, that adds nothing to its result.
    pub fn of(graph: &Graph, value: Value) -> Option<Self> {
        let node = graph.node(value).filter(|node| node.op.name == "matmul")?;
        let factors: [Value; 2] = node.inputs[..].try_into().ok()?;
        let flag = |place| node.attributes.integers.get(place).is_some_and(|&flag| flag != 0);
        let float = |place, default| node.attributes.floats.get(place).copied().unwrap_or(default);
        let are_matrices = factors.iter().all(|&factor| graph.shape(factor).len() >= 2);
        (are_matrices && are_like(graph, value, &factors) && !flag(2) && float(1, 0.0) == 0.0).then(|| Self {
            factors,
            are_transposed: [flag(0), flag(1)],
            alpha: float(0, 1.0),
        })
    }

    /// The factors as they are multiplied.
    pub fn arranged(&self, graph: &mut Graph) -> Option<[Value; 2]> {
        let [left, right] = [0, 1].map(|side| transposed_if(graph, self.are_transposed[side], self.factors[side]));
        Some([left?, right?])
    }
}

/// A view with the last two axes swapped.
pub fn transposed_if(graph: &mut Graph, condition: bool, value: Value) -> Option<Value> {
    let rank = graph.shape(value).len() as i64;
    let axes = (0..rank - 2).chain([rank - 1, rank - 2]);
    if condition { graph.add(Application::new("permute", [value]).integers(axes)) } else { Some(value) }
}
