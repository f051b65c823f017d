//! Recognises `softmax(filter(scale * queries * keys) + mask) * values`.
//!
//! The scale may be on the product or on its factors, and the filter and the mask may be missing.

use super::formula::{Factors, either_way};
use super::product::Product;
use crate::dtype::DType;
use crate::kernel::chain::Function;
use crate::plan::graph::{Application, Graph, Value};

pub fn recognise(graph: &mut Graph, value: Value) -> Option<()> {
    let product = |graph: &Graph, value| Product::of(graph, value).filter(|product| product.addend.is_none());
    let outer = product(graph, value).filter(|outer| outer.alpha == 1.0 && !outer.are_transposed[0])?;
    let weights = outer.factors[0];
    let softmax = graph.node(weights).filter(|node| node.op.name == "softmax" && graph.is_read_once(weights))?;
    let (logits, rank) = (softmax.inputs[0], graph.shape(weights).len() as i64);
    let is_along_rows = softmax.attributes.integers.first().is_none_or(|&axis| axis == -1 || axis == rank - 1);
    // Without a batch there would be nothing to share among threads.
    if !is_along_rows || rank < 3 || !graph.is_read_once(logits) {
        return None;
    }

    let masked = either_way(graph, logits, Function::Add).map(|[scores, mask]| (scores, Some(mask)));
    let (scale, mut inner, filter, mask) = masked.chain([(logits, None)]).find_map(|(filtered, mask)| {
        let (scaled, filter) = Filter::of(graph, filtered).map_or((filtered, None), |(x, filter)| (x, Some(filter)));
        let (scale, scores) = unscaled(graph, scaled);
        let fits = graph.is_read_once(scores) && graph.shape(scores) == graph.shape(logits);
        Some((scale, product(graph, scores).filter(|_| fits)?, filter, mask))
    })?;
    let [(left_scale, left), (right_scale, right)] = inner.factors.map(|factor| unscaled(graph, factor));
    inner.factors = [left, right];
    let scale = scale * inner.alpha * left_scale * right_scale;
    // A product with a factor of 0 reads nothing, and so would lose NaN.
    if !(scale as f32).is_normal() {
        return None;
    }
    let [queries, keys] = inner.arranged(graph)?;
    let [_, values] = outer.arranged(graph)?;
    let inputs = [queries, keys, values].into_iter().chain(filter.map(|filter| filter.condition)).chain(mask);
    let attention = Application::new("Internal.attention", inputs).floats([scale]).booleans([filter.is_some()]);
    graph.redefine(value, attention.booleans(filter.map(|it| it.keeps)).floats(filter.map(|it| it.fill)))
}

/// A choice between the scores and a number, as in a causal mask.
#[derive(Clone, Copy)]
struct Filter {
    condition: Value,
    keeps: bool,
    fill: f64,
}

impl Filter {
    /// The scores, and the filter that makes `value` of them.
    fn of(graph: &Graph, value: Value) -> Option<(Value, Self)> {
        let node = graph.node(value).filter(|node| node.op.name == "Where")?;
        let &[condition, x, y] = &node.inputs[..] else { return None };
        // A condition with an element for each row picks whole rows instead of being broadcast.
        let picks_rows = graph.shape(x).first() == Some(&graph.len(condition)) && graph.len(condition) > 1;
        if picks_rows || graph.spec(condition).dtype != DType::Bool || !graph.is_read_once(value) {
            return None;
        }
        let keeps = graph.number(x).is_none();
        let (scores, fill) = if keeps { (x, y) } else { (y, x) };
        Some((scores, Self { condition, keeps, fill: graph.number(fill)? }))
    }
}

/// A number, and the array of the same shape that it multiplies.
fn unscaled(graph: &Graph, value: Value) -> (f64, Value) {
    let Factors { coefficient, values } = Factors::of(graph, value);
    match values[..] {
        [x] if graph.shape(x) == graph.shape(value) => (coefficient, x),
        _ => (1.0, value),
    }
}

#[cfg(test)]
mod tests {
    use crate::plan::testing::Sketch;

    fn steps([queries, keys]: [usize; 2], mask: Option<&[usize]>, axis: i64) -> String {
        let mut sketch = Sketch::default();
        let [q, k, v] = [[2, 3, queries, 5], [2, 1, keys, 5], [2, 3, keys, 4]].map(|shape| sketch.placeholder(&shape));
        let q = sketch.scalar_op("multiply", q, 0.7);
        let scores = sketch.op_with("matmul", &[q, k], &[0, 1]);
        let mut logits = sketch.scalar_op("divide", scores, 3.0);
        if let Some(shape) = mask {
            let mask = sketch.placeholder(shape);
            logits = sketch.op("add", &[mask, logits]);
        }
        let weights = sketch.op_with("softmax", &[logits], &[axis]);
        let y = sketch.op("matmul", &[weights, v]);
        sketch.steps(&[y])
    }

    #[test]
    fn attention_takes_any_mask_and_any_length() {
        assert_eq!(steps([1, 9], None, 3), "permute attention");
        assert_eq!(steps([7, 9], Some(&[2, 1, 1, 9]), -1), "permute attention+mask");
        assert_eq!(steps([131, 401], Some(&[131, 401]), -1), "permute attention+mask");
    }

    #[test]
    fn a_filter_keeps_either_side_of_its_condition() {
        for (keeps, len) in [(true, 6), (false, 6), (true, 150)] {
            let mut sketch = Sketch::default();
            let [q, k, v] = [[2, len, 3], [2, 3, len], [2, len, 4]].map(|shape| sketch.placeholder(&shape));
            let (signs, mask, fill) =
                (sketch.placeholder(&[len, len]), sketch.placeholder(&[len]), sketch.number(-3.0));
            let condition = sketch.scalar_op("greater", signs, 0.0);
            sketch.declare(crate::dtype::DType::Bool);
            let scores = sketch.op("matmul", &[q, k]);
            let filtered =
                sketch.op("Where", &if keeps { [condition, scores, fill] } else { [condition, fill, scores] });
            let logits = sketch.op("add", &[filtered, mask]);
            let weights = sketch.op("softmax", &[logits]);
            let y = sketch.op("matmul", &[weights, v]);
            assert_eq!(sketch.steps(&[y]), "greater attention+mask");
        }
    }

    #[test]
    fn a_softmax_along_another_axis_is_no_attention() {
        assert!(!steps([7, 7], None, 2).contains("attention"));
    }
}
