//! The kernels of nd4j-rust, a CPU backend for ND4J.
//!
//! The modules are rooms, and each uses only those before it: `error`, `dtype`, `layout`, `memory`, `simd`,
//! `parallel`, `tensor`, `kernel`, `op`, `ops`, `plan`, `bridge`. They are public for the integration tests alone; the
//! library's interface is its JNI entry points. `docs/architecture.md` is the tour.

#[allow(unsafe_code)]
pub mod bridge;
pub mod dtype;
pub mod error;
pub mod kernel;
pub mod layout;
#[allow(unsafe_code)]
pub mod memory;
pub mod op;
pub mod ops;
#[allow(unsafe_code)]
pub mod parallel;
pub mod plan;
#[allow(unsafe_code)]
pub mod simd;
#[allow(unsafe_code)]
pub mod tensor;
