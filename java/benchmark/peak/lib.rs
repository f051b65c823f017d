//! Fused multiply-adds with no loads or stores between them, which Java cannot express.

use std::hint::black_box;

/// `SUMS` independent floats fill most of the vector registers.
#[inline(always)]
fn multiply_add<const SUMS: usize>(count: usize) {
    let (factor, addend, mut sums) = black_box((0.5, 1.0, [1.0f32; SUMS]));
    for _ in 0..count / SUMS {
        for sum in &mut sums {
            *sum = sum.mul_add(factor, addend);
        }
    }
    black_box(sums);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
fn with_avx512(count: usize) {
    multiply_add::<192>(count);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn with_avx2(count: usize) {
    multiply_add::<96>(count);
}

#[unsafe(export_name = "Java_rs_nd4j_benchmark_Hardware_multiplyAdd")]
extern "system" fn entry_point(_: *mut (), _: *mut (), count: i64) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the CPU has this feature.
        return unsafe { with_avx512(count as usize) };
    } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        // SAFETY: the CPU has these features.
        return unsafe { with_avx2(count as usize) };
    }
    multiply_add::<96>(count as usize);
}
