package rs.nd4j.mend.gradient;

import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;

/** The axes of a reduction, for calling other reductions and their gradients along the same ones. */
final class Along {
    private final Node op;
    private final List<Value> axesInput;
    private final long[] axes;
    private final boolean[] flags;

    /** For an op whose arrays may be followed by an input of axes. */
    Along(Node op, int arrays) {
        this.op = op;
        axesInput = op.inputsFrom(arrays);
        if (op.function() instanceof BaseReduceOp) {
            BaseReduceOp reduction = (BaseReduceOp) op.function();
            int[] dimensions = reduction.getDimensions();
            boolean corrected = reduction instanceof Variance && ((Variance) reduction).isBiasCorrected();
            axes = dimensions == null
                    ? new long[0]
                    : Arrays.stream(dimensions).asLongStream().toArray();
            flags = new boolean[] {reduction.isKeepDims(), corrected};
        } else {
            axes = op.integers();
            flags = op.booleans();
        }
    }

    Along(Node op) {
        this(op, 1);
    }

    Step call(String kernel, Value... arrays) {
        return Step.of(kernel, arrays).inputs(axesInput).integers(axes).booleans(flags);
    }

    Value apply(String kernel, Value... arrays) {
        return call(kernel, arrays).result();
    }

    /** Repeats a value in the shape of the result along the axes, to the shape of the first input. */
    Value spread(Value reduced) {
        return apply("reduce_sum_bp", op.x(), reduced);
    }

    /** Sums a value in the shape of the first input along the axes, to the shape of the result. */
    Value sum(Value value) {
        return apply("reduce_sum", value).shapedLike(op.y());
    }
}
