//! Dropout whose mask follows from a seed alone, so that the gradient can make it again.

use crate::kernel::random::{Generator, tabulate};
use crate::ops::prelude::*;

/// nd4j-native's generator for a mask.
fn mask_generator(seed: i64) -> Generator {
    Generator { root: 3019, node: if seed == 0 { 1_298_567_341 } else { seed as u64 } }
}

/// `values * scale` where the mask keeps `x`, and 0 elsewhere. A mask of a smaller shape is broadcast.
fn masked(
    call: Call,
    x: &Tensor,
    values: Tensor,
    mask_shape: Option<Ints>,
    seed: i64,
    [keep, scale]: [f64; 2],
) -> Outcome {
    ensure!(keep > 0.0 && keep <= 1.0, "keep", "a probability above 0", keep);
    values.expect_broadcasts_to(x.shape())?;
    let mask_shape = mask_shape.map_or_else(|| Ok(x.shape().into()), |shape| layout::sizes("mask_shape", &shape))?;
    Tensor::constant(DType::F32, &mask_shape, 0.0)?.named("mask_shape").expect_broadcasts_to(x.shape())?;
    call.elementwise(x.spec(), |out| {
        let generator = mask_generator(seed);
        let draw = |units: &mut TensorMut| tabulate(units, 2, move |index| generator.unit::<f32>(index));
        let unit = Tensor::build(&Spec::new(DType::F32, &mask_shape), draw)?;
        with_real!(x.dtype(), T => {
            let keep = T::of(keep);
            let scale = T::of(scale);
            map!(out, CHEAP, T, [values, unit] => if unit < keep { values * scale } else { 0.0 })
        })
    })
}

/// Keeps each element with probability `keep` and divides it by that, and zeroes the rest.
#[op(arity(1, 1, 1, 1), in_place, effect = Random)]
fn dropout(call: Call, #[real] x: Tensor, mask_shape: Option<Ints>, seed: i64, keep: f64) -> Outcome {
    masked(call, &x, x.clone(), mask_shape, seed, [keep, keep.recip()])
}

/// The gradient of `dropout`.
#[op(arity(2, 1, 1, 1), effect = Random)]
fn dropout_bp(
    call: Call,
    #[real] x: Tensor,
    gradient: Tensor,
    mask_shape: Option<Ints>,
    seed: i64,
    keep: f64,
) -> Outcome {
    masked(call, &x, gradient, mask_shape, seed, [keep, keep.recip()])
}

/// The gradient of alpha dropout, which multiplies the elements that it keeps by `scale`.
#[op(arity(2, 1, 1, 4), effect = Random)]
fn alpha_dropout_bp(
    call: Call,
    #[real] x: Tensor,
    gradient: Tensor,
    mask_shape: Option<Ints>,
    seed: i64,
    keep: f64,
    scale: f64,
) -> Outcome {
    masked(call, &x, gradient, mask_shape, seed, [keep, scale])
}
