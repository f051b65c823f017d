//! The ops that a plan puts in the place of a quantised model's parts.

use super::fused::FinishForm;
use crate::dtype::Element;
use crate::kernel::finish::Finish;
use crate::kernel::matmul::product_shape;
use crate::kernel::quantised::{self, Correction};
use crate::ops::prelude::*;

fn expect_bytes(name: &'static str, dtype: DType) -> Result {
    ensure!(matches!(dtype, DType::I8 | DType::U8), name, "INT8 or UINT8", dtype);
    Ok(())
}

/// A scale or a zero point, which is given by itself, or as its `place` in the result of [`calibrate`].
fn parameter<T: Element>(array: &Tensor, place: usize) -> Result<T> {
    if array.len() == 1 { array.item() } else { Ok(array.values()?[place]) }
}

const SCALE: usize = 0;
const ZERO_POINT: usize = 1;

fn expect_parameter(array: &Tensor) -> Result {
    ensure!(matches!(array.len(), 1 | 2), array.name(), "a number, or a scale and a zero point", array);
    Ok(())
}

/// The scale and the zero point that spread UINT8 over the range of `x` and 0.
#[op(table = Internal)]
fn calibrate(call: Call, x: Tensor) -> Outcome {
    x.expect_dtype(DType::F32)?;
    call.step([&x], Spec::new(DType::F32, &[2]), |[x], out| {
        out.assign(&Tensor::of_slice(&quantised::calibrate(&x.values()?), &[2])?)
    })
}

/// `clamp(rint(x / scale) + zero_point)`, as bytes of the type with this code.
#[op(table = Internal)]
fn quantise(call: Call, x: Tensor, scale: Tensor, zero_point: Tensor, range: [f64; 2], code: i64) -> Outcome {
    let dtype = DType::from_code(code)?;
    expect_bytes("code", dtype)?;
    x.expect_dtype(DType::F32)?;
    [&scale, &zero_point].into_iter().try_for_each(expect_parameter)?;
    let least = if dtype == DType::I8 { -128.0 } else { 0.0 };
    ensure!(range.iter().all(|end| (least..=least + 255.0).contains(end)), "range", "within the type", range);
    call.step([&x, &scale, &zero_point], x.spec().with_dtype(dtype), move |[x, scale, zero_point], out| {
        quantised::quantise(
            x,
            parameter(scale, SCALE)?,
            parameter(zero_point, ZERO_POINT)?,
            range.map(|end| end as f32),
            out,
        )
    })
}

/// `dense` for bytes, with a FLOAT result. The last inputs are the zero point and the scale of `x`, and then for each
/// column the weights' zero point, their sum less that, and the scale.
#[op(table = Internal, packs)]
fn quantised_dense(call: Call, x: Tensor, weights: Tensor, finish: Finish, corrections: Vec<Tensor>) -> Outcome {
    let [depth, columns] = weights.sizes()?;
    x.expect_min_rank(2)?;
    for operand in [&x, &weights] {
        expect_bytes(operand.name(), operand.dtype())?;
        ensure!(!operand.is_empty(), operand.name(), "an array with elements", operand);
    }
    let shape = product_shape(&x, &weights)?;
    ensure!(corrections.len() == 5, "corrections", "5 arrays", corrections.len());
    corrections[..2].iter().try_for_each(expect_parameter)?;
    corrections[2..].iter().chain(&finish.bias).try_for_each(|by_column| by_column.expect_len(columns))?;
    finish.residual.iter().try_for_each(|residual| residual.expect_shape(&shape))?;
    let form = FinishForm::of(&finish);
    let arrays = [&x, &weights].into_iter().chain(&corrections);
    let operands: Vec<_> = arrays.chain(&finish.bias).chain(&finish.residual).collect();
    call.step_many(&operands, &[Spec::new(DType::F32, &shape)], move |operands, outputs| {
        let correction = Correction {
            x_zero: parameter(operands[2], ZERO_POINT)?,
            x_scale: parameter(operands[3], SCALE)?,
            weight_zeros: &operands[4].values()?,
            weight_sums: &operands[5].values()?,
            scales: &operands[6].values()?,
        };
        let rows = outputs[0].len() / columns;
        let x = operands[0].reshape(&[rows, depth])?;
        let finish = form.with(&operands[7..]);
        outputs[0]
            .reshaped(&[rows, columns], |out| quantised::dense_layer([&x, operands[1]], &correction, &finish, out))
    })
}
