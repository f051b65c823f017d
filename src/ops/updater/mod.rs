//! The steps of optimisers, each one fused pass.
//!
//! An updater takes the gradient and its state, and gives the update, which is to be subtracted, and the new state.

mod adam;
mod descent;

use crate::dtype::Class;
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

/// An updater's rates and decays: its remaining inputs, or else its float arguments.
struct Settings<const N: usize>([f64; N]);

impl<'a, const N: usize> Argument<'a> for Settings<N> {
    const KIND: &'static str = "float arguments";
    const BY_VALUE: bool = true;

    fn take(arguments: &mut Arguments<'a>, name: &'static str, _: Class) -> Result<Option<Self>> {
        let values: smallvec::SmallVec<[f64; 5]> = match arguments.next::<Option<Vec<Tensor>>>(name)? {
            Some(arrays) => arrays.iter().take(N + 1).map(Tensor::item).collect::<Result<_>>()?,
            None => arguments.next::<&[f64]>(name)?.iter().take(N + 1).copied().collect(),
        };
        let settings = values[..].try_into().map_err(|_| mismatch!(name, "{N} float arguments or more inputs", values));
        Ok(Some(Self(settings?)))
    }
}

/// Plans an output like each of `arrays`, which share a shape.
fn step<const N: usize>(call: Call, arrays: [&Tensor; N], pass: impl FnOnce([&mut TensorMut; N]) -> Result) -> Outcome {
    arrays.iter().try_for_each(|state| state.expect_shape(arrays[0].shape()))?;
    call.elementwise_all(arrays.map(|array| array.spec()), |outputs| pass(outputs.each_mut()))
}

/// `fused!(call, [gradient, state], [rate] => [update, new_state])` runs an updater. In the expression, the names of
/// the arrays stand for their elements, and those of the settings have the same type.
macro_rules! fused {
    ($call:ident, [$gradient:ident $(, $state:ident)+], [$($setting:ident),+] => $body:expr) => {
        super::step($call, [&$gradient $(, &$state)+], |outputs| with_real!($gradient.dtype(), T => {
            $(let $setting = T::of($setting);)+
            crate::kernel::map::updating_all::<T, _>(
                [&$gradient $(, &$state)+],
                outputs,
                crate::kernel::map::COSTLY / 2,
                #[inline(always)]
                move |[$gradient $(, $state)+]| $body,
            )
        }))
    };
}

use fused;
