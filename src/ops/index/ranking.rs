//! The largest or smallest elements along the last axis. NaN ranks last, and equal elements by their position.

use super::keys::keys;
use crate::kernel::map::COSTLY;
use crate::kernel::random::tabulate;
use crate::kernel::take::take;
use crate::ops::prelude::*;
use crate::{memory, parallel};

/// An element's key and its row-major position.
type Entry = (u64, usize);

fn lane_len(x: &Tensor) -> Result<usize> {
    x.expect_min_rank(1)?;
    Ok(x.shape()[x.rank() - 1])
}

/// Fills `out` with as many elements from each lane of `x`, and returns their row-major positions in `x`. `arrange`
/// moves the wanted entries of a lane to its front.
fn pick(
    x: &Tensor,
    descending: bool,
    out: &mut TensorMut,
    arrange: &(dyn Fn(&mut [Entry]) + Sync),
) -> Result<Vec<usize>> {
    let (keys, len) = (keys(x, descending)?, lane_len(x)?);
    let count = out.len() / (x.len() / len);
    let mut positions = memory::collect(std::iter::repeat_n(0, out.len()))?;
    parallel::row_runs(&mut positions, count, x.len() * COSTLY, &|first, run| {
        let mut entries = Vec::new();
        memory::reserve(&mut entries, len)?;
        for (lane, picked) in (first..).zip(run.chunks_mut(count)) {
            entries.clear();
            entries.extend(keys[lane * len..][..len].iter().copied().zip(lane * len..));
            arrange(&mut entries);
            picked.iter_mut().zip(&entries).for_each(|(position, entry)| *position = entry.1);
        }
        Ok(())
    })?;
    out.reshaped(&[positions.len()], |out| take(&x.flatten()?, 0, &positions, out))?;
    Ok(positions)
}

/// The k largest elements along the last axis, and their indices: from the largest down, or in their own order if
/// the flag is false. k is a second input or an integer argument; two integer arguments are the flag and k.
#[op(arity(1, 2, -1, 0))]
fn top_k(
    call: Call,
    #[numeric] x: Tensor,
    #[input] k_array: Option<i64>,
    arguments: &[i64],
    sorted: Option<bool>,
) -> Outcome {
    let (k, flag) = match *arguments {
        [] => (1, true),
        [flag @ (0 | 1), k] => (k, flag == 1),
        [k, ..] => (k, true),
    };
    let (k, sorted, len) = (k_array.unwrap_or(k), sorted.unwrap_or(flag), lane_len(&x)?);
    ensure!((0..=len as i64).contains(&k), "k", "one in 0..={len}", k);
    let k = k as usize;
    let shape = [&x.shape()[..x.rank() - 1], &[k]].concat();
    call.produce_all([Spec::new(x.dtype(), &shape), Spec::new(DType::I64, &shape)], |[values, indices]| {
        let positions = pick(&x, true, values, &|entries| {
            entries.select_nth_unstable(k - 1);
            if !sorted {
                entries[..k].iter_mut().for_each(|entry| entry.0 = 0);
            }
            entries[..k].sort_unstable();
        })?;
        tabulate(indices, 1, |number| (positions[number] % len) as i64)
    })
}

/// Element n of each lane along the last axis, were it sorted upwards, or downwards if the flag is set.
#[op(arity(2, 1, 0, 0))]
fn nth_element(
    call: Call,
    x: Tensor,
    #[input] n: usize,
    #[flag]
    #[default(false)]
    descending: bool,
) -> Outcome {
    let len = lane_len(&x)?;
    ensure!(n < len, "n", "one in 0..{len}", n);
    call.produce(Spec::new(x.dtype(), &x.shape()[..x.rank() - 1]), |out| {
        pick(&x, descending, out, &|entries| entries[0] = *entries.select_nth_unstable(n).1).map(drop)
    })
}

/// Whether each row's target class has a finite prediction that fewer than k others exceed.
#[op(arity(2, 1, 1, 0), in_place)]
fn in_top_k(call: Call, #[real] predictions: Tensor, #[integer] targets: Tensor, k: usize) -> Outcome {
    let [rows, classes] = predictions.sizes()?;
    targets.expect_shape(&[rows])?;
    call.produce(Spec::new(DType::Bool, &[rows]), |out| {
        let targets = targets.integers()?;
        with_real!(predictions.dtype(), T => {
            let predictions = predictions.values::<T>()?;
            tabulate(out, classes, |row| {
                let scores = &predictions[row * classes..][..classes];
                let own = scores.get(targets[row] as usize).filter(|own| own.is_finite());
                Bool::new(own.is_some_and(|own| scores.iter().filter(|&score| score > own).count() < k))
            })
        })
    })
}
