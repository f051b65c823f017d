//! An op that is prepared once, from the specs of its inputs, and can then run many times.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use smallvec::SmallVec;

use super::{Attributes, Context, Effect, Mode, Op};
use crate::dtype::DType;
use crate::error::{Error, Result, ensure};
use crate::kernel::random::Generator;
use crate::memory::{self, Shelf};
use crate::tensor::{Spec, Tensor, TensorMut};

/// What is known of an input when its op is prepared.
#[derive(Clone)]
pub enum Input {
    Spec(Spec),
    Constant(Tensor<'static>),
}

pub(super) type Body = dyn Fn(&[&Tensor], &mut [TensorMut]) -> Result + Send + Sync;
pub(super) type ViewFunction = dyn for<'t> Fn(&Tensor<'t>) -> Result<Tensor<'t>> + Send + Sync;

/// What an op leaves to be done with its operands.
pub(super) enum Work {
    /// Writes the outputs, which must hold zeros before if it `adds` to them.
    Kernel { body: Box<Body>, adds: bool },
    /// Gives the only result, as a view of the only operand.
    View(Box<ViewFunction>),
    /// Nothing: the operands are the results.
    Forward,
    /// Calls the op again. The operands are its inputs.
    Opaque(Box<Attributes>),
}

/// Work, and its operands: constants, and views of the placeholders.
struct Task {
    work: Work,
    operands: Vec<Tensor<'static>>,
}

impl Task {
    fn writes_nothing(&self) -> bool {
        matches!(self.work, Work::View(_) | Work::Forward)
    }

    fn views_an_input(&self) -> bool {
        self.writes_nothing() && self.operands.iter().any(|operand| operand.is_placeholder())
    }
}

/// What a call holds while its op is prepared.
pub struct Preparation {
    /// A placeholder or a constant for each input.
    inputs: Vec<Tensor<'static>>,
    /// The inputs that are declared to be read by value.
    readable: RefCell<Vec<Range<usize>>>,
    task: Cell<Option<Task>>,
}

impl Preparation {
    pub(super) fn allow_reading(&self, inputs: Range<usize>) {
        self.readable.borrow_mut().push(inputs);
    }

    /// An op that misses the values of any other input is wrongly declared.
    fn explain(&self, op: &Op, error: Error) -> Error {
        match error {
            Error::Unknown(unknown) if !self.readable.borrow().iter().any(|inputs| inputs.contains(&unknown.input)) => {
                Error::Declaration(
                    format!("{} reads the values of {} to plan its outputs", op.name, unknown.name).into(),
                )
            }
            error => error,
        }
    }

    /// Keeps the work, unless an operand would have to be computed from a placeholder first.
    pub(super) fn keep(&self, operands: &[&Tensor], work: Work) -> Result {
        if operands.iter().all(|operand| !operand.is_placeholder() || operand.viewed_input().is_some()) {
            let operands = memory::try_collect(operands.iter().map(|operand| operand.detached(&self.inputs)))?;
            self.task.set(Some(Task { work, operands }));
        }
        Ok(())
    }
}

/// A prepared op. It holds its constants and their packings, but no other array, and several threads may run it at once.
pub struct Step {
    op: &'static Op,
    /// A placeholder or a constant for each input.
    inputs: Vec<Tensor<'static>>,
    outputs: Vec<Spec>,
    task: Task,
    /// For the packings of the constants.
    shelf: Shelf,
}

impl Op {
    /// Checks the arguments and plans the outputs, with no array for the inputs that are given as specs.
    ///
    /// [`Error::Unknown`] names an input whose values the op needs for that, and which must be a constant.
    pub fn prepare(&'static self, inputs: &[Input], attributes: &Attributes) -> Result<Step> {
        if self.writes_input || self.effect == Effect::State {
            return Err(Error::failed("it changes an input or uses a list, and so cannot be prepared"));
        }
        let inputs = memory::try_collect(inputs.iter().enumerate().map(|(index, input)| match input {
            Input::Spec(spec) => Tensor::placeholder(index, spec),
            Input::Constant(tensor) => Ok(tensor.clone()),
        }))?;
        let preparation = Preparation { inputs, readable: RefCell::default(), task: Cell::new(None) };
        let outputs = {
            let mut context = Context::lending(&preparation.inputs, attributes, Mode::Plan)?;
            context.preparation = Some(&preparation);
            context.call(self).map_err(|error| preparation.explain(self, error))?;
            context.take_plan()?
        };
        let Preparation { inputs, task, .. } = preparation;
        // What an impure op has worked out so far, such as a random place to crop at, holds for one run only.
        let task = task.take().filter(|_| self.is_pure());
        if !self.is_view && task.as_ref().is_some_and(Task::views_an_input) {
            return Err(Error::Declaration(format!("{} gives a view of an input", self.name).into()));
        }
        let opaque = || Task { work: Work::Opaque(Box::new(attributes.clone())), operands: inputs.clone() };
        let task = task.unwrap_or_else(opaque);
        let constants = task.operands.iter().filter(|operand| !operand.is_placeholder());
        let shelf = Shelf::for_constants(constants.map(|each| each.len() * each.dtype().width()).sum());
        Ok(Step { op: self, task, shelf, inputs, outputs })
    }

    /// Calls the op once, as Java does: first for the specs of its outputs, then to write them.
    pub fn evaluate(
        &self,
        inputs: &[&Tensor],
        attributes: &Attributes,
        random: &Cell<Generator>,
    ) -> Result<Vec<Tensor<'static>>> {
        let mut context = Context::lending(inputs.iter().copied(), attributes, Mode::Plan)?;
        context.random.set(random.get());
        context.call(self)?;
        build_all(&context.take_plan()?, |outputs| self.write(inputs, attributes, outputs, random))
    }

    fn write(
        &self,
        inputs: &[&Tensor],
        attributes: &Attributes,
        outputs: &mut [TensorMut],
        random: &Cell<Generator>,
    ) -> Result {
        let mut context = Context::lending(inputs.iter().copied(), attributes, Mode::RunFresh)?;
        outputs.iter_mut().for_each(|output| context.operands.lend_output(output));
        context.random.set(random.get());
        context.call(self)?;
        random.set(context.random.get());
        Ok(())
    }
}

impl<'a> Context<'a> {
    fn lending(inputs: impl IntoIterator<Item = &'a Tensor<'a>>, attributes: &Attributes, mode: Mode) -> Result<Self> {
        let mut context = Self { mode, attributes: attributes.clone(), ..Self::default() };
        for input in inputs {
            expect_no_text("input", &input.spec())?;
            context.operands.lend_input(input);
        }
        Ok(context)
    }

    fn take_plan(&self) -> Result<Vec<Spec>> {
        memory::try_collect(self.planned.take().into_iter().map(|spec| expect_no_text("result", &spec).map(|()| spec)))
    }
}

/// The handles of strings mean nothing outside the call from Java that made them.
fn expect_no_text(name: &str, spec: &Spec) -> Result {
    ensure!(spec.dtype != DType::Utf8, name, "numbers or booleans", spec);
    Ok(())
}

fn build_all(specs: &[Spec], write: impl FnOnce(&mut [TensorMut]) -> Result) -> Result<Vec<Tensor<'static>>> {
    let mut outputs = memory::try_collect(specs.iter().map(TensorMut::dirty))?;
    write(&mut outputs)?;
    memory::collect(outputs.into_iter().map(TensorMut::freeze))
}

impl Step {
    pub fn op(&self) -> &'static Op {
        self.op
    }

    pub fn outputs(&self) -> &[Spec] {
        &self.outputs
    }

    /// The step that calls the op with outputs of these types, as a caller in Java may. Some ops then compute in them.
    pub fn into_types(mut self, types: &[DType], attributes: &Attributes) -> Self {
        self.outputs.iter_mut().zip(types).for_each(|(spec, &dtype)| spec.dtype = dtype);
        let task = Task { work: Work::Opaque(Box::new(attributes.clone())), operands: self.inputs.clone() };
        Self { task, ..self }
    }

    /// Whether [`Self::run`] writes no outputs, but gives constants, and views of its inputs if their strides allow.
    pub fn is_view(&self) -> bool {
        self.task.writes_nothing()
    }

    /// The results, if they follow from the constants and the shapes alone.
    pub fn constant_results(&self) -> Option<&[Tensor<'static>]> {
        (matches!(self.task.work, Work::Forward) && !self.task.views_an_input()).then_some(&self.task.operands)
    }

    /// Whether each run calls the whole op again, checks and all.
    pub fn is_opaque(&self) -> bool {
        matches!(self.task.work, Work::Opaque(_))
    }

    /// The results, from a tensor of any strides for each input that was given as a spec. A view lies as it comes,
    /// and any other result in its spec's order. Only a random op uses `random`.
    pub fn run<'t>(&self, tensors: &[&Tensor<'t>], random: &Cell<Generator>) -> Result<Vec<Tensor<'t>>> {
        if !self.is_view() {
            return build_all(&self.outputs, |outputs| self.run_into(tensors, outputs, random));
        }
        memory::try_collect(self.bind(tensors)?.into_iter().zip(&self.outputs).map(|(operand, spec)| {
            match &self.task.work {
                _ if spec.is_empty() => Tensor::build(spec, |_| Ok(())),
                Work::View(function) => function(&operand)?.cast(spec.dtype),
                _ => Ok(operand),
            }
        }))
    }

    /// [`Self::run`] into outputs of the planned types and shapes, with any strides. What they held does not matter.
    pub fn run_into(&self, tensors: &[&Tensor], outputs: &mut [TensorMut], random: &Cell<Generator>) -> Result {
        let wanted = self.outputs.len();
        ensure!(outputs.len() == wanted, "outputs", "{wanted}", outputs.len());
        for (output, spec) in outputs.iter().zip(&self.outputs) {
            ensure!(output.has_type_and_shape_of(spec), "output", "{spec:?}", output);
        }
        let mut operands = self.bind(tensors)?;
        for (operand, own) in operands.iter_mut().zip(&self.task.operands).filter(|(_, own)| !own.is_placeholder()) {
            *operand = own.keeping_on(&self.shelf);
        }
        let operands: SmallVec<[&Tensor; 4]> = operands.iter().collect();
        match &self.task.work {
            Work::Opaque(attributes) => self.op.write(&operands, attributes, outputs, random),
            _ if self.outputs.iter().all(Spec::is_empty) => Ok(()),
            Work::Kernel { body, adds } => {
                if *adds {
                    outputs.iter_mut().try_for_each(TensorMut::clear)?;
                }
                body(&operands, outputs)
            }
            Work::View(function) => outputs[0].assign(&function(operands[0])?),
            Work::Forward => outputs.iter_mut().zip(operands).try_for_each(|(out, result)| out.assign(result)),
        }
    }

    /// The operands, with these tensors in the place of the placeholders.
    fn bind<'t>(&self, tensors: &[&Tensor<'t>]) -> Result<Vec<Tensor<'t>>> {
        let wanted = self.inputs.iter().filter(|input| input.is_placeholder()).count();
        ensure!(tensors.len() == wanted, "inputs", "{wanted}", tensors.len());
        let mut tensors = tensors.iter().copied();
        let mut inputs = SmallVec::<[&Tensor; 4]>::new();
        for input in &self.inputs {
            let tensor = if input.is_placeholder() { tensors.next().expect("they were counted") } else { input };
            let fits = tensor.has_type_and_shape_of(&input.spec()) && tensor.is_shapeless() == input.is_shapeless();
            ensure!(fits, "input", "{input:?}, as when the step was prepared", tensor);
            tensor.expect_values()?;
            inputs.push(tensor);
        }
        memory::try_collect(self.task.operands.iter().map(|operand| match operand.viewed_input() {
            Some(index) => inputs[index].viewed_like(operand, &self.inputs[index]),
            None => Ok(operand.clone()),
        }))
    }
}
