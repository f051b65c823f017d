//! The products with vectors of AVX-512's size and number, made of plain arithmetic so that any CPU runs them.

use std::ops::{Add, Mul, Sub};

use super::{Cache, Kernel, Matrix, MatrixMut, Multiplication, Product, Vector};

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Wide([f32; 16]);

macro_rules! operators {
    ($($trait:ident $method:ident),+) => {$(
        impl $trait for Wide {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|lane| self.0[lane].$method(other.0[lane])))
            }
        }
    )+};
}

operators!(Add add, Sub sub, Mul mul);

impl Vector for Wide {
    type Element = f32;
    const REGISTERS: usize = 32;

    unsafe fn splat(value: f32) -> Self {
        Self([value; 16])
    }

    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }
}

#[test]
fn every_shape_of_tile_is_right() {
    let values: Vec<f32> = (0..100_000).map(|index| (index * 7 % 11) as f32).collect();
    let mut scratch = vec![0.0; Cache::LargeL2.scratch_bytes() / size_of::<f32>()];
    let sizes =
        (1..14).flat_map(|m| [1, 16, 17, 40, 49, 64, 130].map(|n| (m, n, 5))).chain([(7, 300, 300), (1, 70, 70)]);
    for ((m, n, k), flipped) in sizes.flat_map(|size| [(size, false), (size, true)]) {
        let (a, mut c) = (Matrix::new(&values, m, k, k), vec![1.0; m * n]);
        let b = if flipped { Matrix::new(&values, n, k, k).transposed() } else { Matrix::new(&values, k, n, n) };
        let (product, method) =
            Product { a, b, c: MatrixMut::new_mut(&mut c, m, n, n), alpha: 2.0, beta: 3.0 }.arranged();
        // SAFETY: these vectors need no particular instructions.
        unsafe { Multiplication { product: &product, method, scratch: &mut scratch }.run::<Wide>() };
        for (index, &actual) in c.iter().enumerate() {
            let factor = |term: usize| values[if flipped { index % n * k + term } else { term * n + index % n }];
            let sum: f32 = (0..k).map(|term| values[index / n * k + term] * factor(term)).sum();
            assert_eq!(actual, 2.0 * sum + 3.0, "element {index} of {m} x {n} x {k}");
        }
    }
}
