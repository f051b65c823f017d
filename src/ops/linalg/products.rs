//! Products other than `matmul`.

use super::transposed_if;
use crate::kernel::gemm;
use crate::kernel::matmul as kernel;
use crate::ops::prelude::*;
use crate::{memory, parallel};

/// The cross product of the vectors along the last axis, which has size 3.
#[op(arity(2, 1, 0, 0))]
fn cross(call: Call, #[numeric] a: Tensor, #[numeric] b: Tensor) -> Outcome {
    ensure!(a.shape().last() == Some(&3), "a", "a last axis of size 3", a);
    b.expect_shape(a.shape())?;
    let axis = a.rank() - 1;
    call.produce(a.spec(), |out| {
        (0..3).try_for_each(|index| {
            let [(a1, b1), (a2, b2)] =
                [1, 2].map(|step| (index + step) % 3).map(|i| (a.select(axis, i), b.select(axis, i)));
            let out = &mut out.select(axis, index);
            with_number!(a.dtype(), T => map!(out, CHEAP, T, [a1, a2, b1, b2] => a1.times(b2).minus(a2.times(b1))))
        })
    })
}

/// One operand of a contraction, as a matrix with a column for each term of the sums.
struct Factor {
    /// The axes that reach the result, then those that are summed.
    order: Axes,
    kept: Shape,
    summed: Shape,
}

impl Factor {
    /// Takes a count of axes, and the axes, from the front of `integers`.
    fn read(x: &Tensor, integers: &mut &[i64]) -> Result<Self> {
        let given = *integers;
        let count = integers.split_off_first().and_then(|&count| usize::try_from(count).ok());
        let axes = count.and_then(|count| integers.split_off(..count));
        let axes = axes.ok_or_else(|| mismatch!("axes", "a count, and that many axes", given))?;
        let summed = memory::try_collect(axes.iter().map(|&axis| x.axis("axes", axis)))?;
        let order = crate::kernel::lanes::axes_last(x.rank(), &summed);
        ensure!(order.len() == x.rank(), "axes", "no axis twice", axes);
        let permuted = x.permute(&order);
        let (kept, summed) = permuted.shape().split_at(x.rank() - summed.len());
        Ok(Self { order, kept: kept.into(), summed: summed.into() })
    }

    fn pair(a: &Tensor, b: &Tensor, mut integers: &[i64]) -> Result<([Self; 2], Shape)> {
        let left = Self::read(a, &mut integers)?;
        let right = Self::read(b, &mut integers)?;
        let sizes = &left.summed;
        ensure!(*sizes == right.summed, "b", "the sizes {sizes:?} on the summed axes", right.summed);
        let shape = left.kept.iter().chain(&right.kept).copied().collect();
        Ok(([left, right], shape))
    }

    fn sizes(&self) -> [usize; 2] {
        [self.kept.iter().product(), self.summed.iter().product()]
    }

    fn matrix<'a>(&self, x: &Tensor<'a>) -> Result<Tensor<'a>> {
        x.permute(&self.order).reshape(&self.sizes())
    }

    /// Writes `a * b` as this operand's matrix.
    fn write_product(&self, a: &Tensor, b: &Tensor, out: &mut TensorMut) -> Result {
        out.permute(&self.order).reshaped(&self.sizes(), |out| kernel::matmul(a, b, 1.0, 0.0, out))
    }
}

/// Sums products over pairs of axes. The integers are a count and that many axes of `a`, then the same for `b`.
#[op(arity(2, 1, -1, 0), aliases("tensordot"))]
fn tensormmul(call: Call, #[numeric] a: Tensor, #[numeric] b: Tensor, axes: &[i64]) -> Outcome {
    let ([left, right], shape) = Factor::pair(&a, &b, axes)?;
    call.produce(Spec::new(a.dtype().paired_with(b.dtype()), &shape), |out| {
        let a = left.matrix(&a)?;
        let b = right.matrix(&b)?.transpose();
        out.reshaped(&[a.shape()[0], b.shape()[1]], |out| kernel::matmul(&a, &b, 1.0, 0.0, out))
    })
}

/// The gradients of `tensormmul`.
#[op(arity(3, 2, -1, 0))]
fn tensormmul_bp(call: Call, #[real] a: Tensor, #[real] b: Tensor, #[real] gradient: Tensor, axes: &[i64]) -> Outcome {
    let ([left, right], shape) = Factor::pair(&a, &b, axes)?;
    let gradient = gradient.squeeze_single()?.broadcast(&shape)?;
    call.produce_all([a.spec(), b.spec()], |[of_a, of_b]| {
        let gradient = gradient.reshape(&[left.sizes()[0], right.sizes()[0]])?;
        left.write_product(&gradient, &right.matrix(&b)?, of_a)?;
        right.write_product(&gradient.transpose(), &left.matrix(&a)?, of_b)
    })
}

/// `alpha * a * b + beta * output` for pairs of matrices. The inputs are optionally the alphas and the betas, then
/// every `a`, then every `b`. The sizes and strides among the integers are not used, as the arrays have their own.
#[op(arity(-1, -1, 9, 0))]
fn batched_gemm(
    call: Call,
    #[real]
    #[values]
    inputs: Vec<Tensor>,
    transposes: [i64; 2],
    _geometry: [i64; 6],
    count: usize,
) -> Outcome {
    // CBLAS spells them 111 and 112.
    ensure!(transposes.iter().all(|flag| matches!(flag, 0 | 1 | 111 | 112)), "transposes", "0 or 1", transposes);
    let [transpose_a, transpose_b] = transposes.map(|flag| matches!(flag, 1 | 112));
    let (alphas, betas, matrices) = match &inputs[..] {
        [alphas, betas, matrices @ ..] if matrices.len() == 2 * count => {
            (alphas.flatten()?, betas.flatten()?, matrices)
        }
        matrices => (Tensor::scalar(1.0)?, Tensor::scalar(0.0)?, matrices),
    };
    ensure!(matrices.len() == 2 * count, "inputs", "two matrices for each of {count} products", inputs.len());
    let alphas = alphas.broadcast(&[count])?.values::<f64>()?;
    let betas = betas.broadcast(&[count])?.values::<f64>()?;
    let pairs = memory::try_collect(matrices.iter().zip(&matrices[count..]).map(|(a, b)| {
        a.sizes::<2>().and(b.sizes::<2>())?;
        Ok((transposed_if(transpose_a, a.clone()), transposed_if(transpose_b, b.clone())))
    }))?;
    let spec = |(a, b): &(Tensor, Tensor)| Ok(Spec::new(a.dtype(), &kernel::product_shape(a, b)?).with_order(Order::F));
    let specs = memory::try_collect(pairs.iter().map(spec))?;

    let call = if betas.iter().all(|&beta| beta == 0.0) { call } else { call.keeping_outputs() };
    call.produce_many(&specs, |outputs| {
        let work = |(a, b): &(Tensor, Tensor)| gemm::work::<f32>(a.shape()[0], b.shape()[1], a.shape()[1]);
        // A few large products are better cut one by one.
        let work =
            if count < 2 * parallel::threads() { 0 } else { pairs.iter().map(work).fold(0, usize::saturating_add) };
        parallel::each(outputs.iter_mut().zip(&pairs).enumerate(), work, |(index, (out, (a, b)))| {
            kernel::matmul(a, b, alphas[index], betas[index], out)
        })
    })
}
