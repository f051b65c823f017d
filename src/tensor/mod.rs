//! Checked views of arrays, and the drivers that walk them. Above this room, data is reached only through slices.

mod copy;
pub mod dense;
mod kept;
mod map;
mod operands;
mod placeholder;
mod read;
mod runs;
mod spec;
mod tile;
mod view;
mod write;

pub use copy::copy;
pub use map::{Types, map_runs};
pub use operands::{Aliasing, Operands};
pub use read::{Tensor, Values};
pub use runs::Runs;
pub use spec::Spec;
pub use view::{Description, View};
pub use write::TensorMut;
