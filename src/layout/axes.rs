//! The sizes and strides of a layout.
//!
//! A small op spends its time making, moving and comparing layouts. So the usual ranks need no allocation and no loops,
//! and a layout remembers what every driver asks first: its number of elements, and whether they are dense.

use super::Order;

const INLINE: usize = 4;

#[derive(Clone, Eq, Debug)]
pub struct AxisList {
    /// Places that no axis uses hold the size 1 and the stride 0, as does every axis of one element.
    sizes: [usize; INLINE],
    strides: [isize; INLINE],
    /// All the axes, if there are more than fit above.
    spilled: Option<Box<(Vec<usize>, Vec<isize>)>>,
    /// The number of elements, then a bit for each order in which they are dense, then three for an inline rank. With
    /// these in one word, a tensor is moved without a call to `memcpy`.
    summary: usize,
}

const RANK_MASK: usize = 7;
const ROW_MAJOR: usize = 8;
const COLUMN_MAJOR: usize = 16;
const COUNT_SHIFT: u32 = 5;

impl PartialEq for AxisList {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.summary == other.summary
            && self.sizes == other.sizes
            && self.strides == other.strides
            && self.spilled == other.spilled
    }
}

impl AxisList {
    pub const SCALAR: Self = Self {
        sizes: [1; INLINE],
        strides: [0; INLINE],
        spilled: None,
        summary: 1 << COUNT_SHIFT | ROW_MAJOR | COLUMN_MAJOR,
    };

    /// Gives a [`Self::SCALAR`] its axes, where it lies. `axis` gives the size and stride of each.
    #[inline(always)]
    pub fn fill(&mut self, rank: usize, mut axis: impl FnMut(usize) -> (usize, isize)) {
        match rank {
            0 => {}
            1 => self.fill_inline::<1>(axis),
            2 => self.fill_inline::<2>(axis),
            3 => self.fill_inline::<3>(axis),
            4 => self.fill_inline::<4>(axis),
            _ => self.spill(rank, &mut axis),
        }
    }

    #[inline(always)]
    fn fill_inline<const RANK: usize>(&mut self, mut axis: impl FnMut(usize) -> (usize, isize)) {
        for index in 0..RANK {
            (self.sizes[index], self.strides[index]) = normalised(axis(index));
        }
        self.summary = summarise(&self.sizes[..RANK], &self.strides[..RANK]) | RANK;
    }

    #[inline(never)]
    fn spill(&mut self, rank: usize, axis: &mut dyn FnMut(usize) -> (usize, isize)) {
        let all: (Vec<_>, Vec<_>) = (0..rank).map(axis).map(normalised).unzip();
        (self.summary, self.spilled) = (summarise(&all.0, &all.1), Some(Box::new(all)));
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.sizes().len()
    }

    #[inline]
    fn inline_rank(&self) -> usize {
        (self.summary & RANK_MASK).min(INLINE)
    }

    #[inline]
    pub fn sizes(&self) -> &[usize] {
        self.spilled.as_ref().map_or_else(|| &self.sizes[..self.inline_rank()], |all| &all.0)
    }

    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.spilled.as_ref().map_or_else(|| &self.strides[..self.inline_rank()], |all| &all.1)
    }

    #[inline]
    pub fn get(&self, axis: usize) -> (usize, isize) {
        (self.sizes()[axis], self.strides()[axis])
    }

    /// The number of elements, which saturates beyond the most that a shape may have.
    #[inline]
    pub fn count(&self) -> usize {
        self.summary >> COUNT_SHIFT
    }

    #[inline]
    pub fn is_dense(&self, order: Order) -> bool {
        self.summary & if order == Order::C { ROW_MAJOR } else { COLUMN_MAJOR } != 0
    }
}

/// The stride of a single element means nothing, and must not make equal layouts differ.
#[inline(always)]
fn normalised((size, stride): (usize, isize)) -> (usize, isize) {
    (size, if size == 1 { 0 } else { stride })
}

#[inline(always)]
fn summarise(sizes: &[usize], strides: &[isize]) -> usize {
    let follows = |(dense, next): (bool, usize), axis: usize| {
        (dense && (sizes[axis] == 1 || strides[axis] == next as isize), next.saturating_mul(sizes[axis]))
    };
    let (row_major, count) = (0..sizes.len()).rfold((true, 1), follows);
    let (column_major, _) = (0..sizes.len()).fold((true, 1), follows);
    let bit_if = |dense: bool, bit: usize| if dense || count == 0 { bit } else { 0 };
    count.min(usize::MAX >> COUNT_SHIFT) << COUNT_SHIFT
        | bit_if(row_major, ROW_MAJOR)
        | bit_if(column_major, COLUMN_MAJOR)
}
