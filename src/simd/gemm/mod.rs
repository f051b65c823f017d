//! Matrix products on one thread, for any strides.
//!
//! A block of B is packed to stay in the L2 cache, and a few rows of A at a time meet all of it. A is read where it
//! lies if its rows are dense. Products with a vector pack nothing.

mod blocked;
mod matrix;
mod matvec;
mod vector;

pub use blocked::TILE_ROWS;
pub use matrix::{Matrix, MatrixMut};

use vector::{BaselineDouble, BaselineSingle, Vector};

use crate::dtype::Real;
use crate::error::Result;

/// `c = alpha * a * b + beta * c`, where a `beta` of 0 means that `c` is not read.
pub struct Product<'a, T> {
    pub a: Matrix<'a, T>,
    pub b: Matrix<'a, T>,
    pub c: MatrixMut<'a, T>,
    pub alpha: T,
    pub beta: T,
}

impl<T: Real> Product<'_, T> {
    /// The rows of `c`, its columns, and the length of each sum.
    pub fn sizes(&self) -> (usize, usize, usize) {
        let (m, n, k) = (self.c.rows, self.c.columns, self.a.columns);
        assert!(self.a.rows == m && self.b.rows == k && self.b.columns == n, "the matrices do not fit together");
        (m, n, k)
    }

    /// The same product, as `c' = b' * a'`.
    pub fn transposed(self) -> Self {
        Self { a: self.b.transposed(), b: self.a.transposed(), c: self.c.transposed(), ..self }
    }

    /// This product or its transpose, whichever needs less packing and padding, and the method for it.
    pub fn arranged(self) -> (Self, Method) {
        let (m, n, _) = self.sizes();
        if m == 1 || n == 1 {
            let row_first = if m == 1 { self } else { self.transposed() };
            let streams = row_first.b.has_dense_rows() || row_first.b.has_dense_columns();
            return (row_first, if streams { Method::Vector } else { Method::Blocked });
        }
        let (straight, other) = (blocked::cost(&self), self.transposed());
        (if blocked::cost(&other) < straight { other } else { other.transposed() }, Method::Blocked)
    }
}

/// Chosen for a whole product and used for all its parts, so that the result does not depend on how it was cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Blocked,
    /// A single row times a matrix that is dense one way.
    Vector,
}

/// A type that has product kernels.
pub trait Gemm: Real {
    /// Parts of `c` are best cut at multiples of this many columns.
    const TILE_COLUMNS: usize = 64 / size_of::<Self>();

    fn multiply(product: Product<Self>, method: Method) -> Result;
}

/// # Safety
/// The CPU has `V`'s instructions.
#[inline(always)]
unsafe fn multiply<V: Vector>(product: &Product<V::Element>, method: Method, scratch: &mut [V::Element]) {
    // SAFETY: the caller's promise.
    unsafe {
        match method {
            Method::Blocked => blocked::multiply::<V>(product, scratch),
            Method::Vector => matvec::multiply::<_, V>(product, scratch),
        }
    }
}

macro_rules! gemm {
    ($type:ty, $baseline:ty, $avx2:ident) => {
        impl Gemm for $type {
            fn multiply(product: Product<Self>, method: Method) -> Result {
                crate::memory::with_scratch(blocked::SCRATCH_BYTES / size_of::<Self>(), |scratch| {
                    #[cfg(target_arch = "x86_64")]
                    if super::level() >= super::Level::Avx2 {
                        // SAFETY: at this level, `vectorize!` runs with AVX2 and FMA.
                        super::vectorize!(unsafe { multiply::<std::arch::x86_64::$avx2>(&product, method, scratch) });
                        return Ok(());
                    }
                    // SAFETY: every CPU of this architecture has the baseline vectors.
                    unsafe { multiply::<$baseline>(&product, method, scratch) };
                    Ok(())
                })
            }
        }
    };
}

gemm!(f32, BaselineSingle, __m256);
gemm!(f64, BaselineDouble, __m256d);
