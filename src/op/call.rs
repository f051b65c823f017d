//! One call of an op.
//!
//! An op checks its arguments, then hands [`Call`] the description of its outputs and a closure that writes them.
//! When Java asks only for shapes, the closure is not run. So the shape rule and the body cannot drift apart, and
//! outputs that Java supplies are always checked. A hot op hands over a closure that holds no array, which a
//! [`Step`](super::Step) can keep.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use super::step::{Body, Preparation, Work};
use super::{Arguments, Attributes, Op, Strings, Table};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernel::random::Generator;
use crate::layout::{self, MAX_RANK};
use crate::tensor::{Aliasing, Operands, Spec, Tensor, TensorMut, View};

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Mode {
    #[default]
    Run,
    Plan,
    /// A run into outputs that hold nothing yet. If it succeeds, it has written all of them.
    RunFresh,
}

/// How far a call has come, which tells Java what a failure means.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Stage {
    #[default]
    Checking,
    Running,
}

/// All that a call receives, and all that it leaves besides its outputs.
#[derive(Default)]
pub struct Context<'a> {
    pub mode: Mode,
    pub operands: Operands<'a>,
    pub attributes: Attributes,
    pub strings: Strings<'a>,
    pub random: Cell<Generator>,
    pub stage: Cell<Stage>,
    pub planned: RefCell<SmallVec<[Spec; 1]>>,
    /// The tensor list to which the first output now owns a reference, or 0.
    pub list: Cell<i64>,
    /// Set if this plan is for a step.
    pub(super) preparation: Option<&'a Preparation>,
}

impl Context<'_> {
    pub fn call(&mut self, op: &Op) -> Result {
        let numbered = !matches!(op.table, Table::Custom | Table::Internal);
        let call = Call { context: self, any_shape: numbered, any_type: numbered, keeps_outputs: false };
        (op.run)(call, &mut Arguments::new(self))?;
        self.operands.finish()
    }
}

/// Proof that an op has declared its outputs.
pub struct Done(());

pub type Outcome = Result<Done>;

pub struct Call<'a> {
    context: &'a Context<'a>,
    /// Whether any output with the right number of elements will do.
    any_shape: bool,
    /// Whether a result with fractions may go into an output without.
    any_type: bool,
    keeps_outputs: bool,
}

impl<'a> Call<'a> {
    /// Plans one output, which `body` overwrites unless it is empty. It has the planned type and shape, any strides,
    /// and shares no memory with the inputs.
    pub fn produce(self, spec: Spec, body: impl FnOnce(&mut TensorMut) -> Result) -> Outcome {
        self.produce_all([spec], |[out]| body(out))
    }

    pub fn produce_all<const N: usize>(
        self,
        specs: [Spec; N],
        body: impl FnOnce(&mut [TensorMut; N]) -> Result,
    ) -> Outcome {
        self.produce_many(&specs, |outputs| body(as_array(outputs)))
    }

    pub fn produce_many(self, specs: &[Spec], body: impl FnOnce(&mut [TensorMut]) -> Result) -> Outcome {
        self.finish_once(specs, Aliasing::Exclusive, body)
    }

    /// [`Self::produce`] for a body that writes in a single `map!`, `assign` or pass over lanes. It needs no temporary
    /// in place, but the output may have another type than planned.
    pub fn elementwise(self, spec: Spec, body: impl FnOnce(&mut TensorMut) -> Result) -> Outcome {
        self.elementwise_all([spec], |[out]| body(out))
    }

    pub fn elementwise_all<const N: usize>(
        self,
        specs: [Spec; N],
        body: impl FnOnce(&mut [TensorMut; N]) -> Result,
    ) -> Outcome {
        self.finish_once(&specs, Aliasing::Elementwise, |outputs| body(as_array(outputs)))
    }

    /// [`Self::produce`] for a hot op. `body` captures no array, but is given `operands`: inputs, views of them, or
    /// what was computed from constants. An eager call runs it at once, and a step keeps it.
    #[inline]
    pub fn step<const N: usize>(
        self,
        operands: [&Tensor; N],
        spec: Spec,
        body: impl Fn([&Tensor; N], &mut TensorMut) -> Result + Send + Sync + 'static,
    ) -> Outcome {
        self.finish_step(&operands, &[spec], Aliasing::Exclusive, move |operands, outputs| {
            body(first(operands), &mut outputs[0])
        })
    }

    /// [`Self::step`] with a last operand that may be missing, such as a bias.
    #[inline]
    pub fn step_with<const N: usize>(
        self,
        operands: [&Tensor; N],
        optional: Option<&Tensor>,
        spec: Spec,
        body: impl Fn([&Tensor; N], Option<&Tensor>, &mut TensorMut) -> Result + Send + Sync + 'static,
    ) -> Outcome {
        let mut all = SmallVec::<[&Tensor; 6]>::from_slice(&operands);
        if let Some(last) = optional {
            all.push(last);
        }
        self.finish_step(&all, &[spec], Aliasing::Exclusive, move |operands, outputs| {
            body(first(operands), operands.get(N).copied(), &mut outputs[0])
        })
    }

    /// [`Self::step`] for several outputs.
    #[inline]
    pub fn step_all<const N: usize, const M: usize>(
        self,
        operands: [&Tensor; N],
        specs: [Spec; M],
        body: impl Fn([&Tensor; N], &mut [TensorMut; M]) -> Result + Send + Sync + 'static,
    ) -> Outcome {
        self.step_many(&operands, &specs, move |operands, outputs| body(first(operands), as_array(outputs)))
    }

    /// [`Self::step`] for any number of operands and outputs.
    #[inline]
    pub fn step_many(
        self,
        operands: &[&Tensor],
        specs: &[Spec],
        body: impl Fn(&[&Tensor], &mut [TensorMut]) -> Result + Send + Sync + 'static,
    ) -> Outcome {
        self.finish_step(operands, specs, Aliasing::Exclusive, body)
    }

    /// [`Self::step`] for a body that [`Self::elementwise`] would take.
    #[inline]
    pub fn elementwise_step<const N: usize>(
        self,
        operands: [&Tensor; N],
        spec: Spec,
        body: impl Fn([&Tensor; N], &mut TensorMut) -> Result + Send + Sync + 'static,
    ) -> Outcome {
        self.finish_step(&operands, &[spec], Aliasing::Elementwise, move |operands, outputs| {
            body(first(operands), &mut outputs[0])
        })
    }

    /// For an op whose result is the view that `function` takes of `x`. An eager call copies that into its output,
    /// and a step gives it as it is.
    #[inline]
    pub fn view(
        self,
        x: &Tensor,
        spec: Spec,
        function: impl for<'t> Fn(&Tensor<'t>) -> Result<Tensor<'t>> + Send + Sync + 'static,
    ) -> Outcome {
        match self.context.preparation {
            Some(_) => self.keep(&[x], &[spec], Work::View(Box::new(function))),
            None => self.elementwise(spec, |out| out.assign(&function(x)?)),
        }
    }

    /// For an op whose result is at hand: it follows from the shapes, or had to be computed to learn its own. The
    /// output is row-major.
    pub fn give(self, result: &Tensor) -> Outcome {
        if self.context.preparation.is_some() {
            return self.keep(&[result], &[result.spec().with_order(layout::Order::C)], Work::Forward);
        }
        self.elementwise(result.spec().with_order(layout::Order::C), |out| out.assign(result))
    }

    /// [`Self::give`] for any number of results, whose outputs lie in the orders that they resemble.
    pub fn give_many(self, results: &[Tensor]) -> Outcome {
        let specs = crate::memory::collect(results.iter().map(|result| result.spec()))?;
        if self.context.preparation.is_some() {
            return self.keep(&crate::memory::collect(results)?, &specs, Work::Forward);
        }
        self.produce_many(&specs, |outputs| {
            outputs.iter_mut().zip(results).try_for_each(|(out, result)| out.assign(result))
        })
    }

    /// Lets the body of `produce` find the outputs' present values in them, or zeros if they are new.
    pub fn keeping_outputs(self) -> Self {
        Self { keeps_outputs: true, ..self }
    }

    /// Accepts outputs that cannot hold the result's fractions.
    pub fn converting(self) -> Self {
        Self { any_type: true, ..self }
    }

    /// Accepts outputs of any shape with the right number of elements.
    pub fn reshaping(self) -> Self {
        Self { any_shape: true, ..self }
    }

    /// The output that Java supplied, for the few ops that take their type or shape from it.
    pub fn supplied(&self, index: usize) -> Option<&'a View> {
        self.context.operands.outputs().get(index)
    }

    pub fn strings(&self) -> &'a Strings<'a> {
        &self.context.strings
    }

    /// The state of the thread's generator, which Java takes back if the op runs and succeeds.
    pub fn random(&self) -> &'a Cell<Generator> {
        &self.context.random
    }

    /// The generator for `len` elements; the thread's stream moves past them.
    pub fn draw(&self, len: usize) -> Generator {
        self.random().replace(self.random().get().advanced(len))
    }

    /// Where to note the tensor list to which the first output owns a reference.
    pub fn list_owned_by_output(&self) -> &'a Cell<i64> {
        &self.context.list
    }

    /// Both ways call `body` through its vtable, so it is compiled once.
    #[inline]
    fn finish_step(
        self,
        operands: &[&Tensor],
        specs: &[Spec],
        aliasing: Aliasing,
        body: impl Fn(&[&Tensor], &mut [TensorMut]) -> Result + Send + Sync + 'static,
    ) -> Outcome {
        if self.context.preparation.is_some() {
            let adds = self.keeps_outputs;
            return self.keep(operands, specs, Work::Kernel { body: Box::new(body), adds });
        }
        self.run_body(operands, specs, aliasing, &body)
    }

    fn run_body(self, operands: &[&Tensor], specs: &[Spec], aliasing: Aliasing, body: &Body) -> Outcome {
        self.finish(specs, aliasing, &mut |outputs| body(operands, outputs))
    }

    /// Plans the outputs, and leaves the work to the step that is being prepared.
    #[cold]
    fn keep(self, operands: &[&Tensor], specs: &[Spec], work: Work) -> Outcome {
        self.context.preparation.map_or(Ok(()), |preparation| preparation.keep(operands, work))?;
        self.finish(specs, Aliasing::Exclusive, &mut |_| unreachable!("a plan writes nothing"))
    }

    fn finish_once(self, specs: &[Spec], aliasing: Aliasing, body: impl FnOnce(&mut [TensorMut]) -> Result) -> Outcome {
        let mut body = Some(body);
        self.finish(specs, aliasing, &mut |outputs| body.take().map_or(Ok(()), |body| body(outputs)))
    }

    fn finish(self, specs: &[Spec], aliasing: Aliasing, body: &mut dyn FnMut(&mut [TensorMut]) -> Result) -> Outcome {
        let Context { mode, operands, planned, stage, .. } = self.context;
        let supplied = operands.outputs();
        if !matches!((specs, supplied), ([spec], [output]) if output.has_type_and_shape_of(spec)) {
            for spec in specs {
                ensure!(spec.shape.len() <= MAX_RANK, "result", "a rank of at most {MAX_RANK}", spec);
                layout::count(&spec.shape)?;
            }
            // A plan is supplied no outputs.
            if *mode == Mode::Plan {
                planned.borrow_mut().extend(specs.iter().cloned());
                return Ok(Done(()));
            }
            // As on nd4j-native, a caller may leave out the last outputs.
            let wanted = specs.len();
            ensure!(wanted == 0 || !supplied.is_empty(), "outputs", "{wanted}", supplied.len());
            specs.iter().zip(supplied).try_for_each(|(spec, output)| self.check_output(spec, output))?;
        }
        stage.set(Stage::Running);
        if specs.is_empty() || !specs.iter().all(Spec::is_empty) {
            let cleared = self.keeps_outputs && *mode == Mode::RunFresh;
            operands.write_outputs(specs, aliasing, self.keeps_outputs, &mut |outputs| {
                if cleared {
                    outputs.iter_mut().try_for_each(TensorMut::clear)?;
                } else if *mode == Mode::RunFresh {
                    outputs.iter_mut().for_each(TensorMut::mark_as_new);
                }
                body(outputs)
            })?;
        }
        if *mode == Mode::RunFresh && supplied.len() > specs.len() {
            operands.clear_outputs_from(specs.len())?;
        }
        Ok(Done(()))
    }

    fn check_output(&self, spec: &Spec, output: &View) -> Result {
        fn long_axes(shape: &[usize]) -> impl Iterator<Item = &usize> {
            shape.iter().filter(|&&size| size != 1)
        }
        if output.has_type_and_shape_of(spec) {
            return Ok(());
        }
        let same_len = output.len() == spec.shape.iter().product();
        let shape_fits =
            same_len && (self.any_shape || spec.is_empty() || long_axes(output.shape()).eq(long_axes(&spec.shape)));
        let keeps_fractions = self.any_type || output.dtype().is_real() || !spec.dtype.is_real();
        let type_fits = keeps_fractions && (output.dtype() == DType::Utf8) == (spec.dtype == DType::Utf8);
        ensure!(shape_fits && type_fits, "output", "{spec:?}", output);
        Ok(())
    }
}

#[inline]
fn first<T: Copy, const N: usize>(operands: &[T]) -> [T; N] {
    *operands.first_chunk().expect("a body is given the operands that came with it")
}

fn as_array<T, const N: usize>(outputs: &mut [T]) -> &mut [T; N] {
    outputs.first_chunk_mut().expect("there is an output for each spec")
}
