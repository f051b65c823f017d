/**
 * Mends of nd4j-api, which will not be released again; see docs/architecture.md. This package mends single ops,
 * {@code gradient} differentiates graphs, and {@code graph} hooks both into SameDiff.
 */
package rs.nd4j.mend;
