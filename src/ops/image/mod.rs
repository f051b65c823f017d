//! Ops on images.

mod nearest;
