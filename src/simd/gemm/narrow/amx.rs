//! Intel's Advanced Matrix Extensions, which stable Rust reaches only through assembly.
//!
//! There are eight tile registers of 16 rows by 16 words, and one instruction adds the product of two of them to a
//! third. Four hold 2 x 2 tiles of sums, two hold A and two hold B, so that each load serves two products.

use std::arch::asm;
use std::marker::PhantomData;

use super::{CHUNK, Kernel, MicroKernel, Tile, prefetcher};
use crate::dtype::{DType, Element};
use crate::simd::Feature;

/// For lanes of BFLOAT16 or UINT8. Like `vdpbf16ps`, it takes subnormal numbers for zero, and gives none.
pub struct Amx<L>(PhantomData<L>);

impl<L: Element> Amx<L> {
    pub fn detect() -> Option<Box<dyn Kernel>> {
        const { assert!(matches!(L::DTYPE, DType::BF16 | DType::U8)) };
        Feature::Amx.is_available().then(|| Box::new(Self(PhantomData)) as _)
    }
}

/// Of the tile of sums, which is two registers each way.
const SIDE: usize = 2 * CHUNK;

impl<L: Element> MicroKernel for Amx<L> {
    type A = L;
    type B = L;

    const NAME: &str = "AMX";
    const MR: usize = SIDE;
    const NR: usize = SIDE;
    const L2_BYTES: usize = 2 << 20;

    fn with_registers(&self, body: impl FnOnce(&dyn Fn(Tile))) {
        // SAFETY: `self` exists, so this process may use AMX.
        let registers = unsafe { Registers::configure() };
        body(&|tile| registers.multiply::<L>(tile));
    }
}

/// The operand of `ldtilecfg`.
#[repr(C, align(64))]
struct Configuration {
    palette: u8,
    start_row: u8,
    reserved: [u8; 14],
    row_bytes: [u16; 16],
    rows: [u8; 16],
}

static FULL_TILES: Configuration = Configuration {
    palette: 1,
    start_row: 0,
    reserved: [0; 14],
    row_bytes: [64, 64, 64, 64, 64, 64, 64, 64, 0, 0, 0, 0, 0, 0, 0, 0],
    rows: [16, 16, 16, 16, 16, 16, 16, 16, 0, 0, 0, 0, 0, 0, 0, 0],
};

/// This thread's tile registers, while they are configured.
struct Registers(PhantomData<*const ()>);

impl Registers {
    /// # Safety
    /// The process may use AMX.
    unsafe fn configure() -> Self {
        // SAFETY: the caller's promise, and the configuration is valid for the first palette.
        unsafe { asm!("ldtilecfg [{}]", in(reg) &FULL_TILES, options(nostack, readonly, preserves_flags)) };
        Self(PhantomData)
    }

    fn multiply<L: Element>(&self, Tile { a, b, sums, depth, accumulate, ahead, .. }: Tile) {
        prefetcher(ahead, 1)();
        let chunks = depth.div_ceil(CHUNK);
        assert!(chunks > 0 && a.len().min(b.len()) >= chunks * CHUNK * SIDE && sums.len() >= SIDE * SIDE);
        // A chunk of A is 32 rows of 64 bytes, one of B is 16 rows of 128, and the sums are 32 rows of 128.
        macro_rules! multiply_with {
            ($product:literal) => {
                asm!(
                    "test {accumulate}, {accumulate}",
                    "jnz 2f",
                    "tilezero tmm0",
                    "tilezero tmm1",
                    "tilezero tmm2",
                    "tilezero tmm3",
                    "jmp 3f",
                    "2:",
                    "tileloadd tmm0, [{sums} + {wide}]",
                    "tileloadd tmm1, [{sums} + {wide} + 64]",
                    "tileloadd tmm2, [{sums} + {wide} + 2048]",
                    "tileloadd tmm3, [{sums} + {wide} + 2112]",
                    // Tile registers are not renamed, so loads and products take turns. B streams from the L2 cache,
                    // with a hint that keeps it from evicting A.
                    "3:",
                    "tileloaddt1 tmm6, [{b} + {wide}]",
                    "tileloadd tmm4, [{a} + {narrow}]",
                    concat!($product, " tmm0, tmm4, tmm6"),
                    "tileloadd tmm5, [{a} + {narrow} + 1024]",
                    concat!($product, " tmm2, tmm5, tmm6"),
                    "tileloaddt1 tmm7, [{b} + {wide} + 64]",
                    concat!($product, " tmm1, tmm4, tmm7"),
                    concat!($product, " tmm3, tmm5, tmm7"),
                    "add {a}, 2048",
                    "add {b}, 2048",
                    "dec {chunks}",
                    "jnz 3b",
                    "tilestored [{sums} + {wide}], tmm0",
                    "tilestored [{sums} + {wide} + 2048], tmm2",
                    "tilestored [{sums} + {wide} + 64], tmm1",
                    "tilestored [{sums} + {wide} + 2112], tmm3",
                    a = inout(reg) a.as_ptr() => _,
                    b = inout(reg) b.as_ptr() => _,
                    chunks = inout(reg) chunks => _,
                    sums = in(reg) sums.as_mut_ptr(),
                    accumulate = in(reg) usize::from(accumulate),
                    narrow = in(reg) 64_usize,
                    wide = in(reg) 128_usize,
                    out("tmm0") _, out("tmm1") _, out("tmm2") _, out("tmm3") _,
                    out("tmm4") _, out("tmm5") _, out("tmm6") _, out("tmm7") _,
                    options(nostack),
                )
            };
        }
        // SAFETY: the registers are configured, and the slices were just checked to hold all that is touched.
        unsafe { if L::DTYPE == DType::BF16 { multiply_with!("tdpbf16ps") } else { multiply_with!("tdpbuud") } }
    }
}

impl Drop for Registers {
    /// Registers in use would be saved at every switch of threads, and keep the core from its deeper sleep.
    fn drop(&mut self) {
        // SAFETY: the process may use AMX, and nothing is kept in the registers between calls.
        unsafe { asm!("tilerelease", options(nostack, nomem, preserves_flags)) };
    }
}
