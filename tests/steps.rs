//! A prepared op gives what an eager call does, and each op's declaration is true.

mod dice;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use dice::Dice;
use nd4j_rust::dtype::DType;
use nd4j_rust::error::{Error, Result};
use nd4j_rust::kernel::random::Generator;
use nd4j_rust::layout::Order;
use nd4j_rust::op::{Attributes, Effect, Input, Op, Step, Table, sorted_ops};
use nd4j_rust::tensor::{Spec, Tensor, TensorMut};

fn op(name: &str) -> &'static Op {
    sorted_ops().into_iter().find(|op| op.table == Table::Custom && op.name == name).unwrap()
}

fn integers(values: &[i64]) -> Attributes {
    Attributes { integers: values.into(), ..Attributes::default() }
}

fn floats(shape: &[usize]) -> Input {
    Input::Spec(Spec::new(DType::F32, shape))
}

fn counting(shape: &[usize]) -> Tensor<'static> {
    let values: Vec<_> = (0..shape.iter().product()).map(|index: usize| index as f32).collect();
    Tensor::of_slice(&values, shape).unwrap().to_dense(DType::F32).unwrap()
}

#[test]
fn a_step_runs_from_several_threads_and_keeps_its_constants() -> Result {
    let step = op("subtract").prepare(&[floats(&[2, 1]), Input::Constant(counting(&[3]))], &integers(&[]))?;
    assert_eq!(format!("{:?}", step.outputs()), format!("[{:?}]", Spec::new(DType::F32, &[2, 3])));
    assert!(!step.is_opaque() && !step.is_view());
    std::thread::scope(|scope| {
        for x in [10.0_f32, 20.0, 30.0] {
            let step = &step;
            scope.spawn(move || {
                let column = [x, -x];
                let results = step.run(&[&Tensor::of_slice(&column, &[2, 1]).unwrap()], &Cell::default()).unwrap();
                assert_eq!(*results[0].values::<f32>().unwrap(), [x, x - 1.0, x - 2.0, -x, -x - 1.0, -x - 2.0]);
            });
        }
    });
    Ok(())
}

#[test]
fn a_step_refuses_tensors_that_it_was_not_prepared_for() -> Result {
    let step = op("tanh").prepare(&[floats(&[2, 3])], &integers(&[]))?;
    let x = counting(&[2, 3]);
    let placeholder = Tensor::placeholder(0, &x.spec())?;
    for wrong in [&[&x.transpose()][..], &[&x.cast(DType::F64)?], &[&placeholder], &[], &[&x, &x]] {
        assert!(step.run(wrong, &Cell::default()).is_err(), "{wrong:?}");
    }
    assert!(step.run_into(&[&x], &mut [TensorMut::dirty(&x.transpose().spec())?], &Cell::default()).is_err());
    Ok(())
}

#[test]
fn views_copy_nothing() -> Result {
    let x = counting(&[2, 3, 4]);
    let run = |name, arguments: &[i64], x: &Tensor<'static>| {
        let step = op(name).prepare(&[floats(x.shape())], &integers(arguments))?;
        Ok::<_, Error>(step.run(&[x], &Cell::default())?.remove(0))
    };
    let permuted = run("permute", &[2, 0, 1], &x)?;
    assert!(permuted.coincides_with(&x.permute(&[2, 0, 1])));
    assert!(run("reshape", &[4, 6], &permuted)?.coincides_with(&x.reshape(&[6, 4])?.transpose()));
    assert!(run("slice", &[1, 0, 0, 2, 2, 3], &permuted)?.coincides_with(&permuted.narrow(0, 1..3)));
    assert!(run("unstack", &[1], &x)?.coincides_with(&x.select(1, 0)));
    Ok(())
}

#[test]
fn a_placeholder_has_no_values() -> Result {
    let x = Tensor::placeholder(3, &Spec::new(DType::F32, &[1, 1]))?;
    let mut out = TensorMut::dirty(&x.spec())?;
    for x in [x.transpose(), x.cast(DType::F64)?, x.restride(&[1, 1], &[0, 0], 0)?] {
        assert!(x.as_slice::<f32>().is_none());
        for read in [x.values::<f32>().map(drop), x.integers().map(drop), x.item::<f32>().map(drop), out.assign(&x)] {
            assert!(matches!(read, Err(Error::Unknown(unknown)) if unknown.input == 3));
        }
    }
    Ok(())
}

#[test]
fn a_wrong_declaration_is_an_error() {
    let prepare = |op: Op| Box::leak(Box::new(op)).prepare(&[floats(&[3])], &integers(&[])).err();
    assert!(matches!(prepare(Op { ..*op("unique") }), Some(Error::Unknown(_))));
    assert!(op("unique").value_inputs().eq(["x"]) && op("reshape").value_inputs().eq(["shape_array"]));
    let peeking = Op {
        run: |call, from| call.give(&Tensor::scalar(from.next::<Tensor>("x")?.values::<f32>()?[0])?),
        ..*op("tanh")
    };
    assert!(matches!(prepare(peeking), Some(Error::Declaration(_))));
    assert!(matches!(prepare(Op { is_view: false, ..*op("identity") }), Some(Error::Declaration(_))));
    assert!(op("skipgram").writes_input && !op("skipgram").is_pure() && op("add").is_pure());
}

/// Small arguments, of which many pass an op's checks.
impl Dice {
    fn spec(&mut self, earlier: &[Spec]) -> Spec {
        let any_type = self.pick(&DType::ALL);
        let any_type = if any_type == DType::Utf8 { DType::Bool } else { any_type };
        let dtype = self.pick(&[DType::F32, DType::F32, DType::F32, DType::F64, DType::I32, DType::I64, any_type]);
        let rank = self.pick(&[0, 1, 1, 1, 2, 2, 3, 4, 4, 5]);
        let shape: Vec<_> = (0..rank).map(|_| if self.below(40) == 0 { 0 } else { self.pick(&[1, 2, 2, 3]) }).collect();
        let spec = match earlier.last() {
            Some(previous) if self.below(2) == 0 => previous.clone(),
            _ if self.below(60) == 0 => Spec::shapeless(dtype),
            _ => Spec::new(dtype, &shape),
        };
        spec.with_order(self.pick(&[Order::C, Order::C, Order::F]))
    }

    /// Now and then its strides are not the spec's.
    fn tensor(&mut self, spec: &Spec) -> Tensor<'static> {
        let choices: &[f64] = if spec.dtype.is_real() { &[-1.0, 0.0, 0.5, 1.0, 2.0] } else { &[0.0, 1.0, 1.0, 2.0] };
        let values: Vec<_> = (0..spec.shape.iter().product()).map(|_: usize| self.pick(choices)).collect();
        let tensor = Tensor::build(spec, |out| out.assign(&Tensor::of_slice(&values, &spec.shape)?)).unwrap();
        if tensor.len() > 1 && self.below(4) == 0 { tensor.flip(self.below(tensor.rank())) } else { tensor }
    }

    fn count(&mut self, listed: i32) -> usize {
        listed.max(0) as usize + self.pick(&[0, 0, 0, 1, 1, 2, 3, 5])
    }

    fn attributes(&mut self, op: &Op) -> Attributes {
        Attributes {
            integers: (0..self.count(op.arity[2])).map(|_| self.pick(&[-1, 0, 0, 1, 1, 1, 1, 1, 2, 3])).collect(),
            floats: (0..self.count(op.arity[3])).map(|_| self.pick(&[0.0, 0.5, 1.0, 3.0])).collect(),
            booleans: (0..self.below(4)).map(|_| self.below(2) == 0).collect(),
            dtypes: (0..self.below(2)).map(|_| self.pick(&[DType::F32, DType::F64, DType::I64])).collect(),
            texts: Vec::new(),
        }
    }
}

/// Prepares the op, with a constant in the place of each spec whose values it turns out to need.
fn prepare(
    op: &'static Op,
    inputs: &mut [Input],
    tensors: &[Tensor<'static>],
    attributes: &Attributes,
) -> Result<Step> {
    loop {
        match op.prepare(inputs, attributes) {
            Err(Error::Unknown(needed)) => inputs[needed.input] = Input::Constant(tensors[needed.input].clone()),
            step => return step,
        }
    }
}

/// The results as text, in which NaN equals itself, and then the generator's state.
fn outcome<'t>(seed: i64, run: impl FnOnce(&Cell<Generator>) -> Result<Vec<Tensor<'t>>>) -> Option<(String, u64)> {
    let random = Cell::new(Generator::seeded(seed));
    let show = |result: &Tensor| format!("{result:?} {:?}", &result.values::<f64>().unwrap()[..]);
    let results = run(&random).ok()?.iter().map(show).collect();
    Some((results, random.get().root ^ random.get().node ^ Generator::seeded(seed).root ^ Generator::seeded(seed).node))
}

/// Makes one call both ways, twice. Returns whether it gave results.
fn compare(op: &'static Op, dice: &mut Dice) -> bool {
    let mut specs = Vec::new();
    for _ in 0..dice.count(op.arity[0]) {
        specs.push(dice.spec(&specs));
    }
    let attributes = dice.attributes(op);
    let mut tensors: Vec<_> = specs.iter().map(|spec| dice.tensor(spec)).collect();
    let known = |(spec, tensor): (&Spec, &Tensor<'static>)| match dice.below(6) {
        0 => Input::Constant(tensor.clone()),
        _ => Input::Spec(spec.clone()),
    };
    let mut inputs: Vec<_> = specs.iter().zip(&tensors).map(known).collect();
    let eager = |seed, tensors: &[Tensor]| {
        outcome(seed, |random| op.evaluate(&tensors.iter().collect::<Vec<_>>(), &attributes, random))
    };
    let step = match prepare(op, &mut inputs, &tensors, &attributes) {
        Ok(step) => step,
        Err(error) => {
            assert!(!matches!(error, Error::Declaration(_)), "{error}");
            assert!(eager(1, &tensors).is_none(), "only preparing fails, with {error}, for {specs:?} {attributes:?}");
            return false;
        }
    };
    // Strides cannot express every reshape of any other.
    let is_row_major = |input: &Input| matches!(input, Input::Spec(spec) if spec.order == Order::C);
    assert!(!op.is_view || step.is_view() || !inputs.iter().all(is_row_major), "it is no view of {specs:?}");
    let mut ran = false;
    for seed in [1, 2] {
        let variables: Vec<_> = (0..specs.len()).filter(|&index| matches!(inputs[index], Input::Spec(_))).collect();
        variables.iter().for_each(|&index| tensors[index] = dice.tensor(&specs[index]));
        let variables: Vec<_> = variables.iter().map(|&index| &tensors[index]).collect();
        // An op that is not declared random gives the same with any generator, and leaves that as it was.
        let step_seed = if op.effect == Effect::Random { seed } else { -seed };
        let stepped = outcome(step_seed, |random| step.run(&variables, random));
        assert_eq!(stepped, eager(seed, &tensors), "for {specs:?} {attributes:?}");
        assert!(op.effect == Effect::Random || stepped.as_ref().is_none_or(|(_, moved)| *moved == 0), "it draws");
        ran |= stepped.is_some();
    }
    ran
}

/// `FUZZ_CALLS` raises the number of calls for each op.
#[test]
fn every_step_equals_the_eager_call() {
    const CALLS: usize = 400;
    let calls = std::env::var("FUZZ_CALLS").map_or(CALLS, |calls| calls.parse().unwrap());
    let mut ops = sorted_ops();
    ops.retain(|op| !op.writes_input && op.effect != Effect::State);
    let mut ran = 0;
    let mut failed = Vec::new();
    for &op in &ops {
        let mut dice = Dice(op.hash() as u64);
        // What these print, the test harness cannot capture.
        let calls = if op.name.starts_with("print_") { 5 } else { calls };
        match catch_unwind(AssertUnwindSafe(|| (0..calls).filter(|_| compare(op, &mut dice)).count())) {
            Ok(results) => ran += usize::from(results > 0),
            Err(_) => {
                eprintln!("That was {:?}.{}", op.table, op.name);
                failed.push(op.name);
            }
        }
    }
    println!("{ran} of {} ops gave a result", ops.len());
    assert!(failed.is_empty(), "{failed:?}");
    assert!(calls < CALLS || 4 * ran >= 3 * ops.len(), "only {ran} ops gave a result");
}
