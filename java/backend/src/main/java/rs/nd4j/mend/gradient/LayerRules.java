package rs.nd4j.mend.gradient;

import java.util.List;

/** Dense layers, normalisations and attention. */
final class LayerRules {
    private LayerRules() {}

    static void addTo(Rules rules) {
        rules.addTwin("biasadd xw_plus_b softmax log_softmax layer_norm batchnorm lrn");
        rules.addForFirst(
                "standardize",
                op -> op.call("standardize_bp")
                        .inputs(op.inputs())
                        .inputs(op.gradient())
                        .result());
        rules.add("relu_layer", op -> {
            double cutoff = op.floats().length > 0 ? op.floats()[0] : 0;
            Value beforeRelu =
                    Step.of("relu_bp", op.y(), op.gradient()).floats(cutoff).result();
            return Step.of("xw_plus_b_bp")
                    .inputs(op.inputs())
                    .inputs(beforeRelu)
                    .resultsLike(op.inputs());
        });
        rules.add("dot_product_attention", op -> attention(op, 3));
        rules.add("multi_head_dot_product_attention", op -> attention(op, 7));
    }

    /** A mask may follow the arrays. */
    private static List<Value> attention(Node op, int arrays) {
        op.require(!op.hasGradient(1), "through its attention weights");
        List<Value> inputs = op.inputs().subList(0, arrays);
        Step twin = op.call(op.kernel().name() + "_bp").inputs(inputs).inputs(op.gradient());
        return Rules.thenZeros(op, twin.inputs(op.inputsFrom(arrays)).resultsLike(inputs));
    }
}
