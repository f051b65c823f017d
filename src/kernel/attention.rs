//! Scaled dot-product attention, a block of queries at a time, so that the scores never leave the cache.

use std::ops::Range;

use super::map::map;
use super::{gemm, softmax};
use crate::error::Result;
use crate::layout::Shape;
use crate::simd::gemm::{Epilogue, Gemm, Matrix, MatrixMut, Multiply, Right, TILE_ROWS};
use crate::tensor::{Tensor, TensorMut};
use crate::{memory, parallel};

/// About this many scores are held at once: with their softmax, a part of the L2 cache.
const BLOCK_SCORES: usize = 16 << 10;
/// However many keys there are, this many queries share one reading of them.
const FEWEST_BLOCK_ROWS: usize = 8 * TILE_ROWS;

/// Replaces some scores by a number.
#[derive(Clone)]
pub struct Filter<'a> {
    pub condition: Tensor<'a>,
    /// The value of the condition for the scores that stay.
    pub keeps: bool,
    pub fill: f64,
}

/// `softmax(filter(scale * queries * keys) + mask) * values` over the last two axes. The axes before them are a batch.
pub struct Attention<'a> {
    pub queries: Tensor<'a>,
    /// A column for each key.
    pub keys: Tensor<'a>,
    pub values: Tensor<'a>,
    pub filter: Option<Filter<'a>>,
    pub mask: Option<Tensor<'a>>,
    pub scale: f64,
}

impl<'a> Attention<'a> {
    /// Every operand but a filter's has the type `T`, and all broadcast to the batch of `out`.
    pub fn run<T: Multiply>(&self, out: &mut TensorMut) -> Result {
        let batch = out.rank() - 2;
        let [rows, width] = [out.shape()[batch], out.shape()[batch + 1]];
        let [depth, count] = [2, 1].map(|from_end| self.keys.shape()[self.keys.rank() - from_end]);
        let batched = |matrix: [usize; 2]| out.shape()[..batch].iter().copied().chain(matrix).collect::<Shape>();
        let whole = self.with_operands(|operand, role| {
            operand.broadcast(&batched([[rows, depth], [depth, count], [count, width], [rows, count]][role]))
        })?;
        let heads = out.len() / (rows * width);
        let work = gemm::work::<T>(rows, count, depth + width).saturating_add(4 * rows * count).saturating_mul(heads);
        parallel::each(out.sub_arrays(batch).enumerate(), work, |(index, mut out)| {
            whole.with_operands(|operand, _| Ok(operand.sub_array(batch, index)))?.one_head::<T>(out.matrix())
        })
    }

    /// `view` is also told the operand's role: 0 to 2 for queries, keys and values, and 3 if it is like the scores.
    fn with_operands(&self, view: impl Fn(&Tensor<'a>, usize) -> Result<Tensor<'a>>) -> Result<Self> {
        let filtered =
            |filter: &Filter<'a>| Result::<_>::Ok(Filter { condition: view(&filter.condition, 3)?, ..*filter });
        Ok(Self {
            queries: view(&self.queries, 0)?,
            keys: view(&self.keys, 1)?,
            values: view(&self.values, 2)?,
            filter: self.filter.as_ref().map(filtered).transpose()?,
            mask: self.mask.as_ref().map(|mask| view(mask, 3)).transpose()?,
            scale: self.scale,
        })
    }

    /// For operands that are matrices.
    fn one_head<T: Multiply>(&self, out: MatrixMut<T>) -> Result {
        let [queries, keys, values] = [&self.queries, &self.keys, &self.values].map(Tensor::matrix::<T>);
        let (rows, count) = (queries.rows(), keys.columns());
        let blocks = rows.div_ceil((BLOCK_SCORES / count).max(FEWEST_BLOCK_ROWS));
        let height = rows.div_ceil(blocks).next_multiple_of(TILE_ROWS).min(rows);
        // Each block would otherwise pack them again.
        let packed = if blocks > 1 { Some([gemm::pack(keys)?, gemm::pack(values)?]) } else { None };
        let factor = |index: usize| -> Right<T> {
            packed.as_ref().map_or_else(|| [keys, values][index].into(), |packed| packed[index].panels().into())
        };
        memory::with_scratch(2 * height * count, |scratch: &mut [T]| {
            out.into_parts(height, values.columns()).try_for_each(|(block, _, out)| {
                let len = block.len();
                let (mut scores, mut spare) = scratch[..2 * len * count].split_at_mut(len * count);
                let mask = self.mask.as_ref().map(|mask| mask.matrix().part(block.clone(), 0..count));
                let masking = Epilogue { bias: mask, ..Epilogue::NONE };
                let queries = queries.part(block.clone(), 0..queries.columns());
                let product = Gemm::new(queries, factor(0), MatrixMut::new_mut(scores, len, count, count));
                let epilogue = if self.filter.is_none() { masking } else { Epilogue::NONE };
                gemm::run_as_given(Gemm { alpha: T::of(self.scale), epilogue, ..product })?;
                if let Some(filter) = &self.filter {
                    filter.apply(block, scores, spare)?;
                    std::mem::swap(&mut scores, &mut spare);
                    masking.apply(MatrixMut::new_mut(scores, len, count, count));
                }
                softmax::of_lanes(softmax::Form::Probabilities, scores, count, spare);
                gemm::run_as_given(Gemm::new(Matrix::new(spare, len, count, count), factor(1), out))
            })
        })
    }
}

impl Filter<'_> {
    /// For these rows of the scores.
    fn apply<T: Multiply>(&self, rows: Range<usize>, scores: &[T], out: &mut [T]) -> Result {
        let condition = self.condition.narrow(0, rows);
        let scores = Tensor::of_slice(scores, condition.shape())?;
        let (keeps, fill) = (self.keeps, T::of(self.fill));
        let out = &mut TensorMut::of_slice(out, condition.shape())?;
        map!(out, CHEAP, T, [scores, condition] => if (condition != T::ZERO) == keeps { scores } else { fill })
    }
}
