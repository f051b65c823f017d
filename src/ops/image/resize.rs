//! The ops that resize images `[batch, height, width, channels]`, or one without the batch axis.

use super::sampling::{Filter, Grid, Method, Rounding};
use crate::kernel::resample;
use crate::ops::prelude::*;

const KEYS_CUBIC: f32 = -0.5;
const LEGACY_CUBIC: f32 = -0.75;

/// The height, width and channels.
fn sizes(images: &Tensor) -> Result<[usize; 3]> {
    let (&[.., height, width, channels], 3 | 4) = (images.shape(), images.rank()) else {
        return Err(mismatch!(images.name(), "rank 3 or 4", images));
    };
    ensure!(height > 0 && width > 0, images.name(), "a height and width of 1 or more", images);
    Ok([height, width, channels])
}

fn resize(call: Call, images: &Tensor, size: &[i64], keep_aspect: bool, method: Method, dtype: DType) -> Outcome {
    let [height, width, channels] = sizes(images)?;
    let &[new_height @ 1..=i64::MAX, new_width @ 1..=i64::MAX] = size else {
        return Err(mismatch!("size", "a height and a width of 1 or more", size));
    };
    let in_proportion = (new_height as f64 / (height as f64 / width as f64)).ceil() as usize;
    let (new_height, new_width) = (new_height as usize, if keep_aspect { in_proportion } else { new_width as usize });
    let shape = [&images.shape()[..images.rank() - 3], &[new_height, new_width, channels]].concat();

    // SameDiff supplies DOUBLE for a DOUBLE image, even to the ops that would make FLOAT.
    let into_double = dtype == DType::F32 && call.supplied(0).is_some_and(|out| out.dtype() == DType::F64);
    let dtype = if into_double { DType::F64 } else { dtype };
    call.produce(images.spec().with_shape(&shape).with_dtype(dtype), |out| match method {
        Method::Nearest(grid, rounding) => {
            let (rows, columns) =
                (grid.nearest(rounding, height, new_height)?, grid.nearest(rounding, width, new_width)?);
            resample::pick(&images.cast(dtype)?, &rows, &columns, out)
        }
        Method::Blend(filter) => {
            resample::blend(images, &filter.weights(height, new_height)?, &filter.weights(width, new_width)?, out)
        }
    })
}

/// The gradient has the new size, so these ops need only the method.
fn resize_back(call: Call, images: &Tensor, gradient: &Tensor, method: Method) -> Outcome {
    let ([height, width, channels], [new_height, new_width, _]) = (sizes(images)?, sizes(gradient)?);
    gradient.expect_shape(&[&images.shape()[..images.rank() - 3], &[new_height, new_width, channels]].concat())?;
    call.produce(images.spec(), |out| {
        let back = |old, new| method.weights(old, new)?.transposed(old);
        resample::blend(gradient, &back(height, new_height)?, &back(width, new_width)?, out)
    })
}

fn given_size<'a>(array: &'a Option<Ints>, arguments: &'a [i64]) -> &'a [i64] {
    array.as_deref().unwrap_or(&arguments[..arguments.len().min(2)])
}

fn grid(align_corners: Option<bool>, half_pixel_centers: Option<bool>) -> Result<Grid> {
    match (align_corners == Some(true), half_pixel_centers == Some(true)) {
        (false, false) => Ok(Grid::Asymmetric),
        (true, false) => Ok(Grid::AlignCorners),
        (false, true) => Ok(Grid::HalfPixel),
        (true, true) => Err(mismatch!("half_pixel_centers", "false when align_corners is set", true)),
    }
}

/// TensorFlow's choice of the nearest pixel on each grid.
fn nearest(grid: Grid) -> Method {
    match grid {
        Grid::AlignCorners => Method::Nearest(grid, Rounding::HalfUp),
        Grid::HalfPixel => Method::Nearest(Grid::PixelCentres, Rounding::Down),
        _ => Method::Nearest(grid, Rounding::Down),
    }
}

fn bicubic(grid: Grid) -> Method {
    let centred = grid == Grid::HalfPixel;
    Method::Blend(Filter::Cubic {
        grid,
        coefficient: if centred { KEYS_CUBIC } else { LEGACY_CUBIC },
        skips_outside: centred,
    })
}

/// Resizes by taking the nearest pixel, exactly as TensorFlow does. The new height and width are a second input or
/// the integer arguments.
#[op(arity(1, 1, -2, 0))]
fn resize_nearest_neighbor(
    call: Call,
    #[any] images: Tensor,
    size_array: Option<Ints>,
    size: &[i64],
    align_corners: Option<bool>,
    half_pixel_centers: Option<bool>,
) -> Outcome {
    let method = nearest(grid(align_corners, half_pixel_centers)?);
    resize(call, &images, given_size(&size_array, size), false, method, images.dtype())
}

/// The gradient of `resize_nearest_neighbor`.
#[op(arity(2, 1, 0, 0))]
fn resize_nearest_neighbor_bp(
    call: Call,
    #[real] images: Tensor,
    #[real] gradient: Tensor,
    align_corners: Option<bool>,
    half_pixel_centers: Option<bool>,
) -> Outcome {
    resize_back(call, &images, &gradient, nearest(grid(align_corners, half_pixel_centers)?))
}

/// Resizes by interpolating between the four nearest pixels.
#[op(arity(1, 1, -2, 0))]
fn resize_bilinear(
    call: Call,
    #[numeric] images: Tensor,
    size_array: Option<Ints>,
    size: &[i64],
    align_corners: Option<bool>,
    half_pixel_centers: Option<bool>,
) -> Outcome {
    let method = Method::Blend(Filter::Linear(grid(align_corners, half_pixel_centers)?));
    resize(call, &images, given_size(&size_array, size), false, method, images.dtype().or_real())
}

/// The gradient of `resize_bilinear`.
#[op(arity(2, 1, 0, 0))]
fn resize_bilinear_bp(
    call: Call,
    #[real] images: Tensor,
    #[real] gradient: Tensor,
    align_corners: Option<bool>,
    half_pixel_centers: Option<bool>,
) -> Outcome {
    resize_back(call, &images, &gradient, Method::Blend(Filter::Linear(grid(align_corners, half_pixel_centers)?)))
}

/// Resizes by cubic interpolation between the sixteen nearest pixels, to FLOAT.
#[op(arity(2, 1, 0, 0))]
fn resize_bicubic(
    call: Call,
    #[numeric] images: Tensor,
    size: Ints,
    align_corners: Option<bool>,
    half_pixel_centers: Option<bool>,
) -> Outcome {
    resize(call, &images, &size, false, bicubic(grid(align_corners, half_pixel_centers)?), DType::F32)
}

/// The gradient of `resize_bicubic`.
#[op(arity(2, 1, 0, 0))]
fn resize_bicubic_bp(
    call: Call,
    #[real] images: Tensor,
    #[real] gradient: Tensor,
    align_corners: Option<bool>,
    half_pixel_centers: Option<bool>,
) -> Outcome {
    resize_back(call, &images, &gradient, bicubic(grid(align_corners, half_pixel_centers)?))
}

/// Resizes by averaging the area that each new pixel covers, to FLOAT.
#[op(arity(1, 1, -2, 0))]
fn resize_area(
    call: Call,
    #[numeric] images: Tensor,
    size_array: Option<Ints>,
    size: &[i64],
    align_corners: Option<bool>,
) -> Outcome {
    let method = Method::Blend(Filter::Area(grid(align_corners, None)?));
    resize(call, &images, given_size(&size_array, size), false, method, DType::F32)
}

/// The gradient of `resize_area`.
#[op(arity(2, 1, 0, 0))]
fn resize_area_bp(
    call: Call,
    #[real] images: Tensor,
    #[real] gradient: Tensor,
    align_corners: Option<bool>,
) -> Outcome {
    resize_back(call, &images, &gradient, Method::Blend(Filter::Area(grid(align_corners, None)?)))
}

/// TensorFlow 1's resize, to FLOAT: bilinear (0), nearest (1), bicubic (2) or area (3). The size and then the method
/// are further inputs or integer arguments.
#[op(arity(1, 1, 0, 0))]
fn resize_images(
    call: Call,
    #[numeric] images: Tensor,
    size_array: Option<Ints>,
    #[input] method_array: Option<i64>,
    size_and_method: &[i64],
    align_corners: Option<bool>,
    #[default(false)] keep_aspect: bool,
) -> Outcome {
    let grid = grid(align_corners, None)?;
    let method = match method_array.or(size_and_method.get(if size_array.is_some() { 0 } else { 2 }).copied()) {
        None | Some(0) => Method::Blend(Filter::Linear(grid)),
        Some(1) => nearest(grid),
        Some(2) => bicubic(grid),
        Some(3) => Method::Blend(Filter::Area(grid)),
        Some(other) => return Err(mismatch!("method", "one from 0 to 3", other)),
    };
    resize(call, &images, given_size(&size_array, size_and_method), keep_aspect, method, DType::F32)
}

/// TensorFlow 2's resize, by one of `ImageResizeMethod`'s methods. All but the nearest pixel give FLOAT.
#[op(arity(2, 1, -2, -2))]
fn image_resize(
    call: Call,
    #[numeric] images: Tensor,
    size: Ints,
    #[default(0)] method: i64,
    coordinates: Option<i64>,
    #[default(0)] rounding: i64,
    #[default(false)] keep_aspect: bool,
    #[default(false)] antialias: bool,
    #[default(true)] skips_outside: bool,
    #[default(KEYS_CUBIC.into())] coefficient: f64,
) -> Outcome {
    let method = numbered_method(method, coordinates, rounding, antialias, skips_outside, coefficient)?;
    let dtype = if matches!(method, Method::Nearest(..)) { images.dtype() } else { DType::F32 };
    resize(call, &images, &size, keep_aspect, method, dtype)
}

/// The gradient of `image_resize`.
#[op(arity(2, 1, -2, -2))]
fn image_resize_bp(
    call: Call,
    #[real] images: Tensor,
    #[real] gradient: Tensor,
    #[default(0)] method: i64,
    coordinates: Option<i64>,
    #[default(0)] rounding: i64,
    #[default(false)] _keep_aspect: bool,
    #[default(false)] antialias: bool,
    #[default(true)] skips_outside: bool,
    #[default(KEYS_CUBIC.into())] coefficient: f64,
) -> Outcome {
    resize_back(
        call,
        &images,
        &gradient,
        numbered_method(method, coordinates, rounding, antialias, skips_outside, coefficient)?,
    )
}

fn numbered_method(
    method: i64,
    coordinates: Option<i64>,
    rounding: i64,
    antialias: bool,
    skips_outside: bool,
    coefficient: f64,
) -> Result<Method> {
    use super::sampling::Interpolation::{Gaussian, Keys, Lanczos, Mitchell, Triangle};
    let grid = match coordinates.unwrap_or(if method == 1 { 2 } else { 1 }) {
        0 => Grid::Asymmetric,
        1 => Grid::HalfPixel,
        2 => Grid::PixelCentres,
        other => return Err(mismatch!("coordinates", "a mode from 0 to 2", other)),
    };
    let has_options = method == 1 || method == 2 && !antialias;
    let usual = grid == Grid::HalfPixel && skips_outside;
    ensure!(
        has_options || usual,
        "coordinates",
        "half-pixel ones that skip the outside for method {method}",
        coordinates
    );

    let (coefficient, windowed) = (coefficient as f32, |kernel| Method::Blend(Filter::Windowed { kernel, antialias }));
    Ok(match method {
        0 => windowed(Triangle),
        1 => Method::Nearest(grid, Rounding::from_code(rounding)?),
        2 if antialias => windowed(Keys(coefficient)),
        2 => Method::Blend(Filter::Cubic { grid, coefficient, skips_outside }),
        3 => Method::Blend(Filter::Area(Grid::Asymmetric)),
        4 => windowed(Gaussian),
        5 => windowed(Lanczos(3.0)),
        6 => windowed(Lanczos(5.0)),
        7 => windowed(Mitchell),
        other => return Err(mismatch!("method", "one from 0 to 7", other)),
    })
}
