//! Reductions of one array along axes.

use super::table;
use crate::kernel::condition::{self, Condition};
use crate::kernel::reduce::{sum, widen};
use crate::kernel::statistics::{self, Reduced, finish, real_type, reduced_len};
use crate::kernel::{lanes, norm};
use crate::ops::prelude::*;
use crate::simd::math;

type Reducer<'a> = &'a dyn Fn(&Tensor, &[usize]) -> Reduced;

fn run(call: Call, dtype: DType, x: &Tensor, axes: &[i64], keep_axes: Option<bool>, reducer: Reducer) -> Outcome {
    let axes = layout::axes("axes", axes, x.rank())?;
    let shape = layout::reduced(x.shape(), &axes, keep_axes == Some(true));
    call.elementwise(Spec::new(dtype, &shape), |out| out.assign(&reducer(x, &axes)?.reshape(&shape)?))
}

macro_rules! typed {
    ($($name:ident: |$x:ident| $dtype:expr;)+) => {$(
        fn $name(call: Call, $x: &Tensor, axes: &[i64], keep_axes: &Option<bool>, reducer: Reducer) -> Outcome {
            run(call, $dtype, $x, axes, *keep_axes, reducer)
        }
    )+};
}

typed! {
    same_type: |x| x.dtype();
    to_real: |x| x.dtype().or_real();
    to_boolean: |x| DType::Bool;
    to_long: |x| DType::I64;
}

fn negative_entropy(x: &Tensor, axes: &[usize]) -> Reduced {
    with_real!(real_type(x), T => sum!(axes, T, [x] => widen(x) * widen(math::ln(x))))
}

table! {
    ReduceSame, same_type(x: Tensor, axes: &[i64], keep_axes: Option<bool>),
    /// The sum.
    0 reduce_sum => &statistics::total;
    /// The largest element, skipping NaN.
    1 reduce_max => &statistics::max;
    /// The smallest element, skipping NaN.
    2 reduce_min => &statistics::min;
    /// The product.
    3 reduce_prod => &statistics::product;
    /// The sum of the magnitudes.
    4 asum => &statistics::abs_total;
    /// The largest magnitude.
    5 amax => &statistics::abs_max;
    /// The smallest magnitude.
    6 amin => &statistics::abs_min;
}

table! {
    ReduceFloat, to_real(x: Tensor, axes: &[i64], keep_axes: Option<bool>),
    /// The mean.
    0 reduce_mean => &statistics::mean;
    /// The mean of the magnitudes.
    1 amean => &|x, axes| finish(&statistics::abs_total(x, axes)?, |total| total / reduced_len(x, axes) as f64);
    /// The sum of the magnitudes.
    2 reduce_norm1 => &statistics::abs_total;
    /// The Euclidean norm.
    3 reduce_norm2 => &norm::norm;
    /// The largest magnitude.
    4 reduce_normmax => &statistics::abs_max;
    /// The sum of the squares.
    7 reduce_sqnorm => &statistics::squared_norm;
    /// The entropy, in nats.
    8 entropy => &|x, axes| finish(&negative_entropy(x, axes)?, |total| -total);
    /// The logarithm of the entropy.
    9 logentropy => &|x, axes| finish(&negative_entropy(x, axes)?, |total| (-total).ln());
    /// The entropy, in bits.
    10 shannonentropy => &|x, axes| finish(&negative_entropy(x, axes)?, |total| -total / std::f64::consts::LN_2);
}

table! {
    ReduceBool, to_boolean(x: Tensor, axes: &[i64], keep_axes: Option<bool>),
    /// Whether any element is not 0.
    0 any => &|x, axes| condition::count(&Condition::NOT_ZERO, x, axes);
    /// Whether no element is 0.
    1 all => &|x, axes| {
        let zeros = statistics::count_zeros(x, axes)?;
        let spec = zeros.spec().with_dtype(DType::Bool);
        Tensor::build(&spec, |out| map!(out, CHEAP, i64, [zeros] => Bool::new(zeros == 0)))
    };
    /// Whether any element is NaN.
    4 hasnan => &|x, axes| condition::count(&Condition::NAN, x, axes);
    /// Whether any element is infinite.
    5 hasinf => &|x, axes| condition::count(&Condition::INFINITE, x, axes);
}

table! {
    ReduceLong, to_long(x: Tensor, axes: &[i64], keep_axes: Option<bool>),
    /// How many elements are not 0.
    0 count_non_zero => &statistics::count_non_zeros;
    /// How many elements are 0.
    1 count_zero => &statistics::count_zeros;
}

/// How many elements meet the condition.
#[op(table = ReduceLong, number = 2)]
fn match_condition(call: Call, x: Tensor, axes: &[i64], keep_axes: Option<bool>, condition: [f64; 3]) -> Outcome {
    let condition = Condition::new(condition[2], condition[0], condition[1])?;
    run(call, DType::I64, &x, axes, keep_axes, &|x, axes| condition::count(&condition, x, axes))
}

/// The variance.
#[op(table = SummaryStats, number = 0)]
fn var(call: Call, x: Tensor, axes: &[i64], keep_axes: Option<bool>, #[default(true)] corrected: bool) -> Outcome {
    to_real(call, &x, axes, &keep_axes, &|x, axes| statistics::variance(x, axes, corrected))
}

/// The standard deviation.
#[op(table = SummaryStats, number = 1, name = "std")]
fn deviation(
    call: Call,
    x: Tensor,
    axes: &[i64],
    keep_axes: Option<bool>,
    #[default(true)] corrected: bool,
) -> Outcome {
    to_real(call, &x, axes, &keep_axes, &|x, axes| norm::standard_deviation(x, axes, corrected))
}

fn search(call: Call, x: &Tensor, axes: &[i64], keep_axes: &Option<bool>, condition: &[f64; 3], last: bool) -> Outcome {
    let test = Condition::new(condition[2], condition[0], condition[1])?;
    to_long(call, x, axes, keep_axes, &|x, axes| {
        let met = Tensor::build(&Spec::new(DType::Bool, x.shape()), |met| condition::mask(&test, x, met))?;
        Tensor::build(&Spec::new(DType::I64, &layout::reduced(x.shape(), axes, true)), |out| {
            lanes::map(&met, axes, out, 1, &|lane: &[Bool], position: &mut [i64]| {
                let mut lane = lane.iter().map(|met| met.get());
                let found = if last { lane.rposition(|met| met) } else { lane.position(|met| met) };
                position[0] = found.map_or(-1, |index| index as i64);
                Ok(())
            })
        })
    })
}

table! {
    IndexReduce, search(x: Tensor, axes: &[i64], keep_axes: Option<bool>, condition: [f64; 3]),
    /// The position of the first element that meets the condition, or -1.
    4 first_index => false;
    /// The position of the last element that meets the condition, or -1.
    5 last_index => true;
}
