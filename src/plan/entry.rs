//! The ops through which Java defines a graph, runs it and looks at its plans.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::cache::{Plans, lock};
use super::source::Source;
use crate::dtype::DType;
use crate::error::{Result, mismatch};
use crate::op::{Call, Outcome, op};
use crate::parallel;
use crate::tensor::{Spec, Tensor};

/// A run has its own frames on the stack, and those of `run_graph`, before it calls an op.
const STACK_BYTES: usize = 128 << 10;

/// By the ids that Java gave them.
static GRAPHS: Mutex<BTreeMap<i64, Arc<Plans>>> = Mutex::new(BTreeMap::new());

fn plans(id: i64) -> Result<Arc<Plans>> {
    lock(&GRAPHS).get(&id).cloned().ok_or_else(|| mismatch!("graph", "the id of one", id))
}

/// Frees a graph and its plans, once the runs that use them have ended.
pub fn release_graph(id: i64) {
    let _plans = lock(&GRAPHS).remove(&id);
}

fn with_stack<R: Send>(body: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    if parallel::has_stack(STACK_BYTES) { body() } else { parallel::on_fresh_stack(body)? }
}

/// Keeps a graph under an id, until Java releases it.
#[op(table = Internal, effect = State)]
fn define_graph(call: Call, id: i64, words: &[i64], texts: &[String]) -> Outcome {
    let source = Source::decode(words, texts)?;
    call.produce_many(&[], |_| {
        lock(&GRAPHS).insert(id, Arc::new(Plans::new(source)));
        Ok(())
    })
}

/// The outputs of a graph. If it is timed, the labels of its steps and their nanoseconds follow as two more.
#[op(table = Internal, effect = State, packs)]
fn run_graph(call: Call, inputs: Option<Vec<Tensor>>, id: i64, timed: bool) -> Outcome {
    let (inputs, plans) = (inputs.unwrap_or_default(), plans(id)?);
    let plan = with_stack(|| plans.get(&inputs))?;
    let mut specs = plan.specs.clone();
    if timed {
        specs.push(Spec::new(DType::U8, &[plan.step_labels().len()]));
        specs.push(Spec::new(DType::I64, &[plan.instructions.len()]));
    }
    let random = call.random();
    call.produce_many(&specs, |outputs| {
        let (outputs, report) = outputs.split_at_mut(plan.specs.len());
        let mut times = vec![0; if timed { plan.instructions.len() } else { 0 }];
        let generator = random.get();
        random.set(with_stack(|| {
            let random = generator.into();
            plan.run(&inputs, outputs, &random, &mut times).map(|()| random.get())
        })?);
        let [labels, nanoseconds] = report else { return Ok(()) };
        labels.assign(&Tensor::of_slice(plan.step_labels().as_bytes(), &[labels.len()])?)?;
        nanoseconds.assign(&Tensor::of_slice(&times, &[times.len()])?)
    })
}

/// The plan that `run_graph` has for these inputs, as the bytes of a listing or of a Graphviz file.
#[op(table = Internal, effect = State)]
fn describe_graph(call: Call, inputs: Option<Vec<Tensor>>, id: i64, graphviz: bool) -> Outcome {
    let (inputs, plans) = (inputs.unwrap_or_default(), plans(id)?);
    let plan = with_stack(|| plans.get(&inputs))?;
    let text = if graphviz { plan.graphviz(&plans.source) } else { plan.text(&plans.source) };
    call.give(&Tensor::of_slice(text.as_bytes(), &[text.len()])?)
}
