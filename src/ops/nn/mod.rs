//! The layers of neural networks.

mod softmax;
