//! The shared drivers give what ndarray gives, for any layout and type.

mod common;

use common::{config, digits, placements, shapes, to_ndarray};
use nd4j_rust::dtype::DType;
use nd4j_rust::kernel::{arithmetic, matmul, statistics, take};
use nd4j_rust::layout::{self, Layout, Order};
use nd4j_rust::parallel;
use nd4j_rust::simd::gemm::{Cache, Gemm, Matrix, MatrixMut, Method, Multiply};
use nd4j_rust::tensor::{Spec, Tensor, TensorMut};
use ndarray::{Axis, Ix2};
use proptest::prelude::*;

fn chosen_axes(rank: usize, mask: u8) -> Vec<usize> {
    (0..rank).filter(|axis| mask >> axis & 1 == 1).collect()
}

fn matrix_sizes() -> impl Strategy<Value = usize> {
    prop_oneof![1 => Just(1usize), 4 => 1..20usize, 2 => 20..90usize, 1 => 250..300usize]
}

proptest! {
    #![proptest_config(config(120))]

    #[test]
    fn copies_between_any_layouts(shape in shapes(), from in placements(), to in placements()) {
        let values = digits(&shape, 0);
        let source = from.holding(&values);
        let copied = to.written(&shape, |out| out.assign(&source).unwrap());
        prop_assert_eq!(to_ndarray(&copied), values);
    }

    #[test]
    fn adds_with_broadcasting(shape in shapes(), mask: u8, a in placements(), b in placements(), to in placements()) {
        let narrow = layout::reduced(&shape, &chosen_axes(shape.len(), mask), true);
        let x = digits(&shape, 1);
        let y = digits(&narrow, 2);
        let sum = to.written(&shape, |out| arithmetic::add(a.dtype, &a.holding(&x), &b.holding(&y), out).unwrap());
        prop_assert_eq!(to_ndarray(&sum), &x + &y);
    }

    #[test]
    fn reduces_along_any_axes(shape in shapes(), mask: u8, placement in placements()) {
        let values = digits(&shape, 3);
        let axes = chosen_axes(shape.len(), mask);
        let x = placement.holding(&values);
        let mut total = values.clone();
        let mut max = values;
        for axis in axes.iter().copied().map(Axis) {
            total = total.sum_axis(axis).insert_axis(axis);
            max = max.fold_axis(axis, 0.0, |a, b| b.max(*a)).insert_axis(axis);
        }
        prop_assert_eq!(to_ndarray(&statistics::total(&x, &axes).unwrap()), total);
        prop_assert_eq!(to_ndarray(&statistics::max(&x, &axes).unwrap()), max);
    }

    #[test]
    fn takes_along_any_axis(shape in shapes(), picks: Vec<u16>, from in placements(), to in placements()) {
        prop_assume!(!shape.is_empty() && !picks.is_empty());
        let axis = picks.len() % shape.len();
        let indices: Vec<_> = picks.iter().take(5).map(|&pick| usize::from(pick) % shape[axis]).collect();
        let values = digits(&shape, 4);
        let x = from.holding(&values).cast(to.dtype).unwrap();
        let expected = values.select(Axis(axis), &indices);
        let taken = to.written(expected.shape(), |out| take::take(&x, axis, &indices, out).unwrap());
        prop_assert_eq!(to_ndarray(&taken), expected);
    }

    #[test]
    fn multiplies_any_matrices(
        sizes in prop::array::uniform3(matrix_sizes()),
        long_sums in prop::bool::weighted(0.1),
        beta in 0..3u8,
        a in placements(),
        b in placements(),
        mut to in placements(),
    ) {
        let [m, n, k] = if long_sums { [sizes[0] % 9 + 1, sizes[1] % 9 + 1, 9000] } else { sizes };
        to.dtype = [DType::F32, DType::F64, DType::I64][k % 3];
        let x = digits(&[m, k], 5);
        let y = digits(&[k, n], 6);
        let old = digits(&[m, n], 7);
        let product = to.written(&[m, n], |out| {
            out.assign(&a.holding(&old)).unwrap();
            matmul::matmul(&a.holding(&x), &b.holding(&y), 2.0, beta.into(), out).unwrap();
        });
        let expected = x.into_dimensionality::<Ix2>().unwrap().dot(&y.into_dimensionality::<Ix2>().unwrap());
        prop_assert_eq!(to_ndarray(&product), expected.into_dyn() * 2.0 + old * f64::from(beta));
    }

    #[test]
    fn a_reshaped_view_keeps_its_positions(shape in shapes(), placement in placements(), cut in 0..4usize) {
        let x = placement.holding(&digits(&shape, 8));
        let (head, tail) = shape.split_at(cut.min(shape.len()));
        let matrix = [head.iter().product(), 1, tail.iter().product()];
        match x.layout().reshape(&matrix) {
            Some(reshaped) => prop_assert!(reshaped.positions().eq(x.layout().positions())),
            None => prop_assert!(!x.layout().is_dense(Order::C)),
        }
    }

    #[test]
    fn a_layout_is_accepted_only_inside_its_buffer(
        axes in prop::collection::vec((1..5usize, -9..9isize), 0..4),
        offset in -2..40isize,
        capacity in 0..60usize,
    ) {
        let (shape, strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
        let position = |index: ndarray::IxDyn| {
            offset + (0..shape.len()).map(|axis| index[axis] as isize * strides[axis]).sum::<isize>()
        };
        let mut positions: Vec<_> = ndarray::indices(&shape[..]).into_iter().map(position).collect();
        let mut placed = Layout::SCALAR;
        let layout = placed.place(capacity, &shape, &strides, offset).map(|()| placed);
        prop_assert_eq!(layout.is_ok(), positions.iter().all(|position| (0..capacity as isize).contains(position)));

        positions.sort_unstable();
        if let Ok(layout) = layout && positions.windows(2).any(|pair| pair[0] == pair[1]) {
            prop_assert!(layout.may_overlap_itself());
        }
    }
}

#[test]
fn results_too_large_for_the_caches_are_whole_and_stay_inside_their_view() {
    let [rows, columns] = [1100, 1501];
    let x = digits(&[rows, columns], 13);
    let y = digits(&[columns, rows], 14);
    let [a, b] = [&x, &y].map(|values| Tensor::of_slice(values.as_slice().unwrap(), values.shape()).unwrap());
    for (second, sums) in [(a.clone(), &x + &x), (b.transpose(), &x + &y.t())] {
        let framed = Tensor::build(&Spec::new(DType::F64, &[rows, columns + 4]), |out| {
            out.fill(99)?;
            arithmetic::add(DType::F64, &a, &second, &mut out.narrow(1, 1..columns + 1))
        });
        let mut expected = ndarray::Array2::from_elem([rows, columns + 4], 99.0);
        expected.slice_mut(ndarray::s![.., 1..columns + 1]).assign(&sums);
        assert!(to_ndarray(&framed.unwrap()) == expected.into_dyn());
    }
}

#[test]
fn new_results_that_are_written_past_the_caches_are_whole() {
    let x = digits(&[700, 601], 16);
    let a = Tensor::of_slice(x.as_slice().unwrap(), x.shape()).unwrap();
    let new = |shape: &[usize], body: &dyn Fn(&mut TensorMut)| {
        let mut out = TensorMut::dirty(&Spec::new(DType::F64, shape)).unwrap();
        out.mark_as_new();
        body(&mut out);
        to_ndarray(&out.freeze())
    };
    let backwards: Vec<_> = (0..700).rev().collect();
    assert!(new(x.shape(), &|out| out.assign(&a).unwrap()) == x);
    assert!(new(&[601, 700], &|out| out.assign(&a.transpose()).unwrap()) == x.t());
    assert!(new(x.shape(), &|out| arithmetic::add(DType::F64, &a, &a, out).unwrap()) == &x + &x);
    assert!(new(x.shape(), &|out| take::take(&a, 0, &backwards, out).unwrap()) == x.select(Axis(0), &backwards));
}

#[test]
fn three_colours_change_places_with_the_pixels() {
    for (dtype, shape) in [DType::U8, DType::F32, DType::F64].into_iter().zip([[2, 3, 1001], [1, 77, 3], [3, 3, 3]]) {
        let values = digits(&shape, 17);
        let x = Tensor::of_slice(values.as_slice().unwrap(), &shape).unwrap().to_dense(dtype).unwrap();
        let swapped = x.swap_axes(1, 2).to_dense(dtype).unwrap();
        assert_eq!(to_ndarray(&swapped), values.view().permuted_axes(&[0, 2, 1][..]));
        assert_eq!(to_ndarray(&swapped.swap_axes(1, 2).to_dense(dtype).unwrap()), values);
    }
}

#[test]
fn moments_over_many_planes_of_short_rows_are_right() {
    let values = digits(&[20, 3, 7], 15);
    let x = Tensor::of_slice(values.as_slice().unwrap(), values.shape()).unwrap().cast(DType::F32).unwrap();
    let [mean, variance] = statistics::moments(&x, &[0, 2], false).unwrap().map(|each| to_ndarray(&each));
    for (channel, values) in values.axis_iter(Axis(1)).enumerate() {
        assert!((mean[[0, channel, 0]] - values.mean().unwrap()).abs() < 1e-12);
        assert!((variance[[0, channel, 0]] - values.var(0.0)).abs() < 1e-12);
    }
}

#[test]
fn a_float_sum_stays_accurate_at_a_hundred_million_elements() {
    let tenths = Tensor::constant(DType::F32, &[100_000_000], 0.1).unwrap();
    let total: f32 = statistics::total(&tenths, &[0]).unwrap().item().unwrap();
    assert_eq!(total, 10_000_000.0);
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let values: Vec<f32> = (0..600_000).map(|index| (index as f32 * 0.37).sin() * 1e3).collect();
    let results = [1, 2, 7].map(|threads| {
        parallel::set_threads(threads);
        [[600, 1000], [20, 30_000], [30_000, 20], [1, 600_000]].map(|shape| {
            let x = Tensor::of_slice(&values, &shape).unwrap();
            let wide = if shape[0] > shape[1] { x.transpose() } else { x.clone() };
            let wide = wide.narrow(0, 0..wide.shape()[0].min(70));
            let sums = [&[0][..], &[1], &[0, 1]].map(|axes| to_ndarray(&statistics::total(&x, axes).unwrap()));
            (sums, to_ndarray(&matmul::product(&wide, &wide.transpose()).unwrap()))
        })
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

#[test]
fn large_products_are_right_however_they_are_cut() {
    for [m, n, k] in [[1, 1100, 1000], [600, 20, 30], [7, 300, 1100]] {
        let x = digits(&[m, k], 9);
        let y = digits(&[k, n], 10);
        let [a, b] = [&x, &y].map(|values| Tensor::of_slice(values.as_slice().unwrap(), values.shape()).unwrap());
        let [x, y] = [&x, &y].map(|values| values.view().into_dimensionality::<Ix2>().unwrap());
        for order in [Order::C, Order::F] {
            let spec = Spec::new(DType::F64, &[m, n]).with_order(order);
            let product = Tensor::build(&spec, |out| matmul::matmul(&a, &b, 1.0, 0.0, out)).unwrap();
            assert_eq!(to_ndarray(&product), x.dot(&y).into_dyn());
        }
    }
}

/// Matrices that are given the largest blocks would take too long here, so these are just wider and deeper than one.
#[test]
fn products_are_right_in_blocks_for_each_cache() {
    let [m, n, k] = [13, 270, 1100];
    let x = digits(&[m, k], 11);
    let y = digits(&[k, n], 12);
    let a = Matrix::new(x.as_slice().unwrap(), m, k, k);
    let b = Matrix::new(y.as_slice().unwrap(), k, n, n);
    let expected = x.view().into_dimensionality::<Ix2>().unwrap().dot(&y.view().into_dimensionality::<Ix2>().unwrap());
    for (cache, by_columns) in
        [Cache::L2, Cache::LargeL2, Cache::L3].into_iter().flat_map(|cache| [(cache, false), (cache, true)])
    {
        let mut values = vec![f64::NAN; m * n];
        let c = match by_columns {
            true => MatrixMut::new_mut(&mut values, n, m, m).transposed(),
            false => MatrixMut::new_mut(&mut values, m, n, n),
        };
        f64::multiply(&mut Gemm::new(a, b, c), Method::Blocked(cache)).unwrap();
        assert!(values.iter().eq(if by_columns { expected.t() } else { expected.view() }));
    }
}

#[test]
fn floats_become_integers_alike_beside_values_that_saturate() {
    let values = [-2_147_483_520.0, -300.7, -0.5, 0.9, 70_000.2, 2_147_483_520.0, 2_147_483_648.0, -1e20, f32::NAN];
    for dtype in DType::ALL.into_iter().filter(|dtype| dtype.is_integer()) {
        let convert = |len: usize| to_ndarray(&Tensor::of_slice(&values[..len], &[len]).unwrap().cast(dtype).unwrap());
        assert!(convert(6).iter().eq(convert(9).iter().take(6)), "{dtype:?}");
    }
    let integers = Tensor::of_slice(&values, &[9]).unwrap().values::<i32>().unwrap();
    assert_eq!(integers[..], values.map(|value| value as i32));
}

#[test]
fn an_impossible_allocation_is_an_error() {
    let error = Tensor::build(&Spec::new(DType::F64, &[1 << 28, 1 << 27]), |_| Ok(())).unwrap_err();
    assert_eq!(error.to_string(), "cannot allocate 288230376151711744 bytes");
}

#[test]
fn transposes_elements_of_every_width() {
    for dtype in [DType::U8, DType::I16, DType::F32, DType::F64] {
        for shape in [[8, 16], [16, 8], [19, 37], [70, 133]] {
            let values: Vec<_> = (0..shape[0] * shape[1]).map(|index| (index % 251) as i32).collect();
            let rows = Tensor::of_slice(&values, &shape).unwrap().to_dense(dtype).unwrap();
            let columns = rows.transpose().to_dense(dtype).unwrap();
            assert_eq!(to_ndarray(&columns), to_ndarray(&rows).t(), "{dtype:?} of {shape:?}");
        }
    }
}
