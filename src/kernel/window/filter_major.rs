//! Convolution and its gradients for many filters and few pixels, with weights that lie as DL4J's and ONNX's do: filter
//! by filter, and within that channel by channel.
//!
//! The patches are then smaller than the weights, so it is they that are rearranged, and the weights are used in place.

use super::patches::Patches;
use super::{Span, last};
use crate::error::Result;
use crate::kernel::finish::Finish;
use crate::kernel::gemm;
use crate::layout::{Axes, Grid, Order};
use crate::memory::{self, Buffer};
use crate::parallel;
use crate::simd::gemm::{Gemm, Matrix, MatrixMut, Multiply};
use crate::tensor::{Spec, Tensor, TensorMut, Values, View};

/// The elements of the patches that are rearranged at once, in the L2 cache.
const CHUNK_LEN: usize = 16 << 10;

pub struct FilterMajor {
    patches: Patches,
    /// Brings the weights' axes into the order in which they lie.
    axes: Axes,
    pixels: usize,
    channels: usize,
    filters: usize,
}

impl FilterMajor {
    /// For weights that lie so, and outputs of at most `most_pixels`.
    pub fn new(spans: &[Span], weights: &View, outputs: &View, most_pixels: usize) -> Result<Option<Self>> {
        let rank = weights.rank();
        let axes: Axes = [rank - 1, rank - 2].into_iter().chain(0..rank - 2).collect();
        if weights.is_empty() || outputs.is_empty() || !weights.layout().permute(&axes).is_dense(Order::C) {
            return Ok(None);
        }
        let channels = weights.shape()[rank - 2];
        let filters = last(weights.shape());
        let pixels = outputs.len() / filters;
        if pixels > most_pixels {
            return Ok(None);
        }
        Ok(Some(Self { patches: Patches::new(spans, channels)?, axes, pixels, channels, filters }))
    }

    /// A dense row for each pixel, with its terms in the weights' order.
    fn patches_of<'a, T: Multiply>(&self, x: &Tensor<'a>) -> Result<Values<'a, T>> {
        let images = x.values::<T>()?;
        if self.patches.are_pixels {
            return Ok(images);
        }
        let Self { pixels, channels, .. } = *self;
        let len = self.patches.len;
        let together = CHUNK_LEN.div_ceil(len);
        let mut rows = TensorMut::dirty(&Spec::new(T::DTYPE, &[pixels, channels, len / channels]))?;
        let grid = Grid { sizes: [pixels], block: [together] };
        parallel::each(rows.blocks(grid), 3 * pixels * len, |([pixels], mut rows)| {
            memory::with_scratch(rows.len(), |by_tap| {
                self.patches.gather(&images, pixels.clone(), 0..len, by_tap, len);
                rows.swap_axes(1, 2).assign(&Tensor::of_slice(by_tap, &[pixels.len(), len / channels, channels])?)
            })
        })?;
        rows.freeze().values()
    }

    /// Both products below add the same terms in the same order, so keeping a packing does not change the result.
    pub fn forward<T: Multiply>(&self, x: &Tensor, weights: &Tensor, finish: &Finish, out: &mut TensorMut) -> Result {
        let Self { pixels, filters, .. } = *self;
        let len = self.patches.len;
        let patches = self.patches_of::<T>(x)?;
        let patches = Matrix::new(&patches, pixels, len, len);
        let by_filter = || weights.permute(&self.axes).values::<T>();
        let pack = || gemm::pack(Matrix::new(&by_filter()?, filters, len, len).transposed());
        let finish = finish.rows()?;
        let epilogue = finish.epilogue(pixels, filters);
        out.write(|out| {
            let mut c = MatrixMut::new_mut(out, pixels, filters, filters);
            if let Some(packed) = weights.kept("panels by channel", 1, pack) {
                return gemm::run_in_order(Gemm { epilogue, ..Gemm::new(patches, packed.panels(), c) });
            }
            let weights = by_filter()?;
            let patches = gemm::pack(patches.transposed())?;
            let a = Matrix::new(&weights, filters, len, len);
            gemm::run_in_order(Gemm::new(a, patches.panels(), c.reborrow().transposed()))?;
            epilogue.apply(c);
            Ok(())
        })
    }

    pub fn input_gradient<T: Multiply>(&self, weights: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
        let Self { pixels, channels, filters, .. } = *self;
        let len = self.patches.len;
        let weights = weights.permute(&self.axes).values::<T>()?;
        let gradient = gradient.values::<T>()?;
        let multiply = |rows: &mut [T]| {
            let a = Matrix::new(&gradient, pixels, filters, filters);
            let b = Matrix::new(&weights, filters, len, len);
            gemm::run_as_given(Gemm::new(a, b, MatrixMut::new_mut(rows, pixels, len, len)))
        };
        if self.patches.are_pixels {
            return out.write(multiply);
        }
        let mut rows = Buffer::dirty(pixels * len)?;
        multiply(&mut rows)?;

        let outputs = self.patches.taps.outputs;
        let together = CHUNK_LEN.div_ceil(len).min(outputs);
        let image_len = out.len() / out.shape()[0];
        out.write(|out| {
            parallel::rows(out, image_len, 3 * rows.len(), |image, sums| {
                sums.fill(T::ZERO);
                memory::with_scratch(together * len, |by_tap| {
                    for first in (image * outputs..(image + 1) * outputs).step_by(together) {
                        let count = together.min((image + 1) * outputs - first);
                        let by_tap = &mut by_tap[..count * len];
                        let rows = &rows[first * len..][..count * len];
                        let rows = Tensor::of_slice(rows, &[count, channels, len / channels])?.swap_axes(1, 2);
                        TensorMut::of_slice(by_tap, rows.shape())?.assign(&rows)?;
                        self.patches.scatter(by_tap, first..first + count, sums, image * image_len)?;
                    }
                    Ok(())
                })
            })
        })
    }

    pub fn weight_gradient<T: Multiply>(&self, x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
        let Self { pixels, filters, .. } = *self;
        let len = self.patches.len;
        let patches = self.patches_of::<T>(x)?;
        let gradient = gradient.reshape(&[pixels, filters])?.transpose().values::<T>()?;
        let a = Matrix::new(&gradient, filters, pixels, pixels);
        let b = Matrix::new(&patches, pixels, len, len);
        out.permute(&self.axes)
            .write(|out| gemm::run_as_given(Gemm::new(a, b, MatrixMut::new_mut(out, filters, len, len))))
    }
}
