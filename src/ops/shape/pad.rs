//! Borders around an array.

use smallvec::SmallVec;

use crate::ops::prelude::*;

/// How many elements go before and after each of the first axes.
pub type Margins = SmallVec<[[usize; 2]; 6]>;

pub enum Border<'a> {
    Constant(Tensor<'a>),
    /// A mirror image that leaves out this many elements at the edge.
    Mirror(usize),
}

/// Reads a matrix with a row for each of `count` axes.
pub fn margins(array: &Tensor, count: usize) -> Result<Margins> {
    let fits = array.shape() == [count, 2] || count <= 1 && array.len() == 2 * count;
    ensure!(fits, array.name(), "shape [{count}, 2]", array);
    let values = array.integers()?;
    ensure!(values.iter().all(|&value| value >= 0), array.name(), "sizes of 0 or more", values);
    Ok(values.chunks_exact(2).map(|pair| [pair[0] as usize, pair[1] as usize]).collect())
}

pub fn padded_shape(shape: &[usize], margins: &[[usize; 2]]) -> Shape {
    let mut shape = Shape::from_slice(shape);
    shape.iter_mut().zip(margins).for_each(|(size, [before, after])| *size = size.saturating_add(before + after));
    shape
}

/// Writes each element of `out` once: along each axis, it falls into two borders and what lies between.
pub fn write_padded(x: &Tensor, margins: &[[usize; 2]], border: &Border, out: &mut TensorMut) -> Result {
    if out.is_empty() {
        return Ok(());
    }
    let Some(axis) = margins.iter().position(|&margin| margin != [0, 0]) else { return out.assign(x) };
    let size = x.shape()[axis];
    let [before, after] = margins[axis];
    let mut others = Margins::from_slice(margins);
    others[axis] = [0, 0];
    write_padded(x, &others, border, &mut out.narrow(axis, before..before + size))?;
    for (is_after, start, len) in [(false, 0, before), (true, before + size, after)] {
        let mut side = out.narrow(axis, start..start + len);
        match border {
            _ if len == 0 => {}
            Border::Constant(value) => side.assign(value)?,
            Border::Mirror(skipped) => {
                let first = if is_after { size - 1 - skipped } else { len - 1 + skipped };
                write_padded(&x.slice(axis, first, len, -1), &others, border, &mut side)?;
            }
        }
    }
    Ok(())
}

fn give_padded(call: Call, x: &Tensor, paddings: &Tensor, border: &Border) -> Outcome {
    let margins = margins(paddings, x.rank())?;
    if let Border::Mirror(skipped) = border {
        let fits = |(margin, size): (&[usize; 2], &usize)| margin[0].max(margin[1]) <= size.saturating_sub(*skipped);
        ensure!(margins.iter().zip(x.shape()).all(fits), "paddings", "no more than {x:?} can mirror", margins);
    }
    call.produce(x.spec().with_shape(&padded_shape(x.shape(), &margins)), |out| write_padded(x, &margins, border, out))
}

/// Adds elements before and after each axis. Mode 0 adds a constant, which is a third input or a float argument, or
/// 0. Mode 1 mirrors the array without its edge, and mode 2 with it.
#[op(arity(2, 1, 1, 0))]
fn pad(
    call: Call,
    #[any] x: Tensor,
    #[numeric]
    #[values]
    paddings: Tensor,
    #[any] value_array: Option<Tensor>,
    mode: i64,
    value: Option<f64>,
) -> Outcome {
    let border = match (mode, value_array, value) {
        (0, Some(value), _) => Border::Constant(value.reshape(&[])?),
        (0, None, Some(value)) if value != 0.0 => Border::Constant(Tensor::scalar(value)?),
        (0, ..) => Border::Constant(Tensor::zero(x.dtype())?),
        (1, ..) => Border::Mirror(1),
        (2, ..) => Border::Mirror(0),
        _ => return Err(mismatch!("mode", "0 (constant), 1 (reflect) or 2 (symmetric)", mode)),
    };
    give_padded(call, &x, &paddings, &border)
}

/// Adds the array's mirror image before and after each axis, with its edge if the flag is set.
#[op(arity(2, 1, 1, 0))]
fn mirror_pad(
    call: Call,
    #[any] x: Tensor,
    #[numeric]
    #[values]
    paddings: Tensor,
    #[flag] symmetric: bool,
) -> Outcome {
    let x = if x.rank() == 0 { x.expand(0) } else { x };
    give_padded(call, &x, &paddings, &Border::Mirror(usize::from(!symmetric)))
}
