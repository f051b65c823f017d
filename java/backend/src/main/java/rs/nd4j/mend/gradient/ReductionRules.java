package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;
import java.util.function.BiFunction;
import org.nd4j.linalg.api.ops.BaseReduceOp;

/** Reductions of one array, and the scans and scalings that go with them. */
final class ReductionRules {
    private ReductionRules() {}

    static void addTo(Rules rules) {
        addFused(rules, "ReduceSame.reduce_sum", "reduce_sum_bp");
        addFused(rules, "ReduceSame.reduce_max", "reduce_max_bp");
        addFused(rules, "ReduceSame.reduce_min", "reduce_min_bp");
        addFused(rules, "ReduceSame.reduce_prod", "reduce_prod_bp");
        addFused(rules, "ReduceFloat.reduce_mean", "reduce_mean_bp");
        addFused(rules, "ReduceFloat.reduce_norm1 ReduceSame.asum", "reduce_norm1_bp");
        addFused(rules, "ReduceFloat.reduce_norm2", "reduce_norm2_bp");
        addFused(rules, "ReduceFloat.reduce_normmax ReduceSame.amax", "reduce_norm_max_bp");
        addFused(rules, "ReduceFloat.reduce_sqnorm", "reduce_sqnorm_bp");
        addFused(rules, "SummaryStats.var", "reduce_variance_bp");
        addFused(rules, "SummaryStats.std", "reduce_stdev_bp");
        add(rules, "ReduceSame.amin", (op, along) -> ofMagnitudes("reduce_min_bp", op, along));
        add(rules, "ReduceFloat.amean", (op, along) -> ofMagnitudes("reduce_mean_bp", op, along));
        add(rules, "ReduceFloat.entropy", (op, along) -> entropy(op, along, op.gradient()));
        add(
                rules,
                "ReduceFloat.logentropy",
                (op, along) -> entropy(op, along, op.gradient().over(op.y().exp())));
        add(
                rules,
                "ReduceFloat.shannonentropy",
                (op, along) -> entropy(op, along, op.gradient().times(1 / Math.log(2))));
        add(
                rules,
                "reduce_logsumexp",
                (op, along) -> along.spread(op.gradient())
                        .times(op.x().minus(along.spread(op.y())).exp()));
        rules.addFlat("zero_fraction");
        addMoments(rules);
        addScans(rules);
        addClipping(rules);
    }

    private static void add(Rules rules, String kernels, BiFunction<Node, Along, Value> gradient) {
        rules.addForFirst(kernels, op -> {
            // An imported graph may reduce over no axes, which copies.
            boolean copies = op.function() instanceof BaseReduceOp && ((BaseReduceOp) op.function()).isEmptyReduce();
            return copies ? op.gradient() : gradient.apply(op, new Along(op));
        });
    }

    private static void addFused(Rules rules, String kernels, String twin) {
        add(rules, kernels, (op, along) -> along.apply(twin, op.x(), op.gradient()));
    }

    private static Value ofMagnitudes(String twin, Node op, Along along) {
        return along.apply(twin, op.x().abs(), op.gradient()).times(op.x().sign());
    }

    private static Value entropy(Node op, Along along, Value gradient) {
        return along.spread(gradient).times(op.x().log().subtractedFrom(-1));
    }

    private static void addMoments(Rules rules) {
        add(
                rules,
                "moments",
                (op, along) -> along.apply("reduce_mean_bp", op.x(), op.gradient(0))
                        .plus(along.call("reduce_variance_bp", op.x(), op.gradient(1))
                                .booleans(false, false)
                                .result()));
        add(
                rules,
                "sufficient_statistics",
                (op, along) ->
                        along.spread(op.gradient(1)).plus(along.apply("reduce_sqnorm_bp", op.x(), op.gradient(2))));
        rules.add("normalize_moments", ReductionRules::normalizeMoments);
    }

    private static List<Value> normalizeMoments(Node op) {
        Value count = op.input(0).reshaped(-1).totalLike(op.graph.real(0));
        Value mean = op.input(1).over(count);
        Value forSums =
                op.gradient(0).minus(op.gradient(1).times(mean).times(2)).over(count);
        Value forSquares = op.gradient(1).over(count).shapedLike(op.input(2));
        Value scaled = forSums.times(mean)
                .totalLike(op.input(0))
                .plus(forSquares.times(op.input(2)).over(count).totalLike(op.input(0)));
        return each(scaled.negated(), forSums, forSquares);
    }

    private static void addScans(Rules rules) {
        // With the axes as an input, the twins give a second result for those.
        rules.add(
                "cumsum cumprod",
                op -> Rules.thenZeros(
                        op, Rules.twin(op.kernel().name() + "_bp", op).subList(0, 1)));
    }

    private static void addClipping(Rules rules) {
        rules.add(
                "clipbynorm clipbyavgnorm",
                op -> each(op.call(op.kernel().name() + "_bp", op.x(), op.gradient())
                        .inputs(op.inputsFrom(1))
                        .result()));
    }
}
