/** Reads ONNX files. The classes mirror the messages of {@code onnx.proto}, whose field numbers they name. */
package rs.nd4j.onnx.file;
