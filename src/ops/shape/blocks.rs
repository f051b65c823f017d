//! Moving blocks of an image's pixels into its batch or its channels, and back.

use super::pad::{Border, Margins, margins, padded_shape, write_padded};
use crate::layout::Slice;
use crate::ops::prelude::*;

/// How the spatial axes, which follow the first, are cut into blocks and padded.
struct Blocks {
    sizes: Shape,
    /// For the first axis too.
    margins: Margins,
    pixels: usize,
}

impl Blocks {
    fn new(x: &Tensor, sizes: &[i64], padding: &Tensor) -> Result<Self> {
        let sizes = layout::sizes("block", sizes)?;
        ensure!(!sizes.contains(&0), "block", "sizes of 1 or more", sizes);
        x.expect_min_rank(sizes.len() + 1)?;
        let mut margins = margins(padding, sizes.len())?;
        margins.insert(0, [0, 0]);
        Ok(Self { pixels: sizes.iter().product(), sizes, margins })
    }

    fn is_padded(&self) -> bool {
        self.margins.iter().any(|&margin| margin != [0, 0])
    }

    /// The shape `[batch, blocks, block, blocks, block..., rest]` of the padded images, and the permutation that makes
    /// it `[block..., batch, blocks..., rest]`.
    fn arrangement(&self, padded: &[usize]) -> (Shape, Axes) {
        let count = self.sizes.len();
        let spatial = padded[1..].iter().zip(&self.sizes).flat_map(|(&size, &block)| [size / block, block]);
        let split = [padded[0]].into_iter().chain(spatial).chain([padded[count + 1..].iter().product()]).collect();
        let within = (0..count).map(|axis| 2 * axis + 2);
        let across = (0..count).map(|axis| 2 * axis + 1);
        (split, within.chain([0]).chain(across).chain([2 * count + 1]).collect())
    }

    fn give_batch(&self, call: Call, x: &Tensor) -> Outcome {
        let padded = padded_shape(x.shape(), &self.margins);
        let blocks = &self.sizes;
        let mut shape = padded.clone();
        shape[0] = shape[0].saturating_mul(self.pixels);
        for (size, block) in shape[1..].iter_mut().zip(blocks) {
            ensure!(*size % block == 0, "x", "padded sizes that blocks of {blocks:?} divide", padded);
            *size /= block;
        }
        call.produce(Spec::new(x.dtype(), &shape), |out| {
            let zero = Border::Constant(Tensor::zero(x.dtype())?);
            let pad = |out: &mut TensorMut| write_padded(x, &self.margins, &zero, out);
            let x = if self.is_padded() { Tensor::build(&Spec::new(x.dtype(), &padded), pad)? } else { x.clone() };
            let (split, order) = self.arrangement(&padded);
            let arranged = x.reshape(&split)?.permute(&order);
            out.reshaped(arranged.shape(), |out| out.assign(&arranged))
        })
    }

    fn give_space(&self, call: Call, x: &Tensor) -> Outcome {
        let mut padded = Shape::from_slice(x.shape());
        let pixels = self.pixels;
        ensure!(padded[0].is_multiple_of(pixels), "x", "a batch that is a multiple of {pixels}", x);
        padded[0] /= pixels;
        padded[1..].iter_mut().zip(&self.sizes).for_each(|(size, &block)| *size = size.saturating_mul(block));
        let mut shape = padded.clone();
        let mut slices = Vec::new();
        for (size, &[before, after]) in shape.iter_mut().zip(&self.margins) {
            ensure!(before + after <= *size, "crops", "no more than the sizes {padded:?}", &self.margins[1..]);
            slices.push(Slice::from(before..*size - after));
            *size -= before + after;
        }
        call.produce(Spec::new(x.dtype(), &shape), |out| {
            let (split, order) = self.arrangement(&padded);
            let interleave = |whole: &mut TensorMut| {
                whole.reshaped(&split, |whole| {
                    let mut arranged = whole.permute(&order);
                    arranged.assign(&x.reshape(arranged.shape())?)
                })
            };
            match self.is_padded() {
                true => out.assign(&Tensor::build(&Spec::new(x.dtype(), &padded), interleave)?.slice_axes(&slices)),
                false => interleave(out),
            }
        })
    }
}

/// Pads NHWC images with zeros, and makes an image of each pixel of their square blocks.
#[op(arity(2, 1, 1, 0))]
fn space_to_batch(
    call: Call,
    #[any] x: Tensor,
    #[numeric]
    #[values]
    paddings: Tensor,
    block: i64,
) -> Outcome {
    x.sizes::<4>()?;
    Blocks::new(&x, &[block; 2], &paddings)?.give_batch(call, &x)
}

/// `space_to_batch` with a block size for each of any number of spatial axes.
#[op(arity(3, 1, 0, 0))]
fn space_to_batch_nd(
    call: Call,
    #[any] x: Tensor,
    block: Ints,
    #[numeric]
    #[values]
    paddings: Tensor,
) -> Outcome {
    Blocks::new(&x, &block, &paddings)?.give_batch(call, &x)
}

/// Undoes `space_to_batch`, and crops the images.
#[op(arity(2, 1, 1, 0))]
fn batch_to_space(
    call: Call,
    #[any] x: Tensor,
    #[numeric]
    #[values]
    crops: Tensor,
    block: i64,
) -> Outcome {
    x.sizes::<4>()?;
    Blocks::new(&x, &[block; 2], &crops)?.give_space(call, &x)
}

/// Undoes `space_to_batch_nd`, and crops the images.
#[op(arity(3, 1, 0, 0))]
fn batch_to_space_nd(
    call: Call,
    #[any] x: Tensor,
    block: Ints,
    #[numeric]
    #[values]
    crops: Tensor,
) -> Outcome {
    Blocks::new(&x, &block, &crops)?.give_space(call, &x)
}

/// The images as NHWC.
fn channels_last<'a>(x: &Tensor<'a>, block: usize, is_nhwc: bool) -> Result<Tensor<'a>> {
    x.sizes::<4>()?;
    ensure!(block > 0, "block", "a size of 1 or more", block);
    Ok(if is_nhwc { x.clone() } else { x.permute(&[0, 2, 3, 1]) })
}

/// Gives NHWC or NCHW images of the NHWC `shape`: `x` under the shape `split`, with its middle axes exchanged.
fn exchange(call: Call, x: &Tensor, split: [usize; 6], shape: [usize; 4], is_nhwc: bool) -> Outcome {
    let [batch, height, width, depth] = shape;
    let (shape, order) = if is_nhwc { (shape, [0, 1, 2, 3]) } else { ([batch, depth, height, width], [0, 2, 3, 1]) };
    call.produce(Spec::new(x.dtype(), &shape), |out| {
        let exchanged = x.reshape(&split)?.swap_axes(2, 3);
        out.permute(&order).reshaped(exchanged.shape(), |out| out.assign(&exchanged))
    })
}

/// Moves each square block of pixels into the channels of one. Images are NHWC if the flag is set, or else NCHW.
#[op(arity(1, 1, 2, 0))]
fn space_to_depth(call: Call, #[any] x: Tensor, block: usize, #[flag] is_nhwc: bool) -> Outcome {
    let images = channels_last(&x, block, is_nhwc)?;
    let [batch, height, width, depth] = images.sizes()?;
    ensure!(height % block == 0 && width % block == 0, "x", "a height and width that {block} divides", x);
    let rows = height / block;
    let columns = width / block;
    let shape = [batch, rows, columns, depth.saturating_mul(block).saturating_mul(block)];
    exchange(call, &images, [batch, rows, block, columns, block, depth], shape, is_nhwc)
}

/// Undoes `space_to_depth`.
#[op(arity(1, 1, 2, 0))]
fn depth_to_space(call: Call, #[any] x: Tensor, block: usize, #[flag] is_nhwc: bool) -> Outcome {
    let images = channels_last(&x, block, is_nhwc)?;
    let [batch, rows, columns, channels] = images.sizes()?;
    let pixels = block.saturating_mul(block);
    ensure!(channels % pixels == 0, "x", "a number of channels that {pixels} divides", x);
    let depth = channels / pixels;
    let shape = [batch, rows.saturating_mul(block), columns.saturating_mul(block), depth];
    exchange(call, &images, [batch, rows, columns, block, block, depth], shape, is_nhwc)
}
