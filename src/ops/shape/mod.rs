//! Ops that make, describe or rearrange arrays, and compute nothing.

mod blocks;
mod fill;
mod inspect;
mod join;
mod pad;
mod range;
mod reshape;
mod reverse;
mod roll;
mod rules;
mod split;
mod tile;
