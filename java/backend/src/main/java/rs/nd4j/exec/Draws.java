package rs.nd4j.exec;

import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.RandomOp;
import org.nd4j.linalg.api.ops.random.BaseRandomOp;
import org.nd4j.linalg.api.rng.Random;
import rs.nd4j.call.Call;
import rs.nd4j.call.RandomState;
import rs.nd4j.mend.Kernels;

/** Runs the numbered ops that draw random numbers. */
final class Draws {
    private Draws() {}

    static INDArray draw(RandomOp op, Operands operands, Random random) {
        RandomState state = stateOf(random);
        INDArray x = operands.optionalX();
        INDArray y = operands.y();
        INDArray z = operands.z();
        if (z == null && x != null) {
            z = operands.allocateZLikeX(x.dataType(), x.ordering());
        }
        if (!operands.required(z, "z").isR()) {
            throw new IllegalArgumentException(
                    "Op [" + op.opName() + "] needs a floating point output, but got " + z.dataType());
        }
        Call call = operands.call(Kernels.numbered(op, Op.Type.RANDOM));
        // A distribution without an array of parameters names its output as both inputs.
        boolean placeholders = x == z && y == z && op instanceof BaseRandomOp && ((BaseRandomOp) op).isTripleArgRngOp();
        if (x != null && !placeholders) {
            call.input(x);
            if (y != null) {
                call.input(y);
            }
        }
        call.output(z).random(state).run();
        return z;
    }

    static RandomState stateOf(Random random) {
        if (!(random instanceof RandomState)) {
            throw new IllegalStateException("Ops draw numbers from Nd4j.getRandom(), or from a generator made by"
                    + " Nd4j.getRandomFactory(), but got " + random.getClass().getName());
        }
        return (RandomState) random;
    }
}
