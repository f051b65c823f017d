/**
 * Calls of ops on arrays. {@link rs.nd4j.call.Call} builds any call, and {@link rs.nd4j.call.SmallCalls} makes the
 * commonest without a builder. Both leave the frame to one encoder; see docs/call-frame.md.
 */
package rs.nd4j.call;
