//! Comparisons, logic and choosing.

use super::{binary_step, pair_ops, same_type, unary_step};
use crate::kernel::arithmetic::{self, Binary, broadcast_spec};
use crate::kernel::unary;
use crate::ops::prelude::*;
use crate::simd::vectorize;

fn each(call: Call, x: &Tensor, y: &Tensor, test: Binary) -> Outcome {
    binary_step(call, [x, y], broadcast_spec(DType::Bool, x, y)?, x.dtype().common(y.dtype()), test)
}

fn alike(call: Call, x: &Tensor, y: &Tensor, test: Binary) -> Outcome {
    y.expect_dtype(x.dtype())?;
    each(call, x, y, test)
}

fn first(call: Call, x: &Tensor, y: &Tensor, test: Binary) -> Outcome {
    each(call, &first_element(x)?, &first_element(y)?, test)
}

fn first_element<'a>(x: &Tensor<'a>) -> Result<Tensor<'a>> {
    ensure!(!x.is_empty(), x.name(), "an element", x);
    Ok(x.sub_array(x.rank(), 0))
}

pair_ops! {
    alike(x, y),
    /// `x == y`
    equals(aliases("equal")) => arithmetic::equal;
    /// `x != y`
    not_equals => arithmetic::not_equal;
    /// `x > y`
    greater => arithmetic::greater;
    /// `x >= y`
    greater_equal => arithmetic::greater_equal;
    /// `x < y`
    less => arithmetic::less;
    /// `x <= y`
    less_equal => arithmetic::less_equal;
}

pair_ops! {
    first(x, y),
    /// `x == y`, for the first element of each.
    eq_scalar(in_place, aliases("Equals")) => arithmetic::equal;
    /// `x != y`, for the first element of each.
    neq_scalar(in_place, aliases("NotEquals", "notequals")) => arithmetic::not_equal;
    /// `x > y`, for the first element of each.
    gt_scalar(in_place) => arithmetic::greater;
    /// `x >= y`, for the first element of each.
    gte_scalar(in_place, aliases("GreaterOrEquals", "greaterOrEquals")) => arithmetic::greater_equal;
    /// `x < y`, for the first element of each.
    lt_scalar(in_place) => arithmetic::less;
    /// `x <= y`, for the first element of each.
    lte_scalar(in_place, aliases("LessOrEquals", "lessorequals")) => arithmetic::less_equal;
}

pair_ops! {
    same_type(x, y),
    /// Whether neither `x` nor `y` is 0, in the type of `x`.
    boolean_and => arithmetic::and;
    /// Whether `x` or `y` is not 0, in the type of `x`.
    boolean_or => arithmetic::or;
    /// Whether exactly one of `x` and `y` is not 0, in the type of `x`.
    boolean_xor => arithmetic::xor;
}

/// Whether `x` is false.
#[op(arity(1, 1, 0, 0), in_place)]
fn boolean_not(call: Call, #[boolean] x: Tensor) -> Outcome {
    unary_step(call, &x, x.dtype(), unary::not)
}

/// `x` where the condition holds, and `y` elsewhere. There is one condition, one for each element, or one for each
/// index of the first axis.
#[op(arity(3, 1, 0, 0))]
fn select(call: Call, #[boolean] condition: Tensor, #[any] x: Tensor, #[any] y: Tensor) -> Outcome {
    y.expect_shape(x.shape())?;
    if [x.dtype(), y.dtype()].contains(&DType::Utf8) {
        y.expect_dtype(x.dtype())?;
    }
    let condition = if condition.shape() == x.shape() || condition.len() == 1 {
        condition.squeeze_single()?
    } else {
        let fits = x.shape().first() == Some(&condition.len());
        ensure!(fits, "condition", "the shape of {x:?}, or an element for each index of its first axis", condition);
        condition.reshape(&layout::reduced(x.shape(), &(1..x.rank()).collect::<Axes>(), true))?
    };
    call.step([&condition, &x, &y], x.spec(), |[condition, x, y], out| {
        let dtype = x.dtype();
        let y = y.cast(x.dtype())?.bits();
        let x = x.bits();
        with_bits!(dtype, T => map!(&mut out.bits(), CHEAP, T, [condition, x, y] => if condition == 0 { y } else { x }))
    })
}

/// Packs `x > threshold` into bytes along the last axis, highest bit first. Booleans are packed as they are.
#[op(arity(2, 1, 0, 0))]
fn compare_and_bitpack(call: Call, x: Tensor, threshold: Tensor) -> Outcome {
    let mut shape = Shape::from_slice(x.shape());
    let threshold = first_element(&threshold)?;
    match shape.last_mut() {
        Some(size) if *size % 8 == 0 => *size /= 8,
        _ => return Err(mismatch!("x", "a last axis whose size is a multiple of 8", x)),
    }
    call.produce(Spec::new(DType::U8, &shape), |out| {
        let above = |out: &mut TensorMut| arithmetic::greater(x.dtype(), &x, &threshold.cast(x.dtype())?, out);
        let bits = match x.dtype() {
            DType::Bool => x.values::<Bool>()?,
            _ => Tensor::build(&Spec::new(DType::Bool, x.shape()), above)?.values()?,
        };
        out.write(|bytes: &mut [u8]| {
            const LOW_BITS: u64 = 0x7F7F_7F7F_7F7F_7F7F;
            vectorize!(for (byte, &bits) in bytes.iter_mut().zip(bits.as_chunks::<8>().0) {
                // Makes each true byte 1, and lets one product gather those bits in its highest byte.
                let word = u64::from_le_bytes(bytemuck::cast(bits));
                let ones = ((((word & LOW_BITS) + LOW_BITS) | word) & !LOW_BITS) >> 7;
                *byte = (ones.wrapping_mul(0x8040_2010_0804_0201) >> 56) as u8;
            });
            Ok(())
        })
    })
}
