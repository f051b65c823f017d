//! How an op's parameters are read. A parameter's type says which of ND4J's argument lists it comes from, and
//! each list is consumed in order. Surplus arguments are ignored, as nd4j-api's classes often pass some.

use smallvec::SmallVec;

use super::Context;
use super::step::Preparation;
use crate::dtype::{Bool, Class, DType};
use crate::error::{Error, Nothing, Result, ensure, mismatch};
use crate::memory;
use crate::tensor::{Operands, Tensor, TensorMut, Values};

/// Where a parameter comes from.
pub mod source {
    /// The list that goes with its type.
    pub struct Usual;
    /// `#[flag]`: a boolean among the integer arguments.
    pub struct Flag;
    /// `#[input]`: the only element of an input array.
    pub struct Input;
}

use source::{Flag, Input, Usual};

/// The elements of an input array, as integers.
pub type Ints = Values<'static, i64>;

/// The arguments of a call that are not arrays.
#[derive(Clone, Default, Debug)]
pub struct Attributes {
    pub integers: SmallVec<[i64; 12]>,
    pub floats: SmallVec<[f64; 4]>,
    pub booleans: SmallVec<[bool; 8]>,
    pub dtypes: SmallVec<[DType; 8]>,
    pub texts: Vec<String>,
}

/// The arguments that have not been read yet.
pub struct Arguments<'a> {
    operands: &'a Operands<'a>,
    preparation: Option<&'a Preparation>,
    integers: &'a [i64],
    floats: &'a [f64],
    booleans: &'a [bool],
    dtypes: &'a [DType],
    texts: &'a [String],
}

impl<'a> Arguments<'a> {
    pub(super) fn new(context: &'a Context) -> Self {
        let Attributes { integers, floats, booleans, dtypes, texts } = &context.attributes;
        Self {
            operands: &context.operands,
            preparation: context.preparation,
            integers,
            floats,
            booleans,
            dtypes,
            texts,
        }
    }

    /// Reads a parameter that must be there. `class` limits the type of an array.
    #[inline]
    pub fn read<Source, T: Argument<'a, Source>>(&mut self, name: &'static str, class: Class) -> Result<T> {
        T::require(self, name, class)
    }

    /// [`Self::read`] for a parameter of the op itself, whose declaration says whether it is read by value.
    #[inline(always)]
    pub fn parameter<Source, T: Argument<'a, Source>>(
        &mut self,
        name: &'static str,
        class: Class,
        by_value: bool,
    ) -> Result<T> {
        match self.preparation {
            Some(preparation) if by_value => {
                let first = self.operands.inputs_taken();
                let value = self.read(name, class);
                preparation.allow_reading(first..self.operands.inputs_taken());
                value
            }
            _ => self.read(name, class),
        }
    }

    /// [`Self::read`] for the fields of a group of arguments that implements [`Argument`] itself.
    pub fn next<T: Argument<'a, Usual>>(&mut self, name: &'static str) -> Result<T> {
        self.read(name, Class::NotText)
    }
}

pub trait Argument<'a, Source = Usual>: Sized {
    /// What to call a missing one.
    const KIND: &'static str;

    /// Whether the values of its inputs may be read before the outputs are planned.
    const BY_VALUE: bool = false;

    /// Consumes the next one, if there is one.
    fn take(arguments: &mut Arguments<'a>, name: &'static str, class: Class) -> Result<Option<Self>>;

    #[inline]
    fn require(arguments: &mut Arguments<'a>, name: &'static str, class: Class) -> Result<Self> {
        Self::take(arguments, name, class)?.ok_or_else(|| missing(name, Self::KIND))
    }
}

fn missing(name: &str, kind: &str) -> Error {
    mismatch!(name, "{kind}", Nothing)
}

impl<'a> Argument<'a> for Tensor<'a> {
    const KIND: &'static str = "an input array";

    #[inline]
    fn take(arguments: &mut Arguments<'a>, name: &'static str, class: Class) -> Result<Option<Self>> {
        arguments.input(name, class)
    }

    /// Builds the tensor where it is returned: moving one costs as much as making it.
    #[inline(never)]
    fn require(arguments: &mut Arguments<'a>, name: &'static str, class: Class) -> Result<Self> {
        arguments.operands.next_input(name, class)?.ok_or_else(|| missing(name, Self::KIND))
    }
}

impl<'a, Source, T: Argument<'a, Source>> Argument<'a, Source> for Option<T> {
    const KIND: &'static str = T::KIND;
    const BY_VALUE: bool = T::BY_VALUE;

    #[inline]
    fn take(arguments: &mut Arguments<'a>, name: &'static str, class: Class) -> Result<Option<Self>> {
        T::take(arguments, name, class).map(Some)
    }
}

macro_rules! argument {
    ($($type:ty, $source:ty, $kind:literal,
       |$arguments:pat_param, $name:pat_param, $class:pat_param| $take:expr;)+) => {$(
        impl<'a> Argument<'a, $source> for $type {
            const KIND: &'static str = $kind;

            #[inline]
            fn take($arguments: &mut Arguments<'a>, $name: &'static str, $class: Class) -> Result<Option<Self>> {
                $take
            }
        }
    )+};
}

fn size(name: &str, value: i64) -> Result<usize> {
    ensure!(value >= 0, name, "0 or more", value);
    Ok(value as usize)
}

impl<'a> Arguments<'a> {
    #[inline(never)]
    fn input(&self, name: &'static str, class: Class) -> Result<Option<Tensor<'a>>> {
        self.operands.next_input(name, class)
    }

    fn item<T: crate::dtype::Element>(&self, name: &'static str, class: Class) -> Result<Option<T>> {
        self.input(name, class)?.map(|tensor| tensor.item()).transpose()
    }
}

argument! {
    TensorMut<'a>, Usual, "an input array", |from, name, class| from.operands.next_input_mut(name, class);
    Ints, Usual, "an input array", |from, name, class| from.input(name, class)?.map(|x| x.integers()).transpose();
    Vec<Tensor<'a>>, Usual, "one or more input arrays", |from, name, class| {
        let rest = memory::try_collect(std::iter::from_fn(|| from.input(name, class).transpose()))?;
        Ok(Some(rest).filter(|rest| !rest.is_empty()))
    };

    i64, Usual, "an integer argument", |from, _, _| Ok(from.integers.split_off_first().copied());
    usize, Usual, "an integer argument", |from, name, _| {
        from.integers.split_off_first().map(|&x| size(name, x)).transpose()
    };
    bool, Flag, "an integer argument", |from, _, _| Ok(from.integers.split_off_first().map(|&x| x != 0));
    f64, Usual, "a float argument", |from, _, _| Ok(from.floats.split_off_first().copied());
    bool, Usual, "a boolean argument", |from, _, _| Ok(from.booleans.split_off_first().copied());
    DType, Usual, "a data type argument", |from, _, _| Ok(from.dtypes.split_off_first().copied());
    &'a str, Usual, "a string argument", |from, _, _| Ok(from.texts.split_off_first().map(String::as_str));

    &'a [i64], Usual, "integer arguments", |from, _, _| Ok(Some(std::mem::take(&mut from.integers)));
    &'a [f64], Usual, "float arguments", |from, _, _| Ok(Some(std::mem::take(&mut from.floats)));
    &'a [String], Usual, "string arguments", |from, _, _| Ok(Some(std::mem::take(&mut from.texts)));
    &'a [bool], Usual, "boolean arguments", |from, _, _| Ok(Some(std::mem::take(&mut from.booleans)));

    i64, Input, "an input array", |from, name, class| from.item(name, class);
    usize, Input, "an input array", |from, name, class| from.item(name, class)?.map(|x| size(name, x)).transpose();
    f64, Input, "an input array", |from, name, class| from.item(name, class);
    bool, Input, "an input array", |from, name, class| Ok(from.item(name, class)?.map(Bool::get));
}

/// `N` arguments in a row, under one name.
impl<'a, T: Argument<'a> + Copy + Default, const N: usize> Argument<'a> for [T; N] {
    const KIND: &'static str = T::KIND;

    fn take(arguments: &mut Arguments<'a>, name: &'static str, class: Class) -> Result<Option<Self>> {
        let Some(first) = T::take(arguments, name, class)? else { return Ok(None) };
        let mut values = [first; N];
        for value in &mut values[1..] {
            *value = arguments.read(name, class)?;
        }
        Ok(Some(values))
    }
}
