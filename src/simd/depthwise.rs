//! The loops of a depthwise convolution over a stretch of neighbouring pixels, with a channel in each lane.

use super::vector::{Kernel, Vector, Vectorized, prefetch};
use crate::dtype::Real;
use crate::memory::ALIGNMENT;

/// No vector has more lanes.
pub const MIN_CHANNELS: usize = 16;

/// The pixels that are summed side by side. They share each weight, and hide the latency of each other's additions.
const PIXELS: usize = 4;

/// Larger images are not in the L2 caches, and the hardware does not foresee so many short runs.
const CACHED_BYTES: usize = 2 << 20;

/// Neighbouring output pixels that use the same taps.
#[derive(Clone, Copy)]
pub struct Stretch<'a, T> {
    pub images: &'a [T],
    pub channels: usize,
    /// For each tap: where the first pixel's input starts in the images, and where its weights start.
    pub taps: &'a [(usize, usize)],
    /// The elements from one pixel's inputs to the next one's.
    pub step: usize,
}

impl<T: Vectorized> Stretch<'_, T> {
    fn assert_fits(&self, pixels: &[T], weights: &[T]) {
        let channels = self.channels;
        assert!(!pixels.is_empty() && pixels.len().is_multiple_of(channels));
        let reach = (pixels.len() / channels - 1).saturating_mul(self.step).saturating_add(channels);
        let fits = |&(input, weight): &(usize, usize)| {
            input.saturating_add(reach) <= self.images.len() && weight.saturating_add(channels) <= weights.len()
        };
        assert!(self.taps.iter().all(fits), "a tap beyond its array");
    }

    /// Writes the pixels' weighted sums, for at least [`MIN_CHANNELS`] channels.
    pub fn convolve(self, weights: &[T], out: &mut [T]) {
        assert!(self.channels >= MIN_CHANNELS);
        self.assert_fits(out, weights);
        T::run(Convolution { stretch: self, weights, out });
    }

    /// Adds the pixels' inputs times their `gradient` to the sums for each tap.
    pub fn correlate(self, gradient: &[T], sums: &mut [T]) {
        self.assert_fits(gradient, sums);
        T::run(Correlation { stretch: self, gradient, sums });
    }
}

/// Its stretch fits.
struct Convolution<'a, T> {
    stretch: Stretch<'a, T>,
    weights: &'a [T],
    out: &'a mut [T],
}

impl<T: Real> Kernel<T> for Convolution<'_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Element = T>>(mut self) {
        let count = self.out.len() / self.stretch.channels;
        // SAFETY: the caller vouches for the CPU, and these pixels exist.
        unsafe {
            if count < PIXELS {
                for pixel in 0..count {
                    self.pixels::<V, 1>(pixel);
                }
            } else {
                for pixel in (0..count).step_by(PIXELS) {
                    // The last ones move back to overlap their neighbours.
                    self.pixels::<V, PIXELS>(pixel.min(count - PIXELS));
                }
            }
        }
    }
}

impl<T: Real> Convolution<'_, T> {
    /// # Safety
    /// The CPU has `V`'s instructions, and the stretch has `COUNT` pixels from `first` on.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant bounds keep the sums in registers")]
    unsafe fn pixels<V: Vector<Element = T>, const COUNT: usize>(&mut self, first: usize) {
        let Stretch { images, channels, taps, step } = self.stretch;
        // The last tap reads the row that no earlier pixel has brought in.
        let newest = taps.last().filter(|_| size_of_val(images) > CACHED_BYTES).map(|&(input, _)| input);
        for channel in (0..channels).step_by(2 * V::LANES) {
            if let Some(input) = newest {
                for pixel in first..first + COUNT {
                    ask_ahead::<V>(images.as_ptr().wrapping_add(input + pixel * step + channel));
                    ask_ahead::<V>(self.out.as_ptr().wrapping_add(pixel * channels + channel));
                }
            }
            // Two vectors make a cache line with AVX2. The last ones move back to overlap their neighbours.
            let places = [channel.min(channels - V::LANES), (channel + V::LANES).min(channels - V::LANES)];
            // SAFETY: each vector lies within the channels of a pixel or tap of the stretch, which fits.
            unsafe {
                let mut sums = [[V::splat(T::ZERO); 2]; COUNT];
                for &(input, weight) in taps {
                    for half in 0..2 {
                        let weight = V::load(self.weights.as_ptr().add(weight + places[half]));
                        let inputs = images.as_ptr().add(input + first * step + places[half]);
                        for pixel in 0..COUNT {
                            sums[pixel][half] = V::load(inputs.add(pixel * step)).mul_add(weight, sums[pixel][half]);
                        }
                    }
                }
                for pixel in 0..COUNT {
                    for half in 0..2 {
                        sums[pixel][half].store(self.out.as_mut_ptr().add((first + pixel) * channels + places[half]));
                    }
                }
            }
        }
    }
}

/// Asks for the two vectors that lie a page after these.
#[inline(always)]
fn ask_ahead<V: Vector>(place: *const V::Element) {
    for line in (0..2 * size_of::<V>()).step_by(ALIGNMENT) {
        prefetch(place.wrapping_byte_add((4 << 10) + line));
    }
}

/// Its stretch fits.
struct Correlation<'a, T> {
    stretch: Stretch<'a, T>,
    gradient: &'a [T],
    sums: &'a mut [T],
}

impl<T: Real> Kernel<T> for Correlation<'_, T> {
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant bounds keep the sums in registers")]
    unsafe fn run<V: Vector<Element = T>>(self) {
        /// These share each load of the gradient, and with two vectors each hide the latency of the additions.
        const TAPS: usize = 3;
        let Self { stretch: Stretch { images, channels, taps, step }, gradient, sums } = self;
        let count = gradient.len() / channels;
        let whole = channels - channels % V::LANES;
        for group in taps.chunks(TAPS) {
            // A short group repeats its last tap, and a short run its last vector, which then get the same sum twice.
            let group = [group[0], group[group.len() / 2], group[group.len() - 1]];
            for channel in (0..whole).step_by(2 * V::LANES) {
                let places = [channel, (channel + V::LANES).min(whole - V::LANES)];
                // SAFETY: the caller vouches for the CPU, and each vector lies within a pixel or tap of the stretch.
                unsafe {
                    let mut totals = [[V::splat(T::ZERO); TAPS]; 2];
                    for half in 0..2 {
                        for tap in 0..TAPS {
                            totals[half][tap] = V::load(sums.as_ptr().add(group[tap].1 + places[half]));
                        }
                    }
                    for pixel in 0..count {
                        for half in 0..2 {
                            let slope = V::load(gradient.as_ptr().add(pixel * channels + places[half]));
                            let inputs = images.as_ptr().add(pixel * step + places[half]);
                            for tap in 0..TAPS {
                                totals[half][tap] = V::load(inputs.add(group[tap].0)).mul_add(slope, totals[half][tap]);
                            }
                        }
                    }
                    for half in 0..2 {
                        for tap in 0..TAPS {
                            totals[half][tap].store(sums.as_mut_ptr().add(group[tap].1 + places[half]));
                        }
                    }
                }
            }
        }
        for &(input, weight) in taps {
            for channel in whole..channels {
                let term = |pixel| images[input + pixel * step + channel] * gradient[pixel * channels + channel];
                sums[weight + channel] += (0..count).map(term).sum();
            }
        }
    }
}
