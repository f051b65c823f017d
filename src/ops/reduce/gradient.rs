//! The gradients of reductions.

use std::ops::Range;

use super::along::Along;
use crate::dtype::Real;
use crate::kernel::arithmetic::{self, apply, multiply};
use crate::kernel::lanes;
use crate::kernel::norm;
use crate::kernel::partial::outgoing;
use crate::kernel::statistics::{self, Extreme, finish, real_type, reduced_len};
use crate::ops::prelude::*;

/// What a reduction's gradient is made from.
struct Backward<'a> {
    x: &'a Tensor<'a>,
    axes: &'a [usize],
    /// The gradient that comes back, with size 1 on the axes.
    gradient: &'a Tensor<'a>,
    bias_corrected: bool,
    /// The type to compute in.
    dtype: DType,
}

fn chain(
    call: Call,
    x: &Tensor,
    gradient: &Tensor,
    along: &Along,
    body: fn(Backward, &mut TensorMut) -> Result,
) -> Outcome {
    let ((axes, gradient), spec) = (along.incoming(x, gradient)?, outgoing(x, gradient));
    let dtype = spec.dtype;
    let bias_corrected = along.bias_corrected;
    call.elementwise(spec, |out| body(Backward { x, axes: &axes, gradient: &gradient, bias_corrected, dtype }, out))
}

macro_rules! gradients {
    ($($(#[$doc:meta])* $name:ident($inputs:literal): $body:expr;)+) => {$(
        $(#[$doc])*
        #[op(arity($inputs, 1, 0, 0))]
        fn $name(call: Call, x: Tensor, gradient: Tensor, along: Along) -> Outcome {
            chain(call, &x, &gradient, &along, $body)
        }
    )+};
}

gradients! {
    /// The gradient of `reduce_sum`.
    reduce_sum_bp(-1): |of, out| out.assign(of.gradient);
    /// The gradient of `reduce_mean`.
    reduce_mean_bp(-2): |of, out| out.assign(&of.gradient_times(of.count().recip())?);
    /// The gradient of `reduce_prod`.
    reduce_prod_bp(-1): |of, out| of.product(out);
    /// The gradient of `reduce_max`, which goes to the first largest element.
    reduce_max_bp(-1): |of, out| of.extreme(Extreme::Max, of.gradient, out);
    /// The gradient of `reduce_min`, which goes to the first smallest element.
    reduce_min_bp(-1): |of, out| of.extreme(Extreme::Min, of.gradient, out);
    /// The gradient of `reduce_norm1`.
    reduce_norm1_bp(-1): |of, out| of.signed(out);
    /// The gradient of `reduce_norm2`.
    reduce_norm2_bp(-1): |of, out| of.norm(out);
    /// The gradient of `reduce_norm_max`, which goes to the first largest magnitude.
    reduce_norm_max_bp(-1): |of, out| of.largest_magnitude(out);
    /// The gradient of `reduce_sqnorm`.
    reduce_sqnorm_bp(-1): |of, out| multiply(of.dtype, of.x, &of.gradient_times(2.0)?, out);
    /// The gradient of `reduce_variance`.
    reduce_variance_bp(-1): |of, out| of.variance(out);
    /// The gradient of `reduce_stdev`.
    reduce_stdev_bp(-1): |of, out| of.deviation(out);
}

impl Backward<'_> {
    fn count(&self) -> f64 {
        reduced_len(self.x, self.axes) as f64
    }

    fn degrees_of_freedom(&self) -> f64 {
        (self.count() - f64::one_if(self.bias_corrected)).max(1.0)
    }

    fn gradient_times(&self, factor: f64) -> Result<Tensor<'static>> {
        finish(self.gradient, |gradient| gradient * factor)
    }

    fn extreme(&self, extreme: Extreme, gradient: &Tensor, out: &mut TensorMut) -> Result {
        let chosen = statistics::mask_of(extreme, self.x, self.axes)?;
        with_real!(self.dtype, T => {
            map!(out, CHEAP, T, [chosen, gradient] => if chosen > 0.0 { gradient } else { 0.0 })
        })
    }

    fn signed(&self, out: &mut TensorMut) -> Result {
        let Self { x, gradient, dtype, .. } = self;
        with_real!(dtype, T => {
            map!(out, CHEAP, T, [x, gradient] => gradient * (T::one_if(x > 0.0) - T::one_if(x < 0.0)))
        })
    }

    fn largest_magnitude(&self, out: &mut TensorMut) -> Result {
        let signed = Tensor::build(&self.x.spec().with_dtype(self.dtype), |signed| self.signed(signed))?;
        self.extreme(Extreme::AbsMax, &signed, out)
    }

    fn norm(&self, out: &mut TensorMut) -> Result {
        let scale = apply(arithmetic::reverse_divide, &norm::norm(self.x, self.axes)?, self.gradient)?;
        multiply(self.dtype, self.x, &scale, out)
    }

    fn variance(&self, out: &mut TensorMut) -> Result {
        let scale = self.gradient_times(2.0 / self.degrees_of_freedom())?;
        self.centred(&statistics::mean(self.x, self.axes)?, &scale, out)
    }

    fn deviation(&self, out: &mut TensorMut) -> Result {
        let [mean, deviation] = norm::mean_and_deviation(self.x, self.axes, self.bias_corrected)?;
        let spread = finish(&deviation, |deviation| deviation * self.degrees_of_freedom())?;
        self.centred(&mean, &apply(arithmetic::reverse_divide, &spread, self.gradient)?, out)
    }

    fn centred(&self, mean: &Tensor, scale: &Tensor, out: &mut TensorMut) -> Result {
        let x = self.x;
        with_real!(self.dtype, T => map!(out, CHEAP, T, [x, mean, scale] => (x - mean) * scale))
    }

    /// Multiplies the elements before each with those after it, as dividing the whole product would fail at a zero.
    fn product(&self, out: &mut TensorMut) -> Result {
        with_real!(if real_type(self.x) == DType::F32 { real_type(self.gradient) } else { DType::F64 }, T => {
            lanes::zip([self.x, self.gradient], self.axes, out, 4, &|[lane, gradient]: [&[T]; 2], results| {
                products_of_others(lane, gradient[0].cast(), results);
                Ok(())
            })
        })
    }
}

/// From both ends at once, since each product waits for the one before it.
fn products_of_others<T: Real>(lane: &[T], factor: f64, results: &mut [f64]) {
    let mut before = factor;
    let mut after = 1.0;
    let len = lane.len();
    let ends = |steps: Range<usize>| steps.map(|first| (first, len - 1 - first));
    results[len / 2] = 1.0;
    for (first, last) in ends(0..len / 2) {
        (results[first], before) = (before, before * lane[first].cast::<f64>());
        (results[last], after) = (after, after * lane[last].cast::<f64>());
    }
    for (first, last) in ends(len / 2..len) {
        (results[first], before) = (results[first] * before, before * lane[first].cast::<f64>());
        (results[last], after) = (results[last] * after, after * lane[last].cast::<f64>());
    }
}

/// The gradients of the dot product along the axes.
#[op(arity(-1, 2, 0, 0))]
fn reduce_dot_bp(call: Call, x: Tensor, y: Tensor, gradient: Tensor, along: Along) -> Outcome {
    y.expect_shape(x.shape())?;
    let (_, gradient) = along.incoming(&x, &gradient)?;
    call.produce_all([outgoing(&x, &gradient), outgoing(&y, &gradient)], |[x_gradient, y_gradient]| {
        multiply(x_gradient.dtype(), &y, &gradient, x_gradient)?;
        multiply(y_gradient.dtype(), &x, &gradient, y_gradient)
    })
}
