package rs.nd4j.mend.gradient;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Dense layers and normalisations. */
final class LayerRules {
    /** That of the kernel {@code fused_batch_norm}. */
    private static final double LEAST_EPSILON = 1.001e-5;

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
            double cutoff = op.real(0, 0);
            Value beforeRelu =
                    Step.of("relu_bp", op.y(), op.gradient()).floats(cutoff).result();
            return Step.of("xw_plus_b_bp")
                    .inputs(op.inputs())
                    .inputs(beforeRelu)
                    .resultsLike(op.inputs());
        });
        rules.add("fused_batch_norm", LayerRules::fusedBatchNorm);
    }

    private static List<Value> fusedBatchNorm(Node op) {
        op.require(!op.hasGradient(1) && !op.hasGradient(2), "through its statistics");
        boolean channelsFirst = op.integer(0, 0) != 0;
        boolean training = op.integer(1, 0) != 0;
        long[] otherAxes = channelsFirst ? new long[] {0, 2, 3} : new long[] {0, 1, 2};
        List<Value> statistics = training
                ? Step.of("moments", op.x()).integers(otherAxes).resultsLike(List.of(op.x(), op.x()))
                : op.inputs().subList(3, 5);
        List<Value> arrays = List.of(op.x(), statistics.get(0), statistics.get(1), op.input(1), op.input(2));
        List<Value> gradients = Step.of(training ? "Internal.training_batchnorm_bp" : "batchnorm_bp")
                .inputs(arrays)
                .inputs(op.gradient())
                .integers(1, 1, channelsFirst ? 1 : 3)
                .floats(Math.max(op.real(0, 1e-3), LEAST_EPSILON))
                .resultsLike(arrays);
        IntStream order = training ? IntStream.of(0, 3, 4) : IntStream.of(0, 3, 4, 1, 2);
        return Rules.thenZeros(op, order.mapToObj(gradients::get).collect(Collectors.toList()));
    }
}
