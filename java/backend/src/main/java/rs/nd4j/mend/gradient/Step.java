package rs.nd4j.mend.gradient;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;
import rs.nd4j.mend.KernelOp;

/** A call of a kernel, with the inputs and arguments of docs/ops.md. Asking for its results adds it to the graph. */
final class Step {
    private final NativeOp kernel;
    private final List<Value> inputs = new ArrayList<>();
    private long[] integers = {};
    private double[] floats = {};
    private boolean[] booleans = {};

    private Step(NativeOp kernel) {
        this.kernel = kernel;
    }

    /** A numbered kernel is named after its table, as in {@code Scalar.pow}. */
    static Step of(String kernel, Value... inputs) {
        return new Step(Registry.qualified(kernel)).inputs(inputs);
    }

    Step inputs(Value... more) {
        return inputs(Arrays.asList(more));
    }

    Step inputs(List<Value> more) {
        inputs.addAll(more);
        return this;
    }

    Step integers(long... values) {
        integers = values;
        return this;
    }

    Step floats(double... values) {
        floats = values;
        return this;
    }

    Step booleans(boolean... values) {
        booleans = values;
        return this;
    }

    Step argumentsOf(Node op) {
        return integers(op.integers()).floats(op.floats()).booleans(op.booleans());
    }

    /** The only result, in the type of the first input. */
    Value result() {
        return result(inputs.get(0).type());
    }

    /** The only result, converted to a type. */
    Value result(DataType type) {
        return results(List.of(type)).get(0);
    }

    /** A result for each of these values, in its type. */
    List<Value> resultsLike(List<Value> models) {
        return results(models.stream().map(Value::type).collect(Collectors.toList()));
    }

    List<Value> results(List<DataType> types) {
        Graph graph = inputs.get(0).graph;
        return Arrays.stream(addToGraph(types).outputVariables())
                .map(output -> new Value(graph, output))
                .collect(Collectors.toList());
    }

    /** Adds the op, still without outputs. */
    KernelOp addToGraph(List<DataType> types) {
        SDVariable[] variables = inputs.stream().map(input -> input.variable).toArray(SDVariable[]::new);
        KernelOp op = new KernelOp(inputs.get(0).graph.sameDiff, kernel, variables, types);
        op.addIArgument(integers);
        op.addTArgument(floats);
        op.addBArgument(booleans);
        return op;
    }
}
