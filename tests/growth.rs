//! Ops that need little of a large array do not copy it. A process of its own, as the allocators' state is global.
#![allow(unsafe_code)]

#[allow(dead_code, reason = "each test uses a part of it")]
mod frames;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use frames::{Array, Frame, op};
use nd4j_rust::dtype::DType::{self, Bool, F32, I64};
use nd4j_rust::{memory, parallel};

/// Notes the largest request, for the vectors that the library's own accounting does not see.
struct Watching;

static LARGEST: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Watching = Watching;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

const ROWS: i64 = 1 << 14;
const COLUMNS: i64 = 1 << 7;
const LEN: i64 = ROWS * COLUMNS;

enum Outputs<'a> {
    InPlace,
    New(&'a [(DType, &'a [i64])]),
}

/// Runs an op on FLOAT values and on indices that are all 1. Its temporaries end up in the cache, where they are counted.
fn assert_frugal(name: &str, x: &Array, indices: Option<&[i64]>, integers: &[i64], outputs: Outputs) {
    let word = |index: i64| bytemuck::cast::<_, i64>([(index % 1009) as f32, (index % 13) as f32]);
    let (mut values, mut ones) = ((0..LEN / 2).map(word).collect::<Vec<_>>(), vec![1; ROWS as usize]);
    let (values, mut results, mut frame) =
        (&raw mut values[..], [0; 2].map(|zero| vec![zero; ROWS as usize]), Frame::new());
    frame.array(false, values, x);
    if let Some(shape) = indices {
        frame.array(false, &raw mut ones[..], &Array::dense(I64, shape));
    }
    integers.iter().for_each(|&value| _ = frame.argument(2, value));
    match outputs {
        Outputs::InPlace => _ = frame.array(true, values, x),
        Outputs::New(specs) => specs.iter().zip(&mut results).for_each(|(&(dtype, shape), buffer)| {
            frame.array(true, &raw mut buffer[..], &Array::dense(dtype, shape));
        }),
    }
    memory::set_cache_limit(0);
    memory::set_cache_limit(1 << 30);
    LARGEST.store(0, Relaxed);
    let (status, message) = frame.call(op(name), false);
    let taken = memory::cached_bytes() + LARGEST.load(Relaxed);
    assert_eq!(status, 0, "{}", String::from_utf8_lossy(&message));
    assert!(taken < LEN as usize, "{name} took {taken} bytes, over a quarter of {x:?}");
}

/// One test, as two would run side by side.
#[test]
fn temporaries_stay_small() {
    use Outputs::{InPlace, New};
    parallel::set_threads(1);
    let vector = Array::dense(F32, &[LEN]);
    let table = Array::dense(F32, &[ROWS, COLUMNS]);
    let by_columns = Array { strides: vec![1, ROWS], ..table.clone() };
    let narrow = Array::dense(F32, &[LEN / 2, 2]);

    assert_frugal("top_k", &vector, None, &[1, 10], New(&[(F32, &[10]), (I64, &[10])]));
    assert_frugal("top_k", &by_columns, None, &[1, 1], New(&[(F32, &[ROWS, 1]), (I64, &[ROWS, 1])]));
    assert_frugal("nth_element", &vector, Some(&[]), &[], New(&[(F32, &[])]));
    assert_frugal("in_top_k", &by_columns, Some(&[ROWS]), &[3], New(&[(Bool, &[ROWS])]));

    assert_frugal("argmax", &table, None, &[0], New(&[(I64, &[COLUMNS])]));
    assert_frugal("argmax", &narrow, None, &[0], New(&[(I64, &[2])]));
    assert_frugal("argmin", &by_columns, None, &[], New(&[(I64, &[])]));

    for (x, axis) in [(&table, 1), (&table, 0), (&by_columns, 1), (&vector, 0), (&narrow, 0)] {
        assert_frugal("softmax", x, None, &[axis], InPlace);
    }
    assert_frugal("log_softmax", &table, None, &[1], InPlace);
    assert_frugal("cumsum", &table, None, &[0, 0, 1], InPlace);
    assert_frugal("standardize", &table, None, &[1], InPlace);

    assert_frugal("gather_nd", &by_columns, Some(&[8000, 2]), &[], New(&[(F32, &[8000])]));
    assert_frugal("embedding_lookup", &by_columns, Some(&[200]), &[0], New(&[(F32, &[200, COLUMNS])]));
    let stepped = Array { shape: vec![LEN / 2], strides: vec![2], ..vector };
    assert_frugal("gather", &stepped, Some(&[ROWS]), &[0], New(&[(F32, &[ROWS])]));
}
