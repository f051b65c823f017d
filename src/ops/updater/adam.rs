//! Adam.

use crate::kernel::map::{self, COSTLY};
use crate::ops::prelude::*;

/// Adam's update, and its new averages of the squared gradient and of the gradient. The rate, both decays and
/// epsilon are float arguments, or four more inputs.
#[op(arity(3, 3, 0, 0), in_place)]
fn adam_updater(
    call: Call,
    #[real] gradient: Tensor,
    #[real] squares: Tensor,
    #[real] momentum: Tensor,
    settings_arrays: Option<Vec<Tensor>>,
    settings: &[f64],
    #[default(0)] iteration: usize,
) -> Outcome {
    let [rate, decay1, decay2, epsilon] = hyperparameters(settings_arrays, settings)?;
    [&squares, &momentum].iter().try_for_each(|state| state.expect_shape(gradient.shape()))?;
    let steps = iteration as f64 + 1.0;
    let step_size = rate * (1.0 - decay2.powf(steps)).sqrt() / (1.0 - decay1.powf(steps));
    let step_size = if step_size.is_finite() && step_size != 0.0 { step_size } else { epsilon };
    call.elementwise_all([gradient.spec(), squares.spec(), momentum.spec()], |outputs| {
        with_real!(gradient.dtype(), T => {
            let [step_size, decay1, decay2, epsilon] = [step_size, decay1, decay2, epsilon].map(T::of);
            map::many([&gradient, &squares, &momentum], outputs.each_mut(), COSTLY / 2, move |[gradient, squares, momentum]: [T; 3]| {
                let momentum = decay1 * momentum + gradient * (1.0 - decay1);
                let squares = decay2 * squares + gradient * gradient * (1.0 - decay2);
                [momentum * step_size / (squares.sqrt() + epsilon), squares, momentum]
            })
        })
    })
}

fn hyperparameters<const N: usize>(arrays: Option<Vec<Tensor>>, floats: &[f64]) -> Result<[f64; N]> {
    let values = match arrays {
        Some(arrays) => arrays.iter().take(N + 1).map(Tensor::item).collect::<Result<_>>()?,
        None => floats.to_vec(),
    };
    values.try_into().map_err(|values| mismatch!("settings", "{N} float arguments or more inputs", values))
}
