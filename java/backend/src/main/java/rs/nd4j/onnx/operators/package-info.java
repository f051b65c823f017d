/** A rule for each of ONNX's operators, in a class for its family, and the walk that applies them to a model. */
package rs.nd4j.onnx.operators;
