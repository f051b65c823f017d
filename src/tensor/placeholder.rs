//! Tensors that have a type, a shape and an order, but no elements. An op sees them while it is prepared.

use std::marker::PhantomData;

use super::{Spec, Tensor, View};
use crate::error::{Error, Result};
use crate::layout::{Layout, Order};

/// What stands behind a view. A placeholder has no buffer, and keeps the number of its input in place of the address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Elements,
    /// The input, or a view of it.
    Placeholder,
    /// What a copy of a placeholder would hold.
    PlaceholderCopy,
}

impl View {
    #[inline]
    pub fn is_placeholder(&self) -> bool {
        self.content != Content::Elements
    }

    /// The input for which this placeholder stands, if it is that input or a view of it.
    pub fn viewed_input(&self) -> Option<usize> {
        (self.content == Content::Placeholder).then(|| self.base.addr())
    }

    /// Fails for a placeholder.
    #[inline]
    pub fn expect_values(&self) -> Result {
        if self.is_placeholder() { Err(self.unknown()) } else { Ok(()) }
    }

    #[cold]
    fn unknown(&self) -> Error {
        Error::Unknown(Box::new(crate::error::Unknown { input: self.base.addr(), name: self.name }))
    }
}

impl Tensor<'static> {
    /// Stands for input number `input`. Its views and copies are placeholders too, and reading one is an error.
    pub fn placeholder(input: usize, spec: &Spec) -> Result<Self> {
        Self::without_elements(input, spec, Content::Placeholder)
    }

    fn without_elements(input: usize, spec: &Spec, content: Content) -> Result<Self> {
        let layout = Layout::dense(&spec.shape, spec.order)?;
        let view = View::new(std::ptr::without_provenance_mut(input), spec.dtype, layout);
        Ok(Self { view: View { content, shapeless: spec.shapeless, ..view }, owner: None, borrow: PhantomData })
    }
}

impl<'a> Tensor<'a> {
    #[cold]
    pub(super) fn placeholder_copy(&self, spec: &Spec) -> Result<Tensor<'static>> {
        Ok(Tensor::without_elements(self.base.addr(), spec, Content::PlaceholderCopy)?.named(self.name))
    }

    /// The same tensor, free of its borrow. It is copied, unless it is a placeholder, owns its elements, or is a
    /// view of one of `keepers`.
    pub fn detached<'k>(&self, keepers: impl IntoIterator<Item = &'k Tensor<'static>>) -> Result<Tensor<'static>> {
        let holds_it = |keeper: &&Tensor| keeper.owner.is_some() && keeper.base == self.base;
        let owner = self.owner.clone().or_else(|| keepers.into_iter().find(holds_it)?.owner.clone());
        if owner.is_none() && !self.is_placeholder() {
            return self.copied(&self.spec());
        }
        Ok(Tensor { view: View { shelf: std::ptr::null(), ..self.view.clone() }, owner, borrow: PhantomData })
    }

    /// The view of this tensor that `model` is of the placeholder `whole`, which has this tensor's type and shape.
    /// It is a view of a copy if this tensor's strides cannot express it.
    pub fn viewed_like(&self, model: &View, whole: &View) -> Result<Self> {
        self.expect_dtype(whole.dtype)?;
        self.expect_shape(whole.shape())?;
        let viewed = if model.layout == whole.layout {
            self.clone()
        } else if model.is_empty() {
            self.derive(Layout::dense(model.shape(), Order::C)?)
        } else if let Some(layout) = self.layout.rearranged_like(&model.layout, &whole.layout) {
            self.derive(layout)
        } else {
            let order = whole.layout.order();
            let dense =
                if self.layout.is_dense(order) { self.clone() } else { self.copied(&self.spec().with_order(order))? };
            assert!(model.layout.extent().end <= dense.len() as isize, "{model:?} is no view of {whole:?}");
            let start = dense.layout.offset();
            let capacity = start as usize + dense.len();
            dense.derive(Layout::within(
                capacity,
                model.shape(),
                model.layout.strides(),
                start + model.layout.offset(),
            )?)
        };
        Ok(viewed.reinterpret(model.dtype).named(model.name))
    }
}
