//! [`super::recheck`] for the gradient for the weights, whose sums run over all pixels of all images.
//!
//! After a ReLU, many of those sums have only zeros for terms, and so are lost. Summing them one by one has to be quick.

use std::sync::Mutex;

use super::points::Points;
use super::recheck::{LOST, RUN, Sum, count_untrusted, is_trusted};
use crate::dtype::Real;
use crate::error::Result;
use crate::layout::Slice;
use crate::memory::{self, Buffer};
use crate::parallel;
use crate::simd::vectorize;
use crate::simd::winograd::KERNEL;
use crate::tensor::{Runs, Tensor, TensorMut};

const TAPS: usize = KERNEL * KERNEL;
/// A product sums all results in about the time that one in this many take singly, if their terms are mostly zero.
const SINGLE_SHARE: usize = 8;
/// Beyond one in this many, results are not lost by chance, and looking at their first terms settles few.
const CHANCE_SHARE: usize = 64;
/// That look takes in a row of so many images.
const PROBED_IMAGES: usize = 8;
/// The planes of so many elements are held at once, but at least one row.
const PLANES_LEN: usize = 256 << 10;
/// The terms of a dot product that one word of bits stands for.
const LANES: usize = u64::BITS as usize;

/// A lost result.
struct Suspect<T> {
    channel: usize,
    tap: usize,
    filter: usize,
    energy: T,
    /// The direct sum so far, or nothing once the result is cleared.
    total: Option<f64>,
}

/// Mends the gradient for the weights, `[channels, taps, filters]`, by the energies among its `sums`. Gives up and
/// returns false if so much is spoilt that the direct method is quicker, or if an energy is not finite.
pub fn mend<T: Real>(operands: [&Tensor; 2], padding: [usize; 2], sums: &Points<T>, out: &mut [T]) -> Result<bool> {
    let filters = sums.columns();
    let Some(mut suspects) = find_suspects(sums, out)? else { return Ok(false) };
    // The planes' zeros would hide an infinity, or turn one outside a sum's window into NaN.
    if suspects.iter().any(|suspect| !suspect.energy.is_finite()) {
        return Ok(false);
    }
    if suspects.len() <= out.len() / CHANCE_SHARE {
        clear_by_first_terms(operands, padding, &mut suspects)?;
        suspects.retain(|suspect| suspect.total.is_some());
    }
    if !suspects.is_empty() {
        sum_directly(operands, padding, &mut suspects)?;
    }
    for &Suspect { channel, tap, filter, total, .. } in &suspects {
        out[(channel * TAPS + tap) * filters + filter] = T::of(total.expect("the cleared ones were removed"));
    }
    Ok(true)
}

/// Nothing if there are too many.
fn find_suspects<T: Real>(sums: &Points<T>, out: &[T]) -> Result<Option<Vec<Suspect<T>>>> {
    let filters = sums.columns();
    let all = Mutex::new(Some(Vec::new()));
    parallel::ranges(out.len() / filters, 2 * out.len(), &|rows| {
        let mut found = Vec::new();
        for row in rows {
            let (channel, tap) = (row / TAPS, row % TAPS);
            let energies = sums.energies(channel);
            memory::reserve(&mut found, filters)?;
            vectorize!(for_each_lost(&out[row * filters..][..filters], energies, |filter| {
                found.push(Suspect { channel, tap, filter, energy: energies[filter], total: Some(0.0) });
            }));
            if found.len() > out.len() / SINGLE_SHARE {
                break;
            }
        }
        let mut all = all.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        all.take_if(|all| all.len() + found.len() > out.len() / SINGLE_SHARE);
        if let Some(all) = &mut *all {
            memory::reserve(all, found.len())?;
            all.append(&mut found);
        }
        Ok(())
    })?;
    Ok(all.into_inner().unwrap_or_default())
}

/// Vectors skip the runs in which nothing is lost.
#[inline(always)]
fn for_each_lost<T: Real>(results: &[T], energies: &[T], mut body: impl FnMut(usize)) {
    for (number, (run, energies)) in results.chunks(RUN).zip(energies.chunks(RUN)).enumerate() {
        if run.len() < RUN || count_untrusted(&run[..RUN], &energies[..RUN], LOST) > 0 {
            let lost = (0..run.len()).filter(|&lane| !is_trusted(run[lane], energies[lane], LOST));
            lost.for_each(|lane| body(number * RUN + lane));
        }
    }
}

/// Clears the results whose terms only happened to cancel. It looks at the middle row, as a background is often zero.
fn clear_by_first_terms<T: Real>(operands: [&Tensor; 2], padding: [usize; 2], suspects: &mut [Suspect<T>]) -> Result {
    let [x, gradient] = operands;
    let offset = |operand: &Tensor, index: [usize; 4]| {
        index.iter().zip(operand.layout().strides()).map(|(&index, stride)| index as isize * stride).sum()
    };
    parallel::row_runs(suspects, 1, 256 * suspects.len(), &|_, suspects| {
        memory::with_scratches([Runs::<T>::SCRATCH_LEN; 2], |[first, second]| {
            let [mut inputs, mut slopes] = [(x, first), (gradient, second)]
                .map(|(operand, scratch)| Runs::<T>::new(operand, operand.layout().strides()[2], scratch));
            for suspect in suspects {
                let tap = [suspect.tap / KERNEL, suspect.tap % KERNEL];
                let [rows, columns] = [0, 1].map(|axis| {
                    let end = (x.shape()[axis + 1] + padding[axis]).saturating_sub(tap[axis]);
                    padding[axis].saturating_sub(tap[axis])..end.min(gradient.shape()[axis + 1])
                });
                let (row, len) = (rows.start + rows.len() / 2, columns.len().min(Runs::<T>::MAX_LEN));
                let images = if rows.is_empty() || len == 0 { 0 } else { x.shape()[0].min(PROBED_IMAGES) };
                let mut sum = Sum::new(suspect.energy);
                let stays_small = (0..images).try_for_each(|image| {
                    let under =
                        [image, row + tap[0] - padding[0], columns.start + tap[1] - padding[1], suspect.channel];
                    let inputs = inputs.read(offset(x, under), len);
                    let slopes = slopes.read(offset(gradient, [image, row, columns.start, suspect.filter]), len);
                    inputs.iter().zip(slopes).try_for_each(|(&x, &slope)| sum.add(x, slope))
                });
                suspect.total = stays_small.and(suspect.total);
            }
            Ok(())
        })
    })
}

/// Copies a band of rows at a time into planes of one size, a plane for each channel and for each filter. A sum over
/// the band is then one dot product, in which a tap is a shift.
fn sum_directly<T: Real>([x, gradient]: [&Tensor; 2], padding: [usize; 2], suspects: &mut [Suspect<T>]) -> Result {
    let [images, height, width, filters] = gradient.sizes()?;
    let channels = x.shape()[3];
    let plane_width = width + KERNEL - 1;
    let most_rows = (PLANES_LEN / (plane_width * (channels + filters))).max(2 * KERNEL);
    let band = most_rows.min(height);
    let batch = (most_rows / (height + KERNEL - 1)).clamp(1, images);
    let shape = [batch, band + KERNEL - 1, plane_width];
    let len: usize = shape.iter().product();
    // Whole words of zeros follow each plane, and there is room to shift it.
    let stride = (len + (KERNEL - 1) * (plane_width + 1)).next_multiple_of(LANES) + LANES;
    let mut planes = Buffer::<T>::dirty(stride * (channels + filters))?;
    for (image, top) in
        (0..images).step_by(batch).flat_map(|image| (0..height).step_by(band).map(move |top| (image, top)))
    {
        planes.fill(T::ZERO);
        let (inputs, slopes) = planes.split_at_mut(stride * channels);
        let first = [image, top, 0];
        copy_planes(x, first, [0, padding[0], padding[1]], shape, shape, inputs)?;
        copy_planes(gradient, first, [0; 3], [batch, band, width], shape, slopes)?;
        let bits = nonzero_bits(&planes)?;
        let plane =
            |index: usize| Plane { values: &planes[index * stride..][..stride], bits: &bits[index * stride / LANES..] };
        parallel::row_runs(suspects, 1, suspects.len() * len / 16, &|_, suspects| {
            vectorize!(for Suspect { channel, tap, filter, total, .. } in suspects.iter_mut() {
                let shift = *tap / KERNEL * plane_width + *tap % KERNEL;
                let sum = plane(*channel).dot(shift, plane(channels + *filter), len.div_ceil(LANES));
                *total = total.map(|total| total + sum);
            });
            Ok(())
        })?;
    }
    Ok(())
}

/// Fills planes of this shape with a box of padded images, which starts at `first` and has these sizes.
fn copy_planes<T: Real>(
    images: &Tensor,
    first: [usize; 3],
    padding: [usize; 3],
    sizes: [usize; 3],
    shape: [usize; 3],
    planes: &mut [T],
) -> Result {
    let count = images.shape()[3];
    let from = [0, 1, 2].map(|axis| {
        let inside = |padded: usize| padded.saturating_sub(padding[axis]).min(images.shape()[axis]);
        inside(first[axis])..inside(first[axis] + sizes[axis])
    });
    let to = [0, 1, 2].map(|axis| {
        let skipped = padding[axis].saturating_sub(first[axis]).min(sizes[axis]);
        Slice::from(skipped..skipped + from[axis].len())
    });
    let mut rows = TensorMut::of_slice(planes, &[count, planes.len() / count])?;
    rows.narrow(1, 0..shape.iter().product()).reshaped(&[count, shape[0], shape[1], shape[2]], |planes| {
        planes.permute(&[1, 2, 3, 0]).slice_axes(&to).assign(&images.slice_axes(&from.map(Slice::from)))
    })
}

fn nonzero_bits<T: Real>(values: &[T]) -> Result<Buffer<u64>> {
    let mut bits = Buffer::dirty(values.len() / LANES)?;
    parallel::row_runs(&mut bits, 1, values.len(), &|first, words| {
        vectorize!(for (word, values) in words.iter_mut().zip(&values.as_chunks::<LANES>().0[first..]) {
            let half = |from: usize| {
                (0..32).fold(0_u32, |bits, lane| bits | u32::from(values[from + lane] != T::ZERO) << lane)
            };
            *word = u64::from(half(0)) | u64::from(half(32)) << 32;
        });
        Ok(())
    })?;
    Ok(bits)
}

/// One channel of a band, with a bit for each element that is not zero.
#[derive(Clone, Copy)]
struct Plane<'a, T> {
    values: &'a [T],
    bits: &'a [u64],
}

impl<T: Real> Plane<'_, T> {
    /// Of so many words of elements, with this plane's from `shift` on. Only the terms that are not zero are fetched.
    #[inline(always)]
    fn dot(self, shift: usize, other: Self, words: usize) -> f64 {
        let own = &self.bits[shift / LANES..][..=words];
        let bit = shift % LANES;
        let overlap = |word: usize| (own[word] >> bit | own[word + 1] << 1 << (LANES - 1 - bit)) & other.bits[word];
        let mut sum = 0.0;
        for word in 0..words {
            let mut terms = overlap(word);
            while terms != 0 {
                let place = word * LANES + terms.trailing_zeros() as usize;
                sum += self.values[shift + place].cast::<f64>() * other.values[place].cast::<f64>();
                terms &= terms - 1;
            }
        }
        sum
    }
}
