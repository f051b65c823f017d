//! Ops on text.

mod split;
