//! The matrix product `C = A B` on one thread, for any strides. A is `m` by `k`, and B is `k` by `n`.
//!
//! It follows Goto's scheme, as BLIS does. From the outside in:
//!
//! 1. B is cut into *blocks* of `kc` rows and `nc` columns, which stay in a cache while all of A goes by. The sums
//!    therefore take several *passes*, of `kc` terms each.
//! 2. A block is *packed*: copied into *panels* of `nr` columns, each dense, so that it is read in order.
//! 3. A *band* of six rows of A stays in the L1 cache, and meets each panel in turn.
//! 4. The micro-kernel sums that *tile* of C, six rows by `nr` columns, in registers.
//!
//! Unlike BLIS, it reads A where it lies if it can, and a small B too. B may also come [`Packed`], and A may be
//! [`Gathered`] a few rows at a time, as the patches of an image are. An [`Epilogue`] finishes the bands while they
//! are in the L1 cache. A product with a vector packs nothing.

mod blocked;
mod blocking;
mod epilogue;
mod matrix;
mod matvec;
pub mod narrow;
mod operands;
mod packed;
#[cfg(test)]
mod tests;
mod tile;

pub use blocking::Cache;
pub use epilogue::{Activation, Epilogue};
pub use matrix::{Matrix, MatrixMut};
pub use operands::{Gathered, Left, Right};
pub use packed::{Packed, Panels, pack};
pub use tile::{TILE_ROWS, tile_columns};

use std::ops::Range;

use super::vector::{Kernel, Vector, Vectorized};
use crate::dtype::Real;
use crate::error::Result;

/// `c = epilogue(alpha * a * b + beta * c)`, where a `beta` of 0 means that `c` is not read.
pub struct Gemm<'a, T> {
    pub a: Left<'a, T>,
    pub b: Right<'a, T>,
    pub c: MatrixMut<'a, T>,
    pub alpha: T,
    pub beta: T,
    pub epilogue: Epilogue<'a, T>,
}

impl<'a, T: Real> Gemm<'a, T> {
    /// `c = a * b`.
    #[inline]
    pub fn new(a: impl Into<Left<'a, T>>, b: impl Into<Right<'a, T>>, c: MatrixMut<'a, T>) -> Self {
        Self { a: a.into(), b: b.into(), c, alpha: T::ONE, beta: T::ZERO, epilogue: Epilogue::NONE }
    }

    /// Adds to `c` if the condition holds.
    pub fn accumulating_if(self, condition: bool) -> Self {
        Self { beta: T::one_if(condition), ..self }
    }

    /// `m`, `n` and `k`.
    #[inline]
    pub fn sizes(&self) -> (usize, usize, usize) {
        let (m, k) = self.a.sizes();
        let n = self.c.columns;
        assert!(self.c.rows == m && self.b.sizes() == (k, n), "the matrices do not fit together");
        (m, n, k)
    }

    /// Whether the same product is quicker as `C' = B' A'`, which may need less packing and padding.
    #[inline]
    pub fn prefers_transpose(&self) -> bool {
        let (Left::Matrix(a), Right::Matrix(b)) = (&self.a, &self.b) else { return false };
        if a.rows == 1 || b.columns == 1 {
            return a.rows != 1;
        }
        let reads_c = self.beta != T::ZERO;
        let straight = blocking::cycles(a, b, self.c.has_dense_rows(), reads_c);
        blocking::cycles(&b.transposed(), &a.transposed(), self.c.has_dense_columns(), reads_c) < straight
    }

    /// For a product of two plain matrices.
    pub fn transposed(self) -> Self {
        let (Left::Matrix(a), Right::Matrix(b)) = (self.a, self.b) else { panic!("only matrices can change sides") };
        Self {
            a: b.transposed().into(),
            b: a.transposed().into(),
            c: self.c.transposed(),
            epilogue: self.epilogue.transposed(),
            ..self
        }
    }

    #[inline]
    pub fn method(&self) -> Method {
        match (&self.a, &self.b) {
            (Left::Matrix(a), Right::Matrix(b)) if a.rows == 1 && (b.has_dense_rows() || b.has_dense_columns()) => {
                Method::Vector
            }
            _ => Method::Blocked(Cache::for_product(self)),
        }
    }

    /// Whether the product copies B into panels as it goes.
    pub fn packs_b(&self) -> bool {
        matches!(&self.b, Right::Matrix(b) if blocking::repays_packing(b))
    }

    /// The products for parts of `c` of at most this size. The width is a multiple of [`tile_columns`].
    pub fn into_parts(self, height: usize, width: usize) -> impl ExactSizeIterator<Item = Self> + Send {
        let terms = 0..self.sizes().2;
        let Self { a, b, c, alpha, beta, epilogue } = self;
        c.into_parts(height, width).map(move |(rows, columns, c): (Range<usize>, Range<usize>, _)| Self {
            a: a.part(rows.clone(), terms.clone()),
            b: b.part(terms.clone(), columns.clone()),
            c,
            alpha,
            beta,
            epilogue: epilogue.part(rows, columns),
        })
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
pub trait Multiply: Vectorized {
    fn multiply(gemm: &mut Gemm<Self>, method: Method) -> Result;
}

struct Multiplication<'a, 'g, T> {
    gemm: &'a mut Gemm<'g, T>,
    method: Method,
    scratch: &'a mut [T],
}

impl<T: Real> Kernel<T> for Multiplication<'_, '_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Element = T>>(self) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.method {
                Method::Blocked(cache) => blocked::multiply::<V>(self.gemm, cache, self.scratch),
                Method::Vector => matvec::multiply::<_, V>(self.gemm, self.scratch),
            }
        }
    }
}

// Not one generic implementation, which would be compiled again wherever it is used.
macro_rules! multiply {
    ($($type:ty),+) => {$(
        impl Multiply for $type {
            #[inline(never)]
            fn multiply(gemm: &mut Gemm<Self>, method: Method) -> Result {
                let cache = if let Method::Blocked(cache) = method { cache } else { Cache::L2 };
                crate::memory::with_scratch(cache.scratch_bytes() / size_of::<Self>(), |scratch| {
                    Self::run(Multiplication { gemm, method, scratch });
                    Ok(())
                })
            }
        }
    )+};
}

multiply!(f32, f64);
