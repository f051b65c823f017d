package rs.nd4j.mend;

import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.ops.custom.Invoke;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.BaseCompatOp;
import org.nd4j.linalg.api.ops.impl.shape.OnesLike;
import org.nd4j.linalg.api.ops.impl.shape.Slice;
import org.nd4j.linalg.api.ops.impl.shape.ZerosLike;

/**
 * The loop of {@code SDVariable.get(indices)}, which appends a row for each index. It starts from the array's first row
 * and at the second index, whatever the first one is.
 */
final class RowPicking {
    private static final int COUNTER = 0;
    private static final int ROWS = 3;

    /** The inputs to follow from the slice that gives the first row, through its size, to the count of its rows. */
    private static final int[] TO_ROW_COUNT = {2, 1, 1, 0};

    private RowPicking() {}

    static void startFromNoRows(Invoke body) {
        if (!"slices".equals(body.getFunctionName()) || body.args().length <= ROWS) {
            return;
        }
        DifferentialFunction op = producer(beforeLoop(body.arg(ROWS)));
        if (!(op instanceof Slice)) {
            return;
        }
        for (int input : TO_ROW_COUNT) {
            op = op != null && input < op.args().length ? producer(op.arg(input)) : null;
        }
        if (op instanceof OnesLike) {
            OpMends.replace(op, new ZerosLike());
            beforeLoop(body.arg(COUNTER)).getArr().assign(0);
        }
    }

    private static SDVariable beforeLoop(SDVariable inLoop) {
        SDVariable variable = inLoop;
        while (producer(variable) instanceof BaseCompatOp) {
            variable = producer(variable).arg(0);
        }
        return variable;
    }

    /** Null for a variable that no op computes. */
    private static DifferentialFunction producer(SDVariable variable) {
        return variable.getSameDiff().getVariableOutputOp(variable.name());
    }
}
