package rs.nd4j.mend.gradient;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;

/**
 * The gradient of any op that only moves, repeats or drops elements, and fills the rest with zeros. Running the op on
 * the elements' positions shows where each result came from. A kernel of its own is quicker, but most ops need none.
 */
final class Rearrangement {
    private Rearrangement() {}

    /** For an op whose first input alone holds elements. */
    static List<Value> ofFirst(Node op) {
        return of(op, input -> input == 0);
    }

    static List<Value> ofAll(Node op) {
        return of(op, input -> true);
    }

    static List<Value> of(Node op, IntPredicate holdsElements) {
        return IntStream.range(0, op.inputs().size())
                .mapToObj(input -> holdsElements.test(input) ? gradient(op, input, holdsElements) : null)
                .collect(Collectors.toList());
    }

    private static Value gradient(Node op, int input, IntPredicate holdsElements) {
        Value one = op.graph.integer(1);
        List<Value> traced = new ArrayList<>(op.inputs());
        for (int index = 0; index < traced.size(); index++) {
            if (index == input) {
                // From 1, as 0 stands for an element that came from elsewhere.
                traced.set(index, op.input(index).positions().plus(one));
            } else if (holdsElements.test(index)) {
                traced.set(index, Step.of("zeros_as", op.input(index)).result(DataType.INT64));
            }
        }
        List<Value> sources = op.again()
                .inputs(traced)
                .results(Collections.nCopies(op.outputs().size(), DataType.INT64));
        return IntStream.range(0, sources.size())
                .filter(op::hasGradient)
                .mapToObj(output ->
                        op.gradient(output).summedAt(sources.get(output).minus(one), op.input(input)))
                .reduce(Value::plus)
                .orElseThrow();
    }
}
