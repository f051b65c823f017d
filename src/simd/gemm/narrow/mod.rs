//! Products of narrow types on one thread: BFLOAT16 with FLOAT sums, and INT8 or UINT8 with exact, wrapping INT32 sums.
//!
//! All the instructions for these types work alike. A 32-bit *word* holds two or four consecutive terms of a sum, in
//! its *lanes*, and one step adds the dot product of a word of A and a word of B to a 32-bit sum. So [`pack`] turns
//! both operands into words, [`blocked`] walks over them, and an instruction set only brings a [`MicroKernel`].
//!
//! The names of sizes are those of BLIS: a micro-kernel keeps a *tile* of `MR` by `NR` sums in registers, and reads a
//! *panel* of `MR` rows of A and one of `NR` columns of B. *Depth* is the length of the sums, in words.

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod amx;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod baseline;
mod blocked;
#[cfg(target_arch = "aarch64")]
mod neon;
mod output;
mod pack;
mod packed;
#[cfg(test)]
mod tests;
mod vector;

pub use blocked::streamed_width;
pub use output::{Output, Store, Update};
pub use packed::{PackedB, Panels};

use std::ops::Range;
use std::sync::LazyLock;

use half::bf16;

use super::Matrix;
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::simd::vector::prefetch_far;

/// A matrix of one of the narrow types.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Bf16(Matrix<'a, bf16>),
    I8(Matrix<'a, i8>),
    U8(Matrix<'a, u8>),
}

impl Operand<'_> {
    pub fn dtype(&self) -> DType {
        match self {
            Self::Bf16(_) => DType::BF16,
            Self::I8(_) => DType::I8,
            Self::U8(_) => DType::U8,
        }
    }

    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::Bf16(matrix) => [matrix.rows, matrix.columns],
            Self::I8(matrix) => [matrix.rows, matrix.columns],
            Self::U8(matrix) => [matrix.rows, matrix.columns],
        }
    }

    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        match self {
            Self::Bf16(matrix) => Self::Bf16(matrix.part(rows, columns)),
            Self::I8(matrix) => Self::I8(matrix.part(rows, columns)),
            Self::U8(matrix) => Self::U8(matrix.part(rows, columns)),
        }
    }
}

/// The words of depth in a *chunk*: a cache line, and a row of one of AMX's registers. Panels hold whole chunks.
const CHUNK: usize = 16;

/// The largest `MR` or `NR` of any micro-kernel.
const MAX_SIDE: usize = 32;
const MAX_TILE: usize = MAX_SIDE * MAX_SIDE;

/// The innermost loop of a product. Only a CPU that has its instructions gets a value of the type.
trait MicroKernel: Send + Sync + 'static {
    /// The lanes of A's words.
    type A: Element;
    /// The lanes of B's words, which are as wide as A's.
    type B: Element;

    const NAME: &str;
    const MR: usize;
    const NR: usize;
    /// The L2 cache of the smaller CPUs that have these instructions.
    const L2_BYTES: usize;

    /// Whether this is quicker than widening the operands to the type of the sums.
    fn repays(&self) -> bool {
        true
    }

    /// Lends `body` the function that multiplies panels, with this thread's registers set up for it.
    fn with_registers(&self, body: impl FnOnce(&dyn Fn(Tile)));
}

/// One call of a micro-kernel: `sums = a * b`, or `sums += a * b`.
struct Tile<'a> {
    /// A panel, indexed by chunk, row, and word of the chunk.
    a: &'a [u32],
    /// A panel, indexed by word and column.
    b: &'a [u32],
    /// The bits of `MR` rows of `NR` sums.
    sums: &'a mut [u32],
    /// The rows that count. A micro-kernel may leave the others out.
    rows: usize,
    /// The words that count. Zeros fill the rest of the last chunk.
    depth: usize,
    accumulate: bool,
    /// Words that a later call will read. Asked for all at once, they would stall the core.
    ahead: &'a [u32],
}

/// Asks for a share of these words each time that it is called, and so for all of them in this many calls.
#[inline(always)]
fn prefetcher(words: &[u32], calls: usize) -> impl FnMut() {
    let lines_per_call = words.len().div_ceil(CHUNK * calls.max(1));
    let mut next = 0;
    #[inline(always)]
    move || {
        for _ in 0..lines_per_call {
            prefetch_far(words.as_ptr().wrapping_add(next));
            next += CHUNK;
        }
    }
}

/// A micro-kernel with the code around it, so that it can be chosen at run time.
pub trait Kernel: Send + Sync {
    fn name(&self) -> &'static str;

    fn repays(&self) -> bool;

    /// `MR` and `NR`. A product is best cut at their multiples.
    fn tile_shape(&self) -> [usize; 2];

    /// The terms in a word.
    fn lanes(&self) -> usize;

    /// Packs these panels' columns of `b`, which is the whole matrix.
    fn pack_b(&self, b: Operand, panels: Panels);

    /// Use [`PackedB::multiply`].
    fn multiply(&self, a: Operand, b: &PackedB, first_column: usize, c: &mut dyn Store) -> Result;
}

impl<K: MicroKernel> Kernel for K {
    fn name(&self) -> &'static str {
        K::NAME
    }

    fn repays(&self) -> bool {
        MicroKernel::repays(self)
    }

    fn tile_shape(&self) -> [usize; 2] {
        [K::MR, K::NR]
    }

    fn lanes(&self) -> usize {
        pack::lanes::<K::B>()
    }

    fn pack_b(&self, b: Operand, panels: Panels) {
        pack::pack_b::<K>(b, panels);
    }

    fn multiply(&self, a: Operand, b: &PackedB, first_column: usize, c: &mut dyn Store) -> Result {
        blocked::multiply(self, a, b, first_column, c)
    }
}

/// This CPU's best kernel for operands of these types, unless they are better widened.
pub fn kernel_for(a: DType, b: DType) -> Option<&'static dyn Kernel> {
    match (a, b) {
        (DType::BF16, DType::BF16) => BF16_KERNELS.iter().find(|kernel| kernel.repays()),
        (DType::I8 | DType::U8, DType::I8 | DType::U8) => BYTE_KERNELS.first(),
        _ => None,
    }
    .map(Box::as_ref)
}

/// The kernels that this CPU can run, from the fastest to the slowest.
type Kernels = LazyLock<Vec<Box<dyn Kernel>>>;

static BF16_KERNELS: Kernels = LazyLock::new(|| {
    available([
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        amx::Amx::<bf16>::detect(),
        #[cfg(target_arch = "x86_64")]
        vector::detect::<avx512::Bf16>(),
    ])
});

static BYTE_KERNELS: Kernels = LazyLock::new(|| {
    available([
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        amx::Amx::<u8>::detect(),
        #[cfg(target_arch = "x86_64")]
        vector::detect::<avx512::Vnni>(),
        #[cfg(target_arch = "x86_64")]
        vector::detect::<avx2::Vnni>(),
        #[cfg(target_arch = "x86_64")]
        vector::detect::<avx2::Widened>(),
        #[cfg(target_arch = "aarch64")]
        vector::detect::<neon::Sdot>(),
        vector::detect::<baseline::Widened>(),
    ])
});

fn available<const N: usize>(kernels: [Option<Box<dyn Kernel>>; N]) -> Vec<Box<dyn Kernel>> {
    kernels.into_iter().flatten().collect()
}
