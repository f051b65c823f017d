package rs.nd4j.exec;

import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.call.Call;
import rs.nd4j.mend.Kernels;

/** Runs the numbered ops that remove axes. For these, z being x means that no output was given. */
final class Reductions {
    private Reductions() {}

    static INDArray reduce(ReduceOp op, Operands operands) {
        OpContext context = operands.context();
        INDArray x = operands.x();
        op.validateDataTypes(context);
        if (op instanceof BaseReduceOp && ((BaseReduceOp) op).isEmptyReduce()) {
            return reduceNoAxes(op, operands);
        }
        Op.Type type = op.getOpType();
        INDArray y = type == Op.Type.REDUCE3 ? operands.required(operands.y(), "y") : null;
        int[] requested = Axes.read(op.dimensions());
        Axes axes = Axes.of(x.rank(), requested);
        boolean allPairs = y != null && op instanceof BaseReduceOp && ((BaseReduceOp) op).isComplexAccumulation();
        long[] shape = allPairs
                ? new long[] {subArrayCount(x, requested), subArrayCount(y, requested)}
                : axes.reducedShape(x.shape(), op.isKeepDims());

        INDArray z = operands.z();
        if (z == null || z == x) {
            z = operands.allocateZ(context == null ? op.resultType() : op.resultType(context), shape);
        } else if (z.length() != Shape.lengthOf(shape)) {
            throw new ND4JIllegalStateException(wrongOutput(op, shape, z));
        }

        Call call = axes.addTo(operands.call(Kernels.numbered(op, type)));
        call.input(x).output(z).boolArg(op.isKeepDims());
        if (y != null) {
            call.input(y).boolArg(allPairs);
        } else if (op instanceof Variance) {
            call.boolArg(((Variance) op).isBiasCorrected());
        }
        call.run();
        return z;
    }

    /** An imported graph may reduce over an empty list of axes, which TensorFlow defines as a copy. */
    private static INDArray reduceNoAxes(ReduceOp op, Operands operands) {
        INDArray x = operands.x();
        INDArray z = operands.z();
        if (z == null) {
            return operands.setZ(x.dup());
        }
        if (!x.isScalar() && !z.isScalar() && !x.equalShapes(z)) {
            throw new IllegalStateException(wrongOutput(op, x.shape(), z));
        }
        return z.assign(x);
    }

    static INDArray findIndex(IndexAccumulation op, Operands operands) {
        INDArray x = operands.x();
        Axes axes = Axes.of(x.rank(), Axes.read(op.dimensions()));
        long[] shape = axes.reducedShape(x.shape(), op.isKeepDims());
        if (x.isEmpty() && Shape.lengthOf(shape) > 0) {
            throw new IllegalArgumentException("Op [" + op.opName()
                    + "] cannot find an index along an axis of size 0, in shape " + Arrays.toString(x.shape()));
        }
        INDArray z = operands.z();
        if (z == null || z == x) {
            z = operands.allocateZ(DataType.INT64, shape);
        } else if (!Arrays.equals(shape, z.shape())) {
            throw new IllegalStateException(wrongOutput(op, shape, z));
        }
        op.validateDataTypes();
        Call call = axes.addTo(operands.call(Kernels.numbered(op, Op.Type.INDEXREDUCE)));
        call.input(x).output(z).boolArg(op.isKeepDims()).run();
        return z;
    }

    private static long subArrayCount(INDArray array, int[] axes) {
        return Axes.of(array.rank(), axes).subArrayCount(array.shape());
    }

    private static String wrongOutput(Op op, long[] expected, INDArray z) {
        return "Op [" + op.opName() + "] needs an output of shape " + Arrays.toString(expected) + ", but got "
                + Arrays.toString(z.shape());
    }
}
