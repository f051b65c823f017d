//! nd4j-native's random stream. Element `i` of a draw depends only on the state and `i`, so threads need no order.

use crate::dtype::{Element, Real};
use crate::error::Result;
use crate::parallel;
use crate::simd::{math, vectorize};
use crate::tensor::TensorMut;

#[derive(Clone, Copy, Default)]
pub struct Generator {
    pub root: u64,
    pub node: u64,
}

impl Generator {
    /// The state of `Nd4j.getRandom()` after `setSeed(seed)`.
    pub fn seeded(seed: i64) -> Self {
        Self { root: seed as u64, node: seed as u64 ^ 0xFFFF_FFFF_DEAD_BEEF }
    }

    #[inline(always)]
    pub fn bits(self, index: u64) -> u32 {
        // Only the low halves reach the result.
        let root = self.root as u32;
        let node = self.node as u32;
        let counter = (index as u32).wrapping_add(2);
        let a = root | counter.wrapping_mul(node.wrapping_add(24_243_287));
        let b = node ^ counter.wrapping_mul(a.wrapping_add(723_829));
        (a ^ b).wrapping_mul(0x9E37_79BB).rotate_left(5).wrapping_mul(5)
    }

    /// Uniform in `[0, 1)`, with 23 bits for every type.
    #[inline(always)]
    pub fn unit<T: Real>(self, index: usize) -> T {
        (f32::from_bits(1f32.to_bits() | self.bits(index as u64) >> 9) - 1.0).cast()
    }

    #[inline(always)]
    pub fn between<T: Real>(self, index: usize, low: T, high: T) -> T {
        low + self.unit::<T>(index) * (high - low)
    }

    /// The two standard normal values that Box and Muller's method makes of two elements.
    #[inline(always)]
    pub fn normal_pair<T: Real>(self, first: usize, second: usize) -> (T, T) {
        let low = T::of(1e-5);
        let radius = (T::of(-2.0) * math::ln(self.between(first, low, T::ONE))).sqrt();
        let angle = T::TAU() * self.between(second, low, T::ONE);
        (radius * math::cos(angle), radius * math::sin(angle))
    }

    /// The state after drawing `len` elements.
    pub fn advanced(self, len: usize) -> Self {
        let low = self.node as u32;
        let mixed = low ^ (self.node >> 32) as u32;
        let low = low.rotate_left(26) ^ mixed ^ (mixed << 9);
        let high = mixed.rotate_left(13);
        Self { node: (u64::from(high) << 32 | u64::from(low)) ^ len as u64 ^ 0xDEAD_BEEF, ..self }
    }

    /// Fills `values` with standard normal values: cosines in the first half, and their sines in the second.
    pub fn fill_normal<T: Real>(self, values: &mut [T]) -> Result {
        let half = values.len().div_ceil(2);
        let work = values.len() * 16;
        let piece = parallel::piece_len(half, work);
        let (cosines, sines) = values.split_at_mut(half);
        let mut sines = sines.chunks_mut(piece);
        // Of an odd number of values, the last piece may have a cosine and no sine.
        let pieces = cosines.chunks_mut(piece).map(|cosines| (cosines, sines.next().unwrap_or_default()));
        parallel::each(pieces.enumerate(), work, |(number, (cosines, sines))| {
            let first = number * piece;
            let (cosines, unpaired) = cosines.split_at_mut(sines.len());
            vectorize!(for (index, (cosine, sine)) in cosines.iter_mut().zip(sines).enumerate() {
                (*cosine, *sine) = self.normal_pair(first + index, first + index + half);
            });
            unpaired.fill(self.normal_pair(half - 1, 2 * half - 1).0);
            Ok(())
        })
    }
}

/// Writes `value` of each row-major index. `cost` is the work for one element.
pub fn tabulate<T: Element>(out: &mut TensorMut, cost: usize, value: impl Fn(usize) -> T + Sync) -> Result {
    let work = out.len().saturating_mul(cost);
    out.write(|values| {
        parallel::row_runs(values, 1, work, &|first, run| {
            vectorize!(run.iter_mut().enumerate().for_each(|(index, element)| *element = value(first + index)));
            Ok(())
        })
    })
}
