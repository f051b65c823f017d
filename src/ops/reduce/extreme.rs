//! Where the extremes are.

use super::along::Along;
use crate::kernel::statistics::{Extreme, mask_of, position_of, reduced_len};
use crate::ops::prelude::*;

macro_rules! position_ops {
    ($($(#[$doc:meta])* $name:ident: $extreme:ident;)+) => {$(
        $(#[$doc])*
        #[op(arity(1, 1, -2, 0))]
        fn $name(call: Call, x: Tensor, along: Along, #[default(DType::I64)] dtype: DType) -> Outcome {
            position(call, Extreme::$extreme, &x, along, dtype)
        }
    )+};
}

position_ops! {
    /// The position of the first largest element along the axes.
    argmax: Max;
    /// The position of the first smallest element along the axes.
    argmin: Min;
    /// The position of the first largest magnitude along the axes.
    argamax: AbsMax;
    /// The position of the first smallest magnitude along the axes.
    argamin: AbsMin;
}

fn position(call: Call, extreme: Extreme, x: &Tensor, mut along: Along, dtype: DType) -> Outcome {
    ensure!(dtype.is_numeric(), "dtype", "a numeric type", dtype);
    // nd4j-native keeps only axes that were named.
    along.keep_axes &= along.names_axes();
    let (axes, spec) = along.plan(dtype, x)?;
    ensure!(reduced_len(x, &axes) > 0 || spec.is_empty(), "x", "elements along the axes {axes:?}", x);
    call.produce(spec, |out| {
        out.reshaped(&layout::reduced(x.shape(), &axes, true), |out| position_of(extreme, x, &axes, out))
    })
}

/// 1 at the first largest element along the axes, and 0 elsewhere.
#[op(arity(1, 1, -2, 0), in_place, aliases("IsMax"))]
fn ismax(call: Call, x: Tensor, along: Along) -> Outcome {
    let axes = along.axes(&x)?;
    call.converting().elementwise(x.spec(), |out| out.assign(&mask_of(Extreme::Max, &x, &axes)?))
}
