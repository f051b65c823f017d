package rs.nd4j.onnx.operators;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.AttributeProto;
import rs.nd4j.onnx.file.NodeProto;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.file.TensorProto;
import rs.nd4j.onnx.ir.Program;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** A node as a rule sees it: with tensors for its inputs, and with the attributes that its function was given. */
final class OnnxNode {
    final Program program;
    final long opset;

    private final NodeProto proto;
    private final List<Tensor> inputs;
    private final Map<String, AttributeProto> attributes;
    private final Lowering lowering;

    OnnxNode(Lowering lowering, NodeProto proto, List<Tensor> inputs, Map<String, AttributeProto> attributes) {
        this.lowering = lowering;
        this.proto = proto;
        this.inputs = inputs;
        this.attributes = attributes;
        program = lowering.program();
        opset = lowering.opset();
    }

    Tensor input(int index) {
        Refusal.unless(has(index), "it lacks input %d", index);
        return inputs.get(index);
    }

    Tensor input(int index, Tensor otherwise) {
        return has(index) ? inputs.get(index) : otherwise;
    }

    /** At least one. */
    List<Tensor> inputs() {
        return IntStream.range(0, Math.max(inputs.size(), 1))
                .mapToObj(this::input)
                .collect(Collectors.toList());
    }

    boolean has(int input) {
        return input < inputs.size() && inputs.get(input) != null;
    }

    boolean has(String attribute) {
        return attributes.containsKey(attribute);
    }

    int outputCount() {
        return proto.outputs.size();
    }

    boolean wants(int output) {
        return output < outputCount() && !proto.outputs.get(output).isEmpty();
    }

    AttributeProto attribute(String name) {
        Refusal.unless(has(name), "it lacks the attribute %s", name);
        return attributes.get(name);
    }

    long integer(String name, long otherwise) {
        return has(name) ? attribute(name).integer() : otherwise;
    }

    boolean flag(String name) {
        return integer(name, 0) != 0;
    }

    long[] integers(String name, long... otherwise) {
        return has(name) ? attribute(name).integers() : otherwise;
    }

    double real(String name, double otherwise) {
        return has(name) ? attribute(name).real() : otherwise;
    }

    /** One of these words, of which the first is the default. */
    String choice(String name, String... words) {
        String word = has(name) ? attribute(name).text() : words[0];
        Refusal.unless(
                List.of(words).contains(word), "its %s is \"%s\", and not one of %s", name, word, List.of(words));
        return word;
    }

    DataType type(String name, DataType otherwise) {
        return integer(name, 0) == 0 ? otherwise : TensorProto.type(integer(name, 0));
    }

    /** The attribute {@code axis}, as an axis of the first input. */
    int axis(long otherwise) {
        return input(0).axis(integer("axis", otherwise));
    }

    /** A list that older opsets give as an attribute, and newer ones as an input. Null if there is neither. */
    Size[] sizes(String attribute, int input) {
        return has(attribute)
                ? Size.all(integers(attribute))
                : has(input) ? input(input).sizes() : null;
    }

    Size[] requiredSizes(String attribute, int input) {
        return has(attribute) ? sizes(attribute, input) : input(input).sizes();
    }

    /** An input with one element. */
    Tensor scalar(int input) {
        return input(input).reshape();
    }

    Tensor tensor(String attribute) {
        return program.constant(lowering.read(attribute(attribute).tensor()));
    }

    List<Tensor> chosenBranch() {
        Refusal.unless(input(0).isConstant(), "its condition depends on the model's inputs");
        return lowering.branch(
                attribute(scalar(0).is(0) ? "else_branch" : "then_branch").graph());
    }
}
