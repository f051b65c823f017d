//! Euclidean norms, and the measures built on them, for DOUBLE values whose squares overflow or underflow.
//!
//! Each is first computed plainly, in `f64`, which is enough for every other type. Only a sub-array whose result is
//! too large or too small to trust is read again, and scaled by a power of two, which loses no digits.

use super::arithmetic::{self, apply};
use super::reduce::{reduce, sum};
use super::statistics::{self, Reduced, abs_max, finish, reduced_len};
use crate::dtype::{DType, Number};
use crate::error::Result;
use crate::layout::Slabs;
use crate::memory;
use crate::tensor::Tensor;

/// Magnitudes between this and its reciprocal can be squared and added up without loss.
const LARGE: f64 = 1e140;
/// 2^600, which brings any other magnitude close enough to that range.
const SCALE: f64 = f64::from_bits((1023 + 600) << 52);
/// What reducing a sub-array on its own costs, in elements read.
const CALL_COST: usize = 2048;

fn scale_for(magnitude: f64) -> f64 {
    if magnitude > LARGE {
        SCALE.recip()
    } else if magnitude < LARGE.recip() {
        SCALE
    } else {
        1.0
    }
}

pub fn norm(x: &Tensor, axes: &[usize]) -> Reduced {
    let plain = plain_norm(x, axes)?;
    mended(&plain, &[&plain], [x, x], axes, &|x, _| {
        let scale = finish(&abs_max(x, axes)?, scale_for)?;
        unscaled_root(&sum!(axes, f64, [x, scale] => (x * scale).powi(2))?, &scale)
    })
}

/// For two arrays of one shape.
pub fn distance(x: &Tensor, y: &Tensor, axes: &[usize]) -> Reduced {
    let plain = finish(&statistics::squared_distance(x, y, axes)?, f64::sqrt)?;
    mended(&plain, &[&plain], [x, y], axes, &|x, y| scaled_distance(x, y, axes, 1.0))
}

/// The cosine of the angle between the sub-arrays of two arrays of one shape.
pub fn cosine(x: &Tensor, y: &Tensor, axes: &[usize]) -> Reduced {
    let quotient = |dot: &Tensor, x_norm: &Tensor, y_norm: &Tensor| {
        apply(arithmetic::divide, dot, &apply(arithmetic::multiply, x_norm, y_norm)?)
    };
    let x_norm = plain_norm(x, axes)?;
    let y_norm = plain_norm(y, axes)?;
    let plain = quotient(&statistics::dot(x, y, axes)?, &x_norm, &y_norm)?;
    mended(&plain, &[&x_norm, &y_norm], [x, y], axes, &|x, y| {
        let x_scale = finish(&abs_max(x, axes)?, scale_for)?;
        let y_scale = finish(&abs_max(y, axes)?, scale_for)?;
        let norm = |x: &Tensor, scale: &Tensor| finish(&sum!(axes, f64, [x, scale] => (x * scale).powi(2))?, f64::sqrt);
        let dot = sum!(axes, f64, [x, y, x_scale, y_scale] => (x * x_scale) * (y * y_scale))?;
        quotient(&dot, &norm(x, &x_scale)?, &norm(y, &y_scale)?)
    })
}

pub fn standard_deviation(x: &Tensor, axes: &[usize], bias_corrected: bool) -> Reduced {
    mean_and_deviation(x, axes, bias_corrected).map(|[_, deviation]| deviation)
}

pub fn mean_and_deviation(x: &Tensor, axes: &[usize], bias_corrected: bool) -> Result<[Tensor<'static>; 2]> {
    let [mean, variance] = statistics::moments(x, axes, bias_corrected)?;
    let plain = finish(&variance, f64::sqrt)?;
    let len = reduced_len(x, axes);
    let divisor = (len - usize::from(bias_corrected && len > 1)) as f64;
    let deviation = mended(&plain, &[&plain], [x, &mean], axes, &|x, mean| scaled_distance(x, mean, axes, divisor))?;
    Ok([mean, deviation])
}

fn plain_norm(x: &Tensor, axes: &[usize]) -> Reduced {
    finish(&statistics::squared_norm(x, axes)?, f64::sqrt)
}

/// The root of the squared distance over `divisor`.
fn scaled_distance(x: &Tensor, y: &Tensor, axes: &[usize], divisor: f64) -> Reduced {
    let scale = finish(&reduce([x, y], axes, 0.0, |[x, y]: [f64; 2]| (x - y).abs(), f64::larger)?, scale_for)?;
    let squares = sum!(axes, f64, [x, y, scale] => ((x - y) * scale).powi(2))?;
    unscaled_root(&finish(&squares, |squares| squares / divisor)?, &scale)
}

fn unscaled_root(squares: &Tensor, scale: &Tensor) -> Reduced {
    apply(arithmetic::divide, &finish(squares, f64::sqrt)?, scale)
}

/// The `plain` results, but those of `scaled` wherever one of the `norms` is out of range. `y` broadcasts to `x`.
fn mended(
    plain: &Tensor<'static>,
    norms: &[&Tensor],
    [x, y]: [&Tensor; 2],
    axes: &[usize],
    scaled: &dyn Fn(&Tensor, &Tensor) -> Reduced,
) -> Reduced {
    let doubtful = if x.dtype() == DType::F64 && !x.is_empty() { out_of_range(norms)? } else { Vec::new() };
    if doubtful.is_empty() {
        return Ok(plain.clone());
    }
    let are_many = doubtful.len() * (CALL_COST + x.len() / plain.len()) > x.len();
    let all = are_many.then(|| scaled(x, y)?.values::<f64>()).transpose()?;
    let y = y.broadcast(x.shape())?;
    let places = Slabs::new(plain.shape(), 1);
    let one = |index: usize| {
        let mut slices = places.get(index).1;
        slices.iter_mut().enumerate().filter(|(axis, _)| axes.contains(axis)).for_each(|(axis, slice)| {
            *slice = (0..x.shape()[axis]).into();
        });
        scaled(&x.slice_axes(&slices), &y.slice_axes(&slices))?.item()
    };
    Tensor::build(&plain.spec(), |out| {
        out.assign(plain)?;
        out.update(|results: &mut [f64]| {
            for &index in &doubtful {
                results[index] = all.as_ref().map_or_else(|| one(index), |all| Ok(all[index]))?;
            }
            Ok(())
        })
    })
}

/// The row-major positions of the norms that are too large or too small to trust.
fn out_of_range(norms: &[&Tensor]) -> Result<Vec<usize>> {
    let mut positions = Vec::new();
    for norms in norms {
        for (position, _) in norms.values::<f64>()?.iter().enumerate().filter(|&(_, &norm)| scale_for(norm) != 1.0) {
            memory::reserve(&mut positions, 1)?;
            positions.push(position);
        }
    }
    Ok(positions)
}
