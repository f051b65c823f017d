//! Functions of each element, with broadcasting.

mod arithmetic;
mod clip;
