//! The matrix product.

use super::transposed_if;
use crate::kernel::{matmul as kernel, statistics};
use crate::ops::prelude::*;

/// The operands as batches of matrices, in the order in which they are multiplied.
struct Factors<'a> {
    left: Tensor<'a>,
    right: Tensor<'a>,
    /// The shape of their product.
    matrices: Shape,
    /// The same without the axes that vectors were given.
    shape: Shape,
}

/// Whether the operands change places, and whether the left and the right one are then transposed.
fn arrangement(flags: &[i64]) -> (bool, [bool; 2]) {
    let [a, b, result] = [0, 1, 2].map(|index| flags.get(index).is_some_and(|&flag| flag != 0));
    (result, if result { [!b, !a] } else { [a, b] })
}

impl<'a> Factors<'a> {
    fn new(a: Tensor<'a>, b: Tensor<'a>, transposes: &[i64]) -> Result<Self> {
        a.expect_min_rank(1)?;
        b.expect_min_rank(1)?;
        let (swapped, transposes) = arrangement(transposes);
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        let a = transposed_if(transposes[0], a);
        let b = transposed_if(transposes[1], b);

        // A vector is a row on the left and a column on the right, and that axis does not reach the result.
        let has_rows = a.rank() > 1;
        let has_columns = b.rank() > 1;
        let left = if has_rows { a } else { a.expand(0) };
        let right = if has_columns { b } else { b.expand(1) };
        let matrices = kernel::product_shape(&left, &right)?;
        let shown = |&(axis, _): &(usize, &usize)| {
            (has_rows || axis + 2 != matrices.len()) && (has_columns || axis + 1 != matrices.len())
        };
        let shape = matrices.iter().enumerate().filter(shown).map(|(_, &size)| size).collect();
        Ok(Self { left, right, matrices, shape })
    }

    /// Writes the gradient for `a` or for `b`, from that for the product of the matrices.
    fn pull_back(&self, gradient: &Tensor, transposes: &[i64], alpha: f64, is_b: bool, out: &mut TensorMut) -> Result {
        let Self { left, right, .. } = self;
        let (swapped, transposes) = arrangement(transposes);
        if is_b == swapped {
            return write_gradient([gradient, &transposed_if(true, right.clone())], alpha, left, transposes[0], out);
        }
        if right.rank() > 2 || left.is_empty() {
            return write_gradient([&transposed_if(true, left.clone()), gradient], alpha, right, transposes[1], out);
        }
        // For a matrix that a whole batch shares, the sum over that batch is part of one product.
        let [depth, columns] = right.sizes()?;
        let rows = left.len() / depth;
        let operands = [&left.reshape(&[rows, depth])?.transpose(), &gradient.reshape(&[rows, columns])?];
        write_gradient(operands, alpha, right, transposes[1], out)
    }
}

/// `alpha * a * b + beta * output`, for vectors, matrices or batches of matrices. The integers say whether to
/// transpose `a`, `b` and the result. A third input, which broadcasts, takes the place of the output's old values.
#[op(arity(2, 1, -2, 0), aliases("dot", "gemm", "gemv", "mMul", "mmul"), packs)]
fn matmul(
    call: Call,
    #[numeric] a: Tensor,
    #[numeric] b: Tensor,
    #[numeric] bias: Option<Tensor>,
    transposes: &[i64],
    #[default(1.0)] alpha: f64,
    #[default(0.0)] beta: f64,
) -> Outcome {
    let order = if a.layout().order() == Order::C && b.layout().order() == Order::C { Order::C } else { Order::F };
    let dtype = result_type(a.dtype(), b.dtype());
    let call = if beta == 0.0 || bias.is_some() { call } else { call.keeping_outputs() };
    if let (&[rows, inner], &[depth, columns], (false, [false, false]), None) =
        (a.shape(), b.shape(), arrangement(transposes), &bias)
        && inner == depth
    {
        // Arranging two plain matrices would cost more than multiplying small ones.
        let spec = Spec::new(dtype, &[rows, columns]).with_order(order);
        return call.step([&a, &b], spec, move |[a, b], out| kernel::matmul(a, b, alpha, beta, out));
    }
    let Factors { left, right, matrices, shape } = Factors::new(a, b, transposes)?;
    bias.iter().try_for_each(|bias| bias.expect_broadcasts_to(&shape))?;
    let spec = Spec::new(dtype, &shape).with_order(order);
    call.step_with([&left, &right], bias.as_ref(), spec, move |[left, right], bias, out| {
        bias.iter().try_for_each(|bias| out.assign(bias))?;
        out.reshaped(&matrices, |out| kernel::matmul(left, right, alpha, beta, out))
    })
}

/// The wider type; but one with fractions wins over one without.
fn result_type(a: DType, b: DType) -> DType {
    std::cmp::max_by_key(b, a, |dtype| (dtype.is_real(), dtype.width()))
}

/// The gradients of `matmul`.
#[op(arity(3, 2, -2, 0))]
fn matmul_bp(
    call: Call,
    #[real] a: Tensor,
    #[real] b: Tensor,
    #[real] gradient: Tensor,
    transposes: &[i64],
    #[default(1.0)] alpha: f64,
) -> Outcome {
    let specs = [a.spec(), b.spec()];
    let factors = Factors::new(a, b, transposes)?;
    let gradient = gradient.squeeze_single()?.broadcast(&factors.shape)?;
    call.produce_all(specs, |outputs| {
        let gradient = gradient.reshape(&factors.matrices)?;
        let mut outputs = [false, true].into_iter().zip(outputs);
        outputs.try_for_each(|(is_b, out)| factors.pull_back(&gradient, transposes, alpha, is_b, out))
    })
}

/// One of the results of `matmul_bp`: that for `b` if the flag is set, and otherwise that for `a`.
#[op(table = Internal)]
fn matmul_gradient(
    call: Call,
    #[real] a: Tensor,
    #[real] b: Tensor,
    #[real] gradient: Tensor,
    transposes: &[i64],
    is_b: bool,
    #[default(1.0)] alpha: f64,
) -> Outcome {
    let spec = if is_b { b.spec() } else { a.spec() };
    let factors = Factors::new(a, b, transposes)?;
    let gradient = gradient.squeeze_single()?.broadcast(&factors.shape)?;
    call.produce(spec, |out| factors.pull_back(&gradient.reshape(&factors.matrices)?, transposes, alpha, is_b, out))
}

/// Writes `alpha * x * y` as the gradient of the operand that became `factor`, summed over any broadcast batch.
fn write_gradient([x, y]: [&Tensor; 2], alpha: f64, factor: &Tensor, transposed: bool, out: &mut TensorMut) -> Result {
    let last = out.rank() - 1;
    let product = kernel::product_shape(x, y)?;
    let mut out = out.swap_axes(if transposed { last.saturating_sub(1) } else { last }, last);
    out.reshaped(factor.shape(), |out| {
        if out.shape() == &product[..] {
            return kernel::matmul(x, y, alpha, 0.0, out);
        }
        let each =
            Tensor::build(&Spec::new(out.dtype().compute(), &product), |each| kernel::matmul(x, y, alpha, 0.0, each))?;
        out.assign(&statistics::total_to_shape(&each, factor.shape())?)
    })
}

#[cfg(test)]
mod tests {
    use crate::op::Table;
    use crate::op::testing::{TestCall, assert_close, call, call_in};

    #[test]
    fn a_matrix_that_a_batch_shares_gets_the_sum_of_its_gradients() {
        let run = |call: TestCall| {
            let factors = call.input(&[2, 1, 2], &[1.0, 2.0, 3.0, 4.0]).input(&[2, 1], &[5.0, 6.0]);
            factors.input(&[2, 1, 1], &[1.0, 10.0]).run()
        };
        let both = run(call("matmul_bp"));
        let alone = |is_b| run(call_in(Table::Internal, "matmul_gradient").booleans(&[is_b])).remove(0);
        for (for_a, for_b) in [(&both[0], &both[1]), (&alone(false), &alone(true))] {
            assert_close(for_a, &[2, 1, 2], &[5.0, 6.0, 50.0, 60.0]);
            assert_close(for_b, &[2, 1], &[31.0, 42.0]);
        }
    }
}
