//! What an op is, how it gets its arguments, and how one call of it runs.

mod arguments;
mod call;
mod registry;
mod step;
mod strings;
#[cfg(test)]
pub(crate) mod testing;

pub use arguments::{Argument, Arguments, Attributes, Ints, source};
pub use call::{Call, Context, Done, Mode, Outcome, Stage};
pub use nd4j_rust_macros::op;
pub use registry::{Effect, Op, REGISTRY, Table, describe_ops, sorted_ops};
pub use step::{Input, Step};
pub use strings::Strings;
