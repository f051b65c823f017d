package rs.nd4j.onnx.ir;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.mend.Kernels;
import rs.nd4j.onnx.file.Refusal;

/** A primitive with its inputs and arguments. Add those, and end with {@link #result} or {@link #results}. */
public final class Application {
    /** A larger result of constants is left to the graph, so that loading takes little time and memory. */
    private static final long MOST_FOLDED_ELEMENTS = 1 << 16;

    final Primitive primitive;
    final List<Tensor> inputs;
    final List<Tensor> outputs = new ArrayList<>();

    private final List<Long> integers = new ArrayList<>();
    private final List<Double> floats = new ArrayList<>();
    private final List<Boolean> booleans = new ArrayList<>();
    private final List<DataType> types = new ArrayList<>();

    public Application(Primitive primitive, Tensor... inputs) {
        this(primitive, Arrays.asList(inputs));
    }

    public Application(Primitive primitive, List<Tensor> inputs) {
        this.primitive = primitive;
        this.inputs = List.copyOf(inputs);
    }

    /** The axes, for a reduction. */
    public Application integers(long... values) {
        Arrays.stream(values).forEach(integers::add);
        return this;
    }

    /** The scalar, for an op of the scalar table. */
    public Application floats(double... values) {
        Arrays.stream(values).forEach(floats::add);
        return this;
    }

    /** Whether to keep the axes, for a reduction. */
    public Application booleans(Boolean... values) {
        booleans.addAll(Arrays.asList(values));
        return this;
    }

    public Application type(DataType type) {
        types.add(type);
        return this;
    }

    /** A null stands for a size that only the result itself can tell. */
    public Tensor result(DataType type, Size... shape) {
        return results(List.of(type), shape).get(0);
    }

    /** With the type of the first input. */
    public Tensor result(Size[] shape) {
        return result(inputs.get(0).type, shape);
    }

    /** The last shape stands for the rest. */
    public List<Tensor> results(List<DataType> outputTypes, Size[]... shapes) {
        Program program = inputs.get(0).program;
        List<Object> key = List.of(primitive, inputs, integers, floats, booleans, outputTypes);
        List<Tensor> earlier = program.applied.get(key);
        if (earlier != null) {
            return earlier;
        }
        INDArray[] folded = fold();
        List<Tensor> results = new ArrayList<>();
        for (int i = 0; i < outputTypes.size(); i++) {
            DataType type = outputTypes.get(i);
            Size[] shape = shapes[Math.min(i, shapes.length - 1)];
            outputs.add(folded != null ? program.constant(folded[i].castTo(type)) : Tensor.computed(this, type, shape));
            results.add(outputs.get(i).orEmptyConstant());
        }
        program.applied.put(key, results);
        return results;
    }

    /** The op, outside any graph. */
    DifferentialFunction createOp() {
        DifferentialFunction op = primitive.create();
        if (op instanceof DynamicCustomOp) {
            DynamicCustomOp named = (DynamicCustomOp) op;
            integers.forEach(named::addIArgument);
            floats.forEach(named::addTArgument);
            booleans.forEach(named::addBArgument);
            types.forEach(named::addDArgument);
            named.configureFromArguments();
        } else if (op instanceof ScalarOp) {
            ((ScalarOp) op).setScalar(Nd4j.scalar(inputs.get(0).type, floats.get(0)));
        } else if (op instanceof BaseReduceOp) {
            int[] axes = integers.stream().mapToInt(Long::intValue).toArray();
            BaseReduceOp reduction = (BaseReduceOp) op;
            reduction.setDimensions(axes);
            reduction.setDimensionz(Shape.ndArrayDimFromInt(axes));
            reduction.setKeepDims(booleans.get(0));
        }
        return op;
    }

    /** The results, or null if the graph has to compute them. */
    private INDArray[] fold() {
        if (!inputs.stream().allMatch(Tensor::isFoldable)) {
            return null;
        }
        DifferentialFunction op = primitive.create();
        try {
            return call(op).plan().stream().allMatch(Application::isSmall) ? call(op).allocateAndRun() : null;
        } catch (RuntimeException invalid) {
            // As on nd4j-native, a kernel that refuses its arguments throws nothing more particular.
            throw new Refusal("%s", invalid.getMessage());
        }
    }

    private static boolean isSmall(LongShapeDescriptor output) {
        return Arrays.stream(output.getShape()).asDoubleStream().reduce(1, (a, b) -> a * b) <= MOST_FOLDED_ELEMENTS;
    }

    private Call call(DifferentialFunction op) {
        Call call = Call.to(kernel(op));
        inputs.forEach(input -> call.input(input.array));
        if (op instanceof ScalarOp) {
            return call.scalar(floats.get(0));
        }
        integers.forEach(call::intArg);
        floats.forEach(call::floatArg);
        booleans.forEach(call::boolArg);
        types.forEach(call::typeArg);
        return call;
    }

    private static NativeOp kernel(DifferentialFunction op) {
        return op instanceof TransformOp && op.opType() != Op.Type.CUSTOM
                ? Kernels.unary((TransformOp) op)
                : Kernels.of(op);
    }
}
