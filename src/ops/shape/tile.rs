//! Repeating arrays and their elements.

use crate::kernel::statistics::total_to_shape;
use crate::kernel::take::take;
use crate::memory;
use crate::ops::prelude::*;

/// How often an array repeats along each axis.
struct Repetition {
    counts: Shape,
    sizes: Shape,
}

impl Repetition {
    fn by_counts(x: &Tensor, array: Option<&[i64]>, arguments: &[i64]) -> Result<Self> {
        let rank = x.rank();
        let counts = layout::sizes("counts", array.filter(|_| arguments.len() != rank).unwrap_or(arguments))?;
        ensure!(counts.len() == rank, "counts", "one for each of {rank} axes", counts);
        Ok(Self { counts, sizes: Shape::from_slice(x.shape()) })
    }

    fn filling(x: &Tensor, shape: &[usize]) -> Result<Self> {
        let mut sizes = Shape::from_elem(1, shape.len().saturating_sub(x.rank()));
        sizes.extend_from_slice(x.shape());
        let counts = shape.iter().zip(&sizes).map(|(&whole, &size)| whole / size.max(1)).collect();
        let tiling = Self { counts, sizes };
        let fits = x.rank() <= shape.len() && tiling.shape()[..] == *shape;
        ensure!(fits, "shape", "multiples of the sizes of {x:?}", shape);
        Ok(tiling)
    }

    fn shape(&self) -> Shape {
        self.counts.iter().zip(&self.sizes).map(|(&count, &size)| count.saturating_mul(size)).collect()
    }

    /// The result's shape with each axis split into copies and their elements, and that of one copy.
    fn split(&self) -> [Shape; 2] {
        let all = self.counts.iter().zip(&self.sizes).flat_map(|(&count, &size)| [count, size]).collect();
        [all, self.sizes.iter().flat_map(|&size| [1, size]).collect()]
    }

    fn give(&self, call: Call, x: &Tensor) -> Outcome {
        let [all, once] = self.split();
        call.produce(x.spec().with_shape(&self.shape()), |out| out.reshaped(&all, |out| out.assign(&x.reshape(&once)?)))
    }

    fn give_gradient(&self, call: Call, x: &Tensor, gradient: &Tensor) -> Outcome {
        gradient.expect_shape(&self.shape())?;
        let [all, once] = self.split();
        call.produce(x.spec(), |out| out.assign(&total_to_shape(&gradient.reshape(&all)?, &once)?.reshape(x.shape())?))
    }
}

/// Repeats the array along each axis. The counts are the integer arguments or a second input.
#[op(arity(1, 1, -2, 0))]
fn tile(call: Call, #[any] x: Tensor, counts_array: Option<Ints>, counts: &[i64]) -> Outcome {
    Repetition::by_counts(&x, counts_array.as_deref(), counts)?.give(call, &x)
}

/// The gradient of `tile`; the incoming one is the last input.
#[op(arity(2, 1, -2, 0))]
fn tile_bp(
    call: Call,
    #[numeric] x: Tensor,
    #[numeric]
    #[values]
    mut inputs: Vec<Tensor>,
    counts: &[i64],
) -> Outcome {
    let gradient = inputs.remove(inputs.len() - 1).named("gradient");
    let counts_array = inputs.first().map(Tensor::integers).transpose()?;
    Repetition::by_counts(&x, counts_array.as_deref(), counts)?.give_gradient(call, &x, &gradient)
}

/// Repeats the array until it fills a shape.
#[op(arity(1, 1, -1, 0))]
fn tile_to_shape(call: Call, #[any] x: Tensor, shape: &[i64]) -> Outcome {
    Repetition::filling(&x, &layout::sizes("shape", shape)?)?.give(call, &x)
}

/// The gradient of `tile_to_shape`.
#[op(arity(2, 1, -1, 0), in_place)]
fn tile_to_shape_bp(call: Call, #[numeric] x: Tensor, #[numeric] gradient: Tensor) -> Outcome {
    Repetition::filling(&x, gradient.shape())?.give_gradient(call, &x, &gradient)
}

/// Broadcasts the array to a shape.
#[op(arity(2, 1, 0, 0), view)]
fn broadcast_to(call: Call, #[any] x: Tensor, shape: Ints) -> Outcome {
    let shape = layout::sizes("shape", &shape)?;
    layout::count(&shape)?;
    x.expect_broadcasts_to(&shape)?;
    call.view(&x, Spec::new(x.dtype(), &shape), move |x| x.broadcast(&shape))
}

/// Repeats each sub-array along an axis, which is the last integer argument. Before it comes one count for all, or
/// one for each; those may be a second input instead.
#[op(arity(1, 1, -1, 0), in_place)]
fn repeat(call: Call, #[any] x: Tensor, counts_array: Option<Ints>, counts_and_axis: &[i64]) -> Outcome {
    let [listed @ .., axis] = counts_and_axis else { return Err(mismatch!("axis", "an integer argument", Nothing)) };
    let counts = counts_array.as_deref().filter(|_| listed.is_empty()).unwrap_or(listed);
    let axis = x.axis("axis", *axis)?;
    let size = x.shape()[axis];
    let fits = (counts.len() == 1 || counts.len() == size) && counts.iter().all(|&count| count >= 0);
    ensure!(fits, "counts", "1 or {size} counts of 0 or more", counts);
    let with_axis = |sizes: &[usize]| [&x.shape()[..axis], sizes, &x.shape()[axis + 1..]].concat();
    if let &[count] = counts {
        return call.produce(x.spec().with_shape(&with_axis(&[size.saturating_mul(count as usize)])), |out| {
            out.reshaped(&with_axis(&[size, count as usize]), |out| out.assign(&x.expand(axis + 1)))
        });
    }
    let total = counts.iter().fold(0usize, |total, &count| total.saturating_add(count as usize));
    call.produce(x.spec().with_shape(&with_axis(&[total])), |out| {
        let copies = |(index, &count): (usize, &i64)| std::iter::repeat_n(index, count as usize);
        take(&x, axis, &memory::collect(counts.iter().enumerate().flat_map(copies))?, out)
    })
}

/// For each vector, a grid with an axis for each, along one of which it runs. The first two axes are exchanged, as
/// for Cartesian coordinates, unless the flag is 0.
#[op(arity(-1, -1, 0, 0), view)]
fn meshgrid(
    call: Call,
    #[any] vectors: Vec<Tensor>,
    #[flag]
    #[default(true)]
    cartesian: bool,
) -> Outcome {
    let rank = vectors.len();
    ensure!(rank <= layout::MAX_RANK, "vectors", "at most one for each axis of an array", rank);
    let shape: Shape = vectors.iter().map(|vector| vector.len()).collect();
    let grids = vectors.iter().enumerate().map(|(axis, vector)| {
        let mut line = Shape::from_elem(1, rank);
        line[axis] = vector.len();
        let grid = vector.reshape(&line)?.broadcast(&shape)?;
        Ok(if cartesian && rank > 1 { grid.swap_axes(0, 1) } else { grid })
    });
    call.give_many(&memory::try_collect(grids)?)
}
