//! The seed of the thread's stream.

use crate::kernel::random::Generator;
use crate::ops::prelude::*;

/// The thread's seed.
#[op(arity(-2, 1, 0, 0), effect = Random)]
fn get_seed(call: Call) -> Outcome {
    let seed = call.random().get().root as i64;
    call.produce(Spec::scalar(DType::I64), |out| out.fill(seed))
}

/// Seeds the thread's stream with the integer argument, or else with the input. The output is 0.
#[op(arity(-2, 1, -2, 0), effect = Random)]
fn set_seed(call: Call, seed: Option<i64>, #[input] seed_array: Option<i64>) -> Outcome {
    let seed = seed.or(seed_array).ok_or_else(|| mismatch!("seed", "an integer argument or an input", Nothing))?;
    call.random().set(Generator::seeded(seed));
    call.produce(Spec::scalar(DType::F32), |out| out.clear())
}
