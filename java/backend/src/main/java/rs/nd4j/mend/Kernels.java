package rs.nd4j.mend;

import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayConcat;
import org.nd4j.linalg.api.ops.impl.transforms.comparison.Eps;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.Set;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.CopyOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.bool.Not;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.compat.Callers;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;
import rs.nd4j.ffi.Table;

/**
 * Finds the kernel for an op object. A few classes of nd4j-api report the name, table or number of another op, which
 * nd4j-native then runs; every such class is put right here.
 */
public final class Kernels {
    private Kernels() {}

    public static NativeOp copy() {
        return Registry.named(Table.TRANSFORM_ANY, "assign");
    }

    /** The kernel that runs an op of a graph, or null for one that SameDiff runs itself. */
    public static NativeOp of(DifferentialFunction op) {
        if (op instanceof CustomOp) {
            boolean hasKernel = op instanceof KernelOp || Registry.findNamed(op.opName()) != null;
            return hasKernel && op.opType() == Op.Type.CUSTOM ? named((CustomOp) op) : null;
        } else if (op instanceof ScalarOp) {
            return numbered((Op) op, ((ScalarOp) op).getOpType());
        } else if (op instanceof TransformOp) {
            TransformOp transform = (TransformOp) op;
            return op.args().length == 2 && isPairwise(transform) ? pairwise(transform) : unary(transform);
        } else if (op instanceof ReduceOp) {
            return numbered((Op) op, ((ReduceOp) op).getOpType());
        }
        return numbered((Op) op, op.opType());
    }

    public static NativeOp named(CustomOp op) {
        if (op instanceof KernelOp) {
            return ((KernelOp) op).kernel();
        }
        String name = op instanceof TensorArrayConcat ? "tensorarrayconcatv3" : op.opName();
        return "batchnorm_bp".equals(name) && isBatchNormHelper()
                ? Registry.internal("training_batchnorm_bp")
                : Registry.named(name);
    }

    /** DL4J's oneDNN helper counts on nd4j-native's {@code batchnorm_bp}, whose statistics are the batch's. */
    private static boolean isBatchNormHelper() {
        return Callers.include("org.deeplearning4j.nn.layers.mkldnn.MKLDNNBatchNormHelper", "backpropGradient");
    }

    public static NativeOp numbered(Op op, Op.Type type) {
        return numbered(op, table(op, type));
    }

    public static NativeOp unary(TransformOp op) {
        return op instanceof CopyOp || op instanceof Set ? copy() : numbered(op, op.getOpType());
    }

    /** Whether a transform uses the second input that it was given; most boolean transforms ignore it. */
    public static boolean isPairwise(TransformOp op) {
        return op.getOpType() != Op.Type.TRANSFORM_BOOL || op instanceof Eps && !isLineSearch() || op instanceof Not;
    }

    /**
     * DL4J's line search gives up unless all of its parameters are within epsilon of their next values, which is the
     * opposite of what it means. It works only because nd4j-native runs the unary op with the number of {@code Eps},
     * which tells whether they are finite.
     */
    private static boolean isLineSearch() {
        return Callers.include("org.deeplearning4j.optimize.solvers.BackTrackLineSearch", "optimize");
    }

    public static NativeOp pairwise(TransformOp op) {
        Op.Type type = op.getOpType();
        boolean compares = type == Op.Type.PAIRWISE_BOOL || type == Op.Type.TRANSFORM_BOOL;
        return numbered(op, compares ? Table.PAIRWISE_BOOL : Table.PAIRWISE);
    }

    private static NativeOp numbered(Op op, Table table) {
        int number = op.opNum();
        NativeOp kernel = Registry.findNumbered(table, number);
        if (kernel == null) {
            throw new ND4JIllegalStateException(
                    "nd4j-rust has no op [" + op.opName() + "], number " + number + " of the table " + table);
        }
        return kernel;
    }

    private static Table table(Op op, Op.Type type) {
        switch (type) {
            case SCALAR:
                return Table.SCALAR;
            case SCALAR_BOOL:
                return Table.SCALAR_BOOL;
            case TRANSFORM_SAME:
                return Table.TRANSFORM_SAME;
            case TRANSFORM_STRICT:
                return Table.TRANSFORM_STRICT;
            case TRANSFORM_FLOAT:
                return Table.TRANSFORM_FLOAT;
            case TRANSFORM_BOOL:
                return Table.TRANSFORM_BOOL;
            case TRANSFORM_ANY:
                return Table.TRANSFORM_ANY;
            case PAIRWISE_BOOL:
                return Table.PAIRWISE_BOOL;
            case BROADCAST:
                return Table.BROADCAST;
            case BROADCAST_BOOL:
                return Table.BROADCAST_BOOL;
            case REDUCE_SAME:
                return Table.REDUCE_SAME;
            case REDUCE_FLOAT:
                return Table.REDUCE_FLOAT;
            case REDUCE_BOOL:
                return Table.REDUCE_BOOL;
            case REDUCE_LONG:
                return Table.REDUCE_LONG;
            case REDUCE3:
                return Table.REDUCE3;
            case INDEXREDUCE:
                return Table.INDEX_REDUCE;
            case VARIANCE:
            case SUMMARYSTATS:
                return Table.SUMMARY_STATS;
            case RANDOM:
                return Table.RANDOM;
            default:
                throw new UnsupportedOperationException(
                        "Op [" + op.opName() + "] has the type " + type + ", which no CPU backend runs");
        }
    }
}
