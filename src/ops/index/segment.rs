//! Reductions over the rows that share a segment id, and their gradients.

use super::partition::{row_shape, rows_of};
use crate::kernel::condition::select;
use crate::kernel::limits::{highest, lowest};
use crate::kernel::scatter::{Combine, accumulate, scatter};
use crate::kernel::take::taken;
use crate::memory;
use crate::ops::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reduction {
    Sum,
    Mean,
    /// The sum over the square root of the number of rows.
    SqrtN,
    Product,
    Max,
    Min,
}

use Reduction::{Max, Mean, Min, Product, SqrtN, Sum};

struct Segments {
    /// Each row's segment, or `count` for a row that belongs to none.
    ids: Vec<usize>,
    count: usize,
    sorted: bool,
    row_shape: Shape,
}

impl Segments {
    /// As many segments as the last id needs.
    fn sorted(x: &Tensor, ids: &Tensor) -> Result<Self> {
        let values = ids.integers()?;
        ensure!(values.is_sorted() && values.first().is_none_or(|&id| id >= 0), "ids", "rising ones from 0", values);
        let count = values.last().map_or(0, |&last| last as usize + 1);
        Ok(Self { sorted: true, ..Self::unsorted(x, ids, Some(count))? })
    }

    /// A negative id drops its row.
    fn unsorted(x: &Tensor, ids: &Tensor, count: Option<usize>) -> Result<Self> {
        let count = count.ok_or_else(|| mismatch!("count", "one more input or an integer argument", Nothing))?;
        layout::count(&[count])?;
        let one_for_each_row = x.shape().first() == Some(&ids.len());
        let row_shape = Shape::from_slice(if one_for_each_row { &x.shape()[1..] } else { row_shape(x, ids)? });
        let ids = memory::try_collect(ids.integers()?.iter().map(|&id| {
            ensure!(id < count as i64, "ids", "ones below the count of {count}", id);
            Ok(usize::try_from(id).unwrap_or(count))
        }))?;
        Ok(Self { ids, count, sorted: false, row_shape })
    }

    fn shape(&self) -> Shape {
        rows_of(self.count, &self.row_shape)
    }

    /// `function` of each segment's number of rows, in a shape that broadcasts to the result's.
    fn of_sizes(&self, function: fn(f64) -> f64) -> Result<Tensor<'static>> {
        let shape = rows_of(self.count, &Shape::from_elem(1, self.row_shape.len()));
        Tensor::build(&Spec::new(DType::F64, &shape), |out| {
            out.write(|sizes: &mut [f64]| {
                sizes.fill(0.0);
                self.ids.iter().filter(|&&id| id < self.count).for_each(|&id| sizes[id] += 1.0);
                sizes.iter_mut().for_each(|size| *size = function(*size));
                Ok(())
            })
        })
    }

    /// Writes `total` as the mean or the `SqrtN` that it makes.
    fn normalize(&self, reduction: Reduction, total: &Tensor, out: &mut TensorMut) -> Result {
        let divisor =
            self.of_sizes(if reduction == Mean { |size| size.max(1.0) } else { |size| size.max(1.0).sqrt() })?;
        map!(out, CHEAP, f64, [total, divisor] => total / divisor)
    }

    fn reduce(&self, reduction: Reduction, x: &Tensor, out: &mut TensorMut) -> Result {
        match reduction {
            Sum => out.clear().and_then(|()| accumulate(&self.ids, x, out)),
            Mean | SqrtN => self.normalize(reduction, &self.reduced(Sum, &x.cast(x.dtype().or_real())?)?, out),
            Product => out.fill(1).and_then(|()| scatter(Combine::Multiply, &self.ids, x, out)),
            Max | Min => self.extremes(reduction == Max, x, out),
        }
    }

    /// A segment without rows gets 0 if the ids are sorted, and otherwise the far end of the type's finite range.
    fn extremes(&self, largest: bool, x: &Tensor, out: &mut TensorMut) -> Result {
        let far_end = if largest { lowest(x.dtype())? } else { highest(x.dtype())? };
        let unused = if self.sorted { Tensor::zero(x.dtype())? } else { far_end.clone() };
        let infinity = Tensor::scalar(if largest { f64::NEG_INFINITY } else { f64::INFINITY })?;
        let start = if x.dtype().is_real() { infinity } else { far_end };
        select(x.dtype(), &self.of_sizes(|size| size)?, &start, &unused, out)?;
        scatter(if largest { Combine::Max } else { Combine::Min }, &self.ids, x, out)
    }

    fn reduced(&self, reduction: Reduction, x: &Tensor) -> Result<Tensor<'static>> {
        Tensor::build(&Spec::new(x.dtype().compute(), &self.shape()), |out| self.reduce(reduction, x, out))
    }

    fn give(&self, call: Call, reduction: Reduction, x: &Tensor) -> Outcome {
        let dtype = if matches!(reduction, Mean | SqrtN) { x.dtype().or_real() } else { x.dtype() };
        call.produce(Spec::new(dtype, &self.shape()), |out| self.reduce(reduction, x, out))
    }

    /// For each row of an array of `shape`, its segment's row of `values`, or zeros.
    fn spread(&self, values: &Tensor, shape: &[usize]) -> Result<Tensor<'static>> {
        let mut padded = TensorMut::zeroed(&Spec::new(values.dtype(), &rows_of(self.count + 1, &self.row_shape)))?;
        padded.narrow(0, 0..self.count).assign(values)?;
        taken(&padded.freeze(), 0, &self.ids)?.reshape(shape)
    }

    fn differentiate(&self, reduction: Reduction, x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
        let spread = |values: &Tensor| self.spread(values, x.shape());
        match reduction {
            Sum => out.assign(&spread(gradient)?),
            Mean | SqrtN => {
                let spec = Spec::new(x.dtype(), &self.shape());
                out.assign(&spread(&Tensor::build(&spec, |share| self.normalize(reduction, gradient, share))?)?)
            }
            Max | Min => {
                let extreme = spread(&self.reduced(reduction, x)?)?;
                let gradient = spread(gradient)?;
                map!(out, CHEAP, f64, [x, extreme, gradient] => if x == extreme { gradient } else { 0.0 })
            }
            Product => {
                // The product of the other factors, found without dividing by a zero.
                let spec = Spec::new(DType::F64, x.shape());
                let factors = Tensor::build(&spec, |out| map!(out, CHEAP, f64, [x] => if x == 0.0 { 1.0 } else { x }))?;
                let is_zero = Tensor::build(&spec, |out| map!(out, CHEAP, f64, [x] => f64::one_if(x == 0.0)))?;
                let product = spread(&self.reduced(Product, &factors)?)?;
                let zeros = spread(&self.reduced(Sum, &is_zero)?)?;
                let gradient = spread(gradient)?;
                map!(out, CHEAP, f64, [x, product, zeros, gradient] => match (x == 0.0, zeros) {
                    (false, 0.0) => gradient * product / x,
                    (true, 1.0) => gradient * product,
                    _ => 0.0,
                })
            }
        }
    }

    fn give_gradient(&self, call: Call, reduction: Reduction, [x, ids, gradient]: [&Tensor; 3]) -> Outcome {
        let gradient = gradient.squeeze_single()?.broadcast(&self.shape())?;
        call.produce_all([x.spec(), ids.spec()], |[out, same_ids]| {
            same_ids.assign(ids)?;
            self.differentiate(reduction, x, &gradient, out)
        })
    }
}

macro_rules! sorted {
    ($($(#[$doc:meta])* $name:ident, $gradient:ident: $reduction:ident;)+) => {$(
        $(#[$doc])*
        #[op(arity(2, 1, 0, 0))]
        fn $name(call: Call, #[numeric] x: Tensor, #[numeric] #[values] ids: Tensor) -> Outcome {
            Segments::sorted(&x, &ids)?.give(call, $reduction, &x)
        }

        /// The gradient of the segment reduction, and the ids again.
        #[op(arity(3, 2, 0, 0))]
        fn $gradient(call: Call, #[real] x: Tensor, #[numeric] #[values] ids: Tensor, #[numeric] gradient: Tensor) -> Outcome {
            Segments::sorted(&x, &ids)?.give_gradient(call, $reduction, [&x, &ids, &gradient])
        }
    )+};
}

sorted! {
    /// The sum of each run of rows with one id. Ids must rise.
    segment_sum, segment_sum_bp: Sum;
    /// The mean of each run of rows with one id. Ids must rise.
    segment_mean, segment_mean_bp: Mean;
    /// The product of each run of rows with one id. Ids must rise.
    segment_prod, segment_prod_bp: Product;
    /// The maximum of each run of rows with one id, or 0 for an id without rows. Ids must rise.
    segment_max, segment_max_bp: Max;
    /// The minimum of each run of rows with one id, or 0 for an id without rows. Ids must rise.
    segment_min, segment_min_bp: Min;
}

macro_rules! unsorted {
    ($($(#[$doc:meta])* $name:ident, $gradient:ident: $reduction:ident;)+) => {$(
        $(#[$doc])*
        /// The number of segments is a third input or an integer argument. A negative id drops its row.
        #[op(arity(2, 1, 0, 0))]
        fn $name(
            call: Call,
            #[numeric] x: Tensor,
            #[numeric] #[values] ids: Tensor,
            #[input] count_array: Option<usize>,
            count: Option<usize>,
        ) -> Outcome {
            Segments::unsorted(&x, &ids, count_array.or(count))?.give(call, $reduction, &x)
        }

        /// The gradient of the segment reduction, and the ids again.
        #[op(arity(3, 2, 1, 0))]
        fn $gradient(
            call: Call,
            #[real] x: Tensor,
            #[numeric] #[values] ids: Tensor,
            #[numeric] gradient: Tensor,
            #[input] count_array: Option<usize>,
            count: Option<usize>,
        ) -> Outcome {
            // nd4j-api passes 0 where the forward op took its count from an input.
            let count = count_array.or(count.filter(|&count| count > 0)).or(gradient.shape().first().copied());
            Segments::unsorted(&x, &ids, count)?.give_gradient(call, $reduction, [&x, &ids, &gradient])
        }
    )+};
}

unsorted! {
    /// The sum of the rows with each id.
    unsorted_segment_sum, unsorted_segment_sum_bp: Sum;
    /// The mean of the rows with each id.
    unsorted_segment_mean, unsorted_segment_mean_bp: Mean;
    /// The sum of the rows with each id, over the square root of their number.
    unsorted_segment_sqrt_n, unsorted_segment_sqrt_n_bp: SqrtN;
    /// The product of the rows with each id.
    unsorted_segment_prod, unsorted_segment_prod_bp: Product;
    /// The maximum of the rows with each id, or the type's lowest finite value.
    unsorted_segment_max, unsorted_segment_max_bp: Max;
    /// The minimum of the rows with each id, or the type's highest finite value.
    unsorted_segment_min, unsorted_segment_min_bp: Min;
}
