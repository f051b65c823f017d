package rs.nd4j.mend;

import java.util.Collections;
import java.util.Objects;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.BaseTransformBoolOp;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Stabilize;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.compat.Callers;

/**
 * The methods of {@code Nd4j.math}, {@code Nd4j.nn} and {@code NDBase} were generated, and some reach a constructor
 * that means something else by their arguments. None takes an output, so one that their op has is such an argument.
 */
public final class EagerCalls {
    private EagerCalls() {}

    /** For a numbered op that runs on its own arrays. */
    public static void mend(Op op) {
        if (op instanceof Stabilize) {
            OpMends.mend((Stabilize) op);
        }
        INDArray z = op.z();
        if (z == null || !ApiVersion.IS_MENDED) {
            return;
        }
        if (op instanceof BaseReduceOp && z != op.x() && z.isZ() && z.rank() <= 1 && Callers.includeNamespace()) {
            ((BaseReduceOp) op).setDimensions(z.ravel().toIntVector());
            op.setZ(null);
        } else if (op instanceof BaseTransformBoolOp && z == op.x() && !z.isB() && Callers.includeNamespace()) {
            op.setZ(null);
        }
    }

    /** The axes of {@code permute} and the indices of {@code embeddingLookup}. */
    static void takeOutputForIndices(DynamicCustomOp op) {
        if (op.outputArguments().size() == 1 && op.getOutputArgument(0).isZ() && Callers.includeNamespace()) {
            op.setInputArgument(1, op.outputArguments().remove(0));
        }
    }

    /** The bias of {@code layerNorm}, whose {@code numOutputArguments} does not count its outputs. */
    static void takeOutputForBias(DynamicCustomOp op) {
        if (op.numInputArguments() == 2
                && op.outputArguments().size() == 1
                && op.outputArguments().get(0).length()
                        == op.getInputArgument(1).length()
                && Callers.includeNamespace()) {
            op.addInputArgument(op.outputArguments().remove(0));
        }
    }

    /** Some constructors make a list of the output that they were not given. */
    static void dropNullOutput(DynamicCustomOp op) {
        op.outputArguments().removeIf(Objects::isNull);
    }

    /** {@code assign(x, y)} is documented to write into x, as it does in a graph, but writes into y. */
    static void assignToFirst(DifferentialFunction function) {
        if (function instanceof DynamicCustomOp) {
            DynamicCustomOp op = (DynamicCustomOp) function;
            if (op.numInputArguments() == 2 && Callers.includeNamespace()) {
                Collections.reverse(op.inputArguments());
                op.setOutputArgument(0, op.getInputArgument(0));
            }
        }
    }

    /** {@code split} passes the number of parts where the kernel reads the axis, and the other way round. */
    static void takeInputForCount(DynamicCustomOp op) {
        if (op.numInputArguments() == 2 && Callers.includeNamespace()) {
            long axis = op.getIArgument(0);
            OpMends.integers(op).clear();
            op.addIArgument(op.inputArguments().remove(1).getLong(0), axis);
        }
    }
}
