//! The sizes and strides of a layout.
//!
//! A small op spends its time handing layouts around, so they are kept small enough to move in registers, and
//! remember what every driver asks first: whether they are dense.

use super::Order;

const INLINE: usize = 4;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct AxisList {
    /// Places that no axis uses hold the size 1 and the stride 0, as does every axis of one element.
    sizes: [usize; INLINE],
    strides: [isize; INLINE],
    /// All the axes, if there are more than fit above.
    spilled: Option<Box<(Vec<usize>, Vec<isize>)>>,
    rank: u32,
    row_major: bool,
    column_major: bool,
}

impl AxisList {
    /// `axis` gives the size and stride of each.
    #[inline(always)]
    pub fn new(rank: usize, mut axis: impl FnMut(usize) -> (usize, isize)) -> Self {
        // The stride of a single element means nothing, and must not make equal layouts differ.
        let mut axis = |index| match axis(index) {
            (1, _) => (1, 0),
            other => other,
        };
        let (mut sizes, mut strides) = ([1; INLINE], [0; INLINE]);
        let (spilled, (row_major, column_major)) = if rank > INLINE {
            let all = spill(rank, &mut axis);
            let density = density(&all.0, &all.1);
            (Some(all), density)
        } else {
            for index in (0..INLINE).filter(|&index| index < rank) {
                (sizes[index], strides[index]) = axis(index);
            }
            (None, density(&sizes, &strides))
        };
        Self { sizes, strides, spilled, rank: rank as u32, row_major, column_major }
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
        self.spilled.as_ref().map_or_else(|| self.sizes.iter().product(), |all| all.0.iter().product())
    }

    #[inline]
    pub fn is_dense(&self, order: Order) -> bool {
        if order == Order::C { self.row_major } else { self.column_major }
    }
}

#[inline(never)]
fn spill(rank: usize, axis: &mut dyn FnMut(usize) -> (usize, isize)) -> Box<(Vec<usize>, Vec<isize>)> {
    Box::new((0..rank).map(axis).unzip())
}

/// Whether the elements lie side by side in row-major order, and whether in column-major order.
#[inline(always)]
fn density(sizes: &[usize], strides: &[isize]) -> (bool, bool) {
    let follows = |(dense, next): (bool, usize), axis: usize| {
        (dense & ((sizes[axis] == 1) | (strides[axis] == next as isize)), next.wrapping_mul(sizes[axis]))
    };
    let ((row_major, count), (column_major, _)) =
        ((0..sizes.len()).rfold((true, 1), follows), (0..sizes.len()).fold((true, 1), follows));
    (row_major | (count == 0), column_major | (count == 0))
}
