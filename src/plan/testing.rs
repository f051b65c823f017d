//! Small graphs for the tests beside the passes, in DOUBLE unless they say otherwise.

use std::cell::Cell;

use super::cache::Plans;
use super::describe::label;
use super::source::{NamedOp, Role, Source, SourceInput, SourceNode};
use crate::dtype::DType;
use crate::op::Attributes;
use crate::tensor::{Tensor, TensorMut};

#[derive(Clone, Copy)]
pub enum Item {
    Input(usize),
    Node(usize),
}

struct SketchedNode {
    op: NamedOp,
    inputs: Vec<Item>,
    dtype: DType,
    attributes: Attributes,
}

#[derive(Default)]
pub struct Sketch {
    inputs: Vec<(Role, Tensor<'static>)>,
    nodes: Vec<SketchedNode>,
}

impl Sketch {
    fn input(&mut self, role: Role, shape: &[usize]) -> Item {
        let seed = self.inputs.len() as f64;
        let values: Vec<_> =
            (0..shape.iter().product()).map(|i: usize| (i as f64 * (1.7 + seed) + seed).sin()).collect();
        self.inputs.push((role, Tensor::of_slice(&values, shape).unwrap().to_dense(DType::F64).unwrap()));
        Item::Input(self.inputs.len() - 1)
    }

    pub fn placeholder(&mut self, shape: &[usize]) -> Item {
        self.input(Role::Placeholder, shape)
    }

    pub fn variable(&mut self, shape: &[usize]) -> Item {
        self.input(Role::Variable, shape)
    }

    /// Whole numbers from -100 to 99, which wrap into UINT8.
    fn whole_input(&mut self, role: Role, dtype: DType, shape: &[usize]) -> Item {
        let seed = 7 + 30 * self.inputs.len();
        let values: Vec<_> = (0..shape.iter().product()).map(|i: usize| ((i * i + seed) % 199) as i32 - 100).collect();
        self.inputs.push((role, Tensor::of_slice(&values, shape).unwrap().to_dense(dtype).unwrap()));
        Item::Input(self.inputs.len() - 1)
    }

    pub fn whole_placeholder(&mut self, dtype: DType, shape: &[usize]) -> Item {
        self.whole_input(Role::Placeholder, dtype, shape)
    }

    pub fn whole_variable(&mut self, dtype: DType, shape: &[usize]) -> Item {
        self.whole_input(Role::Variable, dtype, shape)
    }

    pub fn number(&mut self, value: f64) -> Item {
        self.inputs.push((Role::Constant, Tensor::scalar(value).unwrap()));
        Item::Input(self.inputs.len() - 1)
    }

    pub fn op(&mut self, op: &str, inputs: &[Item]) -> Item {
        self.op_with(op, inputs, &[])
    }

    /// An op of `x` and a constant.
    pub fn scalar_op(&mut self, op: &str, x: Item, number: f64) -> Item {
        let number = self.number(number);
        self.op(op, &[x, number])
    }

    pub fn op_with(&mut self, op: &str, inputs: &[Item], integers: &[i64]) -> Item {
        let attributes = Attributes { integers: integers.into(), ..Attributes::default() };
        let op = NamedOp::find(op).unwrap();
        self.nodes.push(SketchedNode { op, inputs: inputs.to_vec(), dtype: DType::F64, attributes });
        Item::Node(self.nodes.len() - 1)
    }

    /// Gives the last op's result another type.
    pub fn declare(&mut self, dtype: DType) {
        self.nodes.last_mut().unwrap().dtype = dtype;
    }

    /// Those of the last op.
    pub fn attributes(&mut self) -> &mut Attributes {
        &mut self.nodes.last_mut().unwrap().attributes
    }

    fn place(&self, item: &Item) -> usize {
        match *item {
            Item::Input(number) => number,
            Item::Node(number) => self.inputs.len() + number,
        }
    }

    pub fn source(&self, outputs: &[Item]) -> Source {
        let node = |node: &SketchedNode| SourceNode {
            op: node.op,
            variable: node.op.name.into(),
            inputs: node.inputs.iter().map(|input| self.place(input)).collect(),
            types: vec![node.dtype],
            attributes: node.attributes.clone(),
            is_shaped_in_java: false,
        };
        Source {
            inputs: self.inputs.iter().map(|&(role, _)| SourceInput { name: "input".into(), role }).collect(),
            nodes: self.nodes.iter().map(node).collect(),
            outputs: outputs.iter().map(|output| self.place(output)).collect(),
        }
    }

    fn tensors(&self) -> Vec<Tensor<'static>> {
        self.inputs.iter().map(|(_, tensor)| tensor.clone()).collect()
    }

    pub fn text(&self, outputs: &[Item]) -> String {
        self.steps(outputs);
        let plans = Plans::new(self.source(outputs));
        plans.get(&self.tensors()).unwrap().text(&plans.source)
    }

    /// The labels of the plan's steps, after checking that it gives what the ops give one by one.
    #[track_caller]
    pub fn steps(&self, outputs: &[Item]) -> String {
        let (plans, mut values) = (Plans::new(self.source(outputs)), self.tensors());
        let plan = plans.get(&values).unwrap();
        let mut results: Vec<_> = plan.specs.iter().map(|spec| TensorMut::zeroed(spec).unwrap()).collect();
        plan.run(&values, &mut results, &Cell::default(), &mut []).unwrap();

        for node in &plans.source.nodes {
            let inputs: Vec<_> = node.inputs.iter().map(|&input| &values[input]).collect();
            let results = node.op.op.evaluate(&inputs, &node.attributes, &Cell::default()).unwrap();
            values.extend(results);
        }
        for (result, &output) in results.into_iter().map(TensorMut::freeze).zip(&plans.source.outputs) {
            assert_eq!(result.shape(), values[output].shape());
            for (got, expected) in result.values::<f64>().unwrap().iter().zip(&*values[output].values::<f64>().unwrap())
            {
                assert!((got - expected).abs() <= 1e-11 * (1.0 + expected.abs()), "{got} != {expected}");
            }
        }
        plan.instructions.iter().map(|instruction| label(&instruction.node)).collect::<Vec<_>>().join(" ")
    }
}
