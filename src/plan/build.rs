//! Prepares the ops of a [`Source`] for one set of inputs.

use super::graph::{Application, Graph, Origin, Value, Values};
use super::lower::lower;
use super::source::{Role, Source, SourceNode};
use crate::dtype::DType;
use crate::error::{Error, Result, ensure};
use crate::op::Table;
use crate::tensor::Tensor;

pub enum Built {
    /// The graph, and its outputs.
    Graph(Box<Graph>, Vec<Value>),
    /// An op's shape depends on the elements of these inputs. The error says which op.
    NeedsElements(Vec<usize>, Error),
}

/// An input becomes a constant if `is_constant` says so for its number.
pub fn build(source: &Source, inputs: &[Tensor], is_constant: impl Fn(usize) -> bool) -> Result<Built> {
    let mut graph = Graph::default();
    let mut values = Vec::new();
    for (number, (tensor, input)) in inputs.iter().zip(&source.inputs).enumerate() {
        values.push(match is_constant(number) {
            true => graph.add_constant(tensor)?,
            false => graph.add_input(number, tensor.spec(), input.role != Role::Placeholder),
        });
    }
    for node in &source.nodes {
        let inputs: Values = node.inputs.iter().map(|&input| values[input]).collect();
        graph.variable = node.variable.clone();
        match add_node(&mut graph, node, &inputs) {
            Ok(outputs) => values.extend(outputs),
            Err(Error::Unknown(unknown)) => {
                let reason = Error::failed(format_args!("its shape depends on the elements of {}", unknown.name));
                let needed = inputs_behind(&graph, inputs[unknown.input]);
                return Ok(Built::NeedsElements(needed, node.op.blame(&node.variable, reason)));
            }
            Err(error) => return Err(node.op.blame(&node.variable, error)),
        }
    }
    let outputs: Vec<_> = source.outputs.iter().map(|&output| values[output]).collect();
    for &output in &outputs {
        ensure!(!graph.spec(output).is_empty(), "output", "an array with elements", graph.spec(output));
        graph.add_root(output);
    }
    Ok(Built::Graph(Box::new(graph), outputs))
}

fn add_node(graph: &mut Graph, node: &SourceNode, inputs: &Values) -> Result<Values> {
    if node.is_shaped_in_java {
        check_plain(graph, node.op.op.table, inputs)?;
    }
    let (attributes, types) = (node.attributes.clone(), node.types[..].into());
    let application = Application { op: node.op, inputs: inputs.clone(), attributes, types };
    let outputs = lower(graph, &application).map_or_else(|| graph.add_all(application), Ok)?;
    let declared = node.types.len();
    ensure!(outputs.len() == declared, "outputs", "the {declared} that the graph declares", outputs.len());
    outputs.iter().zip(&node.types).map(|(&output, &dtype)| as_declared(graph, output, dtype)).collect()
}

/// nd4j-api gives a numbered op's output the shape of its first input, or what a reduction leaves of that.
fn check_plain(graph: &Graph, table: Table, inputs: &[Value]) -> Result {
    for &input in inputs {
        ensure!(!graph.spec(input).is_empty(), "input", "an array with elements", graph.spec(input));
    }
    if let &[x, y] = inputs {
        let is_scalar = matches!(table, Table::Scalar | Table::ScalarBool);
        let fits = if is_scalar { graph.len(y) == 1 } else { graph.shape(x) == graph.shape(y) };
        ensure!(fits, "y", "a scalar for a scalar op, and otherwise the shape of x", graph.spec(y));
    }
    Ok(())
}

/// SameDiff has an op write into an output of the declared type. For a view or a known result, that is a cast.
fn as_declared(graph: &mut Graph, value: Value, declared: DType) -> Result<Value> {
    let own = graph.spec(value).dtype;
    if own == declared {
        return Ok(value);
    }
    ensure!(declared.is_real() || !own.is_real(), "result", "the declared type {declared:?}", own);
    Ok(graph.add_all(Application::new("cast", [value]).integers([declared as i64]))?[0])
}

/// The inputs of the graph from which a value follows.
fn inputs_behind(graph: &Graph, value: Value) -> Vec<usize> {
    let nodes = graph.nodes_for(&[value], |_| false);
    let number = |value| match graph.origin(value) {
        Origin::Input(number) => Some(*number),
        _ => None,
    };
    nodes.iter().flat_map(|node| node.operands.clone()).chain([value]).filter_map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::Sketch;

    #[test]
    fn shape_arithmetic_is_folded() {
        let mut sketch = Sketch::default();
        let x = sketch.placeholder(&[2, 3, 4]);
        let shape = sketch.op("shape_of", &[x]);
        sketch.declare(DType::I64);
        let reversed = sketch.op_with("reverse", &[shape], &[0]);
        sketch.declare(DType::I64);
        let reshaped = sketch.op("reshape", &[x, reversed]);
        let y = sketch.op("softplus", &[reshaped]);
        assert_eq!(sketch.steps(&[y]), "reshape softplus");
    }

    #[test]
    fn ops_that_change_nothing_are_dropped() {
        let mut sketch = Sketch::default();
        let x = sketch.placeholder(&[2, 3]);
        let same = sketch.op_with("cast", &[x], &[DType::F64 as i64]);
        let y = sketch.op_with("reshape", &[same], &[2, -1]);
        assert_eq!(sketch.steps(&[y]), "");
    }

    #[test]
    fn repeated_ops_run_once_and_unread_ones_never() {
        let mut sketch = Sketch::default();
        let x = sketch.placeholder(&[5]);
        let [first, second, _unread] = ["softplus", "softplus", "softsign"].map(|op| sketch.op(op, &[x]));
        let y = sketch.op("tf_atan2", &[first, second]);
        assert_eq!(sketch.steps(&[y, first]), "softplus tf_atan2");
    }
}
