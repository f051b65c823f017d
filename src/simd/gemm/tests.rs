use std::ops::{Add, Mul, Sub};

use super::*;

/// A vector of AVX-512's size and number, made of plain arithmetic so that any CPU runs it.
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

// SAFETY: it is its sixteen elements.
unsafe impl Vector for Wide {
    type Element = f32;
    const REGISTERS: usize = 32;

    unsafe fn splat(value: f32) -> Self {
        Self([value; 16])
    }

    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }
}

fn digits(len: usize) -> Vec<f32> {
    (0..len).map(|index| (index * 7 % 11) as f32 - 5.0).collect()
}

fn dense(values: &[f32], rows: usize, columns: usize, by_columns: bool) -> Matrix<'_, f32> {
    match by_columns {
        true => Matrix::new(values, columns, rows, rows).transposed(),
        false => Matrix::new(values, rows, columns, columns),
    }
}

fn element(matrix: Matrix<f32>, row: usize, column: usize) -> f32 {
    // SAFETY: `part` checks that the element exists.
    unsafe { matrix.part(row..row + 1, column..column + 1).block.start.read() }
}

fn sum(a: Matrix<f32>, b: Matrix<f32>, row: usize, column: usize) -> f32 {
    (0..a.columns).map(|term| element(a, row, term) * element(b, term, column)).sum()
}

#[test]
fn every_shape_of_wide_tile_is_right() {
    let values = digits(100_000);
    let mut scratch = vec![0.0; Cache::LargeL2.scratch_bytes() / size_of::<f32>()];
    let sizes =
        (1..14).flat_map(|m| [1, 16, 17, 40, 49, 64, 130].map(|n| (m, n, 5))).chain([(7, 300, 300), (1, 70, 70)]);
    for ((m, n, k), form) in sizes.flat_map(|size| (0..4).map(move |form| (size, form))) {
        let a = dense(&values, m, k, form & 1 == 1);
        let b = dense(&values, k, n, form & 2 == 2);
        let mut c = vec![1.0; m * n];
        let mut gemm = Gemm { alpha: 2.0, beta: 3.0, ..Gemm::new(a, b, MatrixMut::new_mut(&mut c, m, n, n)) };
        let method = gemm.method();
        // SAFETY: these vectors need no particular instructions.
        unsafe { Multiplication { gemm: &mut gemm, method, scratch: &mut scratch }.run::<Wide>() };
        for (index, &actual) in c.iter().enumerate() {
            assert_eq!(actual, 2.0 * sum(a, b, index / n, index % n) + 3.0, "element {index} of {m} x {n} x {k}");
        }
    }
}

#[test]
fn every_form_of_the_operands_gives_the_same_result() {
    let values = digits(100_000);
    let sizes = [(1, 37, 20), (5, 1, 9), (53, 70, 0), (53, 300, 300), (7, 21, 1024), (600, 9, 3)];
    for ((m, n, k), form) in sizes.into_iter().flat_map(|size| (0..64).map(move |form| (size, form))) {
        let [gathers, packs, a_by_columns, b_by_columns, c_by_columns, finishes] =
            std::array::from_fn(|bit| form >> bit & 1 == 1);
        let a = dense(&values, m, k, a_by_columns);
        let b = dense(&values[1..], k, n, b_by_columns);
        let gather = |rows: Range<usize>, columns: Range<usize>, to: &mut [f32], stride: usize| {
            MatrixMut::new_mut(to, rows.len(), columns.len(), stride)
                .update(|row, column, _| element(a, rows.start + row, columns.start + column));
        };
        let mut packed = Packed::dirty(k, n).unwrap();
        let step = packed.step();
        packed.runs_mut(2).for_each(|(columns, run)| pack(b.part(0..k, columns), run, step));
        let bias = Matrix::repeating(&values[2..2 + n], m);
        let residual = dense(&values[3..], m, n, a_by_columns);
        let relu: Activation<f32> = |values| values.iter_mut().for_each(|value| *value = value.max(0.0));
        let epilogue = Epilogue { bias: Some(bias), residual: Some(residual), activation: Some(relu) };

        let mut results = vec![f32::NAN; m * n];
        let c = match c_by_columns {
            true => MatrixMut::new_mut(&mut results, n, m, m).transposed(),
            false => MatrixMut::new_mut(&mut results, m, n, n),
        };
        let left: Left<_> = if gathers { Gathered::new(m, k, &gather).into() } else { a.into() };
        let right: Right<_> = if packs { packed.panels().into() } else { b.into() };
        let gemm = Gemm { epilogue: if finishes { epilogue } else { Epilogue::NONE }, ..Gemm::new(left, right, c) };
        let gemm = if gemm.prefers_transpose() { gemm.transposed() } else { gemm };
        let method = gemm.method();
        gemm.into_parts(590, 3 * tile_columns::<f32>()).for_each(|mut part| f32::multiply(&mut part, method).unwrap());

        let c = dense(&results, m, n, c_by_columns);
        for (row, column) in (0..m * n).step_by(1 + m * n / 500).map(|index| (index / n, index % n)) {
            let plain = sum(a, b, row, column);
            let finished = (plain + element(bias, row, column) + element(residual, row, column)).max(0.0);
            assert_eq!(element(c, row, column), if finishes { finished } else { plain }, "{m} x {n} x {k}, {form:b}");
        }
    }
}

#[test]
fn a_panel_is_as_wide_as_a_tile() {
    struct Check;

    impl<T: Real> Kernel<T> for Check {
        unsafe fn run<V: Vector<Element = T>>(self) {
            assert_eq!(tile::tile_vectors::<V>() * V::LANES, tile_columns::<T>());
        }
    }

    f32::run(Check);
    f64::run(Check);
}
