//! The steps of optimisers, each one fused pass.

mod adam;
