//! The arguments that reductions share.

use crate::dtype::Class;
use crate::kernel::partial;
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

/// The axes, from an input or else the integer arguments, and two flags, from the boolean or else the float arguments.
pub struct Along<'a> {
    array: Option<Ints>,
    integers: &'a [i64],
    pub keep_axes: bool,
    pub bias_corrected: bool,
}

impl<'a> Argument<'a> for Along<'a> {
    const KIND: &'static str = "axes";
    const BY_VALUE: bool = true;

    fn take(arguments: &mut Arguments<'a>, _: &'static str, _: Class) -> Result<Option<Self>> {
        let (array, integers) = (arguments.next("axes")?, arguments.next("axes")?);
        let (booleans, floats): (&[bool], &[f64]) = (arguments.next("flags")?, arguments.next("flags")?);
        let flag = |index: usize| match booleans {
            [] => floats.get(index).is_some_and(|&flag| flag != 0.0),
            _ => booleans.get(index) == Some(&true),
        };
        Ok(Some(Self { array, integers, keep_axes: flag(0), bias_corrected: flag(1) }))
    }
}

impl Along<'_> {
    fn given(&self) -> &[i64] {
        self.array.as_deref().filter(|array| !array.is_empty()).unwrap_or(self.integers)
    }

    pub fn names_axes(&self) -> bool {
        !self.given().is_empty() && self.given() != [i64::from(i32::MAX)]
    }

    pub fn axes(&self, x: &Tensor) -> Result<Axes> {
        layout::axes("axes", self.given(), x.rank())
    }

    /// The axes, and the result of reducing them.
    pub fn plan(&self, dtype: DType, x: &Tensor) -> Result<(Axes, Spec)> {
        let axes = self.axes(x)?;
        let spec = Spec::new(dtype, &layout::reduced(x.shape(), &axes, self.keep_axes));
        Ok((axes, spec))
    }

    /// The axes, and the gradient that comes back with size 1 on them.
    pub fn incoming<'a>(&self, x: &Tensor, gradient: &Tensor<'a>) -> Result<(Axes, Tensor<'a>)> {
        let axes = self.axes(x)?;
        let gradient = partial::incoming(gradient, &layout::reduced(x.shape(), &axes, true))?;
        Ok((axes, gradient))
    }
}

/// Stores a reduction's result, whose reduced axes the output may lack.
pub fn store(result: &Tensor, out: &mut TensorMut) -> Result {
    out.assign(&result.reshape(out.shape())?)
}
