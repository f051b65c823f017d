//! Every kernel that this CPU has, against a naive product.

use std::sync::LazyLock;

use half::bf16;

use super::vector::{self, Dot};
use super::{BF16_KERNELS, BYTE_KERNELS, Kernel, Kernels, Operand, Output, PackedB, Tile, Update, available};
use crate::dtype::Element;
use crate::simd::block::Block;
use crate::simd::gemm::{Epilogue, Matrix, MatrixMut};

#[derive(Clone, Copy, Debug)]
enum Strides {
    RowMajor,
    ColumnMajor,
    /// With gaps both ways, and the rows backwards.
    Scattered,
}

use Strides::{ColumnMajor, RowMajor, Scattered};

struct Array<T> {
    values: Vec<T>,
    shape: [usize; 2],
    first: usize,
    strides: [isize; 2],
}

impl<T: Element> Array<T> {
    /// `value` gets a number that looks random. It fills the gaps too.
    fn new([rows, columns]: [usize; 2], strides: Strides, value: impl Fn(u32) -> T) -> Self {
        let (first, strides, len) = match strides {
            RowMajor => (0, [columns as isize + 1, 1], rows * (columns + 1)),
            ColumnMajor => (0, [1, rows as isize], rows * columns),
            Scattered => (2 * (rows - 1) * columns, [-2 * columns as isize, 2], 2 * rows * columns),
        };
        let scramble = |index: usize| ((index + len) as u32).wrapping_mul(0x9E37_79B9).wrapping_pow(3) >> 12;
        Self { values: (0..len).map(scramble).map(value).collect(), shape: [rows, columns], first, strides }
    }

    fn index(&self, row: usize, column: usize) -> usize {
        self.first.wrapping_add_signed(row as isize * self.strides[0] + column as isize * self.strides[1])
    }

    fn get<U: Element>(&self, row: usize, column: usize) -> U {
        self.values[self.index(row, column)].cast()
    }

    fn block(&self, values: *mut T) -> Block<T> {
        Block { start: values.wrapping_add(self.first), row_stride: self.strides[0], column_stride: self.strides[1] }
    }

    fn matrix(&self) -> Matrix<'_, T> {
        // SAFETY: the strides stay inside `values`.
        unsafe { Matrix::from_block(self.block(self.values.as_ptr().cast_mut()), self.shape[0], self.shape[1]) }
    }

    fn matrix_mut(&mut self) -> MatrixMut<'_, T> {
        let values = self.values.as_mut_ptr();
        // SAFETY: the strides stay inside `values`, and reach no element twice.
        unsafe { MatrixMut::from_block(self.block(values), self.shape[0], self.shape[1]) }
    }

    /// Overwrites the elements and leaves the gaps.
    fn with(mut self, value: impl Fn(usize, usize, T) -> T) -> Self {
        self.matrix_mut().update(value);
        self
    }
}

fn kernels(all: &'static [Box<dyn Kernel>]) -> impl Iterator<Item = &'static dyn Kernel> {
    all.iter().map(Box::as_ref).inspect(|kernel| println!("{}", kernel.name()))
}

/// `vdpbf16ps` in plain Rust, so that any CPU tests the code around the BFLOAT16 kernels.
struct PlainBf16;

// SAFETY: the vector is plain words.
unsafe impl Dot for PlainBf16 {
    type A = bf16;
    type B = bf16;
    type Vector = [u32; 8];

    const NAME: &str = "plain BFLOAT16";
    const MR: usize = 8;
    const VECTORS: usize = 2;
    const L2_BYTES: usize = 512 << 10;

    fn is_available() -> bool {
        true
    }

    unsafe fn dot(sums: [u32; 8], a: u32, b: [u32; 8]) -> [u32; 8] {
        let flushed = |value: f32| if value.is_subnormal() { 0.0 } else { value };
        let lanes = |word: u32| [word << 16, word & 0xFFFF_0000].map(f32::from_bits).map(flushed);
        let a = lanes(a);
        std::array::from_fn(|word| {
            let b = lanes(b[word]);
            (f32::from_bits(sums[word]) + a[1] * b[1] + a[0] * b[0]).to_bits()
        })
    }

    unsafe fn multiply(tile: Tile) {
        // SAFETY: this needs no particular instructions.
        unsafe { vector::multiply::<Self, { Self::MR }, { Self::VECTORS }>(tile) }
    }
}

fn bf16_kernels() -> impl Iterator<Item = &'static dyn Kernel> {
    static PLAIN: Kernels = LazyLock::new(|| available([vector::detect::<PlainBf16>()]));
    kernels(&BF16_KERNELS).chain(kernels(&PLAIN))
}

/// Multiplies in parts of at most `height` rows and `panels` panels.
fn multiply<T: Element>(
    kernel: &'static dyn Kernel,
    [a, b]: [Operand; 2],
    c: &mut Array<T>,
    update: Update,
    [height, panels]: [usize; 2],
) {
    let mut packed = PackedB::new(kernel, b).unwrap();
    packed.panels(3).for_each(|panels| kernel.pack_b(b, panels));
    for (rows, columns, c) in c.matrix_mut().into_parts(height, panels * kernel.tile_shape()[1]) {
        let mut c = Output::new(c, update.part(rows.clone(), columns.clone()));
        packed.multiply(a.part(rows, 0..a.shape()[1]), columns.start, &mut c).unwrap();
    }
}

const WHOLE: [usize; 2] = [1000, 1000];

/// Ragged tiles and chunks in all strides; then several passes, and several blocks of B.
fn cases() -> impl Iterator<Item = ([usize; 3], [Strides; 3])> {
    let small = [[1, 1, 1], [2, 33, 3], [5, 7, 65], [32, 32, 64], [39, 67, 131]];
    let strides = [
        [RowMajor, RowMajor, RowMajor],
        [RowMajor, ColumnMajor, ColumnMajor],
        [ColumnMajor, RowMajor, Scattered],
        [Scattered, Scattered, ColumnMajor],
    ];
    let large = [[33, 35, 1101], [3, 650, 70]].map(|size| (size, [RowMajor, RowMajor, ColumnMajor]));
    small.into_iter().flat_map(move |size| strides.map(|strides| (size, strides))).chain(large)
}

fn check_bytes<A: Element, B: Element>(left: fn(Matrix<A>) -> Operand, right: fn(Matrix<B>) -> Operand) {
    for ([m, n, k], strides) in cases() {
        let a = Array::new([m, k], strides[0], |random| random.cast::<A>());
        let b = Array::new([k, n], strides[1], |random| random.cast::<B>());
        let expected = Array::new([m, n], strides[2], u32::cast_signed)
            .with(|row, column, _| (0..k).map(|term| a.get::<i32>(row, term) * b.get::<i32>(term, column)).sum());
        for kernel in BYTE_KERNELS.iter().map(Box::as_ref) {
            let mut c = Array::new([m, n], strides[2], u32::cast_signed);
            multiply(kernel, [left(a.matrix()), right(b.matrix())], &mut c, Update::ASSIGN, WHOLE);
            assert!(c.values == expected.values, "{}: {m} x {n} x {k}, {strides:?}", kernel.name());
        }
    }
}

fn signed(matrix: Matrix<i8>) -> Operand {
    Operand::I8(matrix)
}

fn unsigned(matrix: Matrix<u8>) -> Operand {
    Operand::U8(matrix)
}

#[test]
fn bytes_of_any_signedness_multiply_exactly() {
    check_bytes(signed, signed);
    check_bytes(signed, unsigned);
    check_bytes(unsigned, signed);
    check_bytes(unsigned, unsigned);
}

#[test]
fn extreme_bytes_wrap_and_never_saturate() {
    let k = 140_001;
    let lowest = vec![i8::MIN; k];
    let highest = vec![u8::MAX; k];
    let operands = |rows, columns| {
        let lowest = signed(Matrix::new(&lowest, rows, columns, columns));
        [(lowest, -128_i64), (unsigned(Matrix::new(&highest, rows, columns, columns)), 255)]
    };
    for kernel in kernels(&BYTE_KERNELS) {
        for (a, x) in operands(1, k) {
            for (b, y) in operands(k, 1) {
                let mut c = Array::new([1, 1], ColumnMajor, |_| 0_i32);
                multiply(kernel, [a, b], &mut c, Update::ASSIGN, WHOLE);
                assert_eq!(c.values, [(x * y * k as i64) as i32], "{x} x {y}");
            }
        }
    }
}

#[test]
fn sums_wrap_into_bytes() {
    let a = Array::new([37, 20], RowMajor, |random| random as i8);
    let b = Array::new([20, 41], RowMajor, |random| random as i8);
    let sum = |row, column| (0..20).map(|term| a.get::<i32>(row, term) * b.get::<i32>(term, column)).sum::<i32>();
    for kernel in kernels(&BYTE_KERNELS) {
        for strides in [RowMajor, ColumnMajor] {
            let old = || Array::new([37, 41], strides, |random| random as i8);
            let mut c = old();
            multiply(kernel, [signed(a.matrix()), signed(b.matrix())], &mut c, Update::ASSIGN, [9, 1]);
            assert_eq!(c.values, old().with(|row, column, _| sum(row, column) as i8).values);
        }
    }
}

/// Each row of A picks out one row of B, which makes the answer cheap to know.
#[test]
fn sums_wait_between_passes_over_a_deep_block() {
    for kernel in kernels(&BYTE_KERNELS) {
        // Too deep for two panels to stay in any kernel's L2 cache.
        let [mr, nr] = kernel.tile_shape();
        let [m, n, k] = [2 * mr + 1, nr + 1, 5300 * kernel.lanes()];
        let picked = |row: usize| (k - 1 + row * 613) % k;
        let a = Array::new([m, k], RowMajor, |_| 0_i8).with(|row, term, _| if term == picked(row) { -3 } else { 0 });
        let b = Array::new([k, n], RowMajor, |random| random as u8);
        let mut c = Array::new([m, n], ColumnMajor, |_| 0_i32);
        multiply(kernel, [signed(a.matrix()), unsigned(b.matrix())], &mut c, Update::ASSIGN, WHOLE);
        let expected =
            Array::new([m, n], ColumnMajor, |_| 0).with(|row, column, _| -3 * b.get::<i32>(picked(row), column));
        assert!(c.values == expected.values);
    }
}

/// Whole numbers this small have exact sums in any order.
fn small<T: Element>(random: u32) -> T {
    (random.cast_signed() % 31 - 15).cast()
}

fn check_bf16<T: Element + PartialEq>([alpha, beta]: [f32; 2]) {
    for kernel in bf16_kernels() {
        for ([m, n, k], strides) in cases() {
            let a = Array::new([m, k], strides[0], small::<bf16>);
            let b = Array::new([k, n], strides[1], small::<bf16>);
            let mut c = Array::new([m, n], strides[2], small::<T>);
            multiply(
                kernel,
                [a.matrix(), b.matrix()].map(Operand::Bf16),
                &mut c,
                Update { alpha, beta, ..Update::ASSIGN },
                WHOLE,
            );
            let expected = Array::new([m, n], strides[2], small::<T>).with(|row, column, old| {
                let sum: f32 = (0..k).map(|term| a.get::<f32>(row, term) * b.get::<f32>(term, column)).sum();
                (alpha * sum + beta * old.cast::<f32>()).cast()
            });
            assert!(c.values == expected.values, "{m} x {n} x {k}, {strides:?}");
        }
    }
}

#[test]
fn bfloat16_sums_in_float_and_rounds_once() {
    check_bf16::<f32>([1.0, 0.0]);
    check_bf16::<bf16>([1.0, 0.0]);
    check_bf16::<bf16>([0.5, -2.0]);
}

#[test]
fn the_epilogue_meets_the_right_sums() {
    let [m, n, k] = [37, 41, 20];
    let a = Array::new([m, k], RowMajor, small::<bf16>);
    let b = Array::new([k, n], RowMajor, small::<bf16>);
    let bias = Array::new([1, n], ColumnMajor, small::<f32>);
    let residual = Array::new([m, n], RowMajor, small::<f32>);
    let epilogue = Epilogue {
        bias: Some(Matrix::repeating(&bias.values, m)),
        residual: Some(residual.matrix()),
        activation: Some(|values| values.iter_mut().for_each(|value| *value = value.max(0.0))),
    };
    for kernel in bf16_kernels() {
        for strides in [RowMajor, ColumnMajor] {
            let old = || Array::new([m, n], strides, small::<bf16>);
            let mut c = old();
            let update = Update { epilogue, ..Update::ASSIGN };
            multiply(kernel, [a.matrix(), b.matrix()].map(Operand::Bf16), &mut c, update, [35, 1]);
            let expected = old().with(|row, column, _| {
                let sum: f32 = (0..k).map(|term| a.get::<f32>(row, term) * b.get::<f32>(term, column)).sum();
                (sum + bias.values[column] + residual.get::<f32>(row, column)).max(0.0).cast()
            });
            assert!(c.values == expected.values, "{strides:?}");
        }
    }
}

#[test]
fn bfloat16_is_accurate_and_the_same_however_it_is_cut() {
    let [m, n, k] = [35, 70, 600];
    let fraction = |random: u32| bf16::from_f32((random % 2001) as f32 / 1000.0 - 1.0);
    let a = Array::new([m, k], RowMajor, fraction);
    let b = Array::new([k, n], RowMajor, fraction);
    for kernel in bf16_kernels() {
        let [whole, cut] = [WHOLE, [3, 1]].map(|parts| {
            let mut c = Array::new([m, n], ColumnMajor, |_| f32::NAN);
            multiply(kernel, [a.matrix(), b.matrix()].map(Operand::Bf16), &mut c, Update::ASSIGN, parts);
            c
        });
        assert!(whole.values == cut.values);
        for (row, column) in (0..m).zip((0..n).rev()) {
            let terms = (0..k).map(|term| a.get::<f64>(row, term) * b.get::<f64>(term, column));
            let error = (whole.get::<f64>(row, column) - terms.clone().sum::<f64>()).abs();
            assert!(error <= 4.0 * f64::from(f32::EPSILON) * terms.map(f64::abs).sum::<f64>(), "{error}");
        }
    }
}

#[test]
fn bfloat16_keeps_infinities_to_their_rows_and_flushes_subnormals() {
    let firsts = [bf16::INFINITY, bf16::NAN, bf16::MAX, bf16::MIN_POSITIVE_SUBNORMAL, bf16::ONE];
    let a = Array::new([5, 3], RowMajor, |_| bf16::NAN);
    let a = a.with(|row, term, _| if term == 0 { firsts[row] } else { bf16::ZERO });
    let b = Array::new([3, 2], RowMajor, |_| bf16::NAN).with(|_, _, _| bf16::from_f32(-1024.0));
    for kernel in bf16_kernels() {
        let mut c = Array::new([5, 2], RowMajor, |_| bf16::NAN);
        multiply(kernel, [a.matrix(), b.matrix()].map(Operand::Bf16), &mut c, Update::ASSIGN, WHOLE);
        assert!(c.get::<f32>(1, 1).is_nan());
        assert_eq!([0, 2, 3, 4].map(|row| c.get::<f32>(row, 1)), [-f32::INFINITY, -f32::INFINITY, 0.0, -1024.0]);
    }
}
