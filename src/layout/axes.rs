//! The sizes and strides of a layout.
//!
//! A small op spends its time making and comparing layouts. So the usual ranks need no allocation and no loops, and a
//! layout remembers what every driver asks first: its number of elements, and whether they are dense.

use super::Order;

const INLINE: usize = 4;

#[derive(Clone, Eq, Debug)]
pub struct AxisList {
    /// Places that no axis uses hold the size 1 and the stride 0, as does every axis of one element.
    sizes: [usize; INLINE],
    strides: [isize; INLINE],
    /// All the axes, if there are more than fit above.
    spilled: Option<Box<(Vec<usize>, Vec<isize>)>>,
    /// Saturates.
    count: usize,
    rank: u32,
    row_major: bool,
    column_major: bool,
}

impl PartialEq for AxisList {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
            && self.sizes == other.sizes
            && self.strides == other.strides
            && (self.spilled.is_none() || self.spilled == other.spilled)
    }
}

impl AxisList {
    /// `axis` gives the size and stride of each.
    #[inline(always)]
    pub fn new(rank: usize, mut axis: impl FnMut(usize) -> (usize, isize)) -> Self {
        match rank {
            0 => Self::inline::<0>(axis),
            1 => Self::inline::<1>(axis),
            2 => Self::inline::<2>(axis),
            3 => Self::inline::<3>(axis),
            4 => Self::inline::<4>(axis),
            _ => Self::spilled(rank, &mut axis),
        }
    }

    #[inline(always)]
    fn inline<const RANK: usize>(mut axis: impl FnMut(usize) -> (usize, isize)) -> Self {
        let (mut sizes, mut strides) = ([1; INLINE], [0; INLINE]);
        for index in 0..RANK {
            (sizes[index], strides[index]) = normalised(axis(index));
        }
        let (count, row_major, column_major) = measure(&sizes[..RANK], &strides[..RANK]);
        Self { sizes, strides, spilled: None, count, rank: RANK as u32, row_major, column_major }
    }

    #[inline(never)]
    fn spilled(rank: usize, axis: &mut dyn FnMut(usize) -> (usize, isize)) -> Self {
        let all: (Vec<_>, Vec<_>) = (0..rank).map(axis).map(normalised).unzip();
        let (count, row_major, column_major) = measure(&all.0, &all.1);
        let spilled = Some(Box::new(all));
        Self { sizes: [1; INLINE], strides: [0; INLINE], spilled, count, rank: rank as u32, row_major, column_major }
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.rank as usize
    }

    #[inline]
    pub fn sizes(&self) -> &[usize] {
        self.spilled.as_ref().map_or_else(|| &self.sizes[..self.rank().min(INLINE)], |all| &all.0)
    }

    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.spilled.as_ref().map_or_else(|| &self.strides[..self.rank().min(INLINE)], |all| &all.1)
    }

    #[inline]
    pub fn get(&self, axis: usize) -> (usize, isize) {
        (self.sizes()[axis], self.strides()[axis])
    }

    /// The number of elements.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn is_dense(&self, order: Order) -> bool {
        if order == Order::C { self.row_major } else { self.column_major }
    }
}

/// The stride of a single element means nothing, and must not make equal layouts differ.
#[inline(always)]
fn normalised((size, stride): (usize, isize)) -> (usize, isize) {
    (size, if size == 1 { 0 } else { stride })
}

/// The number of elements, whether they lie side by side in row-major order, and whether in column-major order.
#[inline(always)]
fn measure(sizes: &[usize], strides: &[isize]) -> (usize, bool, bool) {
    let follows = |(dense, next): (bool, usize), axis: usize| {
        (dense && (sizes[axis] == 1 || strides[axis] == next as isize), next.saturating_mul(sizes[axis]))
    };
    let ((row_major, count), (column_major, _)) =
        ((0..sizes.len()).rfold((true, 1), follows), (0..sizes.len()).fold((true, 1), follows));
    (count, row_major | (count == 0), column_major | (count == 0))
}
