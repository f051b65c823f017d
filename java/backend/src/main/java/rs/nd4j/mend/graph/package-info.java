/** The hooks through which SameDiff's graphs reach our mends and our gradients. */
package rs.nd4j.mend.graph;
