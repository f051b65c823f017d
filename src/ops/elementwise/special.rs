//! The gamma function and its relatives, computed in `f64` for every type.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::pair_ops;
use crate::kernel::arithmetic::broadcast_spec;
use crate::kernel::reduce::sum;
use crate::kernel::statistics::every_axis;
use crate::ops::prelude::*;

fn of_one(call: Call, x: &Tensor, function: fn(f64) -> f64) -> Outcome {
    call.elementwise(x.spec().with_dtype(x.dtype().or_real()), |out| map!(out, SLOW, f64, [x] => function(x)))
}

fn of_two(call: Call, x: &Tensor, y: &Tensor, function: fn(f64, f64) -> f64) -> Outcome {
    let spec = broadcast_spec(x.dtype().paired_with(y.dtype()).or_real(), x, y)?;
    call.elementwise(spec, |out| map!(out, SLOW, f64, [x, y] => function(x, y)))
}

/// Refuses elements outside a function's domain. NaN passes, and gives NaN.
fn expect_all(x: &Tensor, domain: &str, contains: fn(f64) -> bool) -> Result {
    let is_outside = |value: f64| !contains(value) && !value.is_nan();
    if sum!(&every_axis(x), f64, [x] => i64::from(is_outside(x)))?.item::<i64>()? == 0 {
        return Ok(());
    }
    let first = x.values::<f64>()?.iter().copied().find(|&value| is_outside(value));
    first.map_or(Ok(()), |value| Err(mismatch!(x.name(), "elements {domain}", value)))
}

/// The logarithm of the magnitude of the gamma function.
#[op(arity(1, 1, 0, 0), in_place)]
fn lgamma(call: Call, #[numeric] x: Tensor) -> Outcome {
    of_one(call, &x, libm::lgamma)
}

/// The derivative of `lgamma`.
#[op(arity(1, 1, 0, 0))]
fn digamma(call: Call, #[numeric] x: Tensor) -> Outcome {
    of_one(call, &x, |x| if (-0.85..-0.15).contains(&x) { digamma_around_root(x) } else { xsf::digamma(x) })
}

/// Here `xsf` works out a long series anew for each element, which takes microseconds.
fn digamma_around_root(x: f64) -> f64 {
    const ROOT: f64 = -0.504_083_008_264_455_4;
    static TAYLOR_SERIES: LazyLock<[f64; 10]> = LazyLock::new(|| {
        std::array::from_fn(|n| match n {
            0 => xsf::digamma(ROOT),
            _ => xsf::zeta((n + 1) as f64, ROOT) * if n % 2 == 0 { -1.0 } else { 1.0 },
        })
    });
    // Close to the root, the two terms of the reflection formula cancel.
    if (x - ROOT).abs() < 0.01 {
        TAYLOR_SERIES.iter().rfold(0.0, |sum, term| sum * (x - ROOT) + term)
    } else {
        xsf::digamma(1.0 - x) + PI * (PI * (x + 0.5)).tan()
    }
}

/// The `n`th derivative of `digamma`, or NaN if `n` is not whole.
#[op(arity(2, 1, 0, 0), aliases("PolyGamma", "polyGamma"))]
fn polygamma(
    call: Call,
    #[numeric]
    #[values]
    n: Tensor,
    #[real]
    #[values]
    x: Tensor,
) -> Outcome {
    expect_all(&n, "of 0 or more", |n| n >= 0.0)?;
    of_two(call, &n, &x, nth_digamma)
}

fn nth_digamma(n: f64, x: f64) -> f64 {
    if n.fract() == 0.0 { xsf::polygamma(n as u32, x) } else { f64::NAN }
}

/// The Hurwitz zeta function: the sum of `(q + k)^-x` over all `k` from 0.
#[op(arity(2, 1, 0, 0), aliases("Zeta"))]
fn zeta(
    call: Call,
    #[real]
    #[values]
    x: Tensor,
    #[real]
    #[values]
    q: Tensor,
) -> Outcome {
    expect_all(&x, "above 1", |x| x > 1.0)?;
    expect_all(&q, "above 0", |q| q > 0.0)?;
    of_two(call, &x, &q, xsf::zeta)
}

pair_ops! {
    of_two(#[real] a, #[real] x),
    /// The regularised lower incomplete gamma function.
    igamma => |a, x| gamma_series(a, x).unwrap_or_else(|| xsf::gammainc(a, x));
    /// The regularised upper incomplete gamma function.
    igammac => |a, x| match gamma_series(a, x) {
        Some(lower) if lower < 0.999 => 1.0 - lower,
        _ => xsf::gammaincc(a, x),
    };
}

/// `igamma` by its power series, for the moderate arguments where that is several times quicker than the library.
fn gamma_series(a: f64, x: f64) -> Option<f64> {
    ((0.01..=20.0).contains(&a) && x > 0.0 && x <= a + 8.0).then(|| {
        let mut sum = 1.0;
        let mut term = 1.0;
        let mut divisor = a;
        while term > f64::EPSILON * sum {
            divisor += 1.0;
            term *= x / divisor;
            sum += term;
        }
        (sum * (a * x.ln() - x - libm::lgamma(a + 1.0)).exp()).min(1.0)
    })
}

/// The regularised incomplete beta function.
#[op(arity(3, 1, 0, 0), aliases("BetaInc", "betaInc"))]
fn betainc(
    call: Call,
    #[real]
    #[values]
    a: Tensor,
    #[real]
    #[values]
    b: Tensor,
    #[real]
    #[values]
    x: Tensor,
) -> Outcome {
    [&a, &b].iter().try_for_each(|shape| expect_all(shape, "above 0", |shape| shape > 0.0))?;
    expect_all(&x, "from 0 to 1", |x| (0.0..=1.0).contains(&x))?;
    let spec = broadcast_spec(a.dtype(), &a, &b)?;
    let shape = layout::broadcast("x", &spec.shape, x.shape())?;
    call.elementwise(spec.with_shape(&shape), |out| map!(out, SLOW, f64, [a, b, x] => xsf::betainc(a, b, x)))
}

#[cfg(test)]
mod tests {
    use super::{gamma_series, nth_digamma};

    #[test]
    fn the_series_agrees_with_the_library() {
        for a in (0..50).map(|step| 0.01 + f64::from(step * step) / 125.0) {
            for x in (1..=40).map(|step| (a + 8.0) * f64::from(step * step) / 1601.0) {
                assert!((gamma_series(a, x).unwrap() / xsf::gammainc(a, x) - 1.0).abs() < 1e-13, "{a} {x}");
            }
        }
    }

    /// The library's series run until they converge, so odd arguments must not keep them from it.
    #[test]
    fn extreme_arguments_end_and_give_probabilities() {
        let sizes = [0.0, 5e-324, 1e-300, 1e-17, 1e-3, 0.5, 1.0 - 1e-16, 1.0, 2.0, 171.5, 1e4, 1e9, 1e18, 1e300];
        let sizes = sizes.into_iter().chain([f64::MAX, f64::INFINITY, f64::NAN]);
        let values: Vec<f64> = sizes.flat_map(|size| [size, -size]).collect();
        let plausible = |p: f64| p.is_nan() || (0.0..=1.0 + 1e-12).contains(&p);
        for &a in &values {
            std::hint::black_box(xsf::digamma(a));
            for &b in &values {
                std::hint::black_box((nth_digamma(a.abs(), b), xsf::zeta(1.0 + a.abs(), b.abs())));
                assert!(plausible(xsf::gammainc(a, b)) && plausible(xsf::gammaincc(a, b)), "{a} {b}");
                values.iter().for_each(|&x| assert!(plausible(xsf::betainc(a, b, x)), "{a} {b} {x}"));
            }
        }
    }
}
