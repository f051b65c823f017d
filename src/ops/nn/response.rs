//! Local response normalisation, across the channels of NHWC images.

use super::like;
use crate::dtype::Real;
use crate::kernel::arithmetic::{apply, multiply};
use crate::kernel::lanes;
use crate::ops::prelude::*;
use crate::simd::{math, vectorize};

/// The sum of each element and its neighbours up to `radius` channels away.
fn neighbourhoods(x: &Tensor, radius: usize) -> Result<Tensor<'static>> {
    fn add_neighbours<T: Real>(lane: &[T], radius: usize, sums: &mut [T]) -> Result {
        sums.copy_from_slice(lane);
        vectorize!(for distance in 1..=radius {
            sums.iter_mut().zip(&lane[distance..]).for_each(|(sum, &after)| *sum += after);
            sums[distance..].iter_mut().zip(lane).for_each(|(sum, &before)| *sum += before);
        });
        Ok(())
    }
    let radius = radius.min(x.shape()[3]);
    like(x, |out| {
        with_real!(x.dtype(), T => {
            lanes::map(x, &[3], out, radius + 1, &|lane, sums| add_neighbours::<T>(lane, radius, sums))
        })
    })
}

/// `base^-beta`, in a form that vectorises.
#[inline(always)]
fn damping<T: Real>(base: T, beta: T) -> T {
    math::exp(-beta * math::ln(base))
}

/// `x / (bias + alpha * s)^beta`, where `s` sums the squares over the channels within the radius.
#[op(arity(1, 1, 1, 3), in_place, aliases("local_response_normalization"))]
fn lrn(call: Call, #[real] x: Tensor, radius: usize, bias_alpha_beta: [f64; 3]) -> Outcome {
    x.sizes::<4>()?;
    call.produce(x.spec(), |out| {
        let squares = neighbourhoods(&apply(multiply, &x, &x)?, radius)?;
        with_real!(x.dtype(), T => {
            let [bias, alpha, beta] = bias_alpha_beta.map(T::of);
            map!(out, COSTLY, T, [x, squares] => x * damping(bias + alpha * squares, beta))
        })
    })
}

/// The gradient of `lrn`.
#[op(arity(2, 1, 1, 3), in_place)]
fn lrn_bp(
    call: Call,
    #[real] x: Tensor,
    #[real] gradient: Tensor,
    radius: usize,
    bias_alpha_beta: [f64; 3],
) -> Outcome {
    gradient.expect_shape(&x.sizes::<4>()?)?;
    call.produce(x.spec(), |out| {
        let squares = neighbourhoods(&apply(multiply, &x, &x)?, radius)?;
        with_real!(x.dtype(), T => {
            let [bias, alpha, beta] = bias_alpha_beta.map(T::of);
            let direct = like(&x, |out| {
                map!(out, COSTLY, T, [gradient, squares] => gradient * damping(bias + alpha * squares, beta))
            })?;
            let own = like(&x, |out| {
                map!(out, CHEAP, T, [x, direct, squares] => x * direct / (bias + alpha * squares))
            })?;
            let shared = neighbourhoods(&own, radius)?;
            map!(out, CHEAP, T, [x, direct, shared] => direct - 2.0 * alpha * beta * x * shared)
        })
    })
}
