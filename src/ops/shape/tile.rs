//! Repeating whole arrays.

use crate::ops::prelude::*;

/// Repeats the array along each axis. The counts are the integer arguments or a second input.
#[op(arity(1, 1, -2, 0))]
fn tile(call: Call, #[any] x: Tensor, counts_array: Option<Ints>, counts: &[i64]) -> Outcome {
    let rank = x.rank();
    let counts = layout::sizes("counts", counts_array.as_deref().filter(|_| counts.len() != rank).unwrap_or(counts))?;
    ensure!(counts.len() == rank, "counts", "one for each of {rank} axes", counts);
    let pairs = || counts.iter().zip(x.shape());
    let shape: Shape = pairs().map(|(&count, &size)| count.saturating_mul(size)).collect();
    call.produce(x.spec().with_shape(&shape), |out| {
        let split: Shape = pairs().flat_map(|(&count, &size)| [count, size]).collect();
        let once: Shape = pairs().flat_map(|(_, &size)| [1, size]).collect();
        out.reshaped(&split, |out| out.assign(&x.reshape(&once)?))
    })
}
