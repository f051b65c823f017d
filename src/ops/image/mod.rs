//! Ops on images.

mod resize;
mod sampling;
