//! Ops that make, describe or rearrange arrays, and compute nothing.

mod inspect;
mod join;
mod range;
mod reverse;
mod roll;
mod tile;
