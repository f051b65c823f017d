package rs.nd4j.exec;

import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayConcat;
import org.nd4j.linalg.api.ops.impl.transforms.comparison.Eps;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.Set;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.CopyOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.bool.Not;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;
import rs.nd4j.ffi.Table;

/**
 * Finds the kernel for an op object. A few classes of nd4j-api report the name, table or number of another op, which
 * nd4j-native then runs; every such class is put right here.
 */
final class Kernels {
    private Kernels() {}

    static NativeOp copy() {
        return Registry.numbered(Table.TRANSFORM_ANY, 0);
    }

    static NativeOp named(CustomOp op) {
        return Registry.named(op instanceof TensorArrayConcat ? "tensorarrayconcatv3" : op.opName());
    }

    static NativeOp numbered(Op op, Op.Type type) {
        return numbered(op, table(op, type));
    }

    static NativeOp unary(TransformOp op) {
        return op instanceof CopyOp || op instanceof Set ? copy() : numbered(op, op.getOpType());
    }

    /** Whether a transform uses the second input that it was given; most boolean transforms ignore it. */
    static boolean isPairwise(TransformOp op) {
        return op.getOpType() != Op.Type.TRANSFORM_BOOL || op instanceof Eps || op instanceof Not;
    }

    static NativeOp pairwise(TransformOp op) {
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
