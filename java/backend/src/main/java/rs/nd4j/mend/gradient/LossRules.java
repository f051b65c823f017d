package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;
import java.util.stream.Collectors;

/** Losses. Their twins are named {@code NAME_grad}, and give the gradient of the sum unless they are passed one. */
final class LossRules {
    private LossRules() {}

    static void addTo(Rules rules) {
        rules.add(
                "absolute_difference_loss cosine_distance_loss hinge_loss huber_loss log_loss log_poisson_loss"
                        + " mean_pairwssqerr_loss mean_sqerr_loss sigm_cross_entropy_loss softmax_cross_entropy_loss",
                op -> Rules.twin(op.kernel().name() + "_grad", op));
        rules.addForFirst("l2_loss", op -> op.x().times(op.gradient()));
        rules.add("softmax_cross_entropy_loss_with_logits", op -> {
            Value gradient = op.gradient().withUnitAxis(op.integer(0, -1));
            return ofSum(op, op.inputs()).stream()
                    .map(each -> each.times(gradient))
                    .collect(Collectors.toList());
        });
        rules.add(
                "sparse_softmax_cross_entropy_loss_with_logits",
                op -> each(
                        null,
                        ofSum(op, op.inputsFrom(1)).get(0).times(op.gradient().withUnitAxis(-1))));
        rules.add(
                "ctc_loss",
                op -> each(
                        null,
                        ofSum(op, List.of(op.input(1)))
                                .get(0)
                                .times(op.gradient().reshaped(-1, 1, 1)),
                        null,
                        null));
        rules.add("weighted_cross_entropy_with_logits", LossRules::weightedCrossEntropy);
    }

    private static List<Value> ofSum(Node op, List<Value> differentiated) {
        return op.call(op.kernel().name() + "_grad").inputs(op.inputs()).resultsLike(differentiated);
    }

    /** The loss is {@code (1 - targets) softplus(logits) + weights targets softplus(-logits)}. */
    private static List<Value> weightedCrossEntropy(Node op) {
        Value targets = op.input(0);
        Value logits = op.input(1);
        Value weights = op.input(2).reshaped(-1);
        Value ifPositive = logits.negated().apply("softplus");
        Value forTargets = ifPositive.times(weights).minus(logits.apply("softplus"));
        Value forLogits = logits.apply("sigmoid")
                .times(targets.subtractedFrom(1))
                .minus(logits.negated().apply("sigmoid").times(targets).times(weights));
        Value gradient = op.gradient();
        return each(
                gradient.times(forTargets).shapedLike(targets),
                gradient.times(forLogits).shapedLike(logits),
                gradient.times(targets).times(ifPositive).summedLike(weights).shapedLike(op.input(2)));
    }
}
