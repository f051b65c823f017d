/**
 * The form that a model takes between its file and SameDiff: ND4J's ops on tensors of known type and rank, whose sizes
 * may be open. Only what an output needs reaches the graph, so a rule may build more than it uses.
 */
package rs.nd4j.onnx.ir;
