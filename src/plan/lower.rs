//! Takes apart the ops of a gradient graph that compute more, or read more, than a plan may need.
//!
//! A gradient that nobody wants is then pruned. And a forward result that was read only for its shape has one reader
//! less, and so can be fused.

use super::graph::{Application, Graph, Value, Values};
use crate::dtype::DType;
use crate::layout::{self, Shape};

/// The op's results by way of other ops, if it is one of those.
pub fn lower(graph: &mut Graph, Application { op, inputs, attributes, .. }: &Application) -> Option<Values> {
    let dtype = graph.spec(*inputs.first()?).dtype;
    let are_plain = || inputs.iter().all(|&input| graph.spec(input).dtype == dtype && graph.len(input) > 0);
    match (op.name, &inputs[..]) {
        ("reshapeas", &[x, model]) if are_plain() => {
            [graph.add(Application::reshape(x, graph.shape(model)))].into_iter().collect()
        }
        ("add_bp", &[x, y, gradient]) if are_plain() && dtype.is_real() && broadcast_to(graph, [x, y], gradient) => {
            [x, y].into_iter().map(|addend| summed_like(graph, gradient, addend)).collect()
        }
        // In a narrower type, the products would be rounded before they are summed.
        ("multiply_bp", &[x, y, gradient])
            if are_plain() && matches!(dtype, DType::F32 | DType::F64) && broadcast_to(graph, [x, y], gradient) =>
        {
            let for_operand = |[own, other]: [Value; 2]| {
                let terms = graph.add(Application::new("multiply", [gradient, other]))?;
                summed_like(graph, terms, own)
            };
            [[x, y], [y, x]].into_iter().map(for_operand).collect()
        }
        ("matmul_bp", [_, _, _]) => {
            let one_sided = Application::new("Internal.matmul_gradient", inputs.clone())
                .integers(attributes.integers.clone())
                .floats(attributes.floats.clone());
            [false, true].into_iter().map(|is_b| graph.add(one_sided.clone().booleans([is_b]))).collect()
        }
        _ => None,
    }
}

fn broadcast_to(graph: &Graph, [x, y]: [Value; 2], result: Value) -> bool {
    layout::broadcast("y", graph.shape(x), graph.shape(y)).is_ok_and(|shape| graph.shape(result) == &shape[..])
}

/// The sum over the axes along which `model` is broadcast to `gradient`.
fn summed_like(graph: &mut Graph, gradient: Value, model: Value) -> Option<Value> {
    let (shape, whole) = (Shape::from_slice(graph.shape(model)), graph.shape(gradient));
    let missing = whole.len() - shape.len();
    let is_broadcast = |&axis: &usize| whole[axis] != axis.checked_sub(missing).map_or(1, |own| shape[own]);
    let axes: Vec<_> = (0..whole.len()).filter(is_broadcast).map(|axis| axis as i64).collect();
    let sums = match axes.is_empty() {
        true => gradient,
        false => graph.add(Application::new("ReduceSame.reduce_sum", [gradient]).integers(axes))?,
    };
    graph.add(Application::reshape(sums, &shape))
}

#[cfg(test)]
mod tests {
    use crate::plan::testing::Sketch;

    #[test]
    fn a_value_that_gives_only_its_shape_is_not_computed() {
        let mut sketch = Sketch::default();
        let [x, gradient] = [sketch.placeholder(&[2, 3]), sketch.placeholder(&[6])];
        let model = sketch.op("softplus", &[x]);
        let y = sketch.op("reshapeas", &[gradient, model]);
        assert_eq!(sketch.steps(&[y]), "reshape");
    }
}
