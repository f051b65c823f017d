//! Puts a graph's steps in order, and says where each result lies and when its memory is free again.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::derived::{Derivation, Store};
use super::graph::{Graph, Node, Origin, Value, Values};
use super::passes::layouts::{self, Placement};
use crate::error::Result;
use crate::tensor::{Spec, Tensor};

pub struct Instruction {
    pub node: Arc<Node>,
    pub placement: Placement,
    /// The values that no later step reads.
    pub frees: Values,
    pub operand_specs: Vec<Spec>,
}

/// A graph that is ready to run on inputs of one set of shapes, from any number of threads.
pub struct Plan {
    pub value_count: usize,
    /// The values that are inputs, with their numbers.
    pub inputs: Vec<(Value, usize)>,
    /// The outputs that were folded.
    pub constants: Vec<(Value, Tensor<'static>)>,
    pub derivations: Vec<Derivation>,
    pub instructions: Vec<Instruction>,
    pub outputs: Vec<Value>,
    pub specs: Vec<Spec>,
    /// Made when a profiler first asks for them.
    pub step_labels: OnceLock<String>,
}

impl Plan {
    pub fn new(graph: &Graph, outputs: &[Value], store: &Store) -> Result<Self> {
        let mut derived = HashMap::new();
        let nodes = graph.nodes_for(graph.roots(), |value| {
            graph.is_invariant(value)
                && matches!(derived.entry(value).or_insert_with(|| Derivation::of(graph, value, store)), Ok(Some(_)))
        });
        let mut derivations = derived.into_values().filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
        derivations.sort_by_key(|derivation| derivation.value.0);

        let placements = layouts::choose(graph, &nodes, outputs)?;
        let mut is_needed_later = vec![false; graph.value_count()];
        outputs.iter().for_each(|output| is_needed_later[output.0] = true);
        let mut instructions = Vec::with_capacity(nodes.len());
        for (node, placement) in nodes.into_iter().zip(placements).rev() {
            let touched = node.operands.iter().chain(&node.outputs).copied();
            let frees = touched.filter(|value| !std::mem::replace(&mut is_needed_later[value.0], true)).collect();
            let operand_specs = node.operands.iter().map(|&operand| graph.spec(operand).clone()).collect();
            instructions.push(Instruction { node, placement, frees, operand_specs });
        }
        instructions.reverse();

        let input = |value| match graph.origin(value) {
            Origin::Input(number) if is_needed_later[value.0] => Some((value, *number)),
            _ => None,
        };
        Ok(Self {
            value_count: graph.value_count(),
            inputs: (0..graph.value_count()).map(Value).filter_map(input).collect(),
            constants: outputs.iter().filter_map(|&output| Some((output, graph.constant(output)?.clone()))).collect(),
            derivations,
            instructions,
            outputs: outputs.to_vec(),
            specs: outputs.iter().map(|&output| graph.spec(output).clone()).collect(),
            step_labels: OnceLock::new(),
        })
    }
}
