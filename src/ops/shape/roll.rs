//! Rotating elements.

use crate::ops::prelude::*;

/// Moves the elements towards higher indices, and those that fall off the end to the start. The shifts and axes are
/// two more inputs, or the integer arguments; without axes, the array is rolled as if it were flat.
#[op(arity(1, 1, 0, 0), in_place)]
fn roll(call: Call, #[any] x: Tensor, shifts: Option<Ints>, axes: Option<Ints>, shift_and_axes: &[i64]) -> Outcome {
    let (shifts, axes) = match &shifts {
        Some(shifts) => (&shifts[..], axes.as_deref()),
        None => {
            ensure!(!shift_and_axes.is_empty(), "shifts", "a second input or an integer argument", Nothing);
            let (shift, axes) = shift_and_axes.split_at(1);
            (shift, Some(axes).filter(|axes| !axes.is_empty()))
        }
    };
    let Some(axes) = axes else {
        let shift = shifts.iter().fold(0, |total, &shift| add_shift(total, shift, x.len()));
        return call.produce(x.spec(), |out| out.reshaped(&[x.len()], |out| rotate(&x.flatten()?, &[shift], out)));
    };

    let count = axes.len();
    ensure!(shifts.len() == count || shifts.len() == 1, "shifts", "one, or one for each of {count} axes", shifts.len());
    let mut totals = Shape::from_elem(0, x.rank());
    for (&axis, &shift) in axes.iter().zip(shifts.iter().cycle()) {
        let axis = x.axis("axes", axis)?;
        totals[axis] = add_shift(totals[axis], shift, x.shape()[axis]);
    }
    call.produce(x.spec(), |out| rotate(&x, &totals, out))
}

fn add_shift(total: usize, shift: i64, size: usize) -> usize {
    let size = size.max(1);
    (total + shift.rem_euclid(size as i64) as usize) % size
}

/// Each shifted axis falls into two blocks that change places. `shifts` is for the first axes.
fn rotate(x: &Tensor, shifts: &[usize], out: &mut TensorMut) -> Result {
    let Some(axis) = shifts.iter().rposition(|&shift| shift != 0) else { return out.assign(x) };
    let size = x.shape()[axis];
    let shift = shifts[axis];
    let others = &shifts[..axis];
    rotate(&x.narrow(axis, 0..size - shift), others, &mut out.narrow(axis, shift..size))?;
    rotate(&x.narrow(axis, size - shift..size), others, &mut out.narrow(axis, 0..shift))
}
