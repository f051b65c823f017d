package rs.nd4j.exec;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BroadcastOp;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Call;
import rs.nd4j.mend.Kernels;

/** Runs the numbered ops whose result has the shape of x. */
final class ElementwiseOps {
    private ElementwiseOps() {}

    static INDArray scalar(ScalarOp op, Operands operands) {
        INDArray x = operands.x();
        INDArray z = operands.z();
        if (z == null) {
            z = op.getOpType() == Op.Type.SCALAR_BOOL
                    ? operands.allocateZLikeX(DataType.BOOL, Nd4j.order())
                    : operands.allocateZLikeX(x.dataType(), x.ordering());
        }
        boolean perSubArray = op.dimensions() != null && operands.y() != null;
        INDArray scalars = perSubArray ? operands.y() : operands.required(op.scalar(), "scalar");
        Axes axes = Axes.of(x.rank(), perSubArray ? Axes.read(op.dimensions()) : null);
        Call call = operands.call(Kernels.numbered(op, op.getOpType()));
        axes.addTo(call).input(x).input(scalars).output(z).run();
        return z;
    }

    static INDArray transform(TransformOp op, Operands operands) {
        OpContext context = operands.context();
        INDArray x = operands.x();
        INDArray y = operands.y();
        INDArray z = operands.z();
        if (z == null) {
            z = operands.allocateZLikeX(context == null ? op.resultType() : op.resultType(context), Nd4j.order());
        }
        op.validateDataTypes(context, false);
        if (y == null || !Kernels.isPairwise(op)) {
            operands.call(Kernels.unary(op)).input(x).output(z).run();
            return z;
        }
        if (x.dataType() != y.dataType() && y.dataType() != DataType.BOOL) {
            throw new IllegalArgumentException("Op [" + op.opName() + "] needs x and y of the same data type, but got "
                    + x.dataType() + " and " + y.dataType());
        }
        operands.call(Kernels.pairwise(op)).input(x).input(y).output(z).run();
        return z;
    }

    static INDArray broadcast(BroadcastOp op, Operands operands) {
        INDArray x = operands.x();
        INDArray y = operands.required(operands.y(), "y");
        INDArray z = operands.z();
        if (z == null) {
            boolean compares = op.getOpType() == Op.Type.BROADCAST_BOOL;
            z = operands.allocateZLikeX(compares ? DataType.BOOL : x.dataType(), x.ordering());
        }
        // The op can validate only its own arrays.
        if (operands.context() == null) {
            op.validateDataTypes(false);
        }
        Axes axes = Axes.of(x.rank(), op.dimensions() == null ? op.getDimension() : Axes.read(op.dimensions()));
        Call call = operands.call(Kernels.numbered(op, op.getOpType()));
        axes.addEachTo(call).input(x).input(y).output(z).run();
        return z;
    }
}
