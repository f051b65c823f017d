//! Sees a `matmul` as two factors, whichever of them it transposes.

use super::are_like;
use crate::plan::graph::{Application, Graph, Value};

pub struct Product {
    pub factors: [Value; 2],
    pub are_transposed: [bool; 2],
    pub alpha: f64,
    /// The third input, which an imported `Gemm` has.
    pub addend: Option<Value>,
}

impl Product {
    /// For a product of matrices, or batches of them, that does not read its output.
    pub fn of(graph: &Graph, value: Value) -> Option<Self> {
        let node = graph.node(value).filter(|node| node.op.name == "matmul" && are_like(graph, value, &node.inputs))?;
        let (factors, addend) = (*node.inputs.first_chunk()?, node.inputs.get(2).copied());
        let flag = |place| node.attributes.integers.get(place).is_some_and(|&flag| flag != 0);
        let float = |place, default| node.attributes.floats.get(place).copied().unwrap_or(default);
        let product = Self { factors, are_transposed: [flag(0), flag(1)], alpha: float(0, 1.0), addend };
        let are_matrices = factors.iter().all(|&factor| graph.shape(factor).len() >= 2);
        let beta = if addend.is_some() { 1.0 } else { 0.0 };
        (are_matrices && !flag(2) && float(1, 0.0) == beta).then_some(product)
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
