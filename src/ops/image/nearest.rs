//! Resizing by the nearest pixel, exactly as TensorFlow does.

use crate::kernel::take::take_rows;
use crate::ops::prelude::*;
use crate::{memory, parallel};

/// Where the samples of the new grid lie on the old one.
#[derive(Clone, Copy)]
enum Grid {
    Asymmetric,
    AlignCorners,
    HalfPixelCenters,
}

/// Resizes images `[batch, height, width, channels]`, or one without the batch axis, by taking the nearest pixel.
/// The new height and width are a second input or the integer arguments.
#[op(arity(1, 1, -2, 0))]
fn resize_nearest_neighbor(
    call: Call,
    #[any] images: Tensor,
    size_array: Option<Ints>,
    size: &[i64],
    #[default(false)] align_corners: bool,
    #[default(false)] half_pixel_centers: bool,
) -> Outcome {
    let grid = match (align_corners, half_pixel_centers) {
        (false, false) => Grid::Asymmetric,
        (true, false) => Grid::AlignCorners,
        (false, true) => Grid::HalfPixelCenters,
        (true, true) => return Err(mismatch!("half_pixel_centers", "false when align_corners is set", true)),
    };
    resize(call, &images, size_array.as_deref().unwrap_or(&size[..size.len().min(2)]), grid)
}

fn resize(call: Call, images: &Tensor, size: &[i64], grid: Grid) -> Outcome {
    let (&[.., height, width, channels], 3 | 4) = (images.shape(), images.rank()) else {
        return Err(mismatch!("images", "rank 3 or 4", images));
    };
    ensure!(height > 0 && width > 0, "images", "a height and width of 1 or more", images);
    let &[new_height @ 1..=i64::MAX, new_width @ 1..=i64::MAX] = size else {
        return Err(mismatch!("size", "a height and a width of 1 or more", size));
    };
    let (new_height, new_width) = (new_height as usize, new_width as usize);
    let shape = [&images.shape()[..images.rank() - 3], &[new_height, new_width, channels]].concat();

    call.produce(images.spec().with_shape(&shape), |out| {
        let (rows, columns) = (nearest(grid, height, new_height)?, nearest(grid, width, new_width)?);
        let (row_len, new_row_len, work) = (width * channels, new_width * channels, out.len());
        let source_row = |row: usize| row / new_height * height + rows[row % new_height];
        with_bits!(images.dtype(), T => {
            let pixels = images.bits().values::<T>()?;
            out.bits().write(|resized: &mut [T]| {
                parallel::row_runs(resized, new_row_len, work, &|first, run| {
                    for (row, start) in (first..).zip((0..run.len()).step_by(new_row_len)) {
                        if row > first && source_row(row) == source_row(row - 1) {
                            run.copy_within(start - new_row_len..start, start);
                        } else {
                            let source = &pixels[source_row(row) * row_len..][..row_len];
                            take_rows(source, channels, &columns, &mut run[start..start + new_row_len]);
                        }
                    }
                    Ok(())
                })
            })
        })
    })
}

/// The old index for each new one. Single precision is part of the definition: it decides the ties.
fn nearest(grid: Grid, old: usize, new: usize) -> Result<Vec<usize>> {
    let scale = match grid {
        Grid::AlignCorners if new > 1 => (old - 1) as f32 / (new - 1) as f32,
        _ => old as f32 / new as f32,
    };
    memory::collect((0..new).map(|index| {
        let position = match grid {
            Grid::Asymmetric => index as f32 * scale,
            Grid::AlignCorners => (index as f32 * scale).round(),
            Grid::HalfPixelCenters => (index as f32 + 0.5) * scale,
        };
        (position as usize).min(old - 1)
    }))
}
