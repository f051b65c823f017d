//! The one driver of elementwise ops.
//!
//! It broadcasts, merges axes and splits the work between threads, and its kernel sees only dense runs of one type.
//! An operand that is strided, broadcast, of another type or also an input is staged through a tile in the L1 cache.

use std::ops::Range;
use std::slice;

use smallvec::SmallVec;

use super::tile::{Patch, Tile, Tiling};
use super::{Tensor, TensorMut, View};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::{Layout, MAX_OPERANDS, Nest};
use crate::simd::block::Block;
use crate::simd::stream::Stream;
use crate::{memory, parallel};

/// A few such tiles share the L1 cache. Smaller ones would spend as long on finding their place as on arithmetic.
const STAGED_TILE_BYTES: usize = 8 << 10;
const TRANSPOSED_TILE: usize = 4096;
const DIRECT_TILE: usize = 16 << 10;
const SINGLE_RUN: usize = 1024;
/// Scratch space for one operand's tile, of any type.
const SLOT_BYTES: usize = TRANSPOSED_TILE * size_of::<f64>() + memory::ALIGNMENT;
/// Rows this long repay a call of the kernel each; shorter ones are joined.
const LONG_ROW: usize = 48;

/// What the kernel reads and writes.
#[derive(Clone, Copy)]
pub struct Types {
    pub input: DType,
    pub output: DType,
    /// Whether the kernel finds the outputs' present values in their runs.
    pub updates: bool,
}

impl Types {
    pub const fn new(input: DType, output: DType) -> Self {
        Self { input, output, updates: false }
    }
}

/// Takes a run of each input and of each output, all with the same number of elements.
type RunFunction<'a> = dyn Fn(&[&[u8]], &mut [&mut [u8]]) + Sync + 'a;

/// Runs `kernel` over `outputs`, which share a shape, and `inputs` broadcast to it. `cost` is the kernel's work
/// for one element, in the units of [`parallel`].
pub fn map_runs(
    inputs: &[&Tensor],
    outputs: &mut [&mut TensorMut],
    types: Types,
    cost: usize,
    kernel: &RunFunction,
) -> Result {
    assert!(inputs.len() + outputs.len() <= MAX_OPERANDS);
    inputs.iter().try_for_each(|input| input.expect_values())?;
    if let [output] = outputs
        && fits_one_run(inputs, output, types)
    {
        return map_one_run(inputs, output, types, kernel);
    }
    let shape = outputs[0].shape();
    outputs[1..].iter().try_for_each(|output| output.expect_shape(shape))?;
    inputs.iter().try_for_each(|input| input.expect_broadcasts_to(shape))?;
    if outputs[0].is_empty() {
        return Ok(());
    }

    let mut operands: PassOperands = outputs.iter().map(|output| Operand::new(output, types.output)).collect();
    for (index, &input) in inputs.iter().enumerate() {
        for place in (0..outputs.len()).filter(|&place| outputs[place].aliased && outputs[place].may_overlap(input)) {
            if !outputs[place].coincides_with(input) {
                let snapshot = input.copied(&input.spec())?;
                let mut inputs = inputs.to_vec();
                inputs[index] = &snapshot;
                drop(operands);
                return map_runs(&inputs, outputs, types, cost, kernel);
            }
            // Staging the output rather than the input lets the kernel stream all its inputs from memory at once.
            operands[place].staged = true;
        }
        operands.push(Operand::new(input, types.input));
    }
    Pass::new(operands, outputs.len(), types.updates, cost, kernel).run(outputs[0].len() * cost * outputs.len())
}

/// Whether the op is small, and each input a scalar or laid out just like the dense output.
#[inline]
fn fits_one_run(inputs: &[&Tensor], output: &View, types: Types) -> bool {
    let lines_up = |input: &&Tensor| {
        let alike = input.layout.steps_like(&output.layout);
        input.rank() == 0
            || alike && (!output.aliased || input.address(0) == output.address(0) || !input.may_overlap(output))
    };
    let is_run = (1..=SINGLE_RUN).contains(&output.len()) && output.layout.is_contiguous();
    is_run && output.dtype == types.output && inputs.iter().all(lines_up)
}

/// For such an op, planning a pass would take longer than the work.
fn map_one_run(inputs: &[&Tensor], output: &View, types: Types, kernel: &RunFunction) -> Result {
    let len = output.len();
    let target = output.address(0);
    memory::with_scratch((inputs.len() + 1) * SLOT_BYTES, |scratch| {
        let (spare, mut slots) = scratch.split_at_mut(SLOT_BYTES);
        let mut runs: [&[u8]; MAX_OPERANDS] = Default::default();
        for (run, input) in runs.iter_mut().zip(inputs) {
            let start = input.address(0);
            let bytes = len * types.input.width();
            let step = isize::from(input.rank() > 0);
            if step == 1 && input.dtype == types.input && start != target {
                // SAFETY: the input is that many dense elements, which the output does not share.
                *run = unsafe { slice::from_raw_parts(start, bytes) };
            } else {
                let slot = slots.split_off_mut(..SLOT_BYTES).unwrap_or_default();
                let block = Block { start, row_stride: 0, column_stride: step };
                // SAFETY: the patch is the input's elements, and nothing is written before all are loaded.
                unsafe { Patch { block, dtype: input.dtype, rows: 1, columns: len }.load(slot, types.input, spare) };
                *run = &slot[..bytes];
            }
        }
        // SAFETY: the output is that many dense elements, and no run above lies in them.
        kernel(&runs, &mut [unsafe { slice::from_raw_parts_mut(target, len * types.output.width()) }]);
        Ok(())
    })
}

#[derive(Clone, Copy)]
struct Operand<'a> {
    view: &'a View,
    /// The type that the kernel sees.
    dtype: DType,
    staged: bool,
}

impl<'a> Operand<'a> {
    fn new(view: &'a View, dtype: DType) -> Self {
        Self { view, dtype, staged: view.dtype != dtype }
    }
}

type PassOperands<'a> = SmallVec<[Operand<'a>; MAX_OPERANDS]>;

/// For the first operand, with rows of this many elements.
fn repays_streaming(operands: &[Operand], columns: usize) -> bool {
    let bytes = operands[1..].iter().map(|each| each.view.len() * each.view.dtype.width());
    !operands[0].staged && operands[0].view.repays_streaming(bytes.fold(0, usize::saturating_add), columns)
}

struct Pass<'a> {
    /// The outputs come first.
    operands: PassOperands<'a>,
    outputs: usize,
    /// The first operand that the kernel reads.
    first_read: usize,
    tiling: Tiling,
    /// Whether the kernel is called for each row of a tile, or once for all.
    by_row: bool,
    /// Whether the only output is staged just to be written past the caches.
    streams: bool,
    kernel: &'a RunFunction<'a>,
}

impl<'a> Pass<'a> {
    fn new(
        mut operands: PassOperands<'a>,
        outputs: usize,
        updates: bool,
        cost: usize,
        kernel: &'a RunFunction,
    ) -> Self {
        let layouts: SmallVec<[&Layout; MAX_OPERANDS]> = operands.iter().map(|each| &each.view.layout).collect();
        let shape = layouts[0].shape();
        let mut tiling = Tiling::new(Nest::new(shape, 0..shape.len(), &layouts), layouts.len());
        let rows = tiling.rows;
        let columns = tiling.columns;
        let by_row = rows.len == 1 || columns.len >= LONG_ROW;
        for (index, operand) in operands.iter_mut().enumerate() {
            let dense_rows = columns.strides[index] == 1 || columns.len == 1;
            operand.staged |= !(dense_rows && (by_row || rows.strides[index] == columns.len as isize));
        }
        // A costlier kernel hides the reading of its output behind its own work.
        let streams = cost == 1 && outputs == 1 && !updates && repays_streaming(&operands, columns.len);
        operands[0].staged |= streams;
        tiling.limit(match operands.iter().any(|operand| operand.staged) {
            true if tiling.transposes() => TRANSPOSED_TILE,
            true => STAGED_TILE_BYTES / operands.iter().map(|operand| operand.dtype.width()).fold(4, usize::max),
            false => DIRECT_TILE,
        });
        // Joined rows are dense only if they are whole.
        let by_row = by_row || tiling.width < columns.len;
        Self { operands, outputs, first_read: if updates { 0 } else { outputs }, tiling, by_row, streams, kernel }
    }

    fn run(&self, work: usize) -> Result {
        parallel::ranges(self.tiling.count(), work, &|tiles| {
            memory::with_scratch((self.operands.len() + 1) * SLOT_BYTES, |scratch| {
                self.run_tiles(tiles, scratch);
                Ok(())
            })
        })
    }

    fn patch(&self, tile: &Tile, operand: usize) -> Patch {
        let view = self.operands[operand].view;
        Patch {
            block: self.tiling.block(tile, operand, view),
            dtype: view.dtype,
            rows: tile.rows,
            columns: tile.columns,
        }
    }

    fn run_tiles(&self, tiles: Range<usize>, scratch: &mut [u8]) {
        let (spare, slots) = scratch.split_at_mut(SLOT_BYTES);
        let slot = |operand: usize| operand * SLOT_BYTES..(operand + 1) * SLOT_BYTES;
        // What each slot holds: a scalar or a broadcast row is loaded only once.
        let mut loaded = [(std::ptr::null_mut(), 0, 0); MAX_OPERANDS];
        let stream = self.streams.then(Stream::open).flatten();
        for tile in tiles.map(|index| self.tiling.tile(index)) {
            // Each operand's first row, and the bytes to the next.
            let mut starts = [(std::ptr::null_mut(), 0); MAX_OPERANDS];
            for (index, operand) in self.operands.iter().enumerate() {
                let patch = self.patch(&tile, index);
                let content = (patch.block.start, tile.rows, tile.columns);
                if operand.staged
                    && index >= self.first_read
                    && std::mem::replace(&mut loaded[index], content) != content
                {
                    // SAFETY: the tile lies inside the operand, and only this thread may write that part, later.
                    unsafe { patch.load(&mut slots[slot(index)], operand.dtype, spare) };
                }
                starts[index] = (patch.block.start, patch.block.row_stride * operand.dtype.width() as isize);
            }
            let first_slot = slots.as_mut_ptr();
            for (index, operand) in self.operands.iter().enumerate().filter(|(_, operand)| operand.staged) {
                let row_bytes = (tile.columns * operand.dtype.width()) as isize;
                starts[index] = (first_slot.wrapping_add(slot(index).start), row_bytes);
            }

            let (calls, len) = if self.by_row { (tile.rows, tile.columns) } else { (1, tile.rows * tile.columns) };
            for row in 0..calls as isize {
                // SAFETY: each start is that of `len` dense elements, in its slot or in this thread's own tile.
                unsafe { self.call_kernel(|index| starts[index].0.wrapping_offset(row * starts[index].1), len) };
            }

            for (index, operand) in self.operands[..self.outputs].iter().enumerate().filter(|(_, each)| each.staged) {
                let patch = self.patch(&tile, index);
                let values = &slots[slot(index)];
                // SAFETY: the tile lies inside the output, and no other thread has it. A streamed output has dense
                // rows of the kernel's type, and is no input, so nothing reads it during the pass.
                unsafe {
                    match &stream {
                        Some(stream) => patch.stream(values, stream),
                        None => patch.store(values, operand.dtype, spare),
                    }
                }
            }
        }
    }

    /// # Safety
    /// Each operand has `len` dense elements at its start; those of an output are shared with nothing else.
    #[inline]
    unsafe fn call_kernel(&self, start: impl Fn(usize) -> *mut u8, len: usize) {
        let mut inputs: [&[u8]; MAX_OPERANDS] = Default::default();
        let mut outputs: [&mut [u8]; MAX_OPERANDS] = Default::default();
        for (index, operand) in self.operands.iter().enumerate() {
            let start = start(index);
            let bytes = len * operand.dtype.width();
            match index.checked_sub(self.outputs) {
                // SAFETY: the caller's promise.
                Some(input) => inputs[input] = unsafe { slice::from_raw_parts(start, bytes) },
                // SAFETY: the caller's promise.
                None => outputs[index] = unsafe { slice::from_raw_parts_mut(start, bytes) },
            }
        }
        (self.kernel)(&inputs, &mut outputs);
    }
}
