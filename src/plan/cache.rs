//! The plans of one graph, by the shapes of its inputs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::build::{Built, build};
use super::derived::Store;
use super::graph::{identify_elements, identify_spec};
use super::passes;
use super::schedule::Plan;
use super::source::{Role, Source};
use crate::error::{Error, Result, ensure};
use crate::tensor::Tensor;

/// Beyond this many, the plan that has been idle longest is dropped.
const MOST_PLANS: usize = 64;
/// A constant of up to this size is a scalar, a shape or a list of axes, and passes want to see it.
const FEW_ELEMENTS: usize = 16;
/// Each run compares the inputs that its plan has read, so it reads no larger one.
const MOST_READ_ELEMENTS: usize = 1024;

/// A plan, or the reason why there is none.
type Compiled = Result<Arc<Plan>, Arc<str>>;

pub struct Plans {
    pub source: Source,
    state: Mutex<State>,
    store: Store,
}

struct State {
    /// For each input, the size up to which plans take it for a constant.
    read_up_to: Arc<[Option<usize>]>,
    /// With the time of their last use, by the specs of the inputs and the elements of those that were read.
    compiled: HashMap<Vec<i64>, (Compiled, u64)>,
    time: u64,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Plans {
    pub fn new(source: Source) -> Self {
        let read_up_to = source.inputs.iter().map(|input| (input.role == Role::Constant).then_some(FEW_ELEMENTS));
        let state = State { read_up_to: read_up_to.collect(), compiled: HashMap::new(), time: 0 };
        Self { source, state: Mutex::new(state), store: Store::default() }
    }

    /// The plan for these inputs. Threads compile side by side, outside the lock.
    pub fn get(&self, inputs: &[Tensor]) -> Result<Arc<Plan>> {
        let wanted = self.source.inputs.len();
        ensure!(inputs.len() == wanted, "inputs", "{wanted}", inputs.len());
        loop {
            let read_up_to = lock(&self.state).read_up_to.clone();
            let is_read = |input: usize| read_up_to[input].is_some_and(|most| inputs[input].len() <= most);
            let key = key(inputs, is_read)?;
            if let Some(compiled) = lock(&self.state).find(&key) {
                return compiled.map_err(Error::failed);
            }
            let plan = build(&self.source, inputs, is_read).and_then(|built| match built {
                Built::Graph(mut graph, outputs) => {
                    passes::run_all(&mut graph);
                    Plan::new(&graph, &outputs, &self.store).map(Some)
                }
                Built::NeedsElements(needed, reason) => {
                    if needed.is_empty() || needed.iter().any(|&input| inputs[input].len() > MOST_READ_ELEMENTS) {
                        return Err(reason);
                    }
                    lock(&self.state).start_reading(&needed);
                    Ok(None)
                }
            });
            let compiled = match plan {
                Ok(None) => continue,
                Ok(Some(plan)) => Ok(Arc::new(plan)),
                Err(error @ Error::OutOfMemory(_)) => return Err(error),
                Err(error) => Err(error.to_string().into()),
            };
            lock(&self.state).insert(key, compiled.clone());
            return compiled.map_err(Error::failed);
        }
    }
}

fn key(inputs: &[Tensor], is_read: impl Fn(usize) -> bool) -> Result<Vec<i64>> {
    let mut key = Vec::with_capacity(6 * inputs.len());
    for (number, input) in inputs.iter().enumerate() {
        identify_spec(&input.spec(), &mut key);
        key.push(is_read(number).into());
        if is_read(number) {
            identify_elements(input, &mut key)?;
        }
    }
    Ok(key)
}

impl State {
    fn find(&mut self, key: &[i64]) -> Option<Compiled> {
        self.time += 1;
        let (compiled, used) = self.compiled.get_mut(key)?;
        *used = self.time;
        Some(compiled.clone())
    }

    fn insert(&mut self, key: Vec<i64>, compiled: Compiled) {
        self.time += 1;
        self.compiled.insert(key, (compiled, self.time));
        if self.compiled.len() > MOST_PLANS {
            let oldest = self.compiled.values().map(|&(_, used)| used).min();
            self.compiled.retain(|_, (_, used)| Some(*used) != oldest);
        }
    }

    fn start_reading(&mut self, inputs: &[usize]) {
        let read_up_to = Arc::make_mut(&mut self.read_up_to);
        inputs.iter().for_each(|&input| read_up_to[input] = Some(MOST_READ_ELEMENTS));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::Sketch;

    #[test]
    fn plans_are_shared_and_bounded() -> Result {
        let mut sketch = Sketch::default();
        let x = sketch.placeholder(&[1]);
        let y = sketch.op("softplus", &[x]);
        let plans = Plans::new(sketch.source(&[y]));
        let plan = |len| plans.get(&[Tensor::constant(crate::dtype::DType::F64, &[len], 1.0)?]);
        let first = plan(1)?;
        for len in 2..3 * MOST_PLANS {
            plan(len)?;
            assert!(Arc::ptr_eq(&first, &plan(1)?));
        }
        assert_eq!(lock(&plans.state).compiled.len(), MOST_PLANS);
        Ok(())
    }

    #[test]
    fn a_placeholder_that_gives_a_shape_is_read() -> Result {
        let mut sketch = Sketch::default();
        let [x, shape] = [sketch.placeholder(&[6]), sketch.placeholder(&[2])];
        let y = sketch.op("reshape", &[x, shape]);
        let plans = Plans::new(sketch.source(&[y]));
        for sizes in [[2_i64, 3], [3, 2], [2, 3]] {
            let plan = plans.get(&[Tensor::of_slice(&[0.0; 6], &[6])?, Tensor::of_slice(&sizes, &[2])?])?;
            assert_eq!(plan.specs[0].shape[..], sizes.map(|size| size as usize));
        }
        Ok(())
    }
}
