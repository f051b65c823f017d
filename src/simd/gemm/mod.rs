//! Matrix products on one thread, for any strides.
//!
//! A block of B is packed to stay in a cache, and a few rows of A at a time meet all of it. A is read where it
//! lies if its rows are dense, and so is a small B. Products with a vector pack nothing.

mod blocked;
mod matrix;
mod matvec;
mod tile;
#[cfg(test)]
mod wide_tests;

pub use blocked::Cache;
pub use matrix::{Matrix, MatrixMut};
pub use tile::{TILE_ROWS, tile_columns};

use super::vector::{Kernel, Vector, Vectorized};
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
        let m = self.c.rows;
        let n = self.c.columns;
        let k = self.a.columns;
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
            return (row_first, if streams { Method::Vector } else { Method::Blocked(Cache::L2) });
        }
        let straight = blocked::cost(&self);
        let other = self.transposed();
        let product = if blocked::cost(&other) < straight { other } else { other.transposed() };
        let cache = Cache::for_product(&product);
        (product, Method::Blocked(cache))
    }
}

/// Chosen for a whole product and used for all its parts, so that the result does not depend on how it was cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Blocked(Cache),
    /// A single row times a matrix that is dense one way.
    Vector,
}

/// A type that has product kernels.
pub trait Gemm: Vectorized {
    fn multiply(product: Product<Self>, method: Method) -> Result;
}

struct Multiplication<'a, T> {
    product: &'a Product<'a, T>,
    method: Method,
    scratch: &'a mut [T],
}

impl<T: Real> Kernel<T> for Multiplication<'_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Element = T>>(self) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.method {
                Method::Blocked(cache) => blocked::multiply::<V>(self.product, cache, self.scratch),
                Method::Vector => matvec::multiply::<_, V>(self.product, self.scratch),
            }
        }
    }
}

// Not one generic implementation, which would be compiled again wherever it is used.
macro_rules! gemm {
    ($($type:ty),+) => {$(
        impl Gemm for $type {
            #[inline(never)]
            fn multiply(product: Product<Self>, method: Method) -> Result {
                let cache = if let Method::Blocked(cache) = method { cache } else { Cache::L2 };
                crate::memory::with_scratch(cache.scratch_bytes() / size_of::<Self>(), |scratch| {
                    Self::run(Multiplication { product: &product, method, scratch });
                    Ok(())
                })
            }
        }
    )+};
}

gemm!(f32, f64);
