//! Ops on images.

mod boxes;
mod colour;
mod crop;
mod resize;
mod sampling;
