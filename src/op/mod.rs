//! What an op is, how it gets its arguments, and how one call of it runs.

mod arguments;
mod call;
mod registry;
mod strings;

pub use arguments::{Argument, Arguments, Ints, source};
pub use call::{Call, Context, Done, Mode, Outcome, Stage};
pub use nd4j_rust_macros::op;
pub use registry::{Op, REGISTRY, Table, describe_ops, sorted_ops};
pub use strings::Strings;
