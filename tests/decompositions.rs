//! Large matrices are decomposed by several of our threads, with the same bits as by one.

mod dice;

use dice::Dice;
use nd4j_rust::error::Result;
use nd4j_rust::kernel::decompose::{ColumnMajor, Lu, Vectors, cholesky, qr, svd, symmetric_eigen};
use nd4j_rust::parallel;
use nd4j_rust::tensor::Tensor;

/// The smallest size that is cut into pieces.
const SIZE: usize = 512;

/// Symmetric, and positive definite by its heavy diagonal.
fn matrix() -> Result<ColumnMajor> {
    let mut dice = Dice(7);
    let values: Vec<_> = (0..SIZE * SIZE).map(|_| dice.pick(&[-1.0, 1.0]) * dice.below(1000) as f64 / 1000.0).collect();
    let mut a = ColumnMajor::of(&Tensor::of_slice(&values, &[SIZE, SIZE])?)?;
    for row in 0..SIZE {
        (0..row).for_each(|column| a[(column, row)] = a[(row, column)]);
        a[(row, row)] += 100.0;
    }
    Ok(a)
}

/// Checks some rows of `a = left diag(weights) rightᵀ`.
fn assert_factors(a: &ColumnMajor, left: &ColumnMajor, weights: Option<&ColumnMajor>, right: &ColumnMajor) {
    for (row, column) in [0, 200, SIZE - 1].into_iter().flat_map(|row| (0..SIZE).map(move |column| (row, column))) {
        let term = |inner| left[(row, inner)] * weights.map_or(1.0, |all| all[(inner, 0)]) * right[(column, inner)];
        assert!(((0..SIZE).map(term).sum::<f64>() - a[(row, column)]).abs() < 1e-10, "at {row}, {column}");
    }
}

fn decompose(threads: usize) -> Result<Vec<Vec<f64>>> {
    parallel::set_threads(threads);
    let a = matrix()?;
    let inverse = Lu::new(&a)?.inverse()?;
    assert_factors(&ColumnMajor::identity(SIZE, SIZE)?, &a, None, &inverse);
    let root = cholesky(matrix()?, 0.0)?;
    assert_factors(&a, &root, None, &root);
    let [q, r] = qr(matrix()?, false)?;
    assert_factors(&a, &q, None, &r.transposed()?);
    let [singular_values, u, v] = svd(matrix()?, Vectors::Thin)?;
    assert_factors(&a, &u, Some(&singular_values), &v);
    let [eigenvalues, vectors] = symmetric_eigen(matrix()?)?;
    assert_factors(&a, &vectors, Some(&eigenvalues), &vectors);
    let results = [inverse, root, q, r, singular_values, u, v, eigenvalues, vectors];
    results.iter().map(|result| Ok(result.tensor()?.values()?.to_vec())).collect()
}

/// One test, as the number of threads is the whole process's.
#[test]
fn results_do_not_depend_on_the_threads_which_are_ours_and_within_the_share() -> Result {
    let alone = decompose(1)?;
    assert!(decompose(3)? == alone && decompose(8)? == alone);

    let team_size = |wanted| parallel::in_team(wanted, rayon::current_num_threads);
    assert_eq!([team_size(5)?, team_size(20)?], [5, 8]);
    assert_eq!(parallel::in_team(20, || team_size(20))??, 4, "a second caller gets half");
    assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok(), "rayon's global pool was started");
    Ok(())
}
