//! Convolution and pooling give what their definitions give, on every path that the sizes and layouts select.

#[allow(dead_code, reason = "each test uses a part of it")]
mod common;

use common::{Placement, config, digits, placements, to_ndarray};
use nd4j_rust::dtype::DType;
use nd4j_rust::kernel::finish::{Activation, Finish};
use nd4j_rust::kernel::random::Generator;
use nd4j_rust::kernel::window::pool::{Pooling, pool, pool_gradient};
use nd4j_rust::kernel::window::{Padding, Span, columns, convolve, depthwise};
use nd4j_rust::memory::Shelf;
use nd4j_rust::parallel;
use nd4j_rust::tensor::{Spec, Tensor, TensorMut};
use ndarray::{ArrayD, IxDyn, s};
use proptest::prelude::*;

fn spans() -> impl Strategy<Value = Span> {
    let padding = prop_oneof![(0..4i64).prop_map(Padding::Explicit), Just(Padding::Same)];
    (1..24usize, 1..5i64, 1..4i64, 1..3i64, padding)
        .prop_filter_map("too short", |(input, kernel, stride, dilation, padding)| {
            Span::new(input, kernel, stride, dilation, padding).ok()
        })
}

/// Those that Winograd's method takes, given enough channels and images.
fn plain_spans() -> impl Strategy<Value = Span> {
    (9..34usize, 0..4i64).prop_map(|(input, padding)| Span::new(input, 3, 1, 1, Padding::Explicit(padding)).unwrap())
}

fn real_placements() -> impl Strategy<Value = Placement> {
    placements().prop_map(|mut placement| {
        placement.dtype = if placement.dtype == DType::F64 { DType::F64 } else { DType::F32 };
        placement
    })
}

/// The row and column of each output, of each of its taps outside the padding, and of the input under that.
fn taps([rows, columns]: [Span; 2]) -> Vec<[[usize; 2]; 3]> {
    let along = |span: Span| {
        let pairs = (0..span.output).flat_map(move |output| (0..span.kernel).map(move |tap| (output, tap)));
        pairs.filter_map(move |(output, tap)| {
            let input = (output * span.stride + tap * span.dilation).checked_sub(span.padding)?;
            (input < span.input).then_some([output, tap, input])
        })
    };
    along(rows).flat_map(|down| along(columns).map(move |across| [0, 1, 2].map(|i| [down[i], across[i]]))).collect()
}

/// The outputs, and the gradients for the images and the weights.
fn convolved(spans: [Span; 2], x: &ArrayD<f64>, weights: &ArrayD<f64>, gradient: &ArrayD<f64>) -> [ArrayD<f64>; 3] {
    let [mut y, mut grad_x, mut grad_weights] = [gradient, x, weights].map(|like| ArrayD::zeros(like.shape()));
    for [output, tap, input] in taps(spans) {
        let at_output = s![.., output[0], output[1], ..];
        let at_tap = s![tap[0], tap[1], .., ..];
        let at_input = s![.., input[0], input[1], ..];
        let x = x.slice(at_input);
        let weights = weights.slice(at_tap);
        let gradient = gradient.slice(at_output);
        y.slice_mut(at_output).scaled_add(1.0, &x.dot(&weights));
        grad_x.slice_mut(at_input).scaled_add(1.0, &gradient.dot(&weights.t()));
        grad_weights.slice_mut(at_tap).scaled_add(1.0, &x.t().dot(&gradient));
    }
    [y, grad_x, grad_weights]
}

/// The largest error, in epsilons of the largest value.
fn error(actual: &Tensor, expected: &ArrayD<f64>) -> f64 {
    let largest = |values: &ArrayD<f64>| values.iter().map(|x| x.abs()).max_by(f64::total_cmp).unwrap();
    let epsilon = if actual.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    largest(&(to_ndarray(actual) - expected)) / largest(expected).max(1.0) / epsilon
}

fn image_shapes([rows, columns]: [Span; 2], images: usize, channels: usize, filters: usize) -> [[usize; 4]; 3] {
    [
        [images, rows.input, columns.input, channels],
        [rows.kernel, columns.kernel, channels, filters],
        [images, rows.output, columns.output, filters],
    ]
}

/// The largest error of a convolution and its gradients.
fn convolution_error(
    spans: [Span; 2],
    [images, channels, filters]: [usize; 3],
    from: &Placement,
    to: &Placement,
) -> f64 {
    let [x, weights, gradient] = image_shapes(spans, images, channels, filters).map(|shape| digits(&shape, 1) - 4.0);
    let bias = digits(&[filters], 2);
    let [y, grad_x, grad_weights] = convolved(spans, &x, &weights, &gradient);
    let [x, weights, gradient] = [x, weights, gradient].map(|values| from.holding(&values));
    let check =
        |expected: ArrayD<f64>, body: &dyn Fn(&mut TensorMut)| error(&to.written(expected.shape(), body), &expected);
    let errors = [
        check(y + &bias, &|out| {
            convolve::forward(&spans, &x, &weights, &Finish::bias(Some(&from.holding(&bias))), out).unwrap()
        }),
        check(grad_x, &|out| convolve::input_gradient(&spans, &weights, &gradient, out).unwrap()),
        check(grad_weights, &|out| convolve::weight_gradient(&spans, &x, &gradient, out).unwrap()),
    ];
    errors.into_iter().max_by(f64::total_cmp).unwrap()
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn winograds_method_is_within_a_hundred_epsilons(
        spans in prop::array::uniform2(plain_spans()),
        sizes in (2..4usize, 16..22usize, 16..36usize),
        from in real_placements(),
        to in real_placements(),
    ) {
        let error = convolution_error(spans, sizes.into(), &from, &to);
        prop_assert!(error <= 100.0, "{error}");
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn convolves_whole_numbers_exactly(
        spans in prop::array::uniform2(spans()),
        sizes in prop::array::uniform3(1..6usize),
        from in real_placements(),
        to in real_placements(),
    ) {
        prop_assert_eq!(convolution_error(spans, sizes, &from, &to), 0.0);
    }

    #[test]
    fn convolves_many_channels_exactly_phase_by_phase(
        spans in prop::array::uniform2(spans()),
        sizes in (1..3usize, 16..70usize, 1..12usize),
        from in real_placements(),
        to in real_placements(),
    ) {
        prop_assert_eq!(convolution_error(spans, sizes.into(), &from, &to), 0.0);
    }

    #[test]
    fn convolves_few_pixels_exactly_with_weights_that_lie_filter_by_filter(
        spans in prop::array::uniform2(spans().prop_filter("too many pixels", |span| span.output <= 4)),
        (images, channels, filters) in (1..3usize, 12..24usize, 8..80usize),
        from in real_placements(),
    ) {
        let [x, weights, gradient] = image_shapes(spans, images, channels, filters).map(|shape| digits(&shape, 1) - 4.0);
        let [y, grad_x, grad_weights] = convolved(spans, &x, &weights, &gradient);
        let by_filter: Vec<f64> = weights.view().permuted_axes(&[3, 2, 0, 1][..]).iter().copied().collect();
        let shape = [filters, channels, spans[0].kernel, spans[1].kernel];
        let weights = Tensor::of_slice(&by_filter, &shape).unwrap().to_dense(from.dtype).unwrap().permute(&[2, 3, 1, 0]);
        let [x, gradient] = [x, gradient].map(|values| from.holding(&values));
        let written = |like: &ArrayD<f64>, body: &dyn Fn(&mut TensorMut)| to_ndarray(&from.written(like.shape(), body));

        // The second pass keeps a packing.
        let shelf = Shelf::for_constants(1 << 20);
        let weights = weights.keeping_on(&shelf);
        for _ in 0..2 {
            let actual = written(&y, &|out| convolve::forward(&spans, &x, &weights, &Finish::default(), out).unwrap());
            prop_assert_eq!(&actual, &y);
        }
        let actual = written(&grad_x, &|out| convolve::input_gradient(&spans, &weights, &gradient, out).unwrap());
        prop_assert_eq!(actual, grad_x);
        let actual = Tensor::build(&Spec::new(from.dtype, &shape), |out| {
            convolve::weight_gradient(&spans, &x, &gradient, &mut out.permute(&[2, 3, 1, 0]))
        });
        prop_assert_eq!(to_ndarray(&actual.unwrap().permute(&[2, 3, 1, 0])), grad_weights);
    }

    #[test]
    fn a_depthwise_convolution_is_a_full_one_with_diagonal_weights(
        spans in prop::array::uniform2(spans()),
        (channels, copies) in (1..45usize, 1..3usize),
        from in real_placements(),
        to in real_placements(),
    ) {
        let [x, full, gradient] = image_shapes(spans, 2, channels, channels * copies);
        let weights = digits(&[full[0], full[1], channels, copies], 4);
        let diagonal = |at: IxDyn| if at[3] / copies == at[2] { weights[[at[0], at[1], at[2], at[3] % copies]] } else { 0.0 };
        let [x, gradient] = [x, gradient].map(|shape| digits(&shape, 3) - 4.0);
        let [y, grad_x, grad_full] = convolved(spans, &x, &ArrayD::from_shape_fn(&full[..], diagonal), &gradient);
        let grad_weights =
            ArrayD::from_shape_fn(weights.shape(), |at| grad_full[[at[0], at[1], at[2], at[2] * copies + at[3]]]);
        let [x, weights, gradient] = [x, weights, gradient].map(|values| from.holding(&values));
        let written = |like: &ArrayD<f64>, body: &dyn Fn(&mut TensorMut)| to_ndarray(&to.written(like.shape(), body));
        let plain = Finish::default();
        prop_assert_eq!(written(&y, &|out| depthwise::forward(&spans, &x, &weights, &plain, out).unwrap()), y);
        let actual = written(&grad_x, &|out| depthwise::input_gradient(&spans, &weights, &gradient, out).unwrap());
        prop_assert_eq!(actual, grad_x);
        let actual = written(&grad_weights, &|out| depthwise::weight_gradient(&spans, &x, &gradient, out).unwrap());
        prop_assert_eq!(actual, grad_weights);
    }

    #[test]
    fn every_method_adds_the_bias_and_the_residual_and_then_activates(
        spans in prop_oneof![prop::array::uniform2(spans()), prop::array::uniform2(plain_spans())],
        (channels, is_depthwise) in (10..24usize, any::<bool>()),
        from in real_placements(),
    ) {
        let [x, mut weights, y] = image_shapes(spans, 2, channels, channels);
        weights[3] = if is_depthwise { 1 } else { channels };
        let forward = if is_depthwise { depthwise::forward } else { convolve::forward };
        let [x, weights] = [x, weights].map(|shape| from.holding(&(digits(&shape, 1) - 4.5)));
        let run = |finish| to_ndarray(&from.written(&y, |out| forward(&spans, &x, &weights, &finish, out).unwrap()));
        let bias = digits(&[channels], 2);
        let residual = digits(&y, 3);
        let expected = (run(Finish::default()) + &bias + &residual).mapv(|sum| sum.max(0.0));
        let [bias, residual] = [bias, residual].map(|values| Some(from.holding(&values)));
        let actual = run(Finish { bias, residual, activation: Activation::Relu });
        prop_assert!((actual - expected).iter().all(|difference| difference.abs() < 1e-3));
    }

    #[test]
    fn sweeps_any_number_of_channels(
        spans in prop::array::uniform2(spans()),
        channels in 1..100usize,
        from in real_placements(),
        to in real_placements(),
    ) {
        let [x, weights, y] = image_shapes(spans, 2, channels, channels);
        let x = digits(&x, 3);
        let weights = digits(&[weights[0], weights[1], channels, 1], 4);
        let [mut products, mut sums] = [0.0; 2].map(|zero| ArrayD::from_elem(&y[..], zero));
        let mut maxima = ArrayD::from_elem(&y[..], f64::NEG_INFINITY);
        for [output, tap, input] in taps(spans) {
            let at = s![.., output[0], output[1], ..];
            let pixels = x.slice(s![.., input[0], input[1], ..]);
            products.slice_mut(at).scaled_add(1.0, &(&pixels * &weights.slice(s![tap[0], tap[1], .., 0])));
            sums.slice_mut(at).scaled_add(1.0, &pixels);
            maxima.slice_mut(at).zip_mut_with(&pixels, |best, &x| *best = best.max(x));
        }
        let x = from.holding(&x);
        let weights = from.holding(&weights);
        let filtered = to.written(&y, |out| depthwise::forward(&spans, &x, &weights, &Finish::default(), out).unwrap());
        prop_assert_eq!(to_ndarray(&filtered), products);

        let nchw = [0, 3, 1, 2];
        let pooled = |pooling| {
            from.written(&y, |out| pool(pooling, &x.permute(&nchw), &spans, &mut out.permute(&nchw)).unwrap())
        };
        prop_assert_eq!(to_ndarray(&pooled(Pooling::Max)), maxima);
        let means = sums / (spans[0].kernel * spans[1].kernel) as f64;
        let average = Pooling::Average { counts_padding: true };
        prop_assert!(error(&pooled(average), &means) <= 0.5);
    }

    #[test]
    fn the_first_of_a_windows_largest_values_gets_its_gradient(
        spans in prop::array::uniform2(spans()),
        channels in 1..45usize,
        from in real_placements(),
        to in real_placements(),
    ) {
        let [x, _, gradient] = image_shapes(spans, 2, channels, channels).map(|shape| digits(&shape, 3));
        let mut winners = ArrayD::<Option<[usize; 4]>>::default(gradient.shape());
        for [output, _, input] in taps(spans) {
            for (image, channel) in ndarray::indices((2, channels)) {
                let place = [image, input[0], input[1], channel];
                let winner = &mut winners[[image, output[0], output[1], channel]];
                *winner = winner.filter(|&best| x[best] >= x[place]).or(Some(place));
            }
        }
        let mut expected = ArrayD::zeros(x.shape());
        for (winner, share) in winners.iter().zip(&gradient) {
            winner.inspect(|&place| expected[place] += share);
        }
        let nchw = [0, 3, 1, 2];
        let [x, gradient] = [x, gradient].map(|values| from.holding(&values).permute(&nchw));
        let actual = to.written(expected.shape(), |out| {
            pool_gradient(Pooling::Max, &x, &gradient, &spans, &mut out.permute(&nchw)).unwrap()
        });
        prop_assert_eq!(to_ndarray(&actual), expected);
    }

    #[test]
    fn unfolds_and_folds_patch_by_patch(rows in spans(), kernel in 1..14i64, stride in 1..3i64, dilation in 1..3i64) {
        let spans = [rows, Span::new(30, kernel, stride, dilation, Padding::Explicit(1)).unwrap()];
        let x = digits(&[2, 3, rows.input, 30], 5);
        let shape = [2, rows.output, spans[1].output, 3, rows.kernel, spans[1].kernel];
        let mut patches = ArrayD::zeros(&shape[..]);
        let mut sums = ArrayD::zeros(x.shape());
        for [output, tap, input] in taps(spans) {
            let at = s![.., .., input[0], input[1]];
            patches.slice_mut(s![.., output[0], output[1], .., tap[0], tap[1]]).assign(&x.slice(at));
            sums.slice_mut(at).scaled_add(1.0, &x.slice(at));
        }
        let x = Tensor::of_slice(x.as_slice().unwrap(), x.shape()).unwrap();
        let by_tap = [0, 3, 4, 5, 1, 2];
        let unfold = |out: &mut TensorMut| columns::unfold(&x, spans, 0.0, &mut out.permute(&by_tap));
        let unfolded = Tensor::build(&Spec::new(DType::F64, &shape), unfold).unwrap();
        prop_assert_eq!(to_ndarray(&unfolded), patches);
        let folded = Tensor::build(&x.spec(), |out| columns::fold(&unfolded.permute(&by_tap), spans, out));
        prop_assert_eq!(to_ndarray(&folded.unwrap()), sums);
    }
}

/// Values of either sign that fill the precision of FLOAT, and are zero with this probability.
fn noise(shape: &[usize], seed: i64, zeros: f64) -> ArrayD<f64> {
    let generator = Generator::seeded(seed);
    let len = shape.iter().product::<usize>();
    let value = |index| match generator.unit::<f64>(2 * index * 7919) < zeros {
        true => 0.0,
        false => generator.between(index * 104_729 + 1, -1.0f32, 1.0).into(),
    };
    ArrayD::from_shape_vec(shape, (0..len).map(value).collect()).unwrap()
}

/// The largest error of a convolution and its gradients, in epsilons of the sum of the magnitudes of a result's terms.
fn error_in_own_terms(spans: [Span; 2], operands: [ArrayD<f64>; 3], dtype: DType) -> f64 {
    let tensors = operands
        .map(|values| Tensor::of_slice(values.as_slice().unwrap(), values.shape()).unwrap().to_dense(dtype).unwrap());
    let [x, weights, gradient] = tensors.each_ref().map(to_ndarray);
    let exact = convolved(spans, &x, &weights, &gradient);
    let sizes = convolved(spans, &x.abs(), &weights.abs(), &gradient.abs());
    let [x, weights, gradient] = &tensors;
    let results = [
        Tensor::build(&gradient.spec(), |out| convolve::forward(&spans, x, weights, &Finish::default(), out)),
        Tensor::build(&x.spec(), |out| convolve::input_gradient(&spans, weights, gradient, out)),
        Tensor::build(&weights.spec(), |out| convolve::weight_gradient(&spans, x, gradient, out)),
    ];
    let epsilon = if dtype == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    let errors = results.into_iter().zip(exact).zip(sizes).flat_map(|((result, exact), sizes)| {
        (to_ndarray(&result.unwrap()) - exact).abs() / (sizes * epsilon + f64::MIN_POSITIVE)
    });
    errors.map(f64::abs).max_by(f64::total_cmp).unwrap()
}

/// Which elements of an operand are scaled.
#[derive(Clone, Copy, Debug)]
enum Outliers {
    One,
    /// All at one place on the first three axes.
    Pixel,
    /// All in half of the second axis.
    Region,
    /// All at one place on the last axis.
    Channel,
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn winograds_error_is_bounded_by_each_results_own_terms(
        spans in prop::array::uniform2((12..17usize, 0..3i64)),
        dtype in prop::sample::select(vec![DType::F32, DType::F64]),
        zeros in prop::array::uniform3(prop::sample::select(vec![0.0, 0.0, 0.5, 0.98])),
        outliers in prop::sample::select(vec![Outliers::One, Outliers::Pixel, Outliers::Region, Outliers::Channel]),
        factor in prop::sample::select(vec![0.0, 1e-25, 30.0, 300.0, -1e4, 1e6, -1e9, 1e30]),
        (operand, seed, place) in (0..3usize, any::<i64>(), prop::array::uniform4(0..100usize)),
    ) {
        let spans = spans.map(|(input, padding)| Span::new(input, 3, 1, 1, Padding::Explicit(padding)).unwrap());
        let shapes = image_shapes(spans, 3, 16, 19);
        let mut operands = [0, 1, 2].map(|each| noise(&shapes[each], seed ^ each as i64, zeros[each]));
        let [a, b, c, d] = [0, 1, 2, 3].map(|axis| place[axis] % shapes[operand][axis]);
        let scaled = &mut operands[operand];
        match outliers {
            Outliers::One => scaled[[a, b, c, d]] = factor,
            Outliers::Pixel => scaled.slice_mut(s![a, b, c, ..]).fill(factor),
            Outliers::Region => scaled.slice_mut(s![.., shapes[operand][1] / 2.., .., ..]).mapv_inplace(|x| x * factor),
            Outliers::Channel => scaled.slice_mut(s![.., .., .., d]).mapv_inplace(|x| x * factor),
        }
        let error = error_in_own_terms(spans, operands, dtype);
        prop_assert!(error <= 1e4, "{error}");
    }
}

#[test]
fn winograds_method_keeps_a_masked_no_data_pixel_out_of_every_result() {
    let spans = [Span::new(16, 3, 1, 1, Padding::Same).unwrap(); 2];
    let [mut x, weights, mut gradient] = image_shapes(spans, 2, 16, 16).map(|shape| noise(&shape, 1, 0.0));
    gradient.slice_mut(s![0, 4..7, 5..8, ..]).fill(0.0);
    for no_data in [-9999.0, -1e9, f32::MIN.into()] {
        x[[0, 5, 6, 3]] = no_data;
        let error = error_in_own_terms(spans, [x.clone(), weights.clone(), gradient.clone()], DType::F32);
        assert!(error <= 1e4, "{error} for {no_data}");
    }
}

#[test]
fn an_infinity_reaches_only_the_outputs_whose_windows_hold_it() {
    let spans = [Span::new(16, 3, 1, 1, Padding::Same).unwrap(); 2];
    let mut x = vec![1.0f32; 16 * 16 * 16];
    x[(5 * 16 + 6) * 16] = f32::INFINITY;
    let x = Tensor::of_slice(&x, &[1, 16, 16, 16]).unwrap();
    let weights = Tensor::constant(DType::F32, &[3, 3, 16, 16], 1.0).unwrap();
    let y = Tensor::build(&Spec::new(DType::F32, x.shape()), |out| {
        convolve::forward(&spans, &x, &weights, &Finish::default(), out)
    });
    for (index, value) in to_ndarray(&y.unwrap()).indexed_iter() {
        let is_near = index[1].abs_diff(5) <= 1 && index[2].abs_diff(6) <= 1;
        assert!(if is_near { *value == f64::INFINITY } else { value.is_finite() }, "{value} at {index:?}");
    }
}

/// Few channels, or many filters under a stride, have the gradient of each patch added to the pixels under it.
#[test]
fn spreads_patches_exactly_and_alike_on_any_number_of_threads() {
    for (input, kernel, sizes) in [(70, 7, [1, 3, 24]), (41, 3, [2, 1, 40]), (14, 3, [2, 20, 200])] {
        let spans = [Span::new(input, kernel, 2, 1, Padding::Explicit(kernel / 2)).unwrap(); 2];
        let shapes = image_shapes(spans, sizes[0], sizes[1], sizes[2]);
        let spread = |[x, weights, gradient]: &[ArrayD<f64>; 3]| {
            let [weights, gradient] =
                [weights, gradient].map(|values| Tensor::of_slice(values.as_slice().unwrap(), values.shape()).unwrap());
            let spec = Spec::new(DType::F64, x.shape());
            to_ndarray(&Tensor::build(&spec, |out| convolve::input_gradient(&spans, &weights, &gradient, out)).unwrap())
        };
        let whole = shapes.map(|shape| digits(&shape, 1) - 4.0);
        assert!(spread(&whole) == convolved(spans, &whole[0], &whole[1], &whole[2])[1]);

        let rounded = shapes.map(|shape| noise(&shape, 2, 0.0) / 3.0);
        let results = [1, 2, 7].map(|threads| {
            parallel::set_threads(threads);
            spread(&rounded)
        });
        assert!(results[0] == results[1] && results[0] == results[2]);
    }
}
