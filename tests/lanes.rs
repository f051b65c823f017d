//! Large views, which are read a part at a time, give what their definitions give.

#[allow(dead_code, reason = "each test uses a part of it")]
mod common;

use common::{config, digits, placements, to_ndarray};
use nd4j_rust::dtype::DType;
use nd4j_rust::kernel::lanes;
use nd4j_rust::kernel::statistics::{Extreme, position_of};
use nd4j_rust::kernel::take::take_across;
use nd4j_rust::layout::reduced;
use nd4j_rust::tensor::{Spec, Tensor};
use ndarray::{ArrayD, Axis};
use proptest::prelude::*;

/// Shapes of several slabs, and some of their axes.
fn shapes_and_axes() -> impl Strategy<Value = (Vec<usize>, Vec<usize>)> {
    let shapes = vec![vec![2, 3, 12_000], vec![37, 41, 43], vec![1, 2, 40_000]];
    (prop::sample::select(shapes).prop_shuffle(), prop::sample::subsequence(vec![0, 1, 2], 1..=3))
}

fn lanes_of(x: &ArrayD<f64>, axes: &[usize]) -> Vec<Vec<f64>> {
    let values: Vec<_> = x.view().permuted_axes(&lanes::axes_last(3, axes)[..]).iter().copied().collect();
    values.chunks(axes.iter().map(|&axis| x.shape()[axis]).product()).map(<[f64]>::to_vec).collect()
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn maps_every_lane((shape, axes) in shapes_and_axes(), from in placements(), to in placements()) {
        let x = digits(&shape, 1);
        let reverse = |lane: &[f64], out: &mut [f64]| {
            out.iter_mut().zip(lane.iter().rev()).for_each(|(result, &x)| *result = x);
            Ok(())
        };
        let reversed = to.written(&shape, |out| lanes::map(&from.holding(&x), &axes, out, 4, &reverse).unwrap());
        let mut expected = x;
        axes.iter().for_each(|&axis| expected.invert_axis(Axis(axis)));
        prop_assert!(to_ndarray(&reversed) == expected);
    }

    #[test]
    fn finds_the_first_extreme((shape, axes) in shapes_and_axes(), from in placements(), peaks in any::<[usize; 9]>()) {
        let mut x = digits(&shape, 2);
        let values = x.as_slice_mut().unwrap();
        if from.dtype.is_real() {
            values[..40_000].fill(f64::NAN);
        }
        peaks.iter().for_each(|peak| values[peak % values.len()] = 20.0);
        let spec = Spec::new(DType::I64, &reduced(&shape, &axes, true));
        let found = Tensor::build(&spec, |out| position_of(Extreme::Max, &from.holding(&x), &axes, out)).unwrap();
        let expected = lanes_of(&x, &axes).into_iter().map(|lane| {
            let max = lane.iter().copied().fold(f64::NAN, f64::max);
            lane.iter().position(|&x| x == max).unwrap_or(0) as i64
        });
        prop_assert!(found.values::<i64>().unwrap().iter().copied().eq(expected));
    }

    #[test]
    fn takes_a_few_sub_arrays(
        (shape, axes) in shapes_and_axes(),
        from in placements(),
        picks in prop::collection::vec(any::<usize>(), 1..6),
    ) {
        let x = digits(&shape, 3);
        let axes = axes[0]..axes[axes.len() - 1] + 1;
        let sizes = [0..axes.start, axes.clone(), axes.end..3].map(|axes| shape[axes].iter().product::<usize>());
        let picks: Vec<_> = picks.iter().map(|pick| pick % sizes[1]).collect();
        let expected = x.to_shape(sizes).unwrap().select(Axis(1), &picks).into_dyn();
        let taken = from.written(expected.shape(), |out| take_across(&from.holding(&x), axes, &picks, out).unwrap());
        prop_assert!(to_ndarray(&taken) == expected);
    }
}
