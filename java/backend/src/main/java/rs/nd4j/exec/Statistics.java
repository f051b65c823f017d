package rs.nd4j.exec;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.INDArrayStatistics;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.impl.reduce.floating.Mean;
import org.nd4j.linalg.api.ops.impl.reduce.longer.MatchCondition;
import org.nd4j.linalg.api.ops.impl.reduce.same.Max;
import org.nd4j.linalg.api.ops.impl.reduce.same.Min;
import org.nd4j.linalg.api.ops.impl.summarystats.StandardDeviation;
import org.nd4j.linalg.indexing.conditions.Condition;
import org.nd4j.linalg.indexing.conditions.Conditions;
import rs.nd4j.array.RustArray;
import rs.nd4j.call.Call;
import rs.nd4j.mend.Kernels;

/** The profiler's summary of an array. It is made after each op, so it must not go through the executioner itself. */
final class Statistics {
    /** What nd4j-native still counts as zero. */
    private static final double NEARLY_ZERO = 1e-5;

    private Statistics() {}

    static INDArrayStatistics of(INDArray array) {
        if (array.isEmpty() || array.isS()) {
            return INDArrayStatistics.builder().build();
        }
        INDArray values = RustArray.uninitialized(DataType.DOUBLE, array.shape(), array.ordering());
        Call.to(Kernels.copy()).input(array).output(values).run();
        return INDArrayStatistics.builder()
                .minValue(reduce(new Min(values)).getDouble(0))
                .maxValue(reduce(new Max(values)).getDouble(0))
                .meanValue(reduce(new Mean(values)).getDouble(0))
                .stdDevValue(reduce(new StandardDeviation(values, false)).getDouble(0))
                .countZero(count(values, Conditions.absLessThanOrEqual(NEARLY_ZERO)))
                .countPositive(count(values, Conditions.greaterThan(0)))
                .countNegative(count(values, Conditions.lessThan(0)))
                .countInf(count(values, Conditions.isInfinite()))
                .countNaN(count(values, Conditions.isNan()))
                .build();
    }

    private static long count(INDArray values, Condition condition) {
        return reduce(new MatchCondition(values, condition)).getLong(0);
    }

    private static INDArray reduce(ReduceOp op) {
        return Reductions.reduce(op, new Operands(op, null));
    }
}
