//! Calls through real frames, as Java makes them.
#![allow(unsafe_code)]

mod dice;
mod frames;

use dice::Dice;
use frames::{Array, Frame, MOST_ELEMENTS, op};
use nd4j_rust::dtype::DType;
use nd4j_rust::layout::MAX_RANK;
use nd4j_rust::op::{Arguments, Call, Op, Outcome, sorted_ops};
use nd4j_rust::tensor::Tensor;

const REFUSED: i32 = 1;
const PANICKED: i32 = 4;

fn add_within(mut buffer: Vec<i64>, x: &Array, y: &Array, out: &Array) -> Vec<i64> {
    let shared = &raw mut buffer[..];
    let (status, _) =
        Frame::new().array(false, shared, x).array(false, shared, y).array(true, shared, out).call(op("add"), false);
    assert_eq!(status, 0);
    buffer
}

#[test]
fn overlapping_operands_are_read_before_they_are_written() {
    let len = 200_000;
    let values = || (0..=200_000).collect::<Vec<i64>>();
    let head = Array::vector(0, len, 1);
    let tail = Array::vector(1, len, 1);
    assert!(add_within(values(), &head, &head, &head)[..len as usize].iter().copied().eq((0..len).map(|i| 2 * i)));
    assert!(add_within(values(), &head, &tail, &tail)[1..].iter().copied().eq((0..len).map(|i| 2 * i + 1)));
    let backwards = Array::vector(len - 1, len, -1);
    assert!(add_within(values(), &head, &backwards, &head)[..len as usize].iter().all(|&sum| sum == len - 1));
}

#[test]
fn an_output_that_repeats_a_position_keeps_the_last_value() {
    let x = Array::vector(1, 3, 1);
    assert_eq!(add_within(vec![0, 1, 2, 3], &x, &x, &Array::vector(0, 3, 0)), [6, 1, 2, 3]);
}

#[test]
fn many_outputs_are_written_whether_or_not_they_overlap() {
    for (step, expected) in [(1, (0..12).collect()), (0, [vec![11], vec![-1; 11]].concat())] {
        let (mut input, mut outputs, mut frame) = ((0..12).collect::<Vec<i64>>(), vec![-1; 12], Frame::new());
        let shared = &raw mut outputs[..];
        frame.array(false, &raw mut input[..], &Array::vector(0, 12, 1)).argument(2, 0);
        (0..12).for_each(|index| _ = frame.array(true, shared, &Array::vector(index * step, 1, 1)));
        assert_eq!(frame.call(op("unstack"), false).0, 0);
        assert_eq!(outputs, expected);
    }
}

#[test]
fn many_outputs_may_overlap_the_inputs() {
    let parts = 2000;
    let mut frame = Frame::new();
    let mut values: Vec<i64> = (0..parts).collect();
    let shared = &raw mut values[..];
    (0..parts).for_each(|index| _ = frame.array(false, shared, &Array::vector(index, 1, 1)));
    frame.array(false, shared, &Array::vector(0, parts, 1)).argument(2, 0);
    (0..parts).rev().for_each(|index| _ = frame.array(true, shared, &Array::vector(index, 1, 1)));
    assert_eq!(frame.call(op("concat_bp"), false).0, 0);
    assert!(values.into_iter().eq((0..parts).rev()));
}

#[test]
fn lanes_that_overlap_their_results_are_read_first() {
    let rows = 20_000;
    let width = 4;
    for shift in [0, width] {
        let (mut values, mut frame) = (vec![1; ((rows + 1) * width) as usize], Frame::new());
        let shared = &raw mut values[..];
        let x = Array::dense(DType::I64, &[rows, width]);
        frame.array(false, shared, &x).array(true, shared, &Array { offset: shift, ..x });
        assert_eq!(frame.argument(2, 0).argument(2, 0).argument(2, 1).call(op("cumsum"), false).0, 0);
        assert!(values[shift as usize..].chunks(4).take(rows as usize).all(|row| row == [1, 2, 3, 4]));
    }
}

#[test]
fn a_slice_of_an_input_does_not_change_when_its_output_is_written() {
    fn hold_across_a_write<'a>(call: Call<'a>, arguments: &mut Arguments<'a>) -> Outcome {
        let x: Tensor = arguments.next("x")?;
        assert!(x.as_slice::<i64>().is_none());
        let held = x.values::<i64>()?;
        let done = call.elementwise(x.spec(), |out| out.fill(9));
        assert_eq!(std::hint::black_box(&*held), [1, 2]);
        done
    }
    let mut values = [1, 2];
    let shared = &raw mut values[..];
    let x = Array::vector(0, 2, 1);
    let op = Op { run: hold_across_a_write, ..*op("tanh") };
    assert_eq!(Frame::new().array(true, shared, &x).array(false, shared, &x).call(&op, false).0, 0);
    assert_eq!(values, [9, 9]);
}

/// Calls `body` once the stack has no more than this many bytes to spare.
fn with_little_stack(bytes: usize, body: &mut dyn FnMut()) {
    let ballast = std::hint::black_box([0u8; 1024]);
    if nd4j_rust::parallel::has_stack(bytes) {
        with_little_stack(bytes, body)
    } else {
        body()
    }
    std::hint::black_box(&ballast);
}

#[test]
fn ops_finish_however_little_stack_is_left() {
    let size = 130;
    let mut values: Vec<_> = (0..size * size).map(|index| ((index * index % 97) as f64).to_bits() as i64).collect();
    let x = Array::dense(DType::F64, &[size, size]);
    let mut first = None;
    for kibibytes in [4, 60, 150, 1000] {
        let (mut outputs, mut frame) = ([(); 3].map(|()| vec![0; (size * size) as usize]), Frame::new());
        frame.array(false, &raw mut values[..], &x).argument(2, 1).argument(2, 1).argument(2, 16);
        for (output, array) in outputs.iter_mut().zip([&Array::dense(DType::F64, &[size]), &x, &x]) {
            frame.array(true, &raw mut output[..], array);
        }
        with_little_stack(kibibytes << 10, &mut || assert_eq!(frame.call(op("svd"), false).0, 0));
        assert!(outputs[0][0] != 0 && *first.get_or_insert(outputs.clone()) == outputs);
    }
}

#[test]
fn a_view_beyond_its_buffer_is_refused() {
    let mut buffer = [0; 4];
    let (status, message) =
        Frame::new().array(false, &raw mut buffer[..], &Array::vector(2, 3, 1)).call(op("roll"), true);
    let expected = "roll: view: expected shape [3] to lie within its buffer of 4 elements, got 2..=4";
    assert_eq!((status, String::from_utf8(message).unwrap().as_str()), (REFUSED, expected));
}

#[test]
fn a_panic_becomes_a_status() {
    let broken = Op { run: |_, _| panic!("on purpose"), ..*op("add") };
    let (status, message) = Frame::new().call(&broken, false);
    assert_eq!(status, PANICKED);
    assert!(String::from_utf8(message).unwrap().starts_with("add: panicked: on purpose"));
}

#[test]
fn hashes_are_those_of_nd4j_native() {
    assert_eq!(op("avgpool2d").hash(), -2_722_862_872_295_379_532);
}

#[test]
fn names_and_numbers_are_unique_within_their_table() {
    let mut seen = std::collections::HashSet::new();
    for op in sorted_ops() {
        let number = (op.number >= 0).then(|| op.number.to_string());
        for key in op.aliases.iter().map(ToString::to_string).chain([op.name.to_owned()]).chain(number) {
            assert!(seen.insert((op.table as u8, key.clone())), "{key} stands twice in {:?}", op.table);
        }
    }
}

/// Arguments that are mostly plausible, so that calls get past the first checks.
impl Dice {
    fn integer(&mut self) -> i64 {
        let wild = [-1, -2, -5, 99, i32::MAX.into(), i32::MIN.into(), 1 << 40, i64::MAX, i64::MIN];
        if self.below(8) == 0 { self.pick(&wild) } else { self.pick(&[0, 1, 1, 1, 2, 3]) }
    }

    fn float(&mut self) -> f64 {
        let wild = [-1.0, 1e300, -1e300, 1e-300, f64::NAN, f64::INFINITY];
        if self.below(6) == 0 { self.pick(&wild) } else { self.pick(&[0.0, 0.5, 1.0, 3.0]) }
    }

    fn array(&mut self, previous: Option<&Array>) -> Array {
        let any_type = self.pick(&DType::ALL);
        let dtype = self.pick(&[DType::F32, DType::F32, DType::F64, DType::I32, DType::I64, any_type]);
        let mut array = match previous {
            Some(previous) if self.below(2) == 0 => previous.clone(),
            _ if self.below(40) == 0 => {
                let mut shape = vec![1; self.pick(&[9, 31, MAX_RANK, MAX_RANK + 1])];
                shape[self.below(9)] = 2;
                Array::dense(dtype, &shape)
            }
            _ => {
                let rank = self.pick(&[0, 1, 1, 2, 2, 3, 4, 4, 5, 6]);
                let shape: Vec<_> =
                    (0..rank).map(|_| if self.below(12) == 0 { 0 } else { self.pick(&[1, 2, 2, 3]) }).collect();
                Array::dense(dtype, &shape)
            }
        };
        self.scatter(&mut array);
        array
    }

    /// Now and then gives the array other strides, and more rarely ones that leave any buffer.
    fn scatter(&mut self, array: &mut Array) {
        if self.below(4) == 0 {
            array.strides.iter_mut().for_each(|stride| *stride = self.pick(&[-3, 0, 1, 2, 7]));
            let steps = array.shape.iter().zip(&array.strides).map(|(size, stride)| (size - 1).max(0) * stride);
            array.offset = -steps.filter(|&step| step < 0).sum::<i64>();
        } else if self.below(30) == 0 {
            array.strides.iter_mut().for_each(|stride| *stride = self.integer());
            array.offset = self.integer();
        }
    }

    /// It ends with the view's last word, so that a memory checker sees any step beyond.
    fn buffer(&mut self, array: &Array) -> Vec<i64> {
        let len = array.reach();
        if array.dtype == DType::Utf8 {
            let offsets = (0..=len as i64).map(|index| if self.below(200) == 0 { self.integer() } else { 8 * index });
            return offsets.chain(vec![i64::from_ne_bytes(*b"a \xC3\xA9,b \xFF"); len]).collect();
        }
        let word = |dice: &mut Self| match array.dtype {
            DType::F64 => dice.float().to_bits() as i64,
            DType::F32 => bytemuck::cast([dice.float() as f32, dice.float() as f32]),
            DType::I32 => bytemuck::cast([dice.integer() as i32, dice.integer() as i32]),
            _ => dice.integer(),
        };
        let pattern: Vec<_> = (0..13).map(|_| word(self)).collect();
        pattern.into_iter().cycle().take((len * array.dtype.width()).div_ceil(8)).collect()
    }
}

/// The outputs that a plan asks for, unless they are too large to try.
fn planned_outputs(reply: &[u8]) -> Option<Vec<Array>> {
    let mut words = reply.as_chunks().0.iter().map(|&word| i64::from_ne_bytes(word)).skip(1);
    let mut outputs = Vec::new();
    while let (Some(dtype), Some(_order), Some(rank)) = (words.next(), words.next(), words.next()) {
        let shape: Vec<_> = if rank < 0 { vec![0] } else { words.by_ref().take(rank as usize).collect() };
        let fits = shape.iter().map(|&size| size.max(1)).product::<i64>() <= MOST_ELEMENTS;
        outputs.push(fits.then(|| Array::dense(DType::from_code(dtype).unwrap(), &shape))?);
    }
    Some(outputs)
}

/// Plans and runs one random call. Returns whether it gave a result, or its description if it panicked.
fn wild_call(op: &Op, dice: &mut Dice) -> Result<bool, String> {
    let mut frame = Frame::new();
    let mut arrays = Vec::new();
    let mut buffers = Vec::new();
    let count = |dice: &mut Dice, listed: i32| listed.max(0) as usize + dice.pick(&[0, 0, 0, 1, 1, 2, 3, 5]);
    for _ in 0..count(dice, op.arity[0]) {
        arrays.push(dice.array(arrays.last()));
        buffers.push(dice.buffer(&arrays[arrays.len() - 1]));
    }
    let mut buffers: Vec<_> = buffers.iter_mut().map(|buffer| &raw mut buffer[..]).collect();
    for (array, &own) in arrays.iter().zip(&buffers) {
        frame.array(false, if dice.below(10) == 0 { dice.pick(&buffers) } else { own }, array);
    }
    let integers: Vec<_> = (0..count(dice, op.arity[2])).map(|_| dice.integer()).collect();
    let floats: Vec<_> = (0..count(dice, op.arity[3])).map(|_| dice.float()).collect();
    let booleans: Vec<_> = (0..dice.below(4)).map(|_| dice.below(2) as i64).collect();
    integers.iter().for_each(|&value| _ = frame.argument(2, value));
    floats.iter().for_each(|value| _ = frame.argument(3, value.to_bits() as i64));
    booleans.iter().for_each(|&value| _ = frame.argument(4, value));
    (0..dice.below(2)).for_each(|_| _ = frame.argument(5, dice.pick(&DType::ALL) as i64));

    let (mut status, mut reply) = frame.call(op, true);
    let outputs = if status == 0 { planned_outputs(&reply) } else { Some(vec![dice.array(arrays.first())]) };
    let Some(mut outputs) = outputs else { return Ok(false) };
    for output in &mut outputs {
        dice.scatter(output);
        if dice.below(10) == 0 {
            output.dtype = dice.pick(&DType::ALL);
        }
    }
    let mut fresh: Vec<_> = outputs.iter().map(|output| dice.buffer(output)).collect();
    if status != PANICKED {
        for (output, buffer) in outputs.iter().zip(&mut fresh) {
            buffers.push(&raw mut buffer[..]);
            let buffer = if dice.below(4) == 0 { dice.pick(&buffers) } else { buffers[buffers.len() - 1] };
            frame.array(true, buffer, output);
        }
        (status, reply) = frame.call(op, false);
    }
    let message = String::from_utf8_lossy(&reply);
    if status == PANICKED {
        return Err(format!("{message}\n    {arrays:?} {integers:?} {floats:?} {booleans:?} {outputs:?}"));
    }
    Ok(status == 0)
}

/// A panic is a missing check. `FUZZ_CALLS` raises the number of calls for each op, and `FUZZ_OP` picks ops by prefix.
#[test]
fn no_call_panics() {
    const CALLS: usize = 400;
    let calls = std::env::var("FUZZ_CALLS").map_or(CALLS, |calls| calls.parse().unwrap());
    let prefix = std::env::var("FUZZ_OP").unwrap_or_default();
    let ops = sorted_ops().into_iter().filter(|op| op.name.starts_with(&prefix));
    let ever_ran = |op: &Op| {
        let mut dice = Dice(op.hash() as u64);
        // What these print, the test harness cannot capture.
        let calls = if op.name.starts_with("print_") { 20 } else { calls };
        (0..calls).try_fold(false, |ran, _| wild_call(op, &mut dice).map(|now| ran || now))
    };
    let outcomes: Vec<_> = ops.map(ever_ran).collect();
    let panics: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    assert!(panics.is_empty(), "{}", panics.join("\n"));
    // Calls that are all refused would test only the checks, and none of the kernels.
    let ran = outcomes.iter().filter(|&outcome| *outcome == Ok(true)).count();
    println!("{ran} of {} ops gave a result", outcomes.len());
    assert!(!prefix.is_empty() || calls < CALLS || 4 * ran >= 3 * outcomes.len(), "only {ran} ops gave a result");
}
