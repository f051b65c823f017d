//! Cutting the first axes of a shape into blocks.

use std::ops::Range;

/// Blocks of one size, but for those at the far edges.
#[derive(Clone, Copy)]
pub struct Grid<const N: usize> {
    pub sizes: [usize; N],
    /// None is 0.
    pub block: [usize; N],
}

impl<const N: usize> Grid<N> {
    /// Even blocks of at most `most` places, as long as possible along the last axes.
    pub fn even(sizes: [usize; N], mut most: usize) -> Self {
        let mut block = [1; N];
        for axis in (0..N).rev() {
            let size = sizes[axis].max(1);
            block[axis] = size.div_ceil(size.div_ceil(most.max(1)));
            most /= size;
        }
        Self { sizes, block }
    }

    pub fn count(&self) -> usize {
        self.sizes.iter().zip(self.block).map(|(size, block)| size.div_ceil(block)).product()
    }

    /// Block number `index`, in row-major order.
    pub fn ranges(&self, mut index: usize) -> [Range<usize>; N] {
        let mut ranges = [const { 0..0 }; N];
        for axis in (0..N).rev() {
            let size = self.sizes[axis];
            let block = self.block[axis];
            let start = index % size.div_ceil(block) * block;
            (ranges[axis], index) = (start..size.min(start + block), index / size.div_ceil(block));
        }
        ranges
    }
}
