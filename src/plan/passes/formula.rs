//! Sees through the many ops that ND4J has for one elementwise function.

use super::are_like;
use crate::dtype::DType;
use crate::kernel::chain::Function;
use crate::kernel::finish::Activation;
use crate::plan::graph::{Graph, Value};

#[derive(Clone, Copy)]
pub enum Formula {
    Unary(Function, Value),
    Binary(Function, [Value; 2]),
}

/// How a value is computed, if that is one function of arrays of its own type and of numbers.
pub fn formula(graph: &Graph, value: Value) -> Option<Formula> {
    use Function::*;
    let node = graph.node(value)?;
    let &x = node.inputs.first()?;
    let y = node.inputs.get(1).copied();
    let is_scalar_op = node.op.name.starts_with("Scalar.");
    let fits = |&input: &Value| are_like(graph, value, &[input]) || graph.number(input).is_some();
    if !node.inputs.iter().all(fits) || is_scalar_op && !graph.shape(y?).is_empty() {
        return None;
    }
    let number = y.and_then(|y| graph.number(y));
    let cutoff = if is_scalar_op { number } else { node.attributes.floats.first().copied().or(Some(0.0)) };
    let unary = |function| (graph.shape(x) == graph.shape(value)).then_some(Formula::Unary(function, x));
    let activate = |activation| unary(Activate(activation));
    let binary = |function| Some(Formula::Binary(function, [x, y?]));
    let reversed = |function| Some(Formula::Binary(function, [y?, x]));
    match node.op.name {
        "add" | "Scalar.add_scalar" => binary(Add),
        "subtract" | "Scalar.sub_scalar" => binary(Subtract),
        "reversesubtract" | "Scalar.rsub_scalar" => reversed(Subtract),
        "multiply" | "Scalar.mul_scalar" => binary(Multiply),
        "divide" | "realdiv" | "Scalar.div_scalar" => binary(Divide),
        "reversedivide" | "Scalar.rdiv_scalar" => reversed(Divide),
        "maximum" | "Scalar.max_scalar" => binary(Maximum),
        "minimum" | "Scalar.scalar_min" => binary(Minimum),
        "Pow" | "Scalar.pow" if number == Some(2.0) => unary(Square),
        "Pow" | "Scalar.pow" if number == Some(3.0) => unary(Cube),
        "TransformSame.neg" => unary(Negate),
        "TransformSame.abs" => unary(Abs),
        "square" | "TransformSame.square" => unary(Square),
        "cube" | "TransformSame.cube" => unary(Cube),
        "TransformFloat.sqrt" => unary(Sqrt),
        "TransformFloat.rsqrt" => unary(Rsqrt),
        "TransformStrict.exp" => unary(Exp),
        "TransformStrict.log" => unary(Log),
        "TransformStrict.erf" => unary(Erf),
        "relu" | "Scalar.relu" if cutoff == Some(0.0) => activate(Activation::Relu),
        "relu6" | "Scalar.relu6" if cutoff == Some(0.0) => activate(Activation::Relu6),
        "sigmoid" | "TransformStrict.sigmoid" => activate(Activation::Sigmoid),
        "tanh" | "TransformStrict.tanh" => activate(Activation::Tanh),
        "TransformStrict.swish" => activate(Activation::Swish),
        "TransformStrict.gelu" => activate(Activation::SigmoidGelu),
        "TransformStrict.precise_gelu" => activate(Activation::TanhGelu),
        "Internal.chain" => match node.attributes.integers[..] {
            [code, 0, 0] => Function::from_code(code).ok().filter(|it| matches!(it, Activate(_))).and_then(unary),
            _ => None,
        },
        _ => None,
    }
}

/// The argument, if the value is this function of one.
pub fn argument(graph: &Graph, value: Value, function: Function) -> Option<Value> {
    match formula(graph, value)? {
        Formula::Unary(own, x) if own == function => Some(x),
        _ => None,
    }
}

/// The arguments, if the value is this function of two.
pub fn arguments(graph: &Graph, value: Value, function: Function) -> Option<[Value; 2]> {
    match formula(graph, value)? {
        Formula::Binary(own, arguments) if own == function => Some(arguments),
        _ => None,
    }
}

/// The arguments of a sum or a product, in both orders.
pub fn either_way(graph: &Graph, value: Value, function: Function) -> impl Iterator<Item = [Value; 2]> + use<> {
    arguments(graph, value, function).into_iter().flat_map(|[x, y]| [[x, y], [y, x]])
}

/// A value as a number times other values, through all the products that nothing else reads.
pub struct Factors {
    pub coefficient: f64,
    pub values: Vec<Value>,
}

impl Factors {
    /// No pattern has more.
    const MOST_PRODUCTS: usize = 8;

    /// Also takes `value` itself apart if it has several readers, which is for the value that is being redefined.
    pub fn of_root(graph: &Graph, value: Value) -> Self {
        let mut factors = Self { coefficient: 1.0, values: Vec::new() };
        let mut pending = vec![value];
        let mut products = 0..Self::MOST_PRODUCTS;
        while let Some(next) = pending.pop() {
            if let Some(number) = graph.number(next) {
                factors.coefficient *= number;
                continue;
            }
            let is_ours = (next == value || graph.is_read_once(next)) && products.next().is_some();
            match formula(graph, next).filter(|_| is_ours) {
                Some(Formula::Binary(Function::Multiply, both)) => pending.extend(both),
                Some(Formula::Binary(Function::Divide, [x, y])) if graph.number(y).is_some() => {
                    factors.coefficient /= graph.number(y).unwrap_or(1.0);
                    pending.push(x);
                }
                Some(Formula::Unary(Function::Square, x)) => pending.extend([x; 2]),
                Some(Formula::Unary(Function::Cube, x)) => pending.extend([x; 3]),
                _ => factors.values.push(next),
            }
        }
        factors
    }

    pub fn of(graph: &Graph, value: Value) -> Self {
        if graph.is_read_once(value) {
            Self::of_root(graph, value)
        } else {
            Self { coefficient: 1.0, values: vec![value] }
        }
    }
}

/// Whether a number in the graph is `exact`, as far as the type of `value` can tell.
pub fn is_about(graph: &Graph, value: Value, number: f64, exact: f64) -> bool {
    let epsilon = if graph.spec(value).dtype == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    (number - exact).abs() <= 2.0 * epsilon * exact.abs()
}
