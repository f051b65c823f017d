//! The loops that visit several arrays of one shape together.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::Layout;

/// The most arrays that one pass can read and write.
pub const MAX_OPERANDS: usize = 8;

/// One loop: how often it runs, and how far each operand moves.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub len: usize,
    pub strides: [isize; MAX_OPERANDS],
}

impl Loop {
    const ONCE: Self = Self { len: 1, strides: [0; MAX_OPERANDS] };
}

/// As few loops as possible, the outermost first.
#[derive(Debug)]
pub struct Nest(SmallVec<[Loop; 4]>);

impl Nest {
    /// Loops over `axes` of `shape`, which is not empty and which each operand broadcasts to, in the order of the
    /// first operand's memory.
    #[inline]
    pub fn new(shape: &[usize], axes: impl IntoIterator<Item = usize>, operands: &[&Layout]) -> Self {
        let mut nest = Self::unmerged(shape, axes, operands);
        // A stride of 0 says nothing about memory, so it goes outermost.
        nest.0.sort_by_key(|each| Reverse(each.strides[0].unsigned_abs().wrapping_sub(1)));
        nest.merge(operands.len());
        nest
    }

    /// [`Self::new`] that keeps the order of `axes`.
    #[inline]
    pub fn in_order(shape: &[usize], axes: impl IntoIterator<Item = usize>, operands: &[&Layout]) -> Self {
        let mut nest = Self::unmerged(shape, axes, operands);
        nest.merge(operands.len());
        nest
    }

    #[inline]
    fn unmerged(shape: &[usize], axes: impl IntoIterator<Item = usize>, operands: &[&Layout]) -> Self {
        let mut loops = SmallVec::<[Loop; 4]>::new();
        for axis in axes.into_iter().filter(|&axis| shape[axis] != 1) {
            let mut strides = [0; MAX_OPERANDS];
            for (stride, operand) in strides.iter_mut().zip(operands) {
                let own_axis = (axis + operand.rank()).checked_sub(shape.len());
                *stride = own_axis.map_or(0, |own| operand.strides()[own]);
            }
            loops.push(Loop { len: shape[axis], strides });
        }
        Self(loops)
    }

    fn merge(&mut self, operands: usize) {
        self.0.dedup_by(|inner, outer| {
            let continues = (0..operands).all(|i| outer.strides[i] == inner.strides[i] * inner.len as isize);
            if continues {
                *outer = Loop { len: outer.len * inner.len, strides: inner.strides };
            }
            continues
        });
    }

    pub fn loops(&self) -> &[Loop] {
        &self.0
    }

    /// How often the innermost body runs.
    pub fn count(&self) -> usize {
        self.0.iter().map(|each| each.len).product()
    }

    /// Removes the innermost loop; without loops, gives one that runs once.
    pub fn take_inner(&mut self) -> Loop {
        self.0.pop().unwrap_or(Loop::ONCE)
    }

    pub fn take(&mut self, index: usize) -> Loop {
        self.0.remove(index)
    }

    /// How far each operand has moved at run number `index` of the body.
    #[inline]
    pub fn offsets(&self, mut index: usize) -> [isize; MAX_OPERANDS] {
        let mut offsets = [0; MAX_OPERANDS];
        for (depth, each) in self.0.iter().enumerate().rev() {
            let step = if depth == 0 { index } else { index % each.len };
            index = if depth == 0 { 0 } else { index / each.len };
            for (offset, stride) in offsets.iter_mut().zip(each.strides) {
                *offset += step as isize * stride;
            }
        }
        offsets
    }
}
