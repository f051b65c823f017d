//! Values that follow from weights alone, such as a convolution's weights with a batch norm folded in.
//!
//! They are computed once for all plans of a graph, and again whenever one of those weights has changed.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use super::cache::lock;
use super::graph::{Graph, Node, Origin, Value, identify_elements, identify_op, identify_spec};
use crate::error::Result;
use crate::memory::Shelf;
use crate::tensor::Tensor;

/// Java gives no version for a buffer below this size, so its elements are compared instead.
const FEWEST_VERSIONED_ELEMENTS: usize = 4096;
/// A value that is this many times larger than its weights, as 8-bit ones are as floats, is still worth its memory.
const MOST_GROWTH: usize = 4;

/// A derived value, with its packings.
pub struct Derived {
    stamp: Vec<i64>,
    tensor: Tensor<'static>,
    shelf: Shelf,
}

impl Derived {
    pub fn tensor(&self) -> Tensor<'_> {
        if self.stamp.is_empty() { self.tensor.clone() } else { self.tensor.keeping_on(&self.shelf) }
    }
}

type Slot = Mutex<Option<Arc<Derived>>>;

/// Lets plans find each other's derived values, by how they are computed. A value goes with its last plan.
#[derive(Default)]
pub struct Store(Mutex<HashMap<Vec<i64>, Weak<Slot>>>);

impl Store {
    fn slot(&self, recipe: Vec<i64>) -> Arc<Slot> {
        let mut slots = lock(&self.0);
        slots.get(&recipe).and_then(Weak::upgrade).unwrap_or_else(|| {
            let slot = Arc::default();
            slots.retain(|_, slot| slot.strong_count() > 0);
            slots.insert(recipe, Arc::downgrade(&slot));
            slot
        })
    }
}

pub struct Derivation {
    pub value: Value,
    pub nodes: Vec<Arc<Node>>,
    /// The inputs that it reads, with their numbers.
    pub weights: Vec<(Value, usize)>,
    slot: Arc<Slot>,
}

impl Derivation {
    /// Nothing if the value is not worth keeping.
    pub fn of(graph: &Graph, value: Value, store: &Store) -> Result<Option<Self>> {
        if !graph.is_invariant(value) || graph.node(value).is_none_or(|node| node.step.is_view()) {
            return Ok(None);
        }
        let nodes = graph.nodes_for(&[value], |_| false);
        let mut weights = Vec::new();
        let mut recipe = Vec::new();
        let mut places = HashMap::new();
        for node in &nodes {
            identify_op(node.op, &node.attributes, &mut recipe);
            recipe.push(node.inputs.len() as i64);
            for &input in &node.inputs {
                identify_spec(graph.spec(input), &mut recipe);
                match graph.origin(input) {
                    Origin::Node(_) => recipe.extend([0, places[&input]]),
                    &Origin::Input(number) => {
                        recipe.extend([1, number as i64]);
                        weights.push((input, number));
                    }
                    Origin::Constant(tensor) => {
                        recipe.push(2);
                        identify_elements(tensor, &mut recipe)?;
                    }
                }
            }
            for &output in &node.outputs {
                identify_spec(graph.spec(output), &mut recipe);
                places.insert(output, places.len() as i64);
            }
        }
        recipe.push(places[&value]);
        let is_worth_it = graph.len(value) / MOST_GROWTH <= weights.iter().map(|&(it, _)| graph.len(it)).sum();
        Ok(is_worth_it.then(|| Self { value, nodes, weights, slot: store.slot(recipe) }))
    }

    /// The value for the weights as they are now.
    pub fn get(&self, inputs: &[Tensor]) -> Result<Arc<Derived>> {
        let Some(stamp) = self.stamp(inputs)? else {
            *lock(&self.slot) = None;
            return self.compute(inputs, Vec::new());
        };
        // Held while computing, so that other threads wait for this copy instead of making their own.
        let mut slot = lock(&self.slot);
        let derived = match slot.take().filter(|kept| kept.stamp == stamp) {
            Some(kept) => kept,
            None => self.compute(inputs, stamp)?,
        };
        Ok(slot.insert(derived).clone())
    }

    /// Words that differ after any change to the weights, unless one of them is large and has no version.
    fn stamp(&self, inputs: &[Tensor]) -> Result<Option<Vec<i64>>> {
        let mut stamp = vec![0];
        for weight in self.weights.iter().map(|&(_, number)| &inputs[number]) {
            if weight.len() < FEWEST_VERSIONED_ELEMENTS {
                identify_elements(weight, &mut stamp)?;
            } else if let Some(words) = weight.stamp() {
                stamp.extend(words);
            } else {
                return Ok(None);
            }
        }
        Ok(Some(stamp))
    }

    fn compute(&self, inputs: &[Tensor], stamp: Vec<i64>) -> Result<Arc<Derived>> {
        let mut values: HashMap<_, _> =
            self.weights.iter().map(|&(value, number)| (value, inputs[number].clone())).collect();
        for node in &self.nodes {
            let operands: Vec<_> = node.operands.iter().map(|operand| &values[operand]).collect();
            let results = node.step.run(&operands, &Cell::default());
            let results = results.map_err(|error| node.op.blame(&node.variable, error))?;
            values.extend(node.outputs.iter().copied().zip(results));
        }
        let tensor = values[&self.value].detached([])?;
        Ok(Arc::new(Derived { stamp, shelf: Shelf::for_constants(tensor.len() * tensor.dtype().width()), tensor }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::cache::Plans;
    use crate::plan::testing::Sketch;

    #[test]
    fn plans_share_a_derived_value_until_its_weight_changes() -> Result {
        let mut sketch = Sketch::default();
        let [x, weight] = [sketch.placeholder(&[1]), sketch.variable(&[1])];
        let derived = sketch.op("softplus", &[weight]);
        let y = sketch.op("tf_atan2", &[x, derived]);
        let plans = Plans::new(sketch.source(&[y]));
        let get = |len: usize, weight: f64| {
            let inputs = [Tensor::of_slice(&[1.0; 2][..len], &[len])?, Tensor::scalar(weight)?];
            plans.get(&inputs)?.derivations[0].get(&inputs)
        };
        let first = get(1, 0.0)?;
        assert!(Arc::ptr_eq(&first, &get(2, 0.0)?));
        assert_eq!(get(1, 100.0)?.tensor().item::<f64>()?, 100.0);
        Ok(())
    }
}
