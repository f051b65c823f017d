//! Running sums and products. The axes are an input or follow the flags; without any, the run is over all elements.

use super::along::Along;
use crate::dtype::Class;
use crate::kernel::lanes;
use crate::kernel::partial::{incoming, outgoing};
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

#[derive(Clone, Copy)]
struct Direction {
    /// Whether a result leaves out its own element.
    exclusive: bool,
    reverse: bool,
}

impl<'a> Argument<'a> for Direction {
    const KIND: &'static str = "two integer arguments";

    fn take(arguments: &mut Arguments<'a>, name: &'static str, _: Class) -> Result<Option<Self>> {
        let [exclusive, reverse] = arguments.next::<[i64; 2]>(name)?.map(|flag| flag != 0);
        Ok(Some(Self { exclusive, reverse }))
    }
}

impl Direction {
    fn opposite(self) -> Self {
        Self { reverse: !self.reverse, ..self }
    }

    fn visit<I: DoubleEndedIterator>(self, items: I, step: impl FnMut(I::Item)) {
        if self.reverse { items.rev().for_each(step) } else { items.for_each(step) }
    }

    fn scan<T: Number>(
        self,
        lane: &[T],
        results: &mut [T],
        start: T::Wide,
        combine: impl Fn(T::Wide, T::Wide) -> T::Wide,
    ) {
        let mut total = start;
        self.visit(lane.iter().zip(results), |(&value, result)| {
            let before = total;
            total = combine(total, value.cast());
            *result = if self.exclusive { before } else { total }.cast();
        });
    }

    fn sums(self, dtype: DType, x: &Tensor, axes: &[usize], out: &mut TensorMut) -> Result {
        with_number!(dtype, T => lanes::map(x, axes, out, 2, &|lane: &[T], sums: &mut [T]| {
            self.scan(lane, sums, Number::ZERO, Number::plus);
            Ok(())
        }))
    }
}

/// The running sum along the axes.
#[op(arity(1, 1, 2, 0), in_place)]
fn cumsum(call: Call, #[numeric] x: Tensor, direction: Direction, along: Along) -> Outcome {
    let axes = along.axes(&x)?;
    call.elementwise(x.spec(), |out| direction.sums(x.dtype(), &x, &axes, out))
}

/// The running product along the axes.
#[op(arity(1, 1, 2, 0), in_place)]
fn cumprod(call: Call, #[numeric] x: Tensor, direction: Direction, along: Along) -> Outcome {
    let axes = along.axes(&x)?;
    call.elementwise(x.spec(), |out| {
        with_number!(x.dtype(), T => lanes::map(&x, &axes, out, 2, &|lane: &[T], products: &mut [T]| {
            direction.scan(lane, products, Number::ONE, Number::times);
            Ok(())
        }))
    })
}

/// `rest` is the gradient that comes back, perhaps after an array of axes, which then has an output of ones.
fn chain(
    call: Call,
    x: &Tensor,
    rest: &[Tensor],
    axes: &[i64],
    body: impl FnOnce(&Tensor, &[usize], &mut TensorMut) -> Result,
) -> Outcome {
    let (axes, axes_spec, gradient) = match rest {
        [gradient] => (layout::axes("axes", axes, x.rank())?, None, gradient),
        [axes, gradient] => (layout::axes("axes", &axes.integers()?, x.rank())?, Some(axes.spec()), gradient),
        _ => return Err(mismatch!("inputs", "2 or 3", rest.len() + 1)),
    };
    let gradient = incoming(gradient, x.shape())?;
    let specs: Vec<Spec> = [outgoing(x, &gradient)].into_iter().chain(axes_spec).collect();
    call.produce_many(&specs, |outputs| {
        body(&gradient, &axes, &mut outputs[0])?;
        outputs[1..].iter_mut().try_for_each(|out| out.fill(1))
    })
}

/// The gradient of `cumsum`.
#[op(arity(2, -1, 2, 0), in_place)]
fn cumsum_bp(call: Call, x: Tensor, #[values] gradient: Vec<Tensor>, direction: Direction, axes: &[i64]) -> Outcome {
    chain(call, &x, &gradient, axes, |gradient, axes, out| direction.opposite().sums(out.dtype(), gradient, axes, out))
}

/// The gradient of `cumprod`.
#[op(arity(2, 1, 2, 0))]
fn cumprod_bp(call: Call, x: Tensor, #[values] gradient: Vec<Tensor>, direction: Direction, axes: &[i64]) -> Outcome {
    chain(call, &x, &gradient, axes, |gradient, axes, out| {
        // The product before each element, times what all later results owe to it. No division, so zeros are fine.
        lanes::zip([&x, gradient], axes, out, 4, &|[lane, gradient]: [&[f64]; 2], results: &mut [f64]| {
            Direction { exclusive: true, ..direction }.scan(lane, results, 1.0, Number::times);
            let mut owed = 0.0;
            direction.opposite().visit(results.iter_mut().zip(lane).zip(gradient), |((result, value), gradient)| {
                let (own, passed_on) = if direction.exclusive { (owed, *gradient) } else { (owed + gradient, 0.0) };
                *result *= own;
                owed = own * value + passed_on;
            });
            Ok(())
        })
    })
}
