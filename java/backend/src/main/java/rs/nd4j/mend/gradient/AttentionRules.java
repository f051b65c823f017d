package rs.nd4j.mend.gradient;

import java.util.List;

/** Dot-product attention. Its twins cover the result; what comes back to the weights is added here. */
final class AttentionRules {
    private AttentionRules() {}

    static void addTo(Rules rules) {
        rules.add("dot_product_attention", op -> {
            List<Value> gradients = throughResult(op, 3);
            if (op.hasGradient(1)) {
                List<Value> more = throughWeights(op, op.input(0), op.input(1));
                for (int input = 0; input < 2; input++) {
                    add(gradients, input, more.get(input));
                }
            }
            return gradients;
        });
        rules.add("multi_head_dot_product_attention", op -> {
            List<Value> gradients = throughResult(op, 7);
            if (op.hasGradient(1)) {
                List<Value> more = throughWeights(op, projected(op, 0), projected(op, 1));
                for (int input = 0; input < 2; input++) {
                    List<Value> factors = List.of(op.input(input + 3), op.input(input));
                    List<Value> forFactors = projection("tensormmul_bp", factors)
                            .inputs(permuted(more.get(input), 1, 2, 0, 3))
                            .resultsLike(factors);
                    add(gradients, input + 3, forFactors.get(0));
                    add(gradients, input, forFactors.get(1));
                }
            }
            return gradients;
        });
    }

    /** A mask may follow the arrays. */
    private static List<Value> throughResult(Node op, int arrays) {
        List<Value> inputs = op.inputs().subList(0, arrays);
        Step twin = op.call(op.kernel().name() + "_bp").inputs(inputs).inputs(op.gradient());
        return Rules.thenZeros(op, twin.inputs(op.inputsFrom(arrays)).resultsLike(inputs));
    }

    /** The gradients for the queries and the keys. The weights are {@code [..., keys, queries]}. */
    private static List<Value> throughWeights(Node op, Value queries, Value keys) {
        Value weights = op.output(1);
        Value weighted = weights.times(op.gradient(1));
        Value totals =
                Step.of("reduce_sum", weighted).integers(-2).booleans(true).result();
        Value forScores = weighted.minus(weights.times(totals));
        if (op.integer(0, 0) != 0) {
            forScores = forScores.over(
                    Step.of("size_at", queries).integers(-2).result().sqrt());
        }
        return List.of(
                keys.matmul(forScores),
                Step.of("matmul", queries, forScores).integers(0, 1).result());
    }

    /** The queries or the keys as each head sees them: {@code [batch, heads, projected, steps]}. */
    private static Value projected(Node op, int input) {
        Value product = projection("tensormmul", List.of(op.input(input + 3), op.input(input)))
                .result();
        return permuted(product, 2, 0, 1, 3);
    }

    /** Of {@code [heads, projected, features]} and {@code [batch, features, steps]}, over the features. */
    private static Step projection(String kernel, List<Value> factors) {
        return Step.of(kernel).inputs(factors).integers(1, 2, 1, 1);
    }

    private static Value permuted(Value value, long... order) {
        return Step.of("permute", value).integers(order).result();
    }

    private static void add(List<Value> gradients, int input, Value more) {
        gradients.set(input, gradients.get(input).plus(more));
    }
}
