//! Cutting an array into views.

use crate::error::{Result, ensure};
use crate::memory;
use crate::tensor::Tensor;

/// Each part becomes an array of its own, and an empty input could otherwise ask for any number of them.
const MAX_PARTS: usize = 1 << 20;

pub fn check_part_count(argument: &str, count: usize) -> Result {
    ensure!(count <= MAX_PARTS, argument, "at most {MAX_PARTS} parts", count);
    Ok(())
}

/// Every sub-array over the axes after the first `leading`, in row-major order.
pub fn sub_arrays<'a>(x: &Tensor<'a>, leading: usize) -> Result<Vec<Tensor<'a>>> {
    let count = x.shape()[..leading].iter().product();
    check_part_count(x.name(), count)?;
    memory::collect((0..count).map(|index| x.sub_array(leading, index)))
}

/// The sub-arrays at each index along `axis`, without that axis.
pub fn unstacked<'a>(x: &Tensor<'a>, axis: usize) -> Result<Vec<Tensor<'a>>> {
    check_part_count(x.name(), x.shape()[axis])?;
    memory::collect((0..x.shape()[axis]).map(|index| x.select(axis, index)))
}

/// Consecutive parts that make up `axis`. One of the sizes may be -1, for what the others leave.
pub fn with_sizes<'a>(x: &Tensor<'a>, axis: usize, sizes: &[i64]) -> Result<Vec<Tensor<'a>>> {
    check_part_count("sizes", sizes.len())?;
    let whole = x.shape()[axis];
    let known = sizes.iter().fold(0usize, |total, &size| total.saturating_add(size.max(0) as usize));
    let mut open = sizes.iter().filter(|&&size| size < 0);
    let fits = match (open.next(), open.next()) {
        (None, _) => known == whole,
        (Some(-1), None) => known <= whole,
        _ => false,
    };
    ensure!(fits, "sizes", "sizes that add up to {whole}, with at most one -1", sizes);
    let mut end = 0;
    memory::collect(sizes.iter().map(|&size| {
        let start = end;
        end += usize::try_from(size).unwrap_or(whole - known);
        x.narrow(axis, start..end)
    }))
}
