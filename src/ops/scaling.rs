//! Large ops of the sizes that models have are cut into enough even pieces for 32 threads, at batch 1 too.

use super::prelude::*;
use crate::memory::Shelf;
use crate::op::Table;
use crate::op::testing::{TestCall, call, call_in};
use crate::parallel::survey;

const THREADS: usize = 32;
/// With 33 pieces, the threads would be just over half busy.
const LEAST_BUSY: f64 = 0.6;

fn zeros(dtype: DType, shape: &[usize]) -> Tensor<'static> {
    TensorMut::zeroed(&Spec::new(dtype, shape)).unwrap().freeze()
}

fn floats(shape: &[usize]) -> Tensor<'static> {
    zeros(DType::F32, shape)
}

fn on(name: &str, shapes: &[&[usize]], integers: &[i64]) -> TestCall {
    shapes.iter().fold(call(name), |call, shape| call.tensor(floats(shape))).integers(integers)
}

/// Images whose channels lie last, and weights as DL4J has them.
fn convolution(name: &str, [batch, side, channels, filters]: [usize; 4], kernel: usize, stride: usize) -> TestCall {
    let outputs = [batch, side / stride, side / stride, filters];
    let shapes: [&[usize]; 3] = [&[batch, side, side, channels], &[filters, channels, kernel, kernel], &outputs];
    let [kernel, stride] = [kernel as i64, stride as i64];
    on(name, &shapes[..if name == "conv2d" { 2 } else { 3 }], &[kernel, kernel, stride, stride, 0, 0, 1, 1, 1, 1, 1])
}

/// A prediction for one image, which finds its weights transformed already.
fn warm_convolution(side: usize, channels: usize) -> TestCall {
    let shelf = Box::leak(Box::new(Shelf::for_constants(1 << 20)));
    let weights = floats(&[3, 3, channels, channels]).keeping_on(shelf);
    let call = on("conv2d", &[&[1, side, side, channels]], &[3, 3, 1, 1, 0, 0, 1, 1, 1, 1]).tensor(weights);
    (0..2).for_each(|_| drop(call.eager().unwrap()));
    call
}

#[test]
fn large_ops_keep_32_threads_busy() {
    const SQUARE: &[usize] = &[2048, 2048];
    let same = |channels_last| [3, 3, 1, 1, 0, 0, 1, 1, 1, channels_last];
    let product = |dtype| call("matmul").tensor(zeros(dtype, &[1024, 1024])).tensor(zeros(dtype, &[1024, 1024]));
    let batch_norm = call_in(Table::Internal, "batch_norm_layer").tensor(floats(&[1, 160, 160, 64]));
    let cases = [
        ("add", on("add", &[SQUARE, SQUARE], &[])),
        ("add a row", on("add", &[SQUARE, &[2048]], &[])),
        ("tanh", on("tanh", &[SQUARE], &[])),
        ("cast", on("cast", &[SQUARE], &[3])),
        ("sum", on("reduce_sum", &[SQUARE], &[])),
        ("sum of columns", on("reduce_sum", &[SQUARE], &[0])),
        ("deviation", on("reduce_stdev", &[SQUARE], &[])),
        ("argmax", on("argmax", &[SQUARE], &[1])),
        ("softmax", on("softmax", &[SQUARE], &[1])),
        ("layer norm", on("layer_norm", &[&[4096, 384], &[384]], &[1])),
        ("batch norm", batch_norm.tensor(floats(&[64])).tensor(floats(&[64])).integers(&[3]).floats(&[1e-5])),
        ("transpose", on("transpose", &[SQUARE], &[])),
        ("to NHWC", on("permute", &[&[1, 64, 224, 224]], &[0, 2, 3, 1])),
        ("concat", on("concat", &[SQUARE, SQUARE], &[1])),
        ("gather", on("gather", &[&[30_000, 256]], &[0]).tensor(zeros(DType::I32, &[8192]))),
        ("roll", on("roll", &[SQUARE], &[12_345])),
        ("resize", on("resize_nearest_neighbor", &[&[1, 80, 80, 128]], &[160, 160])),
        ("product", product(DType::F32)),
        ("product in DOUBLE", product(DType::F64)),
        ("product in BFLOAT16", product(DType::BF16)),
        ("skinny product", on("matmul", &[&[32, 784], &[784, 1000]], &[])),
        ("row times matrix", on("matmul", &[&[1, 2048], SQUARE], &[])),
        ("batched product", on("matmul", &[&[48, 128, 64], &[48, 64, 128]], &[])),
        ("3x3 in NCHW", on("conv2d", &[&[8, 64, 56, 56], &[3, 3, 64, 64]], &same(0))),
        ("3x3 at batch 1", warm_convolution(56, 64)),
        ("3x3 of few pixels", convolution("conv2d", [1, 7, 512, 512], 3, 1)),
        ("7x7 at batch 1", convolution("conv2d", [1, 224, 3, 64], 7, 2)),
        ("1x1 at batch 1", convolution("conv2d", [1, 14, 512, 512], 1, 1)),
        ("3x3 backward", convolution("conv2d_bp", [8, 28, 64, 64], 3, 1)),
        ("strided backward", convolution("conv2d_bp", [8, 32, 64, 128], 3, 2)),
        ("depthwise at batch 1", on("depthwise_conv2d", &[&[1, 112, 112, 64], &[3, 3, 64, 1]], &same(1))),
        ("max pooling", on("maxpool2d", &[&[8, 64, 112, 112]], &[2, 2, 2, 2, 0, 0, 1, 1, 0, 0, 0])),
        ("max pooling at batch 1", on("maxpool2d", &[&[1, 160, 160, 64]], &[3, 3, 2, 2, 1, 1, 1, 1, 0, 0, 1])),
    ];
    let busy =
        cases.map(|(name, call)| (name, survey::speed_up(THREADS, || drop(call.eager().unwrap())) / THREADS as f64));
    let idle: Vec<_> = busy.iter().filter(|(_, busy)| *busy < LEAST_BUSY).collect();
    assert!(idle.is_empty(), "{idle:.2?}");
}
