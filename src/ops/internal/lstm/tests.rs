use crate::op::Table;
use crate::op::testing::{TestCall, assert_close, call_in};
use crate::tensor::Tensor;

const IDENTITY: i64 = 0;
const TANH: i64 = 1;
const SIGMOID: i64 = 2;

fn with_inputs(name: &str, inputs: &[Tensor<'static>]) -> TestCall {
    inputs.iter().cloned().fold(call_in(Table::Internal, name), TestCall::tensor)
}

fn tensor(shape: &[usize], values: &[f64]) -> Tensor<'static> {
    Tensor::of_slice(values, shape).unwrap().to_dense(crate::dtype::DType::F64).unwrap()
}

fn wave(shape: &[usize], phase: usize) -> Tensor<'static> {
    let values: Vec<_> =
        (0..shape.iter().product()).map(|index: usize| ((index * index + phase) as f64).sin()).collect();
    tensor(shape, &values)
}

#[test]
fn the_mask_scales_both_states_after_each_step() {
    let results = call_in(Table::Internal, "lstm_sequence")
        .input(&[2, 1, 1], &[1.0, 2.0])
        .input(&[1, 4], &[1.0, 2.0, 3.0, 4.0])
        .input(&[1, 4], &[1.0, 0.0, 0.0, 0.0])
        .input(&[4], &[0.0, 0.0, 0.0, 1.0])
        .input(&[1, 1], &[1.0])
        .input(&[1, 1], &[3.0])
        .input(&[2, 1], &[0.5, 2.0])
        .integers(&[IDENTITY, IDENTITY])
        .run();
    // The memory is (2 * 3 + 5 * 2) / 2 = 8, and then (4 * 8 + 9 * (2 + 24)) * 2 = 532.
    assert_close(&results[0], &[2, 1, 1], &[24.0, 3192.0]);
    assert_close(&results[1], &[1, 1], &[532.0]);
}

#[test]
fn a_long_sequence_carries_its_state_from_stretch_to_stretch() {
    let [batch, units] = [super::GATES_AT_A_TIME / 16, 2];
    let shapes: [&[usize]; 7] =
        [&[3, batch, 1], &[1, 8], &[units, 8], &[8], &[batch, units], &[batch, units], &[3, batch]];
    let inputs: Vec<_> = shapes.iter().enumerate().map(|(phase, shape)| wave(shape, phase)).collect();
    let forward = |taped| with_inputs("lstm_sequence", &inputs).integers(&[SIGMOID, TANH]).booleans(&[taped]).run();
    for (in_stretches, at_once) in forward(false).iter().zip(forward(true)) {
        assert_close(in_stretches, at_once.shape(), &at_once.values::<f64>().unwrap());
    }
}
