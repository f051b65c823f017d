//! The micro-kernel of every instruction set that has dot products in vector registers.

use std::marker::PhantomData;

use super::{CHUNK, Kernel, MicroKernel, Tile, prefetcher};
use crate::dtype::Element;

/// An instruction that adds the dot product of two words to a sum, in each word of a vector.
///
/// # Safety
/// Any bits are a valid `Vector`.
pub unsafe trait Dot: Send + Sync + 'static {
    type A: Element;
    type B: Element;
    type Vector: Copy;

    const NAME: &str;
    const MR: usize;
    /// The vectors in a row of a tile.
    const VECTORS: usize;
    const L2_BYTES: usize;

    fn is_available() -> bool;

    fn repays() -> bool {
        true
    }

    /// # Safety
    /// The instruction is available.
    unsafe fn dot(sums: Self::Vector, a: u32, b: Self::Vector) -> Self::Vector;

    /// Compiles [`multiply`] with the instruction's target features, and with `MR` and `VECTORS`.
    ///
    /// # Safety
    /// The instruction is available.
    unsafe fn multiply(tile: Tile);
}

struct VectorKernel<D>(PhantomData<D>);

pub fn detect<D: Dot>() -> Option<Box<dyn Kernel>> {
    D::is_available().then(|| Box::new(VectorKernel::<D>(PhantomData)) as _)
}

impl<D: Dot> MicroKernel for VectorKernel<D> {
    type A = D::A;
    type B = D::B;

    const NAME: &str = D::NAME;
    const MR: usize = D::MR;
    const NR: usize = D::VECTORS * words::<D>();
    const L2_BYTES: usize = D::L2_BYTES;

    fn repays(&self) -> bool {
        D::repays()
    }

    fn with_registers(&self, body: impl FnOnce(&dyn Fn(Tile))) {
        // SAFETY: `self` exists, so the instruction is available.
        body(&|tile| unsafe { D::multiply(tile) });
    }
}

const fn words<D: Dot>() -> usize {
    size_of::<D::Vector>() / size_of::<u32>()
}

/// # Safety
/// `D` is available.
#[inline(always)]
pub unsafe fn multiply<D: Dot, const MR: usize, const VECTORS: usize>(tile: Tile) {
    const { assert!(MR == D::MR && VECTORS == D::VECTORS) };
    // SAFETY: the caller's promise.
    unsafe {
        match tile.rows {
            ..=2 => multiply_rows::<D, 2, VECTORS>(tile),
            3..=4 => multiply_rows::<D, 4, VECTORS>(tile),
            _ => multiply_rows::<D, MR, VECTORS>(tile),
        }
    }
}

/// # Safety
/// `D` is available.
#[inline(always)]
unsafe fn multiply_rows<D: Dot, const ROWS: usize, const VECTORS: usize>(tile: Tile) {
    let Tile { a, b, sums, depth, accumulate, ahead, .. } = tile;
    let mut prefetch = prefetcher(ahead, depth.div_ceil(CHUNK));
    let nr = VECTORS * words::<D>();
    assert!(a.len() >= D::MR * depth.next_multiple_of(CHUNK) && b.len() >= depth * nr && sums.len() >= ROWS * nr);
    let b = b.as_ptr().cast::<[D::Vector; VECTORS]>();
    let sums = sums.as_mut_ptr().cast::<[[D::Vector; VECTORS]; ROWS]>();
    // SAFETY: the caller vouches for the instruction, and the slices were just checked to hold all that is touched.
    unsafe {
        let mut registers = if accumulate { sums.read_unaligned() } else { std::mem::zeroed() };
        for chunk in 0..depth.div_ceil(CHUNK) {
            prefetch();
            for word in 0..CHUNK.min(depth - chunk * CHUNK) {
                let a = a.as_ptr().add(chunk * D::MR * CHUNK + word);
                let b = b.add(chunk * CHUNK + word).read_unaligned();
                for (row, sums) in registers.iter_mut().enumerate() {
                    for (vector, sums) in sums.iter_mut().enumerate() {
                        *sums = D::dot(*sums, a.add(row * CHUNK).read(), b[vector]);
                    }
                }
            }
        }
        sums.write_unaligned(registers);
    }
}
