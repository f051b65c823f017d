//! Arithmetic on word vectors, for use inside `vectorize!`.
//!
//! These have about a hundred elements, so the end of a loop counts. The compiler's own loops take 32 elements at a
//! time and the rest singly; these take wide chunks, then narrow ones, and at most three elements singly.

use std::array::from_fn;
use std::hint::black_box;

use crate::dtype::{Element, Real};
use crate::memory::ALIGNMENT;
use crate::simd::vector::prefetch;

const WIDE: usize = 16;
const NARROW: usize = 4;

/// Asks for the vector's cache lines.
#[inline(always)]
pub fn fetch<S>(vector: &[S]) {
    vector.iter().step_by(ALIGNMENT / size_of::<S>()).for_each(|element| prefetch(element));
}

#[inline(always)]
pub fn dot<T: Real, S: Element>(a: &[T], b: &[S]) -> T {
    let (wide, a, b) = dot_in_chunks([T::ZERO; WIDE], a, b);
    // Otherwise the compiler shapes the loop above after the fold below, with two lanes to a register.
    let wide = black_box(wide);
    let folded: [T; NARROW] = from_fn(|lane| (wide[lane] + wide[lane + 8]) + (wide[lane + 4] + wide[lane + 12]));
    let (narrow, a, b) = dot_in_chunks(folded, a, b);
    let ([sum], ..) = dot_in_chunks([(narrow[0] + narrow[2]) + (narrow[1] + narrow[3])], a, b);
    sum
}

/// `sums += factor * terms`.
#[inline(always)]
pub fn add_scaled<A: Element, B: Element, T: Real>(sums: &mut [A], terms: &[B], factor: T) {
    let (sums, terms) = add_in_chunks::<WIDE, _, _, _>(sums, terms, factor);
    let (sums, terms) = add_in_chunks::<NARROW, _, _, _>(sums, terms, factor);
    add_in_chunks::<1, _, _, _>(sums, terms, factor);
}

/// `error += rate * vector`, and then `vector += rate * hidden`, for the vector at each of these places in the table.
#[inline(always)]
pub fn exchange<T: Real, S: Element>(error: &mut [T], hidden: &[T], table: &mut [S], rates: &[(usize, T)]) {
    let done = exchange_in_chunks::<{ 2 * WIDE }, _, _>(0, error, hidden, table, rates);
    let done = exchange_in_chunks::<{ 2 * NARROW }, _, _>(done, error, hidden, table, rates);
    let done = exchange_in_chunks::<NARROW, _, _>(done, error, hidden, table, rates);
    exchange_in_chunks::<1, _, _>(done, error, hidden, table, rates);
}

/// A chunk of `error` and of `hidden` stays in registers for all vectors. Returns how many elements are now done.
#[inline(always)]
fn exchange_in_chunks<const N: usize, T: Real, S: Element>(
    mut done: usize,
    error: &mut [T],
    hidden: &[T],
    table: &mut [S],
    rates: &[(usize, T)],
) -> usize {
    for (error, &hidden) in error[done..].as_chunks_mut::<N>().0.iter_mut().zip(hidden[done..].as_chunks::<N>().0) {
        let mut sums = *error;
        for &(place, rate) in rates {
            let vector = &mut table[place + done..][..N];
            let old: [T; N] = from_fn(|lane| vector[lane].cast());
            for lane in 0..N {
                sums[lane] += rate * old[lane];
                vector[lane] = (old[lane] + rate * hidden[lane]).cast();
            }
        }
        *error = sums;
        done += N;
    }
    done
}

/// Adds the products of whole chunks to the sums, and returns the rest too.
#[inline(always)]
fn dot_in_chunks<'v, const N: usize, T: Real, S: Element>(
    mut sums: [T; N],
    a: &'v [T],
    b: &'v [S],
) -> ([T; N], &'v [T], &'v [S]) {
    let (a, a_rest) = a.as_chunks::<N>();
    let (b, b_rest) = b.as_chunks::<N>();
    for (a, b) in a.iter().zip(b) {
        for lane in 0..N {
            sums[lane] += a[lane] * b[lane].cast::<T>();
        }
    }
    (sums, a_rest, b_rest)
}

/// Returns the rest.
#[inline(always)]
fn add_in_chunks<'v, const N: usize, A: Element, B: Element, T: Real>(
    sums: &'v mut [A],
    terms: &'v [B],
    factor: T,
) -> (&'v mut [A], &'v [B]) {
    let (sums, sums_rest) = sums.as_chunks_mut::<N>();
    let (terms, terms_rest) = terms.as_chunks::<N>();
    for (sums, &terms) in sums.iter_mut().zip(terms) {
        for lane in 0..N {
            sums[lane] = (sums[lane].cast::<T>() + factor * terms[lane].cast::<T>()).cast();
        }
    }
    (sums_rest, terms_rest)
}
