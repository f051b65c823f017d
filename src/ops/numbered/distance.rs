//! Reductions of two arrays along axes.

use super::table;
use crate::kernel::arithmetic::{self, apply};
use crate::kernel::lanes::axes_last;
use crate::kernel::norm::{cosine, distance};
use crate::kernel::reduce::{sum, widen};
use crate::kernel::statistics::{self, Reduced, finish, real_type, reduced_len};
use crate::ops::prelude::*;

/// Takes two arrays of one shape.
type Measure<'a> = &'a dyn Fn(&Tensor, &Tensor, &[usize]) -> Reduced;

fn run(call: Call, x: &Tensor, y: &Tensor, axes: &[i64], options: &[bool], measure: Measure) -> Outcome {
    let option = |index: usize| options.get(index) == Some(&true);
    let keep_axes = option(0);
    let all_pairs = option(1);
    let dtype = x.dtype().or_real();
    let (x, y, axes) = if all_pairs { every_pair(x, y, axes)? } else { matching_pairs(x, y, axes)? };
    let shape = layout::reduced(x.shape(), &axes, keep_axes && !all_pairs);
    call.elementwise(Spec::new(dtype, &shape), |out| out.assign(&measure(&x, &y, &axes)?.reshape(&shape)?))
}

/// Pairs each sub-array with its counterpart; an array that is a single sub-array pairs with all of the other's.
fn matching_pairs<'a>(x: &Tensor<'a>, y: &Tensor<'a>, axes: &[i64]) -> Result<(Tensor<'a>, Tensor<'a>, Axes)> {
    let larger = if y.len() > x.len() { y } else { x };
    let (shape, axes) = (larger.shape(), layout::axes("axes", axes, larger.rank())?);
    let aligned = |array: &Tensor<'a>| {
        if array.len() == larger.len() {
            return array.reshape(shape);
        }
        ensure!(
            array.len() == reduced_len(larger, &axes),
            array.name(),
            "the size of {larger:?} or of one sub-array",
            array
        );
        let sub_array: Shape =
            (0..shape.len()).map(|axis| if axes.contains(&axis) { shape[axis] } else { 1 }).collect();
        array.reshape(&sub_array)?.broadcast(shape)
    };
    Ok((aligned(x)?, aligned(y)?, axes))
}

/// Pairs every sub-array of `x` with every one of `y`.
fn every_pair<'a>(x: &Tensor<'a>, y: &Tensor<'a>, axes: &[i64]) -> Result<(Tensor<'a>, Tensor<'a>, Axes)> {
    let as_rows = |array: &Tensor<'a>| {
        let axes = layout::axes("axes", axes, array.rank())?;
        let count = layout::reduced(array.shape(), &axes, false).iter().product();
        array
            .permute(&axes_last(array.rank(), &axes))
            .dense(real_type(array))?
            .reshape(&[count, reduced_len(array, &axes)])
    };
    let x = as_rows(x)?;
    let y = as_rows(y)?;
    let [rows, len] = x.sizes()?;
    let [columns, other_len] = y.sizes()?;
    ensure!(len == other_len, "y", "sub-arrays of {len} elements, like those of x", other_len);
    let shape = [rows, columns, len];
    Ok((x.expand(1).broadcast(&shape)?, y.broadcast(&shape)?, Axes::from_slice(&[2])))
}

fn jaccard(x: &Tensor, y: &Tensor, axes: &[usize]) -> Reduced {
    let shared = sum!(axes, f64, [x, y] => x.smaller(y))?;
    let joint = sum!(axes, f64, [x, y] => x.larger(y))?;
    finish(&apply(arithmetic::divide, &shared, &joint)?, |similarity| 1.0 - similarity)
}

fn hamming(x: &Tensor, y: &Tensor, axes: &[usize]) -> Reduced {
    let different = with_number!(x.dtype().common(y.dtype()), T => sum!(axes, T, [x, y] => i64::from(x != y)))?;
    finish(&different, |count| count / reduced_len(x, axes) as f64)
}

table! {
    Reduce3, run(x: Tensor, y: Tensor, axes: &[i64], options: &[bool]),
    /// The sum of the distances between the elements.
    0 manhattan => &|x, y, axes| with_real!(real_type(x), T => sum!(axes, T, [x, y] => (widen(x) - widen(y)).abs()));
    /// The Euclidean distance.
    1 euclidean => &distance;
    /// The cosine of the angle between them.
    2 cosinesimilarity => &cosine;
    /// The dot product.
    3 dot => &statistics::dot;
    /// One minus the cosine similarity.
    5 cosinedistance => &|x, y, axes| finish(&cosine(x, y, axes)?, |similarity| 1.0 - similarity);
    /// One minus the sum of the minima over the sum of the maxima.
    6 jaccarddistance => &jaccard;
    /// The fraction of elements that differ.
    7 hammingdistance => &hamming;
}

/// How many elements differ by more than the tolerance, both absolutely and relatively.
#[op(table = Reduce3, number = 4)]
fn equals_with_eps(call: Call, x: Tensor, y: Tensor, axes: &[i64], options: &[bool], tolerance: &[f64]) -> Outcome {
    // nd4j-api's constructors pass it last, alone or not at all.
    let tolerance = tolerance.last().map_or(0.0, |tolerance| tolerance.abs());
    run(call, &x, &y, axes, options, &|x, y, axes| {
        sum!(axes, f64, [x, y] => {
            let distance = (x - y).abs();
            let scale = x.abs().larger(y.abs()).larger(1.0);
            i64::from(!((x == y) | (distance.is_finite() & (distance <= scale * tolerance))))
        })
    })
}
