//! Activation functions and their gradients.

mod gradient;
