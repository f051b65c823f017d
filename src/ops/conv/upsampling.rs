//! Repeating each pixel. Unlike in the other ops of this family, a set flag means that the channels come first.

use crate::kernel::arithmetic::{add, apply};
use crate::ops::prelude::*;

/// The factor by which each axis grows.
fn factors_by_axis(images: &Tensor, factors: &[usize], channels_first: bool) -> Result<Shape> {
    let rank = factors.len() + 2;
    ensure!(images.rank() == rank, images.name(), "rank {rank}", images);
    ensure!(!factors.contains(&0), "factors", "1 or more", factors);
    let mut all = Shape::from_elem(1, rank);
    all[1 + usize::from(channels_first)..][..factors.len()].copy_from_slice(factors);
    Ok(all)
}

/// The shape of `images` with an axis of each factor after each of its own, and that with 1 for every factor.
fn split(images: &Tensor, factors: &[usize]) -> [Shape; 2] {
    let pairs = || images.shape().iter().zip(factors);
    [pairs().flat_map(|(&size, &factor)| [size, factor]).collect(), pairs().flat_map(|(&size, _)| [size, 1]).collect()]
}

fn grown(images: &Tensor, factors: &[usize]) -> Shape {
    images.shape().iter().zip(factors).map(|(size, &factor)| size.saturating_mul(factor)).collect()
}

fn upsample(call: Call, images: &Tensor, factors: &[usize], channels_first: bool) -> Outcome {
    let factors = factors_by_axis(images, factors, channels_first)?;
    let [repeated, once] = split(images, &factors);
    call.produce(images.spec().with_shape(&grown(images, &factors)), |out| {
        out.reshaped(&repeated, |out| out.assign(&images.reshape(&once)?))
    })
}

fn add_up(call: Call, images: &Tensor, gradient: &Tensor, axes: usize, channels_first: bool) -> Outcome {
    let rank = axes + 2;
    ensure!(images.rank() == rank && gradient.rank() == rank, "images and gradient", "rank {rank}", [images, gradient]);
    let ratio = |axis: usize| (gradient.shape()[axis] / images.shape()[axis].max(1)).max(1);
    let factors: Shape = (1 + usize::from(channels_first)..).take(axes).map(ratio).collect();
    let factors = factors_by_axis(images, &factors, channels_first)?;
    gradient.expect_shape(&grown(images, &factors))?;
    call.produce(images.spec().with_dtype(gradient.dtype()), |out| {
        let mut sums = gradient.clone();
        for (axis, &factor) in factors.iter().enumerate() {
            let every = |first: usize| sums.slice(axis, first, images.shape()[axis], factor as isize);
            sums = (1..factor).try_fold(every(0), |total, first| apply(add, &total, &every(first)))?;
        }
        out.assign(&sums)
    })
}

/// Repeats each pixel down and across.
#[op(arity(1, 1, 2, 0), aliases("upsampling"))]
fn upsampling2d(
    call: Call,
    images: Tensor,
    factors: [usize; 2],
    #[flag]
    #[default(false)]
    nchw: bool,
) -> Outcome {
    upsample(call, &images, &factors, nchw)
}

/// The gradient of `upsampling2d`.
#[op(arity(2, 1, 0, 0), aliases("upsampling_bp"))]
fn upsampling2d_bp(
    call: Call,
    images: Tensor,
    #[real] gradient: Tensor,
    #[flag]
    #[default(false)]
    nchw: bool,
) -> Outcome {
    add_up(call, &images, &gradient, 2, nchw)
}

/// Repeats each voxel along the three axes.
#[op(arity(1, 1, 3, 0))]
fn upsampling3d(
    call: Call,
    volumes: Tensor,
    factors: [usize; 3],
    #[flag]
    #[default(false)]
    ncdhw: bool,
) -> Outcome {
    upsample(call, &volumes, &factors, ncdhw)
}

/// The gradient of `upsampling3d`.
#[op(arity(2, 1, 0, 0))]
fn upsampling3d_bp(
    call: Call,
    volumes: Tensor,
    #[real] gradient: Tensor,
    #[flag]
    #[default(false)]
    ncdhw: bool,
) -> Outcome {
    add_up(call, &volumes, &gradient, 3, ncdhw)
}
