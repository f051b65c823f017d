//! Cutting a shape into parts that follow each other in row-major order.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Shape, Slice};

/// Each slab has one index on the first axes, a range on the next, and all of the others.
#[derive(Clone)]
pub struct Slabs {
    /// The sizes of the axes that are cut.
    sizes: Shape,
    /// The length of a range.
    step: usize,
    /// The places in the axes that stay whole.
    inner: usize,
}

impl Slabs {
    /// Slabs of at most `most` places, but at least one, for a shape that is not empty.
    pub fn new(shape: &[usize], most: usize) -> Self {
        let mut sizes = shape;
        let mut inner = 1;
        while let [outer @ .., last] = sizes
            && inner * last <= most
        {
            (sizes, inner) = (outer, inner * last);
        }
        Self { sizes: sizes.into(), step: (most / inner).max(1), inner }
    }

    pub fn count(&self) -> usize {
        self.sizes.split_last().map_or(1, |(last, outer)| last.div_ceil(self.step) * outer.iter().product::<usize>())
    }

    /// The row-major numbers of the places in slab number `index`, and its slices of the first axes.
    pub fn get(&self, index: usize) -> (Range<usize>, SmallVec<[Slice; 4]>) {
        let mut slices = SmallVec::new();
        let Some((&size, outer)) = self.sizes.split_last() else { return (0..self.inner, slices) };
        let row = index / size.div_ceil(self.step);
        let start = index % size.div_ceil(self.step) * self.step;
        let end = size.min(start + self.step);
        slices.push(Slice::from(start..end));
        outer.iter().rfold(row, |rest, size| {
            slices.push(Slice::from(rest % size..rest % size + 1));
            rest / size
        });
        slices.reverse();
        ((row * size + start) * self.inner..(row * size + end) * self.inner, slices)
    }
}
