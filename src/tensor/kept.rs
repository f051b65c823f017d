//! Keeping a packed copy of an input from one call to the next.

use std::sync::Arc;

use super::{Tensor, View};
use crate::error::Result;
use crate::memory::{Packing, Shelf};

impl Tensor<'static> {
    /// This constant, with its packings kept on a shelf that serves only constants which outlive it.
    pub fn keeping_on<'s>(&self, shelf: &'s Shelf) -> Tensor<'s> {
        Tensor { view: View { shelf, ..self.view.clone() }, ..self.clone() }
    }
}

impl Tensor<'_> {
    /// Whether these elements are constant, or Java would tell us of any change to them.
    #[inline]
    pub fn can_keep(&self) -> bool {
        !self.shelf.is_null()
    }

    /// Words that come again only with the same elements, if Java has given the buffer's version.
    pub fn stamp(&self) -> Option<impl Iterator<Item = i64>> {
        // SAFETY: the shelf lasts as long as this tensor's borrow.
        let content = unsafe { self.shelf.as_ref() }?.content()?;
        let strides = self.layout.strides().iter().map(|&stride| stride as i64);
        Some(content.into_iter().chain([self.layout.offset() as i64]).chain(strides))
    }

    /// What `pack` makes of this view, if it has been asked for before and its elements have not changed since. `form`
    /// names that function, and `growth` is about how many times larger than the view its result is.
    pub fn kept<P: Packing>(
        &self,
        form: &'static str,
        growth: usize,
        pack: impl FnOnce() -> Result<P>,
    ) -> Option<Arc<P>> {
        // SAFETY: the shelf lasts as long as this tensor's borrow.
        let shelf = unsafe { self.shelf.as_ref() }?;
        let sizes = self.shape().iter().map(|&size| size as isize);
        let place = [self.address(0).addr() as isize, self.dtype as isize];
        let view = sizes.chain(self.layout.strides().iter().copied()).chain(place).collect();
        shelf.keep((form, view), self.len().saturating_mul(growth * self.dtype.width()), pack)
    }

    /// [`Self::kept`], or else a packing for this call alone.
    pub fn packed<P: Packing>(
        &self,
        form: &'static str,
        growth: usize,
        pack: impl Fn() -> Result<P>,
    ) -> Result<Arc<P>> {
        self.kept(form, growth, &pack).map_or_else(|| pack().map(Arc::new), Ok)
    }
}
