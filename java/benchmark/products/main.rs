//! Prints the table of docs/performance.md that compares FLOAT products. Each packs its operands on every call.

use std::time::{Duration, Instant};

use nd4j_rust::kernel::matmul::matmul;
use nd4j_rust::tensor::{Tensor, TensorMut};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::NdTensorView;

/// The rows, the columns and the terms.
const SIZES: [[usize; 3]; 6] =
    [[128, 128, 128], [1024, 1024, 1024], [32, 1000, 784], [1, 2048, 2048], [128, 1536, 384], [3136, 64, 576]];
const TURNS: usize = 15;
const TURN: Duration = Duration::from_millis(60);

type Product = fn([usize; 3], &[f32], &[f32], &mut [f32]);

fn ours([m, n, k]: [usize; 3], a: &[f32], b: &[f32], c: &mut [f32]) {
    let [a, b] = [Tensor::of_slice(a, &[m, k]), Tensor::of_slice(b, &[k, n])].map(Result::unwrap);
    matmul(&a, &b, 1.0, 0.0, &mut TensorMut::of_slice(c, &[m, n]).unwrap()).unwrap();
}

fn of_gemm([m, n, k]: [usize; 3], a: &[f32], b: &[f32], c: &mut [f32]) {
    assert!(a.len() == m * k && b.len() == k * n && c.len() == m * n);
    let (a, b, c) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
    let (wide, deep, threads) = (n as isize, k as isize, gemm::Parallelism::Rayon(0));
    // SAFETY: the slices hold row-major matrices of these sizes.
    unsafe { gemm::gemm(m, n, k, c, 1, wide, false, a, 1, deep, b, 1, wide, 0.0, 1.0, false, false, false, threads) }
}

fn of_rten([m, n, k]: [usize; 3], a: &[f32], b: &[f32], c: &mut [f32]) {
    let a = GemmInputA::Unpacked(NdTensorView::from_data([m, k], a));
    let b = GemmInputB::Unpacked(NdTensorView::from_data([k, n], b));
    GemmExecutor::<f32, f32, f32>::default().gemm(c, a, b, GemmOptions::default()).unwrap();
}

fn seconds_per_call(mut call: impl FnMut()) -> f64 {
    let (start, mut calls) = (Instant::now(), 0);
    while start.elapsed() < TURN {
        call();
        calls += 1;
    }
    start.elapsed().as_secs_f64() / f64::from(calls)
}

fn main() {
    println!("| Rows x columns x terms | nd4j-rust | gemm | rten-gemm |\n|---|---|---|---|");
    for sizes @ [m, n, k] in SIZES {
        // Small whole numbers, whose sums are exact in any order.
        let [a, b] = [m * k, k * n].map(|len| (0..len).map(|i| (i % 7) as f32 - 3.0).collect::<Vec<_>>());
        let mut products = [ours as Product, of_gemm, of_rten].map(|product| (product, vec![0.0; m * n], f64::MAX));
        for _ in 0..TURNS {
            for (product, c, best) in &mut products {
                *best = best.min(seconds_per_call(|| product(sizes, &a, &b, c)));
            }
        }
        assert!(products.iter().all(|(_, c, _)| *c == products[0].1), "the products disagree");
        let rates = products.map(|(.., seconds)| format!("{:.0}", 2e-9 * (m * n * k) as f64 / seconds));
        println!("| {m} x {n} x {k} | {} |", rates.join(" | "));
    }
}
