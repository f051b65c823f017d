//! Quantised gradients, in nd4j-native's two formats. An encoder subtracts what it sends from the updates, and a
//! decoder adds it. Elements are numbered in the order of memory if they are dense, and row-major otherwise.

mod bitmap;
mod threshold;

use crate::ops::prelude::*;
use crate::tensor::View;

const HEADER_LEN: usize = 4;

/// The last word of a header.
#[derive(Clone, Copy, Debug)]
enum Format {
    Threshold = 0,
    Bitmap = 1,
}

fn header(count: usize, updates_len: usize, threshold: f64, format: Format) -> [i32; HEADER_LEN] {
    [count as i32, updates_len as i32, (threshold as f32).to_bits() as i32, format as i32]
}

fn check_encodable(updates: &View, threshold: f64) -> Result {
    ensure!(i32::try_from(updates.len()).is_ok(), "updates", "fewer than 2^31 elements", updates);
    ensure!(threshold >= 0.0, "threshold", "0 or more", threshold);
    Ok(())
}

/// The count and the threshold from the header of a message for `updates`, and the words after it.
fn parse<'a>(encoded: &'a [i32], updates: &Tensor, format: Format) -> Result<(i32, f64, &'a [i32])> {
    let Some((&[count, len, threshold, found], words)) = encoded.split_first_chunk::<HEADER_LEN>() else {
        return Err(mismatch!("encoded", "a header of {HEADER_LEN} elements", encoded));
    };
    let code = format as i32;
    ensure!(found == code, "encoded", "the format {code} ({format:?}) in its header", found);
    ensure!(usize::try_from(len) == Ok(updates.len()), "updates", "the {len} elements that were encoded", updates);
    Ok((count, f32::from_bits(threshold as u32).into(), words))
}

/// The threshold as the header holds it, rounded to the type of the updates.
fn step(threshold: f64, dtype: DType) -> Result<f64> {
    Tensor::scalar(threshold as f32)?.cast(dtype)?.item()
}

fn by_columns(updates: &View) -> bool {
    updates.layout().is_dense(Order::F) && !updates.layout().is_dense(Order::C)
}

/// Lets `body` change the elements, in the order of their numbers.
fn change<T: Element>(updates: &mut TensorMut, by_columns: bool, body: impl FnOnce(&mut [T]) -> Result) -> Result {
    if by_columns { updates.transpose().update(body) } else { updates.update(body) }
}
