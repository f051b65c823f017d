//! Ops that pick or place elements by index.

mod gather;
