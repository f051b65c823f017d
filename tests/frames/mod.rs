//! Call frames, as Java writes and reads them.

use std::ptr::{NonNull, with_exposed_provenance_mut};

use nd4j_rust::bridge::enter;
use nd4j_rust::dtype::DType;
use nd4j_rust::memory;
use nd4j_rust::op::{Op, Table, sorted_ops};

const HEADER_WORDS: usize = 9;
/// So few free words that replies take both ways.
const ROOM_WORDS: usize = 8;

pub const MOST_ELEMENTS: i64 = 800;

pub struct Frame(Vec<i64>);

#[derive(Clone, Debug)]
pub struct Array {
    pub dtype: DType,
    pub offset: i64,
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
}

impl Array {
    pub fn vector(offset: i64, len: i64, stride: i64) -> Self {
        Self { dtype: DType::I64, offset, shape: vec![len], strides: vec![stride] }
    }

    pub fn dense(dtype: DType, shape: &[i64]) -> Self {
        let strides = (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect();
        Self { dtype, offset: 0, shape: shape.to_vec(), strides }
    }

    /// The elements up to the view's last, or just some if it is absurd.
    pub fn reach(&self) -> usize {
        let steps =
            self.shape.iter().zip(&self.strides).map(|(&size, &stride)| i128::from(size - 1) * i128::from(stride));
        let last = i128::from(self.offset) + steps.filter(|&step| step > 0).sum::<i128>();
        if self.shape.contains(&0) { 0 } else { (last + 1).clamp(0, i128::from(8 * MOST_ELEMENTS)) as usize }
    }
}

impl Frame {
    pub fn new() -> Self {
        Self(vec![0, 0, 7, 11, 0, 0, 0, 0, 0])
    }

    pub fn array(&mut self, is_output: bool, buffer: *mut [i64], array: &Array) -> &mut Self {
        let address = buffer.expose_provenance() as i64;
        let bytes = buffer.len() as i64 * 8;
        let strings = if array.dtype == DType::Utf8 { array.reach() as i64 } else { 0 };
        let rank = array.shape.len() as i64;
        self.0.extend([is_output.into(), address, bytes, strings, array.offset, array.dtype as i64, rank]);
        self.0.extend(array.shape.iter().chain(&array.strides));
        self
    }

    pub fn argument(&mut self, tag: i64, value: i64) -> &mut Self {
        self.0.extend([tag, value]);
        self
    }

    /// The status and the reply.
    pub fn call(&mut self, op: &Op, plan_only: bool) -> (i32, Vec<u8>) {
        let used = self.0.len();
        self.0.resize(used + ROOM_WORDS, 0);
        (self.0[0], self.0[1], self.0[7]) = (plan_only.into(), (used - HEADER_WORDS) as i64, self.0.len() as i64);
        // SAFETY: the frame is complete, and the tests keep their buffers alive.
        let status = unsafe { enter(op, self.0.as_mut_ptr().expose_provenance() as i64) };
        let room = self.0.split_off(used);
        let bytes = self.0[5] as usize;
        let Some(block) = NonNull::new(with_exposed_provenance_mut::<u8>(self.0[4] as usize)) else {
            return (status, bytemuck::cast_slice(&room)[..bytes].to_vec());
        };
        // SAFETY: the block has this size, and is the caller's to free.
        unsafe {
            let reply = std::slice::from_raw_parts(block.as_ptr(), bytes).to_vec();
            memory::free(block, bytes);
            (status, reply)
        }
    }
}

pub fn op(name: &str) -> &'static Op {
    sorted_ops().into_iter().find(|op| op.table == Table::Custom && op.name == name).unwrap()
}
