//! Arrays of coordinates, each of which names a sub-array.

use crate::memory;
use crate::ops::prelude::*;

/// Coordinates on the first `depth` axes of an array, along the last axis of `indices`.
pub struct Coordinates<'a> {
    indices: &'a Tensor<'a>,
    shape: &'a [usize],
    pub depth: usize,
}

impl<'a> Coordinates<'a> {
    pub fn new(indices: &'a Tensor<'a>, shape: &'a [usize]) -> Result<Self> {
        indices.expect_min_rank(1)?;
        let depth = indices.shape()[indices.rank() - 1];
        let rank = shape.len();
        ensure!(depth <= rank, indices.name(), "at most {rank} coordinates along the last axis", indices);
        Ok(Self { indices, shape, depth })
    }

    fn batch(&self) -> &[usize] {
        &self.indices.shape()[..self.indices.rank() - 1]
    }

    /// The shape of all the named sub-arrays together.
    pub fn picked_shape(&self) -> Shape {
        self.batch().iter().chain(&self.shape[self.depth..]).copied().collect()
    }

    /// The row-major number of each named sub-array.
    pub fn rows(&self) -> Result<Vec<usize>> {
        let values = self.indices.integers()?;
        let sizes = &self.shape[..self.depth];
        memory::try_collect((0..self.batch().iter().product()).map(|number: usize| {
            let point = &values[number * self.depth..][..self.depth];
            point.iter().zip(sizes).try_fold(0, |row, (&index, &size)| {
                ensure!((0..size as i64).contains(&index), self.indices.name(), "coordinates within {sizes:?}", point);
                Ok(row * size + index as usize)
            })
        }))
    }
}
