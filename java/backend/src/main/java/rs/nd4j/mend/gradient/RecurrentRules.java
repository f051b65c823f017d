package rs.nd4j.mend.gradient;

import java.util.ArrayList;
import java.util.List;

/** Recurrent layers and cells. nd4j-api cannot put the other ops of that family into a graph. */
final class RecurrentRules {
    private RecurrentRules() {}

    static void addTo(Rules rules) {
        rules.add("gru gruCell lstmLayer lstmBlockCell", op -> twin(op).resultsLike(op.inputs()));
        rules.add("lstmBlock", op -> {
            List<Value> gradients = new ArrayList<>(twin(op).resultsLike(op.inputsFrom(1)));
            // The first input is the length of the longest sequence.
            gradients.add(0, null);
            return gradients;
        });
    }

    /** Each of these twins takes the op's inputs, and then a gradient for every output. */
    private static Step twin(Node op) {
        return op.call(op.kernel().name() + "_bp").inputs(op.inputs()).inputs(op.gradients());
    }
}
