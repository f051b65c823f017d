/** Imports ONNX models as SameDiff graphs. See {@link rs.nd4j.onnx.OnnxImport}. */
package rs.nd4j.onnx;
