//! What can go wrong. The boundary adds the op's name.

use std::fmt::{Debug, Display};

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument is not what the op needs.
    #[error("{0}")]
    Argument(Box<Mismatch>),
    /// The arguments are well formed, but have no answer.
    #[error("{0}")]
    Failed(Box<str>),
    #[error("cannot allocate {0} bytes")]
    OutOfMemory(usize),
    /// An op that is being prepared needs the values of an input that is no constant.
    #[error("{0}")]
    Unknown(Box<Unknown>),
    /// An op does what its declaration does not say.
    #[error("{0}, but is not declared so; this is a bug in nd4j-rust")]
    Declaration(Box<str>),
}

#[derive(Debug, thiserror::Error)]
#[error("{name}: expected a constant, as the op needs the values of input {input} to plan its outputs")]
pub struct Unknown {
    pub input: usize,
    pub name: &'static str,
}

#[derive(Debug, thiserror::Error)]
#[error("{argument}: expected {expected}, got {actual}")]
pub struct Mismatch {
    argument: String,
    expected: String,
    actual: String,
}

impl Error {
    #[cold]
    #[inline(never)]
    pub fn argument(argument: &str, expected: &dyn Display, actual: &dyn Debug) -> Self {
        let (argument, expected, actual) = (argument.to_owned(), expected.to_string(), format!("{actual:?}"));
        Self::Argument(Box::new(Mismatch { argument, expected, actual }))
    }

    #[cold]
    pub fn failed(reason: impl Display) -> Self {
        Self::Failed(reason.to_string().into())
    }
}

/// Stands for an argument that did not come.
pub struct Nothing;

impl Debug for Nothing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("nothing")
    }
}

/// The error `argument: expected ..., got actual`. The expectation is a format string that can capture variables.
macro_rules! mismatch {
    ($argument:expr, $expected:literal, $actual:expr $(,)?) => {
        $crate::error::Error::argument($argument, &format_args!($expected), &$actual)
    };
}

/// Returns a [`mismatch!`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $argument:expr, $expected:literal, $actual:expr $(,)?) => {
        match $condition {
            true => {}
            false => return Err($crate::error::mismatch!($argument, $expected, $actual)),
        }
    };
}

pub(crate) use {ensure, mismatch};
