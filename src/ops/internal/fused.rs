//! The ops that a plan puts in the place of several others.

use crate::dtype::Class;
use crate::kernel::attention::{Attention, Filter};
use crate::kernel::chain::{self as chains, Function, Link, Operand};
use crate::kernel::finish::{Activation, Finish};
use crate::kernel::matmul::{dense_layer, product_shape};
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

/// Two booleans that say whether a bias and a residual are among the inputs, and the code of an activation.
impl<'a> Argument<'a> for Finish<'a> {
    const KIND: &'static str = "boolean arguments";

    fn take(from: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let mut flagged = |name| from.next::<bool>(name)?.then(|| from.read(name, Class::Real)).transpose();
        let (bias, residual) = (flagged("bias")?, flagged("residual")?);
        Ok(Some(Self { bias, residual, activation: Activation::from_code(from.next("activation")?)? }))
    }
}

/// Ends a layer, whose `body` is given `x`, the weights and the finish.
pub(in crate::ops) fn layer_step(
    call: Call,
    [x, weights]: [&Tensor; 2],
    finish: &Finish,
    spec: Spec,
    body: impl Fn([&Tensor; 2], Finish, &mut TensorMut) -> Result + Send + Sync + 'static,
) -> Outcome {
    finish.residual.iter().try_for_each(|residual| residual.expect_shape(&spec.shape))?;
    let form = FinishForm::of(finish);
    let operands: Vec<_> = [x, weights].into_iter().chain(&finish.bias).chain(&finish.residual).collect();
    call.step_many(&operands, &[spec], move |operands, outputs| {
        body([operands[0], operands[1]], form.with(&operands[2..]), &mut outputs[0])
    })
}

/// A finish without its arrays, as a step keeps it.
#[derive(Clone, Copy)]
pub(super) struct FinishForm {
    has_bias: bool,
    activation: Activation,
}

impl FinishForm {
    pub fn of(finish: &Finish) -> Self {
        Self { has_bias: finish.bias.is_some(), activation: finish.activation }
    }

    pub fn with<'a>(self, bias_and_residual: &[&Tensor<'a>]) -> Finish<'a> {
        let mut arrays = bias_and_residual.iter().map(|&array| array.clone());
        let bias = if self.has_bias { arrays.next() } else { None };
        Finish { bias, residual: arrays.next(), activation: self.activation }
    }
}

/// `activation(x * weights + bias + residual)` along the last axis of `x`.
#[op(table = Internal, packs)]
fn dense(call: Call, #[real] x: Tensor, #[real] weights: Tensor, finish: Finish) -> Outcome {
    let [depth, columns] = weights.sizes()?;
    x.expect_min_rank(2)?;
    let shape = product_shape(&x, &weights)?;
    finish.bias.iter().try_for_each(|bias| bias.expect_len(columns))?;
    layer_step(call, [&x, &weights], &finish, Spec::new(x.dtype(), &shape), move |[x, weights], finish, out| {
        let rows = out.len() / columns;
        out.reshaped(&[rows, columns], |out| dense_layer(&x.reshape(&[rows, depth])?, weights, &finish, out))
    })
}

/// A boolean that says whether there is a filter. If so, its condition is an input, and a boolean and a float follow.
impl<'a> Argument<'a> for Filter<'a> {
    const KIND: &'static str = "boolean arguments";

    fn take(from: &mut Arguments<'a>, name: &'static str, _: Class) -> Result<Option<Self>> {
        if !from.next::<bool>(name)? {
            return Ok(None);
        }
        let condition = from.read("condition", Class::Boolean)?;
        Ok(Some(Self { condition, keeps: from.next("keeps")?, fill: from.next("fill")? }))
    }
}

/// `softmax(filter(scale * queries * keys) + mask) * values`, for batches of matrices.
#[op(table = Internal)]
fn attention(
    call: Call,
    #[real] queries: Tensor,
    keys: Tensor,
    values: Tensor,
    scale: f64,
    filter: Option<Filter>,
    mask: Option<Tensor>,
) -> Outcome {
    let dtype = queries.dtype();
    for operand in [&queries, &keys, &values] {
        operand.expect_min_rank(2)?;
        operand.expect_dtype(dtype.compute())?;
        ensure!(!operand.is_empty(), operand.name(), "an array with elements", operand);
    }
    let scores = Tensor::placeholder(0, &Spec::new(dtype, &product_shape(&queries, &keys)?))?.named("scores");
    let mut operands = vec![&queries, &keys, &values];
    operands.extend(filter.iter().map(|filter| &filter.condition).chain(&mask));
    operands[3..].iter().try_for_each(|operand| operand.expect_broadcasts_to(scores.shape()))?;
    mask.iter().try_for_each(|mask| mask.expect_dtype(dtype))?;
    let filtering = filter.as_ref().map(|filter| (filter.keeps, filter.fill));
    call.step_many(&operands, &[Spec::new(dtype, &product_shape(&scores, &values)?)], move |operands, outputs| {
        let [queries, keys, values] = [0, 1, 2].map(|place| operands[place].clone());
        let mut rest = operands[3..].iter().map(|&operand| operand.clone());
        let filter = filtering.and_then(|(keeps, fill)| Some(Filter { condition: rest.next()?, keeps, fill }));
        let attention = Attention { queries, keys, values, filter, mask: rest.next(), scale };
        with_real!(dtype, T => attention.run::<T>(&mut outputs[0]))
    })
}

/// Applies functions to the first input, one after the other. Each takes three integers: its code, the input that is
/// its operand or -1 for the next float argument, and whether its arguments are reversed.
#[op(table = Internal)]
fn chain(call: Call, #[real] inputs: Vec<Tensor>, codes: &[i64], numbers: &[f64]) -> Outcome {
    let mut numbers = numbers.iter();
    let (most, count) = (chains::MOST_INPUTS, inputs.len());
    ensure!(count <= most, "inputs", "at most {most}", count);
    let links = crate::memory::try_collect(codes.as_chunks().0.iter().map(|&[function, operand, reversed]| {
        let operand = match usize::try_from(operand) {
            Ok(input) => (input < count).then_some(Operand::Input(input)),
            Err(_) => numbers.next().copied().map(Operand::Number),
        };
        let operand = operand.ok_or_else(|| mismatch!("operand", "an input or a float argument", Nothing))?;
        Ok(Link { function: Function::from_code(function)?, operand, is_reversed: reversed != 0 })
    }))?;
    let shape =
        inputs.iter().try_fold(Shape::new(), |shape, input| layout::broadcast("inputs", &shape, input.shape()))?;
    let spec = Spec::new(inputs[0].dtype(), &shape);
    call.step_many(&inputs.iter().collect::<Vec<_>>(), &[spec], move |inputs, outputs| {
        chains::run(inputs, &links, &mut outputs[0])
    })
}
