package rs.nd4j.conformance;

/** How an operand lies in memory. */
enum Layout {
    C,
    F,
    /** A view with an offset, gaps between its rows and a step of two along its last axis. */
    STRIDED
}
