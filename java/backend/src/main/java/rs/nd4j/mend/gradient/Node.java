package rs.nd4j.mend.gradient;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.mend.Kernels;

/** An op as its rule sees it: its inputs, its arguments, its outputs, and the gradients that come back to those. */
final class Node {
    final Graph graph;
    final SameDiffOp op;

    /** Null for an output that the loss does not depend on. */
    private final Value[] incoming;

    private final List<Value> inputs;

    Node(Graph graph, SameDiffOp op, Value[] incoming) {
        this.graph = graph;
        this.op = op;
        this.incoming = incoming;
        inputs = values(op.getInputsToOp());
    }

    DifferentialFunction function() {
        return op.getOp();
    }

    /** Null for an op that SameDiff runs itself. */
    NativeOp kernel() {
        return Kernels.of(function());
    }

    List<Value> inputs() {
        return inputs;
    }

    List<Value> inputsFrom(int first) {
        return inputs.subList(Math.min(first, inputs.size()), inputs.size());
    }

    Value input(int index) {
        return inputs.get(index);
    }

    /** The first input. */
    Value x() {
        return input(0);
    }

    List<Value> outputs() {
        return values(op.getOutputsOfOp());
    }

    Value output(int index) {
        return graph.value(op.getOutputsOfOp().get(index));
    }

    /** The first output. */
    Value y() {
        return output(0);
    }

    boolean hasGradient(int output) {
        return output < incoming.length && incoming[output] != null;
    }

    /** Zeros for an output that the loss does not depend on. */
    Value gradient(int output) {
        return hasGradient(output) ? incoming[output] : output(output).zeros();
    }

    /** The gradient of the first output. */
    Value gradient() {
        return gradient(0);
    }

    List<Value> gradients() {
        return IntStream.range(0, incoming.length).mapToObj(this::gradient).collect(Collectors.toList());
    }

    long[] integers() {
        return function() instanceof CustomOp ? ((CustomOp) function()).iArgs() : new long[0];
    }

    long integer(int index, long otherwise) {
        return index < integers().length ? integers()[index] : otherwise;
    }

    double[] floats() {
        if (function() instanceof CustomOp) {
            return ((CustomOp) function()).tArgs();
        }
        Object[] extras = function().getExtraArgs();
        return (extras == null ? Stream.empty() : Arrays.stream(extras))
                .mapToDouble(extra -> ((Number) extra).doubleValue())
                .toArray();
    }

    double real(int index, double otherwise) {
        return index < floats().length ? floats()[index] : otherwise;
    }

    boolean[] booleans() {
        return function() instanceof CustomOp ? ((CustomOp) function()).bArgs() : new boolean[0];
    }

    boolean flag(int index, boolean otherwise) {
        return index < booleans().length ? booleans()[index] : otherwise;
    }

    /** The number that an op of the table {@code Scalar} combines its array with. */
    double scalar() {
        require(inputs.size() == 1, "with a scalar that is an input");
        return ((ScalarOp) function()).scalar().getDouble(0);
    }

    /** Starts a call of a kernel with this op's arguments. */
    Step call(String kernel, Value... inputs) {
        return Step.of(kernel, inputs).argumentsOf(this);
    }

    /** Starts a call of this op's own kernel, with its arguments. */
    Step again(Value... inputs) {
        return call(kernel().qualifiedName(), inputs);
    }

    /** Refuses a form of the op that the rule does not cover, as in "with several tables". */
    void require(boolean covered, String otherForm) {
        if (!covered) {
            throw new NoGradientException(function(), otherForm);
        }
    }

    private List<Value> values(List<String> names) {
        return names == null ? List.of() : names.stream().map(graph::value).collect(Collectors.toList());
    }
}
