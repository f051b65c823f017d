//! Operations on the bits of integers.

use super::{pair_ops, same_type};
use crate::dtype::{Integer, with_integer};
use crate::ops::prelude::*;

pair_ops! {
    same_type(#[integer] x, #[integer] y),
    /// `x & y`
    bitwise_and => |dtype, x, y, out| with_integer!(dtype, T => map!(out, CHEAP, T, [x, y] => x & y));
    /// `x | y`
    bitwise_or => |dtype, x, y, out| with_integer!(dtype, T => map!(out, CHEAP, T, [x, y] => x | y));
    /// `x ^ y`
    bitwise_xor => xor;
    /// `x << y`, with `y` limited to the bits that the type has.
    shift_bits => |dtype, x, y, out| with_integer!(dtype, T => shift::<T>(x, y, out, |x, by| x << by));
    /// `x >> y`, which keeps the sign, with `y` limited to the bits that the type has.
    rshift_bits => |dtype, x, y, out| with_integer!(dtype, T => shift::<T>(x, y, out, |x, by| x >> by));
    /// Rotates the bits of `x` to the left by `y` places.
    cyclic_shift_bits => |_, x, y, out| rotate(x, y, 1, out);
    /// Rotates the bits of `x` to the right by `y` places.
    cyclic_rshift_bits => |_, x, y, out| rotate(x, y, -1, out);
}

fn xor(dtype: DType, x: &Tensor, y: &Tensor, out: &mut TensorMut) -> Result {
    with_integer!(dtype, T => map!(out, CHEAP, T, [x, y] => x ^ y))
}

fn highest_bit(x: &Tensor) -> u64 {
    8 * x.dtype().width() as u64 - 1
}

fn shift<T: Integer>(x: &Tensor, y: &Tensor, out: &mut TensorMut, by: impl Fn(T, usize) -> T + Copy + Sync) -> Result {
    let highest = T::from_u64(highest_bit(x));
    map!(out, CHEAP, T, [x, y] => by(x, highest.smaller(T::ZERO.larger(y)).cast::<u32>() as usize))
}

fn rotate(x: &Tensor, y: &Tensor, direction: i64, out: &mut TensorMut) -> Result {
    let highest = highest_bit(x);
    let unused_bits = 63 - highest_bit(x);
    let signed = !x.dtype().is_unsigned();
    let x = x.bits();
    map!(out, CHEAP, u64, [x, y] => {
        let left = y.wrapping_mul(direction as u64) & highest;
        let rotated = (x << left | x >> (left.wrapping_neg() & highest)) << unused_bits;
        if signed { rotated as i64 >> unused_bits } else { (rotated >> unused_bits) as i64 }
    })
}

/// Flips every bit of each input.
#[op(arity(-1, -1, 0, 0), in_place)]
fn toggle_bits(call: Call, #[integer] arrays: Vec<Tensor>) -> Outcome {
    call.produce_many(&crate::memory::collect(arrays.iter().map(|x| x.spec()))?, |outputs| {
        let ones = Tensor::scalar(-1)?;
        arrays.iter().zip(outputs).try_for_each(|(x, out)| xor(x.dtype(), x, &ones, out))
    })
}
