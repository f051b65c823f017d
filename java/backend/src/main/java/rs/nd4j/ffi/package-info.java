/** The boundary with the Rust library: loading it, finding its ops and calling them. */
package rs.nd4j.ffi;
