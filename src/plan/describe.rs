//! A plan as text, as a Graphviz graph, and as labels for a profiler.

use super::graph::{Node, Value};
use super::passes::layers::Layer;
use super::passes::layouts::Placement;
use super::schedule::{Instruction, Plan};
use super::source::{Role, Source};
use crate::kernel::chain::Function;
use crate::kernel::finish::Activation;
use crate::tensor::Spec;

/// The op, and for a fused one what it does: `dense+bias+gelu`.
pub fn label(node: &Node) -> String {
    let name = node.op.name.trim_start_matches("Internal.");
    let mut parts = vec![name.to_owned()];
    let word = |function| match function {
        Function::Activate(activation) => format!("{activation:?}").to_lowercase(),
        function => format!("{function:?}").to_lowercase(),
    };
    if let Some(layer) = Layer::of_node(node) {
        parts.extend(layer.bias.map(|_| "bias".to_owned()));
        parts.extend(layer.residual.map(|_| "residual".to_owned()));
        parts.extend((layer.activation != Activation::Identity).then(|| word(Function::Activate(layer.activation))));
    } else if name == "chain" {
        parts.extend(node.attributes.integers.iter().step_by(3).flat_map(|&code| Function::from_code(code)).map(word));
    } else if name == "attention" && node.inputs.len() > 3 {
        parts.push("mask".to_owned());
    }
    parts.join("+")
}

/// As the table of op times shows arrays: `FLOAT[2,3] INT64[]`.
fn specs(specs: &[Spec]) -> String {
    let one = |spec: &Spec| format!("{spec:?}").replace(' ', "");
    specs.iter().map(one).collect::<Vec<_>>().join(" ")
}

fn remark(instruction: &Instruction) -> String {
    match &instruction.placement {
        Placement::View => ", a view".to_owned(),
        Placement::Copy => ", a copy".to_owned(),
        Placement::Permuted(order) => format!(", laid out as {:?}", &order[..]),
        Placement::Usual | Placement::Output(_) => String::new(),
    }
}

impl Plan {
    /// A line for each step: its label, its inputs and its outputs, with tabs between them.
    pub fn step_labels(&self) -> &str {
        let line = |Instruction { node, operand_specs, .. }: &Instruction| {
            format!("{}\t{}\t{}\n", label(node), specs(operand_specs), specs(node.step.outputs()))
        };
        self.step_labels.get_or_init(|| self.instructions.iter().map(line).collect())
    }

    fn name<'s>(&self, source: &'s Source, value: Value) -> Option<(&'s str, Role)> {
        let weights = self.derivations.iter().flat_map(|derivation| &derivation.weights);
        let &(_, number) = self.inputs.iter().chain(weights).find(|(input, _)| *input == value)?;
        Some((&source.inputs[number].name, source.inputs[number].role))
    }

    /// Inputs go by their names, and other values by a number. Constants are part of their steps.
    pub fn text(&self, source: &Source) -> String {
        let names = |values: &[Value]| {
            let name =
                |&value| self.name(source, value).map_or_else(|| format!("%{}", value.0), |(name, _)| name.into());
            values.iter().map(name).collect::<Vec<_>>().join(", ")
        };
        let mut text = format!("{} ops in {} steps\n", source.nodes.len(), self.instructions.len());
        for derivation in &self.derivations {
            let weights: Vec<_> = derivation.weights.iter().map(|&(weight, _)| weight).collect();
            text += &format!("{} = derived from {}\n", names(&[derivation.value]), names(&weights));
        }
        for instruction in &self.instructions {
            let node = &instruction.node;
            let call = format!("{} = {}({})", names(&node.outputs), label(node), names(&node.operands));
            text += &format!("{call}: {} \"{}\"{}\n", specs(node.step.outputs()), node.variable, remark(instruction));
        }
        text + &format!("return {}\n", names(&self.outputs))
    }

    /// The steps and the placeholders, without the weights.
    pub fn graphviz(&self, source: &Source) -> String {
        let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
        let mut text = "digraph plan {\n  node [shape=box];\n".to_owned();
        let mut drawn_as = vec![None; self.value_count];
        for &(value, number) in self.inputs.iter().filter(|&&(_, it)| source.inputs[it].role == Role::Placeholder) {
            text += &format!("  input{number} [shape=ellipse, label=\"{}\"];\n", escaped(&source.inputs[number].name));
            drawn_as[value.0] = Some(format!("input{number}"));
        }
        for (index, Instruction { node, placement, operand_specs, .. }) in self.instructions.iter().enumerate() {
            let style = match placement {
                _ if node.outputs.iter().any(|output| self.outputs.contains(output)) => "bold",
                Placement::View => "dashed",
                _ => "solid",
            };
            text +=
                &format!("  step{index} [style={style}, label=\"{}\\n{}\"];\n", label(node), escaped(&node.variable));
            for (operand, spec) in node.operands.iter().zip(operand_specs.chunks(1)) {
                if let Some(from) = &drawn_as[operand.0] {
                    text += &format!("  {from} -> step{index} [label=\"{}\"];\n", specs(spec));
                }
            }
            node.outputs.iter().for_each(|output| drawn_as[output.0] = Some(format!("step{index}")));
        }
        text + "}\n"
    }
}
