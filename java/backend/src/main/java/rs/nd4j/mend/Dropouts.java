package rs.nd4j.mend;

import java.util.List;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.random.BaseRandomOp;
import org.nd4j.linalg.api.ops.random.impl.DropOutInverted;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.api.shape.Shape;
import rs.nd4j.compat.Fields;

/** Gives the result of a graph's dropout the type and the shape of its input. */
final class Dropouts {
    private Dropouts() {}

    /** Every random op is declared to give FLOAT. */
    static void keepType(DifferentialFunction op) {
        if (op.getSameDiff() != null) {
            op.outputVariable().setDataType(op.arg().dataType());
        }
    }

    /** The op gives the default type, in the shape that its input had when it was added. Most inputs have none yet. */
    static void followInput(DropOutInverted op) {
        if (op.getSameDiff() == null) {
            return;
        }
        keepType(op);
        long[] shape = (long[]) Fields.read(op, BaseRandomOp.class, "shape");
        if (shape == null
                || Shape.isPlaceholderShape(shape)
                || Fields.read(op, BaseRandomOp.class, "dataType") != op.arg().dataType()) {
            op.getSameDiff().getOps().get(op.getOwnName()).setOp(new Following(op));
        }
    }

    private static final class Following extends DropOutInverted {
        Following(DropOutInverted op) {
            sameDiff = op.getSameDiff();
            ownName = op.getOwnName();
            extraArgs = op.getExtraArgs();
        }

        @Override
        public List<LongShapeDescriptor> calculateOutputShape(OpContext context) {
            return List.of(context.getInputArray(0).shapeDescriptor());
        }
    }
}
