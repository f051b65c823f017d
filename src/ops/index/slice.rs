//! Slices, and their gradients.

use smallvec::SmallVec;

use crate::layout::Slice;
use crate::ops::prelude::*;

/// A slice of each of an array's first axes, and the shape that the result takes.
struct Selection<'a> {
    x: &'a Tensor<'a>,
    slices: SmallVec<[Slice; 6]>,
    shape: Shape,
}

impl<'a> Selection<'a> {
    fn of(x: &'a Tensor<'a>) -> Self {
        Self { x, slices: SmallVec::new(), shape: Shape::new() }
    }

    fn next_size(&self) -> Result<i64> {
        let size = self.x.shape().get(self.slices.len());
        Ok(*size.ok_or_else(|| mismatch!("x", "an axis for each index and range", self.x))? as i64)
    }

    fn keep(&mut self, slice: Slice) {
        self.slices.push(slice);
        self.shape.push(slice.len);
    }

    /// Keeps whole axes until only `left` are left.
    fn keep_all_but(&mut self, left: usize) {
        for axis in self.slices.len()..self.x.rank().saturating_sub(left) {
            self.keep((0..self.x.shape()[axis]).into());
        }
    }

    /// One index, which drops its axis. A negative one counts from the end.
    fn point(&mut self, index: i64) -> Result {
        let size = self.next_size()?;
        ensure!((-size..size).contains(&index), "index", "one within an axis of size {size}", index);
        let start = index.rem_euclid(size) as usize;
        self.slices.push((start..start + 1).into());
        Ok(())
    }

    /// Python's `begin:end:step`.
    fn range(&mut self, begin: Option<i64>, end: Option<i64>, step: i64) -> Result {
        ensure!(step != 0, "strides", "a step other than 0", step);
        let size = self.next_size()?;
        let (first, past_last) = if step > 0 { (0, size) } else { (size - 1, -1) };
        let low = first.min(past_last);
        let high = first.max(past_last);
        let place = |index: i64| if index < 0 { index + size } else { index }.clamp(low, high);
        let start = begin.map_or(first, place);
        let stop = end.map_or(past_last, place);
        let len = (((stop - start) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs()) as usize;
        self.keep(Slice { start: start.max(0) as usize, len, step: step as isize });
        Ok(())
    }

    fn new_axis(&mut self) -> Result {
        ensure!(self.shape.len() < layout::MAX_RANK, "result", "a lower rank", self.shape.len() + 1);
        self.shape.push(1);
        Ok(())
    }

    fn give(mut self, call: Call, dtype: DType) -> Outcome {
        self.keep_all_but(0);
        let Self { x, slices, shape } = self;
        call.view(x, Spec::new(dtype, &shape), move |x| x.slice_axes(&slices).reshape(&shape))
    }

    fn give_gradient(self, call: Call, gradient: &Tensor) -> Outcome {
        let selected = self.x.slice_axes(&self.slices);
        let gradient = if gradient.len() == 1 { gradient.reshape(&[])? } else { gradient.reshape(selected.shape())? };
        call.produce(self.x.spec(), |out| {
            out.clear()?;
            out.slice_axes(&self.slices).assign(&gradient)
        })
    }
}

fn integers_of(arrays: &[Tensor]) -> Result<SmallVec<[Ints; 3]>> {
    arrays.iter().take(3).map(Tensor::integers).collect()
}

fn block<'a>(x: &'a Tensor<'a>, arrays: &[Tensor], arguments: &[i64]) -> Result<Selection<'a>> {
    let rank = x.rank();
    let given = integers_of(arrays)?;
    let (begin, sizes) = match &given[..] {
        [begin, sizes, ..] => (&begin[..], &sizes[..]),
        _ => arguments[..arguments.len().min(2 * rank)].split_at(rank.min(arguments.len())),
    };
    ensure!(begin.len() == rank && sizes.len() == rank, "begin and size", "{rank} of each", (begin, sizes));
    let mut selection = Selection::of(x);
    for (&start, &size) in begin.iter().zip(sizes) {
        let whole = selection.next_size()?;
        let end = if size == -1 { whole } else { start.saturating_add(size) };
        ensure!(0 <= start && start <= end && end <= whole, "begin and size", "a block of {x:?}", (begin, sizes));
        selection.keep((start as usize..end as usize).into());
    }
    Ok(selection)
}

/// The block with a start and a size on each axis, where -1 reaches to the end. The starts and the sizes are two
/// more inputs, or the integer arguments.
#[op(arity(1, 1, -2, 0), view)]
fn slice(call: Call, #[any] x: Tensor, #[values] begin_and_size: Option<Vec<Tensor>>, arguments: &[i64]) -> Outcome {
    block(&x, &begin_and_size.unwrap_or_default(), arguments)?.give(call, x.dtype())
}

/// The gradient of `slice`; the incoming one is the last input.
#[op(arity(2, 1, -2, 0))]
fn slice_bp(call: Call, x: Tensor, #[values] mut inputs: Vec<Tensor>, arguments: &[i64]) -> Outcome {
    let gradient = inputs.remove(inputs.len() - 1).named("gradient");
    block(&x, &inputs, arguments)?.give_gradient(call, &gradient)
}

fn strided<'a>(x: &'a Tensor<'a>, arrays: &[Tensor], masks: [i64; 5], arguments: &[i64]) -> Result<Selection<'a>> {
    let given = integers_of(arrays)?;
    let (begin, end, steps) = match &given[..] {
        [begin, end, steps @ ..] => (&begin[..], &end[..], steps.first().map(|steps| &steps[..])),
        _ => {
            let count = arguments.len() / 3;
            (&arguments[..count], &arguments[count..2 * count], Some(&arguments[2 * count..]))
        }
    };
    let count = begin.len();
    let matched = count < 64 && end.len() == count && steps.is_none_or(|steps| steps.len() == count);
    ensure!(matched, "begin, end and strides", "as many of each, and fewer than 64", (begin, end, steps));

    let [open_begin, ellipsis, open_end, new_axis, shrink] =
        masks.map(|mask| move |entry: usize| mask >> entry & 1 == 1);
    ensure!((0..count).filter(|&entry| ellipsis(entry)).count() <= 1, "ellipsis mask", "one bit at most", masks[1]);
    let mut selection = Selection::of(x);
    for entry in 0..count {
        if ellipsis(entry) {
            selection.keep_all_but((entry + 1..count).filter(|&later| !new_axis(later)).count());
        } else if new_axis(entry) {
            selection.new_axis()?;
        } else if shrink(entry) {
            selection.point(begin[entry])?;
        } else {
            let begin = (!open_begin(entry)).then_some(begin[entry]);
            let end = (!open_end(entry)).then_some(end[entry]);
            selection.range(begin, end, steps.map_or(1, |steps| steps[entry]))?;
        }
    }
    Ok(selection)
}

/// TensorFlow's `strided_slice`. The masks are begin, ellipsis, end, new axis and shrink. Begins, ends and strides
/// are three more inputs, or follow the masks.
#[op(arity(1, 1, 5, 0), aliases("stridedslice"), view)]
fn strided_slice(
    call: Call,
    #[any] x: Tensor,
    #[values] bounds: Option<Vec<Tensor>>,
    masks: [i64; 5],
    arguments: &[i64],
    dtype: Option<DType>,
) -> Outcome {
    strided(&x, &bounds.unwrap_or_default(), masks, arguments)?.give(call, dtype.unwrap_or(x.dtype()))
}

/// The gradient of `strided_slice`.
#[op(arity(2, 1, 5, 0))]
fn strided_slice_bp(
    call: Call,
    x: Tensor,
    gradient: Tensor,
    #[values] bounds: Option<Vec<Tensor>>,
    masks: [i64; 5],
    arguments: &[i64],
) -> Outcome {
    strided(&x, &bounds.unwrap_or_default(), masks, arguments)?.give_gradient(call, &gradient)
}

/// A copy of the sub-array that the indices select, each encoded as nd4j-api's `CreateView` does.
#[op(arity(-2, -1, -2, 0), in_place, view)]
fn create_view(call: Call, #[any] x: Tensor, #[values] indices: Option<Vec<Tensor>>) -> Outcome {
    let mut selection = Selection::of(&x);
    for index in indices.unwrap_or_default() {
        match *index.integers()? {
            [0, _, _, point, ..] => selection.point(point)?,
            [1, _, _, begin, end, step, inclusive] => {
                let size = selection.next_size()?;
                let end = if end < 0 { end + size } else { end }.saturating_add(i64::from(inclusive > 0));
                ensure!((0..=size).contains(&end) && step > 0, "indices", "a rising interval within 0..{size}", end);
                selection.range(Some(begin), Some(end), step)?;
            }
            [2, ..] => selection.range(None, None, 1)?,
            [3, ..] => selection.new_axis()?,
            _ => return Err(mismatch!("indices", "a point, an interval, all or a new axis", index.integers()?)),
        }
    }
    selection.give(call, x.dtype())
}
