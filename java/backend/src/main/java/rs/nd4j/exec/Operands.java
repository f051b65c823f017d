package rs.nd4j.exec;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.array.RustArray;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.NativeOp;

/** The arrays of one run of a numbered op: the context's if there is one, or else the op's own. */
final class Operands {
    private final Op op;
    private final OpContext context;

    Operands(Op op, OpContext context) {
        this.op = op;
        this.context = context;
    }

    Op op() {
        return op;
    }

    /** May be null. */
    OpContext context() {
        return context;
    }

    INDArray optionalX() {
        return context == null ? op.x() : context.getInputArray(0);
    }

    INDArray x() {
        return required(optionalX(), "x");
    }

    /** May be null. */
    INDArray y() {
        return context == null ? op.y() : context.getInputArray(1);
    }

    /** May be null. */
    INDArray z() {
        return context == null ? op.z() : context.getOutputArray(0);
    }

    INDArray required(INDArray operand, String name) {
        if (operand == null) {
            throw new NullPointerException("Op [" + op.opName() + "] needs the array " + name + ", but it is null");
        }
        return operand;
    }

    INDArray setZ(INDArray z) {
        if (context == null) {
            op.setZ(z);
        } else {
            context.setOutputArray(0, z);
        }
        return z;
    }

    INDArray allocateZ(DataType type, long[] shape) {
        return setZ(RustArray.uninitialized(type, shape, Nd4j.order()));
    }

    INDArray allocateZLikeX(DataType type, char order) {
        INDArray x = x();
        boolean shapeless = x.isEmpty() && x.rank() == 0;
        return setZ(shapeless ? Nd4j.empty(type) : RustArray.uninitialized(type, x.shape(), order));
    }

    /** Starts a call with the op's extra arguments. Like nd4j-api, it reads anything but a number as 0. */
    Call call(NativeOp kernel) {
        Call call = Call.to(kernel);
        Object[] extras = op.extraArgs();
        if (extras != null) {
            for (Object extra : extras) {
                call.floatArg(extra instanceof Number ? ((Number) extra).doubleValue() : 0);
            }
        }
        return call;
    }
}
