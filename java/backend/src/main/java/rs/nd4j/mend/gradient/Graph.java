package rs.nd4j.mend.gradient;

import java.util.HashMap;
import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The graph that rules add their ops to. */
final class Graph {
    final SameDiff sameDiff;
    private final Map<Number, Value> constants = new HashMap<>();

    Graph(SameDiff sameDiff) {
        this.sameDiff = sameDiff;
    }

    Value value(String name) {
        return new Value(this, sameDiff.getVariables().get(name).getVariable());
    }

    /** A DOUBLE scalar. */
    Value real(double number) {
        return constants.computeIfAbsent(number, absent -> constant(Nd4j.scalar(number)));
    }

    Value constant(INDArray values) {
        return new Value(this, sameDiff.constant(values));
    }

    /** An INT64 scalar. */
    Value integer(long number) {
        return constants.computeIfAbsent(number, absent -> constant(Nd4j.scalar(number)));
    }
}
