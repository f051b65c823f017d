//! Dot-product attention. Queries, keys and values are `[batch, features, steps]`, or have an axis of heads after the
//! batch; a mask is `[batch, steps of the keys]`.

use super::{add_up, like};
use crate::dtype::Class;
use crate::kernel::map::COSTLY;
use crate::kernel::matmul::{matmul, product};
use crate::kernel::{lanes, softmax};
use crate::op::{Argument, Arguments, source};
use crate::ops::prelude::*;

/// What a masked key's score is lowered by.
const MASKED: f64 = 1e9;

fn transposed<'a>(x: &Tensor<'a>) -> Tensor<'a> {
    x.swap_axes(x.rank() - 2, x.rank() - 1)
}

/// A shape that ends in these two sizes, and starts like that of `x`.
fn with_matrix(x: &Tensor, rows: usize, columns: usize) -> Shape {
    x.shape()[..x.rank() - 2].iter().copied().chain([rows, columns]).collect()
}

struct Attention<'a> {
    queries: Tensor<'a>,
    keys: Tensor<'a>,
    values: Tensor<'a>,
    /// Broadcasts to the scores, which are `[..., queries, keys]` so that softmax runs along memory.
    mask: Tensor<'a>,
    scale: f64,
    result_shape: Shape,
}

impl<'a> Attention<'a> {
    fn new([queries, keys, values]: [Tensor<'a>; 3], mask: Option<&Tensor<'a>>, scaled: bool) -> Result<Self> {
        let (&[batch, .., features, count], 3 | 4) = (queries.shape(), queries.rank()) else {
            return Err(mismatch!("queries", "rank 3 or 4", queries));
        };
        let steps = keys.shape().last().map_or(0, |&steps| steps);
        let width = values.shape().get(queries.rank() - 2);
        keys.expect_shape(&with_matrix(&queries, features, steps))?;
        let width = width.copied().unwrap_or(0);
        values.expect_shape(&with_matrix(&queries, width, steps))?;
        let mask = match mask {
            Some(mask) => mask.reshape(&[&[batch], &[1, 1][..queries.rank() - 2], &[steps]].concat())?,
            None => Tensor::scalar(1f32)?,
        };
        let scale = if scaled { (features as f64).sqrt().recip() } else { 1.0 };
        let result_shape = with_matrix(&queries, width, count);
        Ok(Self { queries, keys, values, mask, scale, result_shape })
    }

    /// `[..., queries, keys]`, each row summing to 1.
    fn weights(&self) -> Result<Tensor<'static>> {
        let scores = product(&transposed(&self.queries), &self.keys)?;
        let mask = &self.mask;
        with_real!(scores.dtype(), T => {
            let scale = T::of(self.scale);
            let masked = T::of(MASKED);
            let scores = like(&scores, |out| {
                map!(out, CHEAP, T, [scores, mask] => scores * scale + (mask - 1.0) * masked)
            })?;
            like(&scores, |out| lanes::map(&scores, &[scores.rank() - 1], out, COSTLY, &|lane: &[T], out| {
                softmax::softmax(lane, out);
                Ok(())
            }))
        })
    }

    fn result(&self, weights: &Tensor) -> Result<Tensor<'static>> {
        product(&self.values, &transposed(weights))
    }

    /// The gradients for the queries, keys and values.
    fn gradients(&self, weights: &Tensor, gradient: &Tensor) -> Result<[Tensor<'static>; 3]> {
        let grad_weights = product(&transposed(gradient), &self.values)?;
        let grad_scores = like(weights, |out| {
            let operands = [weights, &grad_weights];
            let axes = [weights.rank() - 1];
            with_real!(weights.dtype(), T => lanes::zip(operands, &axes, out, 2, &|[y, gradient]: [&[T]; 2], out| {
                out.copy_from_slice(y);
                softmax::pull_back(gradient, T::of(self.scale), out);
                Ok(())
            }))
        })?;
        Ok([
            product(&self.keys, &transposed(&grad_scores))?,
            product(&self.queries, &grad_scores)?,
            product(gradient, weights)?,
        ])
    }
}

/// The values, weighted for each query by the softmax of its products with the keys. The flags scale those by the
/// root of the features, and add the weights `[..., keys, queries]` as an output.
#[op(arity(3, -1, 2, 0))]
fn dot_product_attention(
    call: Call,
    #[real] queries: Tensor,
    #[real] keys: Tensor,
    #[real] values: Tensor,
    mask: Option<Tensor>,
    #[flag] scaled: bool,
    #[flag] with_weights: bool,
) -> Outcome {
    let attention = Attention::new([queries, keys, values], mask.as_ref(), scaled)?;
    let Attention { queries, values, .. } = &attention;
    let last = attention.queries.rank() - 1;
    let shapes = [&attention.result_shape, &with_matrix(queries, values.shape()[last], queries.shape()[last])];
    call.produce_many(
        &shapes.map(|shape| Spec::new(values.dtype(), shape))[..1 + usize::from(with_weights)],
        |outputs| {
            let weights = transposed(&attention.weights()?);
            matmul(values, &weights, 1.0, 0.0, &mut outputs[0])?;
            outputs.get_mut(1).map_or(Ok(()), |out| out.assign(&weights))
        },
    )
}

/// The gradients of `dot_product_attention` for the queries, keys and values.
#[op(arity(4, 3, 1, 0))]
fn dot_product_attention_bp(
    call: Call,
    #[real] queries: Tensor,
    #[real] keys: Tensor,
    #[real] values: Tensor,
    #[real] gradient: Tensor,
    mask: Option<Tensor>,
    #[flag] scaled: bool,
) -> Outcome {
    let specs = [queries.spec(), keys.spec(), values.spec()];
    let attention = Attention::new([queries, keys, values], mask.as_ref(), scaled)?;
    gradient.expect_shape(&attention.result_shape)?;
    call.produce_all(specs, |outputs| {
        let gradients = attention.gradients(&attention.weights()?, &gradient)?;
        outputs.iter_mut().zip(&gradients).try_for_each(|(out, gradient)| out.assign(gradient))
    })
}

/// Queries, keys and values; their projections `[heads, projected, features]`; and the weights that mix the heads.
struct Heads<'a> {
    inputs: [Tensor<'a>; 3],
    projections: [Tensor<'a>; 3],
    mixing: Tensor<'a>,
    result_shape: [usize; 3],
    weights_shape: [usize; 4],
}

impl<'a> Argument<'a> for Heads<'a> {
    const KIND: &'static str = "seven input arrays";

    fn take(from: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let mut next = |name| from.read::<source::Usual, Tensor>(name, Class::Real);
        let inputs = [next("queries")?, next("keys")?, next("values")?];
        let (projections, mixing) =
            ([next("query_weights")?, next("key_weights")?, next("value_weights")?], next("output_weights")?);
        let [batch, _, count] = inputs[0].sizes()?;
        let [_, _, steps] = inputs[1].sizes()?;
        let [heads, projected, _] = projections[0].sizes()?;
        let [_, width, _] = projections[2].sizes()?;
        for (index, (size, len)) in [(projected, count), (projected, steps), (width, steps)].into_iter().enumerate() {
            let [_, features, _] = inputs[index].sizes()?;
            inputs[index].expect_shape(&[batch, features, len])?;
            projections[index].expect_shape(&[heads, size, features])?;
        }
        let [_, outputs] = mixing.sizes()?;
        mixing.expect_shape(&[heads * width, outputs])?;
        let result_shape = [batch, outputs, count];
        let weights_shape = [batch, heads, steps, count];
        Ok(Some(Self { inputs, projections, mixing, result_shape, weights_shape }))
    }
}

/// Merges the axis of heads, which is third from the end, with the next.
fn merged<'a>(x: &Tensor<'a>) -> Result<Tensor<'a>> {
    let (before, &[heads, size, last]) = x.shape().split_at(x.rank() - 3) else { unreachable!("three were split off") };
    x.reshape(&[before, &[heads * size, last]].concat())
}

impl<'a> Heads<'a> {
    fn attention(&self, mask: Option<&Tensor<'a>>, scaled: bool) -> Result<Attention<'a>> {
        let project = |index: usize| {
            let [batch, _, steps] = self.inputs[index].sizes()?;
            let [heads, size, _] = self.projections[index].sizes()?;
            product(&merged(&self.projections[index])?, &self.inputs[index])?.reshape(&[batch, heads, size, steps])
        };
        Attention::new([project(0)?, project(1)?, project(2)?], mask, scaled)
    }
}

/// `dot_product_attention` on several projections of the queries, keys and values, whose results are then mixed.
#[op(arity(7, -1, 2, 0))]
fn multi_head_dot_product_attention(
    call: Call,
    arrays: Heads,
    mask: Option<Tensor>,
    #[flag] scaled: bool,
    #[flag] with_weights: bool,
) -> Outcome {
    let specs =
        [&arrays.result_shape[..], &arrays.weights_shape].map(|shape| Spec::new(arrays.inputs[2].dtype(), shape));
    call.produce_many(&specs[..1 + usize::from(with_weights)], |outputs| {
        let attention = arrays.attention(mask.as_ref(), scaled)?;
        let weights = attention.weights()?;
        matmul(&arrays.mixing.transpose(), &merged(&attention.result(&weights)?)?, 1.0, 0.0, &mut outputs[0])?;
        outputs.get_mut(1).map_or(Ok(()), |out| out.assign(&transposed(&weights)))
    })
}

/// The gradients of `multi_head_dot_product_attention` for its seven arrays.
#[op(arity(8, 7, 1, 0))]
fn multi_head_dot_product_attention_bp(
    call: Call,
    arrays: Heads,
    #[real] gradient: Tensor,
    mask: Option<Tensor>,
    #[flag] scaled: bool,
) -> Outcome {
    let Heads { inputs, projections, mixing, .. } = &arrays;
    gradient.expect_shape(&arrays.result_shape)?;
    let specs: Vec<_> = inputs.iter().chain(projections).chain([mixing]).map(|array| array.spec()).collect();
    call.produce_many(&specs, |outputs| {
        let attention = arrays.attention(mask.as_ref(), scaled)?;
        let weights = attention.weights()?;
        add_up(&product(&merged(&attention.result(&weights)?)?, &transposed(&gradient))?, mixing, &mut outputs[6])?;

        let grad_heads = product(mixing, &gradient)?.reshape(&attention.result_shape)?;
        for (index, grad_projected) in attention.gradients(&weights, &grad_heads)?.iter().enumerate() {
            let grad_projected = merged(grad_projected)?;
            let projection = merged(&projections[index])?;
            matmul(&projection.transpose(), &grad_projected, 1.0, 0.0, &mut outputs[index])?;
            add_up(&product(&grad_projected, &transposed(&inputs[index]))?, &projection, &mut outputs[3 + index])?;
        }
        Ok(())
    })
}
