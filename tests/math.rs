//! The vector functions keep the error bounds that their docs state.

use nd4j_rust::dtype::{Element, Real};
use nd4j_rust::kernel::arithmetic::{Binary, fmod, power, remainder};
use nd4j_rust::simd::math;
use nd4j_rust::tensor::Tensor;

/// Every exponent, both signs, and densely where the functions bend.
fn arguments<T: Real>() -> impl Iterator<Item = T> {
    let spread = (1..60_000u64).map(|index| index.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let any = spread.map(|bits| {
        if size_of::<T>() == 4 { f32::from_bits((bits >> 32) as u32).cast() } else { f64::from_bits(bits).cast() }
    });
    let dense = (-40_000..40_000).flat_map(|index| [1e-4, 2.7e-3, 0.0187].map(|step| T::of(f64::from(index) * step)));
    let turns = (0..3000).map(|index| T::of(f64::from(index * 211) * std::f64::consts::FRAC_PI_2));
    any.chain(dense).chain(turns).chain([
        T::ZERO,
        T::LOWEST,
        T::HIGHEST,
        T::nan(),
        T::max_value(),
        T::min_positive_value(),
    ])
}

fn check<T: Real>(name: &str, function: impl Fn(T) -> T, reference: impl Fn(f64) -> f64, ulps: f64, limit: f64) {
    for x in arguments::<T>().filter(|x| x.is_nan() || x.abs() <= T::of(limit)) {
        let actual = function(x);
        let exact = reference(x.cast());
        let rounded = T::of(exact);
        if actual == rounded || actual.is_nan() && rounded.is_nan() {
            continue;
        }
        let ulp =
            rounded.abs().max(T::min_positive_value()).cast::<f64>().log2().floor().exp2() * T::epsilon().cast::<f64>();
        let error = (actual.cast::<f64>() - exact).abs() / ulp;
        assert!(error <= ulps, "{name}({x:?}) = {actual:?}, which is {error} ULP from {exact:?}");
    }
}

macro_rules! accuracy {
    ($($name:ident: $ulps:literal, $reference:expr $(, up to $limit:expr)?;)+) => {$(
        #[test]
        fn $name() {
            let limit = [$($limit,)? f64::INFINITY][0];
            check::<f32>(stringify!($name), math::$name, $reference, $ulps, limit);
            check::<f64>(stringify!($name), math::$name, $reference, $ulps, limit);
        }
    )+};
}

accuracy! {
    exp: 2.0, f64::exp;
    exp_m1: 2.0, f64::exp_m1;
    ln: 2.0, f64::ln;
    ln_1p: 2.0, f64::ln_1p;
    tanh: 3.0, f64::tanh;
    sigmoid: 3.0, |x| if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) };
    sinh: 3.0, f64::sinh;
    cosh: 2.0, f64::cosh;
    asinh: 3.0, libm::asinh;
    acosh: 3.0, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) };
    atanh: 3.0, libm::atanh;
    erf: 2.0, libm::erf;
    erfc: 5.0, libm::erfc;
    sin: 3.0, f64::sin, up to math::REDUCIBLE;
    cos: 3.0, f64::cos, up to math::REDUCIBLE;
    tan: 5.0, f64::tan, up to math::REDUCIBLE;
    asin: 4.0, f64::asin;
    acos: 4.0, f64::acos;
    atan: 2.0, f64::atan;
    softplus: 3.0, |x| if x < 0.0 { x.exp().ln_1p() } else { x + (-x).exp().ln_1p() };
}

#[test]
fn atan2() {
    for run in [0.0, -0.0, -0.75, 1e-30, f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
        let reference = |rise: f64| rise.atan2(run.into());
        check::<f32>("atan2", |rise| math::atan2(rise, run), reference, 3.0, f64::INFINITY);
        check::<f64>("atan2", |rise| math::atan2(rise, run.into()), reference, 3.0, f64::INFINITY);
    }
}

#[test]
fn power_of_a_positive_number() {
    for exponent in [-40.3, -1.5, 1e-3, 0.5, 3.0, 97.0, 1e7f32] {
        let function = |x: f32| if x.is_finite() { math::power(x.abs(), exponent) } else { f32::NAN };
        let reference = |x: f64| if x.is_finite() { x.abs().powf(exponent.into()) } else { f64::NAN };
        check::<f32>("power", function, reference, 1.0, f64::INFINITY);
    }
}

/// Every pair of some ordinary and some extreme values.
fn check_pairs(function: Binary, reference: fn(f64, f64) -> f64) {
    let sizes = [0.0, 1e-45, 1e-20, 0.1, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 7.5, 41.0, 12_345.67, 2e7, 1e30, f32::INFINITY];
    let values: Vec<f32> = sizes.into_iter().flat_map(|size| [size, -size]).chain([f32::NAN]).collect();
    let y = Tensor::of_slice(&values, &[values.len()]).unwrap();
    let x = y.expand(1).broadcast(&[values.len(); 2]).unwrap();
    let results = Tensor::build(&x.spec(), |out| function(f32::DTYPE, &x, &y, out)).unwrap();
    for (index, actual) in results.values::<f32>().unwrap().iter().enumerate() {
        let x = values[index / values.len()];
        let y = values[index % values.len()];
        let expected = reference(x.into(), y.into()) as f32;
        assert!(actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan(), "{x} {y}: {actual}");
    }
}

#[test]
fn single_powers_and_remainders_are_rounded_from_the_exact_ones() {
    check_pairs(power, f64::powf);
    check_pairs(fmod, |x, y| x % y);
    check_pairs(remainder, libm::remainder);
}

#[test]
fn the_normal_distribution_is_within_an_epsilon_of_1() {
    use nd4j_rust::simd::math::normal_cdf;
    for x in (-80_000..=80_000).map(|step| step as f32 / 10_000.0).chain([f32::MIN, f32::MAX]) {
        let exact = 0.5 * libm::erfc(-f64::from(x) / std::f64::consts::SQRT_2);
        assert!((f64::from(normal_cdf(x)) - exact).abs() <= f32::EPSILON.into(), "at {x}");
        assert!((normal_cdf(f64::from(x)) - exact).abs() <= f64::EPSILON, "at {x}");
    }
}
