//! Points and axis-aligned cells.

use crate::kernel::reduce::sum;
use crate::ops::prelude::*;

/// Whether a point is within `width` of `centre` along each of the first `dimensions` axes.
#[op(arity(3, 1, 1, 0))]
fn cell_contains(call: Call, centre: Tensor, width: Tensor, point: Tensor, dimensions: usize) -> Outcome {
    for vector in [&centre, &width, &point] {
        ensure!(vector.len() >= dimensions, vector.name(), "{dimensions} or more elements", vector);
    }
    call.produce(Spec::scalar(DType::Bool), |out| {
        let outside = with_real!(if centre.dtype().is_real() { centre.dtype() } else { DType::F64 }, T => {
            let centre = centre.values::<T>()?;
            let width = width.values::<T>()?;
            let point = point.values::<T>()?;
            (0..dimensions).any(|i| point[i] < centre[i] - width[i] || point[i] > centre[i] + width[i])
        });
        out.fill(Bool::new(!outside))
    })
}

/// The Euclidean distance from a point to the cell between two corners.
#[op(arity(3, 1, 0, 0))]
fn knn_mindistance(call: Call, #[real] point: Tensor, #[real] lowest: Tensor, #[real] highest: Tensor) -> Outcome {
    lowest.expect_len(point.len())?;
    highest.expect_len(point.len())?;
    call.produce(Spec::scalar(point.dtype()), |out| {
        let shape = [point.len()];
        let point = point.reshape(&shape)?;
        let lowest = lowest.reshape(&shape)?;
        let highest = highest.reshape(&shape)?;
        let square = sum!(&[0], f64, [point, lowest, highest] => {
            0.0.larger((lowest - point).larger(point - highest)).powi(2)
        })?;
        out.fill(square.item::<f64>()?.sqrt())
    })
}
