//! Tensor lists, which TensorFlow calls TensorArrays. `docs/tensor-lists.md` describes their handles.

mod access;
mod bulk;
mod store;

pub use store::release_list;
