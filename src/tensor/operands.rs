//! The arrays of one call, which may overlap in any way, and the rules by which they become tensors.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Description, Spec, Tensor, TensorMut, View};
use crate::dtype::{Class, DType};
use crate::error::{Result, ensure};
use crate::layout::{self, Layout};
use crate::memory::Shelf;

/// Up to this many outputs are compared with each other operand; for more, the operands are sorted by address.
const FEW_OUTPUTS: usize = 8;

/// Whether an op can write an output while it still reads an input in the same memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aliasing {
    /// It cannot: such an output, or one of another type than planned, is computed aside and then copied.
    Exclusive,
    /// It writes everything in one pass of [`copy`](super::copy()) or [`map_runs`](super::map_runs), which resolve
    /// overlaps and convert types themselves, or in one such pass for each part of [`TensorMut::safe_to_read`] inputs.
    Elementwise,
}

#[derive(Default)]
pub struct Operands<'a> {
    inputs: SmallVec<[View; 3]>,
    outputs: SmallVec<[View; 3]>,
    /// Those to which inputs point.
    shelves: Vec<Arc<Shelf>>,
    inputs_taken: Cell<usize>,
    outputs_taken: Cell<bool>,
    /// Whether the op holds an input for writing, as slices that no output may be written under.
    lent_input_mut: Cell<bool>,
    /// Results that were computed aside, by the number of their output.
    pending: RefCell<Vec<(usize, Tensor<'static>)>>,
    /// Whether an input is a shared tensor, which no op may change.
    has_shared_input: bool,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Operands<'a> {
    pub fn lend_input(&mut self, input: &'a Tensor) {
        self.has_shared_input = true;
        self.inputs.push(input.view.clone());
    }

    pub fn lend_output(&mut self, output: &'a mut TensorMut) {
        self.outputs.push(View { name: "output", ..output.view.clone() });
    }

    /// Adds an input or an output, if it lies inside its buffer.
    ///
    /// # Safety
    /// The buffer stays valid for reading and writing for `'a`, and [`Self::mark_aliases`] follows the last push.
    #[inline(always)]
    pub unsafe fn push(&mut self, is_output: bool, array: Description) -> Result {
        let views = if is_output { &mut self.outputs } else { &mut self.inputs };
        // The view is completed in its place, as moving one costs as much as making it.
        let index = views.len();
        views.push(View { name: "output", ..View::new(array.buffer.0, array.dtype, Layout::SCALAR) });
        views[index].place(array).inspect_err(|_| views.truncate(index))
    }

    /// Lets the op keep packings of the last input on this shelf, which is that of its buffer.
    pub fn keep_packings_on(&mut self, shelf: Arc<Shelf>) {
        if let Some(input) = self.inputs.last_mut() {
            input.shelf = Arc::as_ptr(&shelf);
            self.shelves.push(shelf);
        }
    }

    /// Marks each input that might share bytes with an output, and each such output.
    #[inline]
    pub fn mark_aliases(&mut self) -> Result {
        if self.outputs.len() > FEW_OUTPUTS {
            return self.mark_many_aliases();
        }
        for output in &mut self.outputs {
            let bytes = output.bytes();
            for input in self.inputs.iter_mut().filter(|input| input.may_touch(&bytes)) {
                input.aliased = true;
                output.aliased = true;
            }
        }
        Ok(())
    }

    #[cold]
    fn mark_many_aliases(&mut self) -> Result {
        let mark = |views: &mut [View], others: &[View]| {
            let others = Extents::of(others)?;
            views.iter_mut().for_each(|view| view.aliased = others.touching(&view.bytes()) > 0);
            Ok(())
        };
        mark(&mut self.inputs, &self.outputs)?;
        mark(&mut self.outputs, &self.inputs)
    }

    pub fn inputs_taken(&self) -> usize {
        self.inputs_taken.get()
    }

    pub fn outputs(&self) -> &[View] {
        &self.outputs
    }

    /// Each input is handed out once, in order, and only if its type is in this class.
    #[inline(always)]
    fn next(&self, name: &'static str, class: Class) -> Result<Option<View>> {
        let Some(input) = self.inputs.get(self.inputs_taken.get()) else { return Ok(None) };
        self.inputs_taken.update(|taken| taken + 1);
        ensure!(class.contains(input.dtype), name, "{class}", input);
        Ok(Some(View { name, ..input.clone() }))
    }

    #[inline(always)]
    pub fn next_input(&self, name: &'static str, class: Class) -> Result<Option<Tensor<'_>>> {
        Ok(self.next(name, class)?.map(|view| Tensor { view, owner: None, borrow: PhantomData }))
    }

    /// The next input, for an op that changes it.
    pub fn next_input_mut(&self, name: &'static str, class: Class) -> Result<Option<TensorMut<'_>>> {
        let index = self.inputs_taken.get();
        let Some(view) = self.next(name, class)? else { return Ok(None) };
        ensure!(!self.has_shared_input, name, "an array that may be changed", view);
        let shared = view.layout.may_overlap_itself() || overlaps_another(&self.inputs, index);
        ensure!(!shared, name, "an array that shares no memory with itself or another input", view);
        self.lent_input_mut.set(true);
        Ok(Some(TensorMut::borrowed(View { aliased: false, ..view })))
    }

    /// Calls `body` with a tensor for each planned output, once in the life of these operands.
    ///
    /// That tensor is the supplied array itself, in the planned shape, wherever `aliasing` allows. Otherwise it is a
    /// temporary, which starts with the array's values if `keep_values` is set, and which [`Self::finish`] copies back.
    /// What is written for an output that was not supplied is dropped.
    pub fn write_outputs(
        &self,
        planned: &[Spec],
        aliasing: Aliasing,
        keep_values: bool,
        body: &mut dyn FnMut(&mut [TensorMut]) -> Result,
    ) -> Result {
        assert!(!self.outputs_taken.replace(true));
        if let [spec] = planned
            && let Some(mut only) = self.direct_output(0, spec, aliasing)
        {
            return body(std::slice::from_mut(&mut only));
        }
        self.write_several(planned, aliasing, keep_values, body)
    }

    /// Gives zeros to the outputs that the op has no result for.
    #[cold]
    pub fn clear_outputs_from(&self, first: usize) -> Result {
        let mut surplus = self.outputs.iter().enumerate().skip(first).filter(|(_, output)| output.dtype != DType::Utf8);
        surplus
            .try_for_each(|(index, output)| self.postpone(index, Tensor::constant(output.dtype, output.shape(), 0.0)?))
    }

    fn postpone(&self, index: usize, result: Tensor<'static>) -> Result {
        let mut pending = self.pending.borrow_mut();
        crate::memory::reserve(&mut pending, 1)?;
        pending.push((index, result));
        Ok(())
    }

    /// Copies back what was computed aside. It takes `&mut self`, so no tensor or slice of an input is left by then.
    #[inline]
    pub fn finish(&mut self) -> Result {
        self.pending.get_mut().iter().try_for_each(|(index, result)| write_back(result, &self.outputs[*index]))
    }

    #[inline(never)]
    fn write_several(
        &self,
        planned: &[Spec],
        aliasing: Aliasing,
        keep_values: bool,
        body: &mut dyn FnMut(&mut [TensorMut]) -> Result,
    ) -> Result {
        let mut tensors = SmallVec::<[TensorMut<'static>; 1]>::new();
        let mut aside = SmallVec::<[bool; 8]>::new();
        let sorted = if self.outputs.len() > FEW_OUTPUTS { Some(Extents::of(&self.outputs)?) } else { None };
        for (index, spec) in planned.iter().enumerate() {
            let Some(output) = self.outputs.get(index) else {
                tensors.push(TensorMut::zeroed(spec)?);
                continue;
            };
            let is_alone = match &sorted {
                Some(outputs) => outputs.touching(&output.bytes()) <= 1,
                None => !overlaps_another(&self.outputs, index),
            };
            let direct = self.direct_output(index, spec, aliasing).filter(|_| is_alone);
            aside.push(direct.is_none());
            tensors.push(direct.map_or_else(|| stand_in(output, spec, keep_values), Ok)?);
        }
        body(&mut tensors)?;
        let mut temporaries = tensors.into_iter().enumerate().zip(aside).filter(|&(_, is_aside)| is_aside);
        temporaries.try_for_each(|((index, tensor), _)| self.postpone(index, tensor.freeze()))
    }

    /// The supplied output as the planned one, if the op can write it where it lies. It must not outlast the body.
    #[inline(always)]
    fn direct_output(&self, index: usize, spec: &Spec, aliasing: Aliasing) -> Option<TensorMut<'static>> {
        let output = self.outputs.get(index)?;
        let fits = match aliasing {
            Aliasing::Elementwise => !(output.aliased && self.lent_input_mut.get()),
            Aliasing::Exclusive => !output.aliased && output.dtype == spec.dtype,
        };
        if !fits || output.layout.may_overlap_itself() {
            return None;
        }
        let same_shape = layout::same(output.shape(), &spec.shape);
        let view = if same_shape { output.clone() } else { output.derive(output.layout.reshape(&spec.shape)?) };
        Some(TensorMut::borrowed(view))
    }
}

fn stand_in(output: &View, spec: &Spec, keep_values: bool) -> Result<TensorMut<'static>> {
    let mut spare = TensorMut::dirty(spec)?;
    if keep_values {
        spare.assign(&TensorMut::borrowed(output.clone()).freeze().reshape(&spec.shape)?)?;
    }
    Ok(spare)
}

fn overlaps_another(views: &[View], index: usize) -> bool {
    views.iter().enumerate().any(|(other, view)| other != index && view.may_overlap(&views[index]))
}

/// Where some arrays start and where they end in memory, each in ascending order.
struct Extents {
    starts: Vec<usize>,
    ends: Vec<usize>,
}

impl Extents {
    fn of(views: &[View]) -> Result<Self> {
        let sorted = |edge: fn(Range<usize>) -> usize| {
            let mut edges =
                crate::memory::collect(views.iter().map(View::bytes).filter(|bytes| !bytes.is_empty()).map(edge))?;
            edges.sort_unstable();
            Result::<_>::Ok(edges)
        };
        Ok(Self { starts: sorted(|bytes| bytes.start)?, ends: sorted(|bytes| bytes.end)? })
    }

    /// How many of them might share one of these bytes.
    fn touching(&self, bytes: &Range<usize>) -> usize {
        if bytes.is_empty() {
            return 0;
        }
        self.starts.partition_point(|&start| start < bytes.end) - self.ends.partition_point(|&end| end <= bytes.start)
    }
}

fn write_back(result: &Tensor, output: &View) -> Result {
    if output.is_empty() {
        return Ok(());
    }
    let result = result.reshape(output.shape())?;
    if !output.layout.may_overlap_itself() {
        return TensorMut::borrowed(output.clone()).assign(&result);
    }
    // Where indices share a position, the last in row-major order wins.
    let result = result.dense(output.dtype)?;
    let width = output.dtype.width();
    for (index, position) in output.layout.positions().enumerate() {
        let place = output.address(position - output.layout.offset());
        // SAFETY: both are elements of their arrays, the result is a temporary, and the op has ended.
        unsafe { place.copy_from_nonoverlapping(result.address(index as isize), width) };
    }
    Ok(())
}
