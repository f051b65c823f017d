//! Ops that pick or place elements by index.

mod coordinates;
mod gather;
mod keys;
mod masks;
mod partition;
mod ranking;
mod scatter;
mod segment;
mod select;
mod sets;
mod slice;
