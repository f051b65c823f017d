//! The right operand in the form that a micro-kernel reads.

use std::ops::Range;

use super::{CHUNK, Kernel, Operand, Store};
use crate::dtype::DType;
use crate::error::Result;
use crate::memory::{Buffer, Packing};

/// A packed copy of B, which any number of threads and products can share.
pub struct PackedB {
    kernel: &'static dyn Kernel,
    pub(super) dtype: DType,
    shape: [usize; 2],
    /// Each panel's words, and then the sum of the lanes in each of its columns.
    words: Buffer<u32>,
    panel_len: usize,
}

impl Packing for PackedB {
    fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }
}

/// Neighbouring panels that are still to be packed.
pub struct Panels<'a> {
    pub(super) first_column: usize,
    pub(super) words: &'a mut [u32],
    pub(super) panel_len: usize,
}

impl PackedB {
    /// Makes room for `b`. Before any product, each of [`Self::panels`] must go through [`Kernel::pack_b`].
    pub fn new(kernel: &'static dyn Kernel, b: Operand) -> Result<Self> {
        let [k, n] = b.shape();
        let [_, nr] = kernel.tile_shape();
        assert!(k > 0, "a product without terms");
        let depth = k.div_ceil(kernel.lanes()).next_multiple_of(CHUNK);
        let panel_len = (depth + 1).saturating_mul(nr);
        let words = Buffer::dirty(n.div_ceil(nr).saturating_mul(panel_len))?;
        Ok(Self { kernel, dtype: b.dtype(), shape: [k, n], words, panel_len })
    }

    /// Cuts the packing into runs of `count` panels.
    pub fn panels(&mut self, count: usize) -> impl ExactSizeIterator<Item = Panels<'_>> + Send {
        let columns = count * self.kernel.tile_shape()[1];
        let panel_len = self.panel_len;
        let runs = self.words.chunks_mut(count * panel_len).enumerate();
        runs.map(move |(run, words)| Panels { first_column: run * columns, words, panel_len })
    }

    pub fn kernel(&self) -> &'static dyn Kernel {
        self.kernel
    }

    /// Multiplies `a` by as many columns as `c` has, from `first_column` on, which is the first of a panel.
    ///
    /// The order of a sum's terms depends only on their number, so it does not matter how a product is cut.
    pub fn multiply(&self, a: Operand, first_column: usize, c: &mut dyn Store) -> Result {
        let [m, k] = a.shape();
        let [rows, columns] = c.shape();
        let fits = m == rows && k == self.shape[0] && first_column + columns <= self.shape[1];
        assert!(fits && first_column.is_multiple_of(self.kernel.tile_shape()[1]), "the matrices do not fit together");
        self.kernel.multiply(a, self, first_column, c)
    }

    /// These words of a panel, or none if there is no such panel.
    #[inline]
    pub(super) fn words_of(&self, panel: usize, words: Range<usize>) -> &[u32] {
        self.words.get(panel * self.panel_len..).and_then(|panel| panel.get(words)).unwrap_or_default()
    }

    /// A panel's words, and the sums of its columns.
    pub(super) fn panel(&self, index: usize, nr: usize) -> (&[u32], &[u32]) {
        self.words[index * self.panel_len..][..self.panel_len].split_at(self.panel_len - nr)
    }
}
