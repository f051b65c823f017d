/** Mends of single ops of the ONNX and TensorFlow importers, which alone load these classes, by scanning for them. */
package rs.nd4j.mend.imports;
