//! Where the extremes are.

use crate::kernel::statistics::{Extreme, position_of, reduced_len};
use crate::ops::prelude::*;

macro_rules! position_ops {
    ($($(#[$doc:meta])* $name:ident: $extreme:ident;)+) => {$(
        $(#[$doc])*
        #[op(arity(1, 1, -2, 0))]
        fn $name(call: Call, x: Tensor, axes_array: Option<Ints>, axes: &[i64], #[default(false)] keep_axes: bool, #[default(DType::I64)] dtype: DType) -> Outcome {
            position(call, Extreme::$extreme, &x, axes_array.as_deref().unwrap_or(axes), keep_axes, dtype)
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

fn position(call: Call, extreme: Extreme, x: &Tensor, axes: &[i64], keep_axes: bool, dtype: DType) -> Outcome {
    // nd4j-native keeps only axes that were named.
    let keep_axes = keep_axes && !axes.is_empty() && axes != [i64::from(i32::MAX)];
    let axes = layout::axes("axes", axes, x.rank())?;
    ensure!(reduced_len(x, &axes) > 0, "x", "elements along the axes {axes:?}", x);
    call.produce(Spec::new(dtype, &layout::reduced(x.shape(), &axes, keep_axes)), |out| {
        out.reshaped(&layout::reduced(x.shape(), &axes, true), |out| position_of(extreme, x, &axes, out))
    })
}
