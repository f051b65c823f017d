//! Prepared ops and the values between them, for one set of input shapes.
//!
//! Adding an op folds it if its results follow from shapes and constants, and shares it if it is there already. Values
//! count their readers, so what a rewrite leaves unread is gone at once.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::source::NamedOp;
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::Order;
use crate::op::{Attributes, Input, Step};
use crate::tensor::{Spec, Tensor};

/// Each plan has its own copy of a folded result, so a larger one is computed when the plan runs.
const MOST_FOLDED_ELEMENTS: usize = 16 << 10;
/// Equal constants of up to this size are one value, so that the ops on them can be shared.
const MOST_SHARED_ELEMENTS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Value(pub usize);

pub type Values = SmallVec<[Value; 4]>;

pub enum Origin {
    /// An input of the graph, by its number.
    Input(usize),
    Constant(Tensor<'static>),
    /// An output of the node with this number.
    Node(usize),
}

struct Facts {
    spec: Spec,
    origin: Origin,
    readers: usize,
    /// Whether it follows from weights and constants alone.
    is_invariant: bool,
}

/// An op and its arguments, which is not part of a graph yet.
#[derive(Clone)]
pub struct Application {
    pub op: NamedOp,
    pub inputs: Values,
    pub attributes: Attributes,
    /// Those of its outputs, or none for the op's own.
    pub types: SmallVec<[DType; 8]>,
}

impl Application {
    /// For an op that is known to exist.
    pub fn new(op: &str, inputs: impl IntoIterator<Item = Value>) -> Self {
        let op = NamedOp::find(op).expect("passes name only our own ops");
        Self { op, inputs: inputs.into_iter().collect(), attributes: Attributes::default(), types: SmallVec::new() }
    }

    pub fn integers(mut self, values: impl IntoIterator<Item = i64>) -> Self {
        self.attributes.integers.extend(values);
        self
    }

    pub fn floats(mut self, values: impl IntoIterator<Item = f64>) -> Self {
        self.attributes.floats.extend(values);
        self
    }

    pub fn booleans(mut self, values: impl IntoIterator<Item = bool>) -> Self {
        self.attributes.booleans.extend(values);
        self
    }

    pub fn reshape(x: Value, shape: &[usize]) -> Self {
        Self::new("reshape", [x]).integers(shape.iter().map(|&size| size as i64))
    }
}

pub struct Node {
    pub op: NamedOp,
    pub attributes: Attributes,
    pub inputs: Values,
    /// The inputs that are no constants, which the step is run on.
    pub operands: Values,
    pub outputs: Values,
    pub step: Step,
    /// The variable of the user's graph that it computes, or helps to.
    pub variable: Arc<str>,
}

/// Appends words that are equal exactly if the ops and their attributes are.
pub fn identify_op(op: NamedOp, attributes: &Attributes, words: &mut Vec<i64>) {
    let Attributes { integers, floats, booleans, dtypes, texts } = attributes;
    words.push(std::ptr::from_ref(op.op).addr() as i64);
    words.extend([integers.len(), floats.len(), booleans.len(), dtypes.len(), texts.len()].map(|len| len as i64));
    words.extend(integers);
    words.extend(floats.iter().map(|value| value.to_bits() as i64));
    words.extend(booleans.iter().map(|&value| i64::from(value)));
    words.extend(dtypes.iter().map(|&dtype| dtype as i64));
    words.extend(texts.iter().flat_map(|text| text.bytes().map(i64::from).chain([-1])));
}

/// The same for a type and a shape.
pub fn identify_spec(spec: &Spec, words: &mut Vec<i64>) {
    words.extend([spec.dtype as i64, if spec.shapeless { -1 } else { spec.shape.len() as i64 }]);
    words.extend(spec.shape.iter().map(|&size| size as i64));
}

/// The same for the elements of tensors with equal specs.
pub fn identify_elements(tensor: &Tensor, words: &mut Vec<i64>) -> Result {
    if tensor.len() == 1 {
        words.push(tensor.bits().item::<u64>()? as i64);
    } else {
        words.extend(tensor.bits().values::<u64>()?.iter().map(|&bits| bits as i64));
    }
    Ok(())
}

#[derive(Default)]
pub struct Graph {
    values: Vec<Facts>,
    nodes: Vec<Arc<Node>>,
    /// The outputs of the pure ops, and the small constants, by what identifies them.
    known: HashMap<Vec<i64>, Values>,
    /// What must be computed, in this order: the random ops' results, and then the outputs.
    roots: Vec<Value>,
    /// The variable to which new nodes belong.
    pub variable: Arc<str>,
}

impl Graph {
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn spec(&self, value: Value) -> &Spec {
        &self.values[value.0].spec
    }

    pub fn shape(&self, value: Value) -> &[usize] {
        &self.spec(value).shape
    }

    pub fn len(&self, value: Value) -> usize {
        self.shape(value).iter().product()
    }

    pub fn origin(&self, value: Value) -> &Origin {
        &self.values[value.0].origin
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.values[value.0].is_invariant
    }

    /// Whether it has a single reader. Being an output of the graph counts as one.
    pub fn is_read_once(&self, value: Value) -> bool {
        self.values[value.0].readers == 1
    }

    pub fn is_read(&self, value: Value) -> bool {
        self.values[value.0].readers > 0
    }

    pub fn node(&self, value: Value) -> Option<&Arc<Node>> {
        match self.origin(value) {
            Origin::Node(index) => Some(&self.nodes[*index]),
            _ => None,
        }
    }

    pub fn constant(&self, value: Value) -> Option<&Tensor<'static>> {
        match self.origin(value) {
            Origin::Constant(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// The only element of a constant.
    pub fn number(&self, value: Value) -> Option<f64> {
        self.constant(value).filter(|tensor| tensor.len() == 1)?.item().ok()
    }

    /// Every value counts as row-major, as SameDiff's own are. A step runs on any strides.
    fn add_value(&mut self, spec: Spec, origin: Origin, is_invariant: bool) -> Value {
        self.values.push(Facts { spec: spec.with_order(Order::C), origin, readers: 0, is_invariant });
        Value(self.values.len() - 1)
    }

    pub fn add_input(&mut self, number: usize, spec: Spec, is_invariant: bool) -> Value {
        self.add_value(spec, Origin::Input(number), is_invariant)
    }

    /// Takes a copy.
    pub fn add_constant(&mut self, tensor: &Tensor) -> Result<Value> {
        let mut key = vec![0];
        if tensor.len() <= MOST_SHARED_ELEMENTS {
            identify_spec(&tensor.spec(), &mut key);
            identify_elements(tensor, &mut key)?;
            if let Some(known) = self.known.get(&key) {
                return Ok(known[0]);
            }
        }
        let value = self.add_value(tensor.spec(), Origin::Constant(tensor.to_dense(tensor.dtype())?), true);
        if tensor.len() <= MOST_SHARED_ELEMENTS {
            self.known.insert(key, [value].into_iter().collect());
        }
        Ok(value)
    }

    /// A node without outputs.
    fn prepare(&self, Application { op, inputs, attributes, types }: Application) -> Result<Node> {
        let known = |&value| match self.constant(value) {
            Some(tensor) => Input::Constant(tensor.clone()),
            None => Input::Spec(self.spec(value).clone()),
        };
        let mut step = op.op.prepare(&inputs.iter().map(known).collect::<Vec<_>>(), &attributes)?;
        if !step.is_view() && step.outputs().iter().zip(&types).any(|(spec, &dtype)| spec.dtype != dtype) {
            step = step.into_types(&types, &attributes);
        }
        let operands = inputs.iter().copied().filter(|&input| self.constant(input).is_none()).collect();
        Ok(Node { op, attributes, inputs, operands, outputs: Values::new(), step, variable: self.variable.clone() })
    }

    /// The op's results.
    pub fn add_all(&mut self, application: Application) -> Result<Values> {
        if !application.op.op.is_pure() {
            let outputs = self.add_node(self.prepare(application)?);
            outputs.iter().for_each(|&output| self.add_root(output));
            return Ok(outputs);
        }
        let mut key = Vec::with_capacity(16);
        identify_op(application.op, &application.attributes, &mut key);
        key.extend(application.inputs.iter().map(|input| input.0 as i64));
        key.extend(application.types.iter().map(|&dtype| -(dtype as i64)));
        if let Some(outputs) = self.known.get(&key) {
            return Ok(outputs.clone());
        }
        let node = self.prepare(application)?;
        let outputs = match fold(&node)? {
            _ if self.changes_nothing(&node) => Values::from_slice(&node.inputs[..1]),
            Some(results) => results.iter().map(|result| self.add_constant(result)).collect::<Result<_>>()?,
            None => self.add_node(node),
        };
        self.known.insert(key, outputs.clone());
        Ok(outputs)
    }

    /// Exporters leave many such ops, and they would hide the patterns that passes look for.
    fn changes_nothing(&self, node: &Node) -> bool {
        let ([result], Some(&x)) = (node.step.outputs(), node.inputs.first()) else { return false };
        matches!(node.op.name, "broadcast_to" | "cast" | "identity" | "reshape" | "stop_gradient")
            && !result.is_empty()
            && (result.dtype, &result.shape[..]) == (self.spec(x).dtype, self.shape(x))
    }

    /// The only result, or nothing if the op refuses these arguments.
    pub fn add(&mut self, application: Application) -> Option<Value> {
        self.add_all(application).ok()?.first().copied()
    }

    fn add_node(&mut self, mut node: Node) -> Values {
        let is_invariant = node.op.op.is_pure() && node.inputs.iter().all(|&input| self.is_invariant(input));
        let index = self.nodes.len();
        let specs = node.step.outputs().iter();
        let outputs: Values =
            specs.map(|spec| self.add_value(spec.clone(), Origin::Node(index), is_invariant)).collect();
        node.outputs = outputs.clone();
        self.nodes.push(Arc::new(node));
        outputs
    }

    pub fn add_root(&mut self, value: Value) {
        self.roots.push(value);
        self.count_readers(&[value], 1);
    }

    pub fn roots(&self) -> &[Value] {
        &self.roots
    }

    /// Computes a value in another way, unless that is refused or gives another type or shape. The value is read, and
    /// is the only output of its node.
    pub fn redefine(&mut self, value: Value, application: Application) -> Option<()> {
        let &Origin::Node(index) = self.origin(value) else { return None };
        let node = Node { outputs: self.nodes[index].outputs.clone(), ..self.prepare(application).ok()? };
        let ([new], old) = (node.step.outputs(), self.spec(value)) else { return None };
        if new.dtype != old.dtype || new.shape != old.shape {
            return None;
        }
        self.count_readers(&node.inputs, 1);
        let replaced = std::mem::replace(&mut self.nodes[index], Arc::new(node));
        self.count_readers(&replaced.inputs, -1);
        Some(())
    }

    /// A node reads its inputs only while one of its own outputs is read.
    fn count_readers(&mut self, values: &[Value], change: isize) {
        let mut pending = values.to_vec();
        while let Some(value) = pending.pop() {
            let is_alive =
                |graph: &Self| graph.node(value).map(|node| node.outputs.iter().any(|&it| graph.is_read(it)));
            let was_alive = is_alive(self);
            let readers = &mut self.values[value.0].readers;
            *readers = readers.wrapping_add_signed(change);
            if is_alive(self) != was_alive {
                pending.extend(self.node(value).into_iter().flat_map(|node| &node.inputs));
            }
        }
    }

    /// The nodes that the roots need, each after those that it reads. The walk does not go behind a value that `is_given`.
    pub fn nodes_for(&self, roots: &[Value], mut is_given: impl FnMut(Value) -> bool) -> Vec<Arc<Node>> {
        let mut order = Vec::new();
        let mut is_seen = vec![false; self.nodes.len()];
        let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((value, is_ready)) = pending.pop() {
            let &Origin::Node(index) = self.origin(value) else { continue };
            if is_ready {
                order.push(self.nodes[index].clone());
            } else if !is_given(value) && !std::mem::replace(&mut is_seen[index], true) {
                pending.push((value, true));
                pending.extend(self.nodes[index].operands.iter().rev().map(|&operand| (operand, false)));
            }
        }
        order
    }

    pub fn live_nodes(&self) -> Vec<Arc<Node>> {
        self.nodes_for(&self.roots, |_| false)
    }
}

/// The results of a pure op, if they are small and need no operand.
fn fold(node: &Node) -> Result<Option<Vec<Tensor<'static>>>> {
    let len = |spec: &Spec| spec.shape.iter().product::<usize>();
    if node.step.outputs().iter().any(|spec| len(spec) > MOST_FOLDED_ELEMENTS) {
        return Ok(None);
    }
    if node.operands.is_empty() {
        return node.step.run(&[], &Cell::default()).map(Some);
    }
    Ok(node.step.constant_results().map(<[_]>::to_vec))
}
