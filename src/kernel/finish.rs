//! What a layer does to its sums: a bias, a residual and an activation, which kernels apply while those are cached.

use crate::dtype::Real;
use crate::error::{Result, mismatch};
use crate::simd::gemm::{self, Epilogue, Matrix};
use crate::simd::{math, vectorize, without_mask};
use crate::tensor::{Tensor, Values};

use super::activation;

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Activation {
    #[default]
    Identity,
    Relu,
    Relu6,
    Sigmoid,
    Tanh,
    Swish,
    /// The exact one, by the error function.
    Gelu,
    /// Its approximation by `tanh`.
    TanhGelu,
    /// Its approximation by the sigmoid.
    SigmoidGelu,
}

impl Activation {
    pub const ALL: [Self; 9] = [
        Self::Identity,
        Self::Relu,
        Self::Relu6,
        Self::Sigmoid,
        Self::Tanh,
        Self::Swish,
        Self::Gelu,
        Self::TanhGelu,
        Self::SigmoidGelu,
    ];

    /// By its place in the list above.
    pub fn from_code(code: i64) -> Result<Self> {
        let all = Self::ALL;
        let found = usize::try_from(code).ok().and_then(|index| all.get(index).copied());
        found.ok_or_else(|| mismatch!("activation", "the place of one in {all:?}", code))
    }

    pub fn function<T: Real>(self) -> Option<gemm::Activation<T>> {
        macro_rules! each {
            ($($level:ident:)? |$x:ident| $body:expr) => {
                Some(|values| {
                    vectorize!($($level:)? for value in values {
                        let $x = *value;
                        *value = $body;
                    })
                })
            };
        }
        match self {
            Self::Identity => None,
            Self::Relu => Some(rectify),
            Self::Relu6 => each!(|x| T::of(6.0).smaller(T::ZERO.larger(x))),
            Self::Sigmoid => each!(widest: |x| math::sigmoid(x)),
            Self::Tanh => each!(widest: |x| math::tanh(x)),
            Self::Swish => each!(widest: |x| activation::swish(x)),
            Self::Gelu => each!(widest: |x| x * math::normal_cdf(x)),
            Self::TanhGelu => each!(widest: |x| activation::precise_gelu(x)),
            Self::SigmoidGelu => each!(widest: |x| activation::gelu(x)),
        }
    }
}

/// ReLU in place.
pub fn rectify<T: Real>(values: &mut [T]) {
    vectorize!({
        let stored = without_mask();
        values.iter_mut().for_each(|x| *x = stored(T::ZERO.larger(*x)));
    });
}

/// `activation(sums + bias + residual)`.
#[derive(Clone, Default)]
pub struct Finish<'a> {
    /// One element for each place on the result's last axis.
    pub bias: Option<Tensor<'a>>,
    /// With the result's shape.
    pub residual: Option<Tensor<'a>>,
    pub activation: Activation,
}

impl<'a> Finish<'a> {
    pub fn bias(bias: Option<&Tensor<'a>>) -> Self {
        Self { bias: bias.cloned(), ..Self::default() }
    }

    /// For a result that is seen as a matrix, with its last axis for the columns.
    pub fn rows<T: Real>(&self) -> Result<FinishRows<'a, T>> {
        let bias = self.bias.as_ref().map(Tensor::values::<T>).transpose()?;
        Ok(FinishRows {
            // DL4J's layers without a bias pass zeros.
            bias: bias.filter(|bias| bias.iter().any(|&value| value != T::ZERO)),
            residual: self.residual.as_ref().map(Tensor::values).transpose()?,
            activation: self.activation.function(),
        })
    }
}

/// A [`Finish`] in the type of the sums.
pub struct FinishRows<'a, T> {
    bias: Option<Values<'a, T>>,
    residual: Option<Values<'a, T>>,
    activation: Option<gemm::Activation<T>>,
}

impl<T: Real> FinishRows<'_, T> {
    pub fn epilogue(&self, rows: usize, columns: usize) -> Epilogue<'_, T> {
        Epilogue {
            bias: self.bias.as_ref().map(|bias| Matrix::repeating(bias, rows)),
            residual: self.residual.as_ref().map(|residual| Matrix::new(residual, rows, columns, columns)),
            activation: self.activation,
        }
    }
}
