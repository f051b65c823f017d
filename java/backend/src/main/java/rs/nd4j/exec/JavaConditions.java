package rs.nd4j.exec;

import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.impl.indexaccum.FirstIndex;
import org.nd4j.linalg.api.ops.impl.indexaccum.LastIndex;
import org.nd4j.linalg.api.ops.impl.reduce.longer.MatchCondition;
import org.nd4j.linalg.api.ops.impl.transforms.bool.MatchConditionTransform;
import org.nd4j.linalg.api.ops.impl.transforms.comparison.CompareAndReplace;
import org.nd4j.linalg.api.ops.impl.transforms.comparison.CompareAndSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.conditions.Condition;
import org.nd4j.linalg.indexing.conditions.Conditions;
import rs.nd4j.array.Masks;
import rs.nd4j.compat.Fields;

/** Runs the numbered ops whose condition no kernel can test, as far as nd4j-api has kept that condition. */
final class JavaConditions {
    /** The mode of such a condition, which is the last of the op's extra arguments. */
    private static final double JAVA_MODE = -1;

    /** Where {@link CompareAndSet} has its replacement, among its extra arguments. */
    private static final int REPLACEMENT = 1;

    private JavaConditions() {}

    static boolean concern(Op op) {
        Object[] extras = op.extraArgs();
        Object last = extras == null || extras.length == 0 ? null : extras[extras.length - 1];
        return last instanceof Number && ((Number) last).doubleValue() == JAVA_MODE && kindOf(op) != null;
    }

    static INDArray run(Operands operands) {
        Op op = operands.op();
        Condition condition = conditionOf(op);
        INDArray x = operands.x();
        if (op instanceof IndexAccumulation) {
            return findIndex((IndexAccumulation) op, operands, Masks.of(x, condition));
        }
        boolean masks = op instanceof MatchConditionTransform;
        INDArray z = operands.z();
        if (z == null) {
            z = operands.allocateZLikeX(masks ? DataType.BOOL : x.dataType(), Nd4j.order());
        }
        if (masks) {
            return z.assign(Masks.of(x, condition));
        }
        INDArray replacement = op instanceof CompareAndSet
                ? Nd4j.scalar(x.dataType(), (Number) op.extraArgs()[REPLACEMENT])
                : operands.required(operands.y(), "y");
        return Masks.replace(x, Masks.of(x, condition), replacement, z);
    }

    /** Looks for a set element of the mask instead. */
    private static INDArray findIndex(IndexAccumulation op, Operands operands, INDArray mask) {
        INDArray marks = mask.castTo(DataType.FLOAT);
        int[] axes = Axes.read(op.dimensions());
        IndexAccumulation search = op instanceof FirstIndex
                ? new FirstIndex(marks, Conditions.greaterThan(0), op.isKeepDims(), axes)
                : new LastIndex(marks, Conditions.greaterThan(0), op.isKeepDims(), axes);
        search.setZ(operands.z() == operands.x() ? null : operands.z());
        return operands.setZ(Reductions.findIndex(search, new Operands(search, null)));
    }

    private static Condition conditionOf(Op op) {
        Condition condition =
                op instanceof MatchCondition ? null : (Condition) Fields.read(op, kindOf(op), "condition");
        if (condition == null) {
            throw new UnsupportedOperationException("Op [" + op.opName() + "] needs one of the conditions of the class"
                    + " Conditions, but got one that exists only as Java code, such as And, Or or Not, and nd4j-api has"
                    + " not passed it on. INDArray's cond, scan, getWhere, putWhere, replaceWhere and assignIf take any"
                    + " condition.");
        }
        return condition;
    }

    /** Null for an op that takes no condition. */
    private static Class<?> kindOf(Op op) {
        for (Class<?> kind : List.of(
                MatchConditionTransform.class,
                MatchCondition.class,
                CompareAndSet.class,
                CompareAndReplace.class,
                FirstIndex.class,
                LastIndex.class)) {
            if (kind.isInstance(op)) {
                return kind;
            }
        }
        return null;
    }
}
