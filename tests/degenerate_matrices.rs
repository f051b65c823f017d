//! Decompositions stay accurate where singular values or eigenvalues are repeated, zero or tiny.

mod dice;

use dice::Dice;
use nd4j_rust::error::Result;
use nd4j_rust::kernel::decompose::{ColumnMajor, Vectors, eigen, least_squares, svd, symmetric_eigen};
use ndarray::{Array1, Array2, array, s};

type Matrix = Array2<f64>;

fn fraction(dice: &mut Dice) -> f64 {
    dice.below(2001) as f64 / 1000.0 - 1.0
}

fn of_rank(dice: &mut Dice, (rows, columns): (usize, usize), rank: usize) -> Matrix {
    let [left, right] = [rows, columns].map(|size| Matrix::from_shape_simple_fn((size, rank), || fraction(dice)));
    left.dot(&right.t())
}

fn degenerate(dice: &mut Dice, sizes: (usize, usize)) -> [(&'static str, Matrix); 7] {
    let rank = 1 + dice.below(8);
    let low_rank = of_rank(dice, sizes, rank);
    let mut matrix = |element: fn(&mut Dice, usize, usize) -> f64| {
        Matrix::from_shape_fn(sizes, |(row, column)| element(dice, row, column))
    };
    [
        ("zeros", Matrix::zeros(sizes)),
        ("identity", matrix(|_, row, column| f64::from(row == column))),
        ("shift", matrix(|_, row, column| f64::from(row + 1 == column))),
        ("sparse", matrix(|dice, _, _| f64::from(dice.below(50) == 0))),
        ("graded", matrix(|dice, _, column| fraction(dice) * 0.3_f64.powi(column as i32))),
        (
            "bidiagonal",
            matrix(|dice, row, column| match column.checked_sub(row) {
                Some(0 | 1) => dice.below(2) as f64 * 0.1_f64.powi(dice.below(20) as i32),
                _ => 0.0,
            }),
        ),
        ("low rank", low_rank),
    ]
}

fn to_column_major(matrix: &Matrix) -> Result<ColumnMajor> {
    let mut copy = ColumnMajor::zeros(matrix.nrows(), matrix.ncols())?;
    matrix.indexed_iter().for_each(|(place, &value)| copy[place] = value);
    Ok(copy)
}

fn to_array(matrix: ColumnMajor) -> Matrix {
    Matrix::from_shape_fn(matrix.sizes(), |place| matrix[place])
}

/// Relative to the largest element of `scale`.
fn is_negligible(errors: &Matrix, scale: &Matrix) -> bool {
    let tolerance = 1e-11 * scale.fold(0.0, |largest, value| value.abs().max(largest));
    errors.iter().all(|error| error.abs() <= tolerance)
}

fn is_orthonormal(basis: &Matrix) -> bool {
    let identity = Matrix::eye(basis.ncols());
    is_negligible(&(basis.t().dot(basis) - &identity), &identity)
}

fn assert_svd(name: &str, a: &Matrix, vectors: Vectors) -> Result {
    let [values, u, v] = svd(to_column_major(a)?, vectors)?.map(to_array);
    let [only_values, ..] = svd(to_column_major(a)?, Vectors::No)?.map(to_array);
    assert!(is_negligible(&(only_values - &values), &values), "values of {name} {:?}", a.dim());
    assert!(is_orthonormal(&u) && is_orthonormal(&v), "vectors of {name} {:?}", a.dim());
    let [u, v] = [&u, &v].map(|basis| basis.slice(s![.., ..values.len()]));
    assert!(is_negligible(&((&u * &values.t()).dot(&v.t()) - a), a), "product of {name} {:?}", a.dim());
    Ok(())
}

fn assert_eigen(name: &str, a: &Matrix) -> Result {
    let [values, [real, imaginary]] = eigen(to_column_major(a)?)?.map(|parts| parts.map(to_array));
    let [real_values, imaginary_values] = values.map(Array1::from_iter);
    let residuals = [
        a.dot(&real) - &real * &real_values + &imaginary * &imaginary_values,
        a.dot(&imaginary) - &real * &imaginary_values - &imaginary * &real_values,
    ];
    assert!(residuals.iter().all(|part| is_negligible(part, a)), "{name} {:?}", a.dim());
    let lengths = (real.t().dot(&real) + imaginary.t().dot(&imaginary)).into_diag();
    assert!(lengths.iter().all(|length| (length - 1.0).abs() < 1e-12), "lengths for {name} {:?}", a.dim());
    Ok(())
}

#[test]
fn singular_vectors_multiply_back() -> Result {
    let mut dice = Dice(1);
    for _ in 0..12 {
        let sizes = (28 + dice.below(40), 28 + dice.below(40));
        for (name, a) in degenerate(&mut dice, sizes) {
            assert_svd(name, &a, dice.pick(&[Vectors::Thin, Vectors::Full]))?;
        }
    }
    Ok(())
}

/// faer's dividing and conquering fails on about one in twenty of these.
#[test]
fn singular_vectors_of_low_rank_multiply_back() -> Result {
    let mut dice = Dice(4);
    for _ in 0..30 {
        let sizes = (66 + dice.below(20), 66 + dice.below(20));
        let rank = 1 + dice.below(20);
        assert_svd("low rank", &of_rank(&mut dice, sizes, rank), Vectors::Thin)?;
    }
    Ok(())
}

#[test]
fn least_squares_finds_the_shortest_solution() -> Result {
    let mut dice = Dice(5);
    for _ in 0..1000 {
        let rank = 1 + dice.below(8);
        let a = of_rank(&mut dice, (14, rank + 1), rank);
        // No other solution is as short as one that the rows span.
        let shortest = a.t().dot(&of_rank(&mut dice, (14, 1), 1));
        let solution = least_squares(to_column_major(&a)?, to_column_major(&a.dot(&shortest))?, 0.0)?;
        assert!(is_negligible(&(to_array(solution) - &shortest), &shortest), "{a}");
    }
    Ok(())
}

#[test]
fn symmetric_eigenvectors_multiply_back() -> Result {
    let mut dice = Dice(2);
    for size in [5, 130] {
        for (name, a) in degenerate(&mut dice, (size, size)) {
            let a = &a + &a.t();
            let [values, vectors] = symmetric_eigen(to_column_major(&a)?)?.map(to_array);
            let errors = (&vectors * &values.t()).dot(&vectors.t()) - &a;
            assert!(is_orthonormal(&vectors) && is_negligible(&errors, &a), "{name} of {size}");
        }
    }
    Ok(())
}

#[test]
fn eigenvectors_are_only_scaled() -> Result {
    let mut dice = Dice(3);
    for size in [1, 2, 3, 6, 12, 25, 40, 60] {
        for (name, a) in degenerate(&mut dice, (size, size)) {
            assert_eigen(name, &a)?;
        }
    }
    Ok(())
}

#[test]
fn defective_matrices_have_eigenvectors() -> Result {
    assert_eigen("a double value", &array![[2.0, -1.0], [1.0, 0.0]])?;
    let nilpotent = array![[-1, 0, 1, -2], [0, -1, 0, -1], [-1, 1, 1, -1], [0, 1, 0, 1]];
    assert_eigen("nilpotent", &nilpotent.mapv(f64::from))
}
