//! One value for each sub-array over some axes.

use super::along::{Along, store};
use crate::kernel::reduce::sum;
use crate::kernel::statistics::{self, Reduced, finish, real_type, reduced_len};
use crate::kernel::{arithmetic, norm, sort};
use crate::ops::prelude::*;
use crate::simd::math;

type Reducer<'a> = &'a dyn Fn(&Tensor, &[usize]) -> Reduced;

fn run(call: Call, dtype: DType, x: &Tensor, along: &Along, reducer: Reducer) -> Outcome {
    let (axes, spec) = along.plan(dtype, x)?;
    call.elementwise(spec, |out| store(&reducer(x, &axes)?, out))
}

macro_rules! reductions {
    ($dtype:path, $($(#[$doc:meta])* $name:ident: $reducer:path;)+) => {$(
        $(#[$doc])*
        #[op(arity(-1, 1, 0, 0))]
        fn $name(call: Call, x: Tensor, along: Along) -> Outcome {
            run(call, $dtype(x.dtype()), &x, &along, &$reducer)
        }
    )+};
}

reductions! {
    std::convert::identity,
    /// The sum along the axes.
    reduce_sum: statistics::total;
    /// The product along the axes.
    reduce_prod: statistics::product;
    /// The largest element along the axes, skipping NaN.
    reduce_max: statistics::max;
    /// The smallest element along the axes, skipping NaN.
    reduce_min: statistics::min;
}

reductions! {
    DType::or_real,
    /// The mean along the axes.
    reduce_mean: statistics::mean;
    /// The sum of the magnitudes along the axes.
    reduce_norm1: statistics::abs_total;
    /// The Euclidean norm along the axes.
    reduce_norm2: norm::norm;
    /// The largest magnitude along the axes.
    reduce_norm_max: statistics::abs_max;
    /// The sum of the squares along the axes.
    reduce_sqnorm: statistics::squared_norm;
}

/// The variance along the axes.
#[op(arity(-1, 1, 0, 0))]
fn reduce_variance(call: Call, x: Tensor, along: Along) -> Outcome {
    run(call, x.dtype().or_real(), &x, &along, &|x, axes| statistics::variance(x, axes, along.bias_corrected))
}

/// The standard deviation along the axes.
#[op(arity(-1, 1, 0, 0))]
fn reduce_stdev(call: Call, x: Tensor, along: Along) -> Outcome {
    run(call, x.dtype().or_real(), &x, &along, &|x, axes| norm::standard_deviation(x, axes, along.bias_corrected))
}

/// The logarithm of the sum of `e^x` along the axes.
#[op(arity(-1, 1, -2, 0))]
fn reduce_logsumexp(call: Call, x: Tensor, along: Along) -> Outcome {
    run(call, x.dtype().or_real(), &x, &along, &|x, axes| {
        let shift = finish(&statistics::max(x, axes)?, |max| if max.is_finite() { max } else { 0.0 })?;
        let total = with_real!(real_type(x), T => sum!(axes, T, [x, shift] => math::exp(x - shift)))?;
        arithmetic::apply(arithmetic::add, &finish(&total, f64::ln)?, &shift)
    })
}

/// A norm along the axes: the Euclidean one for the modes 0, 1 and 3, `reduce_norm1` for 2, `reduce_norm_max` for 4.
#[op(arity(1, 1, -2, 1))]
fn norm(call: Call, x: Tensor, mode: f64, along: Along) -> Outcome {
    let reducer: Reducer = match mode {
        0.0 | 1.0 | 3.0 => &norm::norm,
        2.0 => &statistics::abs_total,
        4.0 => &statistics::abs_max,
        _ => return Err(mismatch!("mode", "0, 1, 2, 3 or 4", mode)),
    };
    run(call, x.dtype().or_real(), &x, &along, reducer)
}

/// The element that `percent` of those along the axes lie below. Between two, `rounding` picks the lower (0), the
/// higher (1) or the nearer (2).
#[op(arity(1, 1, -2, 1))]
fn percentile(call: Call, x: Tensor, percent: f64, #[default(2.0)] rounding: f64, along: Along) -> Outcome {
    ensure!((0.0..=100.0).contains(&percent), "percent", "0 to 100", percent);
    let len = reduced_len(&x, &along.axes(&x)?);
    ensure!(len > 0, "x", "elements along the axes", x);
    let from_top = (len - 1) as f64 * (100.0 - percent) / 100.0;
    let from_top = match rounding {
        0.0 => from_top.ceil(),
        1.0 => from_top.floor(),
        2.0 => from_top.round(),
        _ => return Err(mismatch!("rounding", "0, 1 or 2", rounding)),
    };
    let rank = (len - 1).saturating_sub(from_top as usize);
    run(call, x.dtype(), &x, &along, &|x, axes| {
        let spec = Spec::new(x.dtype().compute(), &layout::reduced(x.shape(), axes, true));
        Tensor::build(&spec, |out| with_number!(x.dtype(), T => sort::nth_along::<T>(x, axes, rank, false, out)))
    })
}
