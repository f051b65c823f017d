//! Random views, with ndarray as the reference for what they hold.

use nd4j_rust::dtype::DType;
use nd4j_rust::tensor::{Spec, Tensor, TensorMut};
use ndarray::{ArrayD, Axis, Slice};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Mostly small, with some axes long enough to cross tiles and to reach the thread pool.
pub fn shapes() -> impl Strategy<Value = Vec<usize>> {
    let size = prop_oneof![6 => 1..6usize, 2 => 6..70usize, 1 => 70..1300usize];
    prop::collection::vec(size, 0..5).prop_filter("too large", |shape| shape.iter().product::<usize>() < 150_000)
}

pub fn dtypes() -> impl Strategy<Value = DType> {
    let numeric: Vec<_> = DType::ALL.into_iter().filter(|dtype| dtype.is_numeric()).collect();
    prop_oneof![Just(DType::F32), Just(DType::F64), prop::sample::select(numeric)]
}

/// How an array lies in its buffer: the order of its axes in memory, and a step for each.
#[derive(Clone, Debug)]
pub struct Placement {
    pub dtype: DType,
    order: Vec<usize>,
    steps: Vec<isize>,
}

pub fn placements() -> impl Strategy<Value = Placement> {
    let order = prop_oneof![Just(vec![0, 1, 2, 3]), Just(vec![0, 1, 2, 3]).prop_shuffle()];
    let steps = prop::collection::vec(prop_oneof![8 => Just(1), 1 => Just(2), 1 => Just(-1)], 4);
    (dtypes(), order, steps).prop_map(|(dtype, order, steps)| Placement { dtype, order, steps })
}

impl Placement {
    /// Lets `body` write a view of this kind, and returns what the view then holds. The gaps must stay untouched.
    pub fn written(&self, shape: &[usize], body: impl FnOnce(&mut TensorMut)) -> Tensor<'static> {
        let order: Vec<_> = self.order.iter().copied().filter(|&axis| axis < shape.len()).collect();
        let back: Vec<_> = (0..shape.len()).map(|axis| order.iter().position(|&own| own == axis).unwrap()).collect();
        let stored: Vec<_> = order.iter().map(|&axis| shape[axis] * self.steps[axis].unsigned_abs()).collect();
        let mut buffer = TensorMut::dirty(&Spec::new(self.dtype, &stored)).unwrap();
        buffer.fill(99).unwrap();
        self.step_through(&mut buffer.permute(&back), 0, body);

        let mut view = buffer.freeze().permute(&back);
        let mut gaps = to_ndarray(&view);
        let mut inside = gaps.view_mut();
        for (axis, &step) in self.steps.iter().enumerate().take(shape.len()) {
            view = view.slice(axis, if step < 0 { shape[axis] - 1 } else { 0 }, shape[axis], step);
            inside.slice_axis_inplace(Axis(axis), Slice::new(0, None, step));
        }
        inside.fill(99.0);
        assert!(gaps.iter().all(|&gap| gap == 99.0), "an element outside the view was written");
        view
    }

    fn step_through(&self, view: &mut TensorMut, axis: usize, body: impl FnOnce(&mut TensorMut)) {
        if axis == view.rank() {
            return body(view);
        }
        let step = self.steps[axis];
        let size = view.shape()[axis];
        let mut stepped = view.slice(axis, if step < 0 { size - 1 } else { 0 }, size / step.unsigned_abs(), step);
        self.step_through(&mut stepped, axis + 1, body);
    }

    pub fn holding(&self, values: &ArrayD<f64>) -> Tensor<'static> {
        let source = Tensor::of_slice(values.as_slice().unwrap(), values.shape()).unwrap();
        self.written(values.shape(), |view| view.assign(&source).unwrap())
    }
}

/// Small whole numbers, which every type holds exactly.
pub fn digits(shape: &[usize], seed: u64) -> ArrayD<f64> {
    let len = shape.iter().product::<usize>() as u64;
    let digit = |index: u64| (((index + seed).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) % 10) as f64;
    ArrayD::from_shape_vec(shape, (0..len).map(digit).collect()).unwrap()
}

pub fn to_ndarray(tensor: &Tensor) -> ArrayD<f64> {
    ArrayD::from_shape_vec(tensor.shape(), tensor.values().unwrap().to_vec()).unwrap()
}
