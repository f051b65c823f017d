//! Picking elements by a condition.

use crate::kernel::condition::{self, Condition};
use crate::kernel::random::tabulate;
use crate::kernel::scatter::{Combine, scatter};
use crate::kernel::take::taken;
use crate::memory;
use crate::ops::prelude::*;

/// The distance within which `choose` takes values for equal, as in nd4j-native.
const TOLERANCE: f64 = 1e-5;

/// The row-major positions of the elements other than 0.
fn true_positions(condition: &Tensor) -> Result<Vec<usize>> {
    let values = condition.values::<Bool>()?;
    memory::collect(values.iter().enumerate().filter_map(|(position, value)| value.get().then_some(position)))
}

/// Writes the coordinate on `axis` of each row-major position in `shape`.
fn write_coordinates(positions: &[usize], shape: &[usize], axis: usize, out: &mut TensorMut) -> Result {
    let inner: usize = shape[axis + 1..].iter().product();
    tabulate(out, 8, |number| (positions[number] / inner % shape[axis]) as i64)
}

/// `x` where the condition holds and `y` elsewhere. A condition with an element for each row picks whole rows.
fn either(call: Call, condition: &Tensor, x: &Tensor, y: &Tensor) -> Outcome {
    let by_rows = condition.shape() != x.shape() && x.shape().first() == Some(&condition.len());
    let mut rows = Shape::from_elem(1, x.rank().max(1));
    rows[0] = condition.len();
    let is_row = condition.rank() == 2 && x.rank() == 2 && condition.shape()[0] == 1;
    let condition = if by_rows && !is_row { condition.reshape(&rows)? } else { condition.clone() };
    let shape = layout::broadcast("condition", &layout::broadcast("y", x.shape(), y.shape())?, condition.shape())?;
    call.elementwise(x.spec().with_shape(&shape), |out| condition::select(x.dtype(), &condition, x, y, out))
}

fn both<'a>(x: Option<Tensor<'a>>, y: Option<Tensor<'a>>) -> Result<Option<(Tensor<'a>, Tensor<'a>)>> {
    ensure!(x.is_some() == y.is_some(), "y", "an input array to go with x", Nothing);
    Ok(x.zip(y))
}

/// The coordinates of the true elements, a row for each. Given `x` and `y`, the elements or rows of `x` where the
/// condition holds, and those of `y` elsewhere.
#[op(name = "Where", arity(1, 1, 0, 0))]
fn where_true(call: Call, #[values] condition: Tensor, x: Option<Tensor>, y: Option<Tensor>) -> Outcome {
    if let Some((x, y)) = both(x, y)? {
        return either(call, &condition, &x, &y);
    }
    let positions = true_positions(&condition)?;
    let shape = condition.shape();
    let spec = match positions.len() {
        0 => Spec::shapeless(DType::I64),
        count => Spec::new(DType::I64, &[count, shape.len()]),
    };
    call.produce(spec, |out| {
        (0..shape.len()).try_for_each(|axis| write_coordinates(&positions, shape, axis, &mut out.select(1, axis)))
    })
}

/// The coordinates of the true elements, a vector for each axis. Given `x` of the condition's shape and `y`, a copy
/// of `x` whose true places take the elements of `y` in turn, as in NumPy's `place`. Otherwise it is `Where`.
#[op(arity(-1, 1, 0, 0))]
fn where_np(call: Call, #[values] condition: Tensor, x: Option<Tensor>, y: Option<Tensor>) -> Outcome {
    let positions = true_positions(&condition)?;
    let shape = condition.shape();
    let count = positions.len();
    match both(x, y)? {
        Some((x, y)) if x.shape() != shape => either(call, &condition, &x, &y),
        Some((x, y)) => {
            let y = if y.len() == 1 { y.reshape(&[])?.broadcast(&[count])? } else { y.flatten()? };
            ensure!(y.len() >= count, "y", "one element, or one for each of {count} true places", y);
            call.produce(x.spec(), |out| {
                out.assign(&x)?;
                scatter(Combine::Assign, &positions, &y.narrow(0, 0..count), out)
            })
        }
        None if count == 0 => call.produce(Spec::shapeless(DType::I64), |_| Ok(())),
        None => call.produce_many(&vec![Spec::new(DType::I64, &[count]); shape.len()], |outputs| {
            outputs.iter_mut().enumerate().try_for_each(|(axis, out)| write_coordinates(&positions, shape, axis, out))
        }),
    }
}

/// The elements that meet a `Condition`, and their count. They are compared with a float argument, or with a second
/// input of one element or as many as they are.
#[op(arity(-1, 2, -1, -2))]
fn choose(
    call: Call,
    #[numeric]
    #[values]
    x: Tensor,
    #[numeric]
    #[values]
    other: Option<Tensor>,
    mode: i64,
    value: Option<f64>,
) -> Outcome {
    let (x, other) = match (other, value) {
        (Some(other), _) if x.len() == 1 && other.len() != 1 => (other, x),
        (Some(other), _) => (x, other),
        (None, Some(value)) => (x, Tensor::scalar(value)?),
        (None, None) => return Err(mismatch!("other", "a second input or a float argument", Nothing)),
    };
    let x = x.flatten()?;
    let against = |value| Condition::new(mode as f64, value, TOLERANCE);
    let met = Tensor::build(&Spec::new(DType::Bool, x.shape()), |met| {
        if other.len() == 1 {
            return condition::mask(&against(other.item()?)?, &x, met);
        }
        other.expect_len(x.len())?;
        let values = x.values::<f64>()?;
        let others = other.values::<f64>()?;
        met.write(|met| {
            for ((met, &value), &other) in met.iter_mut().zip(values.iter()).zip(others.iter()) {
                *met = Bool::new(against(other)?.test(x.dtype()).holds(value));
            }
            Ok(())
        })
    })?;
    let positions = true_positions(&met)?;
    call.give_many(&[taken(&x, 0, &positions)?, Tensor::scalar(positions.len() as i64)?])
}
