//! Calling an op by name, for the tests beside the ops.

use std::cell::Cell;

use super::{Attributes, Input, Op, REGISTRY, Table};
use crate::dtype::{DType, Element};
use crate::error::{Error, Result};
use crate::tensor::Tensor;

/// `call("add").input(&[2], &[1.0, 2.0]).input(&[], &[3.0]).run()`
pub fn call(name: &str) -> TestCall {
    call_in(Table::Custom, name)
}

pub fn call_in(table: Table, name: &str) -> TestCall {
    let op = REGISTRY.iter().find(|op| op.table == table && op.name == name).expect("there is such an op");
    TestCall { op, inputs: Vec::new(), attributes: Attributes::default() }
}

#[must_use]
pub struct TestCall {
    op: &'static Op,
    inputs: Vec<Tensor<'static>>,
    attributes: Attributes,
}

#[allow(dead_code, reason = "not every kind of argument has a test that passes it")]
impl TestCall {
    /// An input with these values in row-major order.
    pub fn input<T: Element>(self, shape: &[usize], values: &[T]) -> Self {
        self.tensor(Tensor::of_slice(values, shape).and_then(|tensor| tensor.to_dense(T::DTYPE)).unwrap())
    }

    pub fn tensor(mut self, tensor: Tensor<'static>) -> Self {
        self.inputs.push(tensor);
        self
    }

    pub fn integers(mut self, values: &[i64]) -> Self {
        self.attributes.integers.extend_from_slice(values);
        self
    }

    pub fn floats(mut self, values: &[f64]) -> Self {
        self.attributes.floats.extend_from_slice(values);
        self
    }

    pub fn booleans(mut self, values: &[bool]) -> Self {
        self.attributes.booleans.extend_from_slice(values);
        self
    }

    pub fn dtype(mut self, dtype: DType) -> Self {
        self.attributes.dtypes.push(dtype);
        self
    }

    /// The results of an eager call, which the op's step must give too.
    #[track_caller]
    pub fn run(&self) -> Vec<Tensor<'static>> {
        let results = self.eager().unwrap();
        let prepared = self.prepared().unwrap();
        let bits = |tensor: &Tensor| (tensor.shape().to_vec(), tensor.bits().values::<u64>().unwrap().to_vec());
        assert!(results.iter().map(bits).eq(prepared.iter().map(bits)), "{results:?} differ from the step's");
        results
    }

    /// The message with which the call fails.
    #[track_caller]
    pub fn error(&self) -> String {
        self.eager().expect_err("the call succeeds").to_string()
    }

    pub fn eager(&self) -> Result<Vec<Tensor<'static>>> {
        self.op.evaluate(&self.inputs.iter().collect::<Vec<_>>(), &self.attributes, &Cell::default())
    }

    /// Runs a step that has as few constants as the op allows.
    fn prepared(&self) -> Result<Vec<Tensor<'static>>> {
        let mut known: Vec<_> = self.inputs.iter().map(|input| Input::Spec(input.spec())).collect();
        let step = loop {
            match self.op.prepare(&known, &self.attributes) {
                Err(Error::Unknown(needed)) => known[needed.input] = Input::Constant(self.inputs[needed.input].clone()),
                step => break step?,
            }
        };
        let variables = self.inputs.iter().zip(&known).filter(|(_, known)| matches!(known, Input::Spec(_)));
        step.run(&variables.map(|(input, _)| input).collect::<Vec<_>>(), &Cell::default())
    }
}

/// Asserts the shape, and the values in row-major order to within a few roundings of the tensor's type.
#[track_caller]
pub fn assert_close(actual: &Tensor, shape: &[usize], expected: &[f64]) {
    let tolerance = match actual.dtype() {
        DType::F64 => 1e-12,
        DType::F32 => 1e-6,
        DType::F16 => 2e-3,
        DType::BF16 => 2e-2,
        _ => 0.0,
    };
    let values = actual.values::<f64>().unwrap();
    let is_close = |(x, y): (&f64, &f64)| x == y || (x - y).abs() <= tolerance * y.abs() && y.is_finite();
    assert_eq!(actual.shape(), shape);
    assert!(values.len() == expected.len() && values.iter().zip(expected).all(is_close), "{values:?} != {expected:?}");
}
