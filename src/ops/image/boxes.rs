//! Bounding boxes `[top, left, bottom, right]`: drawing them, and choosing among those that overlap.

use std::cmp::Ordering;

use crate::dtype::{Class, Real};
use crate::memory;
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

/// TensorFlow's colours, as RGBA.
const PALETTE: [[f32; 4]; 10] = [
    [1.0, 1.0, 0.0, 1.0],
    [0.0, 0.0, 1.0, 1.0],
    [1.0, 0.0, 0.0, 1.0],
    [0.0, 1.0, 0.0, 1.0],
    [0.5, 0.0, 0.5, 1.0],
    [0.5, 0.5, 0.0, 1.0],
    [0.5, 0.0, 0.0, 1.0],
    [0.0, 0.0, 0.5, 1.0],
    [0.0, 1.0, 1.0, 1.0],
    [1.0, 0.0, 1.0, 1.0],
];

/// Draws the edges of a box that lie within the image.
fn outline(image: &mut TensorMut, corners: [f32; 4], colour: &Tensor) -> Result {
    let last = [0, 1].map(|axis| image.shape()[axis] as i64 - 1);
    let edges = [0, 1].map(|axis| [axis, axis + 2].map(|corner| (corners[corner] * last[axis] as f32) as i64));
    let visible = [0, 1].map(|axis| (edges[axis][0].max(0), edges[axis][1].min(last[axis])));
    if visible.iter().any(|(start, end)| start > end) {
        return Ok(());
    }
    for axis in [0, 1] {
        let (start, end) = visible[1 - axis];
        for edge in edges[axis].into_iter().filter(|edge| (0..=last[axis]).contains(edge)) {
            image.select(axis, edge as usize).narrow(0, start as usize..end as usize + 1).assign(colour)?;
        }
    }
    Ok(())
}

/// Outlines each image's boxes, given in fractions of its size, in colours that are taken in turn.
#[op(arity(3, 1, 0, 0), in_place)]
fn draw_bounding_boxes(call: Call, #[real] images: Tensor, #[real] boxes: Tensor, colours: Option<Tensor>) -> Outcome {
    let [batch, _, _, channels] = images.sizes()?;
    let [_, count, _] = boxes.sizes()?;
    boxes.expect_shape(&[batch, count, 4])?;
    let colours = match colours.filter(|colours| !colours.is_empty()) {
        Some(colours) => colours,
        None if channels == 1 => Tensor::constant(DType::F32, &[1, 1], 1.0)?,
        None => Tensor::of_slice(PALETTE.as_flattened(), &[PALETTE.len(), 4])?,
    };
    let [choices, depth] = colours.sizes()?;
    ensure!(depth >= channels, "colours", "{channels} or more channels", colours);
    call.produce(images.spec(), |out| {
        out.assign(&images)?;
        let boxes = boxes.values::<f32>()?;
        let colours = colours.narrow(1, 0..channels);
        boxes.as_chunks::<4>().0.iter().enumerate().try_for_each(|(index, &corners)| {
            outline(&mut out.select(0, index / count), corners, &colours.select(0, index % count % choices))
        })
    })
}

/// The limits of a suppression, each of which is an input or an argument.
struct Limits {
    count: usize,
    overlap: f64,
    score: f64,
}

impl<'a> Argument<'a> for Limits {
    const KIND: &'static str = "an input array or an integer argument";
    const BY_VALUE: bool = true;

    fn take(arguments: &mut Arguments<'a>, name: &'static str, _: Class) -> Result<Option<Self>> {
        let count = arguments.next::<Option<Tensor>>(name)?.map(|input| input.item::<i64>()).transpose()?;
        let Some(count) = count.or(arguments.next::<Option<i64>>(name)?) else { return Ok(None) };
        ensure!(count >= 0, name, "0 or more", count);
        let mut threshold = |name, default: f64| -> Result<f64> {
            let argument = arguments.next::<Option<f64>>(name)?.unwrap_or(default);
            arguments.next::<Option<Tensor>>(name)?.map_or(Ok(argument), |input| input.item())
        };
        let overlap = threshold("overlap_threshold", 0.5)?;
        Ok(Some(Self { count: count as usize, overlap, score: threshold("score_threshold", f64::NEG_INFINITY)? }))
    }
}

impl Limits {
    /// Takes boxes by falling score, except those that overlap one already taken. `lenient` keeps a box whose score
    /// or overlap is exactly at its threshold.
    fn choose<T: Real>(
        &self,
        call: Call,
        scores: &Tensor,
        lenient: bool,
        overlap: &dyn Fn(usize, usize) -> T,
    ) -> Outcome {
        let least = T::of(self.score);
        let most = T::of(self.overlap);
        let scores = scores.values::<T>()?;
        let candidates = scores.iter().copied().zip(0..);
        let mut ranked = memory::collect(candidates.filter(|&(score, _)| score > least || lenient && score == least))?;
        ranked.sort_unstable_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(Ordering::Equal).then(a.1.cmp(&b.1)));

        let mut taken = Vec::<i64>::new();
        memory::reserve(&mut taken, self.count.min(ranked.len()))?;
        for (_, index) in ranked {
            if taken.len() == self.count {
                break;
            }
            let mut overlaps = taken.iter().rev().map(|&other| overlap(index, other as usize));
            if !overlaps.any(|overlap| overlap > most || !lenient && overlap == most) {
                taken.push(index as i64);
            }
        }
        call.give(&Tensor::of_slice(&taken, &[taken.len()])?.cast(DType::I32)?)
    }
}

/// The intersection over the union of two boxes, whose corners may come in either order.
fn shared_area<T: Real>(a: [T; 4], b: [T; 4]) -> T {
    let area = |[top, left, bottom, right]: [T; 4]| ((bottom - top) * (right - left)).abs();
    let common = |axis: usize| {
        let [a, b] = [a, b].map(|ends| (ends[axis].min(ends[axis + 2]), ends[axis].max(ends[axis + 2])));
        (a.1.min(b.1) - a.0.max(b.0)).max(T::ZERO)
    };
    let both = common(0) * common(1);
    if both > T::ZERO { both / (area(a) + area(b) - both) } else { T::ZERO }
}

fn suppress(call: Call, boxes: &Tensor, scores: &Tensor, limits: &Limits, lenient: bool) -> Outcome {
    if !(boxes.is_empty() && scores.is_empty()) {
        let [count] = scores.sizes()?;
        boxes.expect_shape(&[count, 4])?;
    }
    ensure!((0.0..=1.0).contains(&limits.overlap), "overlap_threshold", "a number from 0 to 1", limits.overlap);
    with_real!(boxes.dtype(), T => {
        let values = boxes.values::<T>()?;
        let boxes = values.as_chunks::<4>().0;
        limits.choose::<T>(call, scores, lenient, &|a, b| shared_area(boxes[a], boxes[b]))
    })
}

/// The indices of the best-scoring boxes, without those that overlap a better one by more than a threshold.
#[op(arity(2, 1, 0, 0))]
fn non_max_suppression(
    call: Call,
    #[numeric]
    #[values]
    boxes: Tensor,
    #[numeric]
    #[values]
    scores: Tensor,
    max_count: Limits,
) -> Outcome {
    suppress(call, &boxes, &scores, &max_count, true)
}

/// `non_max_suppression` that also drops a box whose score or overlap equals its threshold.
#[op(arity(2, 1, 0, 0))]
fn non_max_suppression_v3(
    call: Call,
    #[real]
    #[values]
    boxes: Tensor,
    #[real]
    #[values]
    scores: Tensor,
    max_count: Limits,
) -> Outcome {
    suppress(call, &boxes, &scores, &max_count, false)
}

/// `non_max_suppression_v3` from a square matrix of the boxes' overlaps.
#[op(arity(2, 1, 0, 0))]
fn non_max_suppression_overlaps(
    call: Call,
    #[real]
    #[values]
    overlaps: Tensor,
    #[real]
    #[values]
    scores: Tensor,
    max_count: Limits,
) -> Outcome {
    let [count] = scores.sizes()?;
    overlaps.expect_shape(&[count, count])?;
    with_real!(overlaps.dtype(), T => {
        let overlaps = overlaps.values::<T>()?;
        max_count.choose::<T>(call, &scores, false, &|a, b| overlaps[a * count + b])
    })
}
