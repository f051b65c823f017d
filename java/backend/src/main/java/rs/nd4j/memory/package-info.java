/** Buffers, workspaces and the freeing of native memory; see docs/memory.md. */
package rs.nd4j.memory;
