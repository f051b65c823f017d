//! The description of an array that is yet to be made.

use std::fmt;

use crate::dtype::DType;
use crate::layout::{Order, Shape, shape_of};

#[derive(Clone)]
pub struct Spec {
    pub dtype: DType,
    pub shape: Shape,
    pub order: Order,
    /// `Nd4j.empty(type)`, which has rank 0 in Java and the shape `[0]` here.
    pub shapeless: bool,
}

impl Spec {
    #[inline]
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        Self { dtype, shape: shape_of(shape), order: Order::C, shapeless: false }
    }

    pub fn scalar(dtype: DType) -> Self {
        Self::new(dtype, &[])
    }

    pub fn shapeless(dtype: DType) -> Self {
        Self { shapeless: true, ..Self::new(dtype, &[0]) }
    }

    pub fn with_dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }

    pub fn with_order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    pub fn with_shape(self, shape: &[usize]) -> Self {
        Self { shape: shape_of(shape), shapeless: self.shapeless && shape == [0], ..self }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.iter().fold(false, |empty, &size| empty | (size == 0))
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}{:?}", self.dtype, self.shape)
    }
}
