//! One call of an op.
//!
//! An op checks its arguments, then hands [`Call`] the description of its outputs and a closure that writes them.
//! When Java asks only for shapes, the closure is not run. So the shape rule and the body cannot drift apart, and
//! outputs that Java supplies are always checked.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use super::{Arguments, Op, Strings, Table};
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
pub struct Context {
    pub mode: Mode,
    pub operands: Operands,
    pub integers: SmallVec<[i64; 12]>,
    pub floats: SmallVec<[f64; 4]>,
    pub booleans: SmallVec<[bool; 8]>,
    pub dtypes: SmallVec<[DType; 8]>,
    pub texts: Vec<String>,
    pub strings: Strings,
    pub random: Cell<Generator>,
    pub stage: Cell<Stage>,
    pub planned: RefCell<SmallVec<[Spec; 1]>>,
    /// The tensor list to which the first output now owns a reference, or 0.
    pub list: Cell<i64>,
}

impl Context {
    pub fn call(&self, op: &Op) -> Result {
        let numbered = !matches!(op.table, Table::Custom | Table::Internal);
        (op.run)(
            Call { context: self, any_shape: numbered, any_type: numbered, keeps_outputs: false },
            &mut Arguments::new(self),
        )
        .map(drop)
    }
}

/// Proof that an op has declared its outputs.
pub struct Done(());

pub type Outcome = Result<Done>;

pub struct Call<'a> {
    context: &'a Context,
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

    /// For an op whose result is a view of an input, or had to be computed to learn its shape. The output is row-major.
    pub fn give(self, result: &Tensor) -> Outcome {
        self.elementwise(result.spec().with_order(layout::Order::C), |out| out.assign(result))
    }

    /// [`Self::give`] for any number of results, whose outputs lie in the orders that they resemble.
    pub fn give_many(self, results: &[Tensor]) -> Outcome {
        let specs = crate::memory::collect(results.iter().map(|result| result.spec()))?;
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

    pub fn strings(&self) -> &'a Strings {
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

    fn finish_once(self, specs: &[Spec], aliasing: Aliasing, body: impl FnOnce(&mut [TensorMut]) -> Result) -> Outcome {
        let mut body = Some(body);
        self.finish(specs, aliasing, &mut |outputs| body.take().map_or(Ok(()), |body| body(outputs)))
    }

    fn finish(self, specs: &[Spec], aliasing: Aliasing, body: &mut dyn FnMut(&mut [TensorMut]) -> Result) -> Outcome {
        let Context { mode, operands, planned, stage, .. } = self.context;
        let supplied = operands.outputs();
        if !matches!((specs, supplied), ([spec], [output]) if is_exactly(spec, output)) {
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
        if is_exactly(spec, output) {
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
fn is_exactly(spec: &Spec, output: &View) -> bool {
    output.dtype() == spec.dtype && layout::same(output.shape(), &spec.shape)
}

fn as_array<T, const N: usize>(outputs: &mut [T]) -> &mut [T; N] {
    outputs.first_chunk_mut().expect("there is an output for each spec")
}
