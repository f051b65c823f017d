package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;
import java.util.function.BiFunction;
import org.nd4j.linalg.api.buffer.DataType;

/** Ops that pick or place elements by indices. */
final class IndexRules {
    private IndexRules() {}

    static void addTo(Rules rules) {
        addPicks(rules);
        addScatters(rules);
        addSegments(rules);
        rules.addForFirst("top_k", IndexRules::topK);
        rules.addForFirst("nth_element", op -> {
            Value chosen = op.x().equalTo(op.y().withUnitAxis(-1));
            Value ties = Step.of("reduce_sum", chosen).integers(-1).result();
            return chosen.times(op.gradient().over(ties).withUnitAxis(-1));
        });
        rules.add("onehot", IndexRules::oneHot);
        rules.addFlat("sequence_mask");
        rules.addForFirst("listdiff", op -> op.gradient().summedAt(op.output(1), op.x()));
        rules.add("confusion_matrix", IndexRules::confusionMatrix);
    }

    private static void addPicks(Rules rules) {
        rules.addForFirst(
                "slice",
                op -> op.call("slice_bp")
                        .inputs(op.inputs())
                        .inputs(op.gradient())
                        .result());
        rules.addForFirst(
                "strided_slice gather",
                op -> op.call(op.kernel().name() + "_bp", op.x(), op.gradient())
                        .inputs(op.inputsFrom(1))
                        .result());
        rules.addForFirst(
                "gather_nd",
                op -> Step.of("scatter_nd", op.input(1), op.gradient(), op.x().shape())
                        .result(op.x().type()));
        rules.add("embedding_lookup", op -> {
            int tables = op.inputs().size() - 1;
            return tables == 1
                    ? each(op.x().apply("gather_bp", op.gradient(), op.input(1)), null)
                    : Rearrangement.of(op, input -> input < tables);
        });
        rules.add("create_view", Rearrangement::ofFirst);
        rules.addForFirst(
                "dynamic_partition",
                op -> op.call("dynamic_partition_bp")
                        .inputs(op.inputs())
                        .inputs(op.gradients())
                        .resultsLike(op.inputs())
                        .get(0));
        rules.add(
                "dynamic_stitch",
                op -> Rearrangement.of(op, input -> 2 * input >= op.inputs().size()));
    }

    private static void addScatters(Rules rules) {
        addScatter(rules, "scatter_add", (op, updates) -> each(op.gradient(), rows(op, op.gradient())));
        addScatter(
                rules,
                "scatter_sub",
                (op, updates) -> each(op.gradient(), rows(op, op.gradient()).negated()));
        // The updates of one row multiply each other, and any of them may be 0.
        addScatter(
                rules,
                "scatter_mul",
                (op, updates) -> each(
                        op.again(op.gradient(), op.input(1), updates).result(),
                        Step.of(
                                        "unsorted_segment_prod_bp",
                                        updates,
                                        op.input(1),
                                        op.gradient().times(op.x()),
                                        rowCount(op))
                                .resultsLike(List.of(updates, op.input(1)))
                                .get(0)));
        addScatter(
                rules,
                "scatter_div",
                (op, updates) -> each(
                        op.again(op.gradient(), op.input(1), updates).result(),
                        rows(op, op.gradient().times(op.y())).over(updates).negated()));
        addScatter(
                rules,
                "scatter_max scatter_min",
                (op, updates) -> each(
                        op.gradient().onlyWhere(op.y().equalTo(op.x())),
                        rows(op, op.gradient()).onlyWhere(rows(op, op.y()).equalTo(updates))));
        rules.add("scatter_nd_update scatter_update", op -> {
            op.require(op.inputs().size() == 3, "with indices that are arguments");
            return Rearrangement.of(op, input -> input != 1);
        });
        rules.add("scatter_nd", op -> each(null, fitted(op.gradient().apply("gather_nd", op.x()), op.input(1)), null));
        rules.add("scatter_nd_add", op -> each(op.gradient(), null, fitted(picked(op), op.input(2))));
        rules.add(
                "scatter_nd_sub",
                op -> each(op.gradient(), null, fitted(picked(op).negated(), op.input(2))));
    }

    /** The rule is given the updates in the shape of the rows that they go to, and gives their gradient likewise. */
    private static void addScatter(Rules rules, String kernels, BiFunction<Node, Value, List<Value>> rule) {
        rules.add(kernels, op -> {
            Value rows = rows(op, op.x());
            Value updates =
                    op.input(2).reshaped(-1).broadcastLike(rows.reshaped(-1)).shapedLike(rows);
            List<Value> gradients = rule.apply(op, updates);
            return each(gradients.get(0), null, fitted(gradients.get(1), op.input(2)));
        });
    }

    /** Updates may be a single value for all places, or differ from those in axes of size 1. */
    private static Value fitted(Value gradient, Value updates) {
        return gradient.reshaped(-1).summedLike(updates.reshaped(-1)).shapedLike(updates);
    }

    private static Value rows(Node op, Value array) {
        return array.apply("gather", op.input(1));
    }

    private static Value rowCount(Node op) {
        return op.x().shape().apply("gather", op.graph.integer(0));
    }

    private static Value picked(Node op) {
        return op.gradient().apply("gather_nd", op.input(1));
    }

    private static void addSegments(Rules rules) {
        rules.addForFirst(
                "segment_sum segment_mean segment_max segment_min segment_prod unsorted_segment_sum"
                        + " unsorted_segment_mean unsorted_segment_max unsorted_segment_min unsorted_segment_prod"
                        + " unsorted_segment_sqrt_n",
                op -> op.call(op.kernel().name() + "_bp", op.x(), op.input(1), op.gradient())
                        .inputs(op.inputsFrom(2))
                        .resultsLike(op.inputs().subList(0, 2))
                        .get(0));
    }

    private static Value topK(Node op) {
        // positions[..., :1]: the masks, of which the second marks the ellipsis, then the begins, ends and steps.
        Value laneStarts = Step.of("strided_slice", op.x().positions())
                .integers(0, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1)
                .result();
        return op.gradient().summedAt(laneStarts.plus(op.output(1)), op.x());
    }

    /** The inputs are the indices, and perhaps the depth and the values for on and off. */
    private static List<Value> oneHot(Node op) {
        if (op.inputs().size() < 4) {
            return Rules.thenZeros(op, List.of());
        }
        Value isOn = op.again(
                        op.x(), op.input(1), op.input(2).ones(), op.input(3).zeros())
                .floats()
                .result(op.y().type());
        return each(
                null,
                null,
                op.gradient().onlyWhere(isOn).totalLike(op.input(2)),
                op.gradient().exceptWhere(isOn).totalLike(op.input(3)));
    }

    /** The inputs are the labels, the predictions and perhaps their weights. */
    private static List<Value> confusionMatrix(Node op) {
        if (op.inputs().size() < 3) {
            return each(null, null);
        }
        Value cells = Step.of(
                        "stack", op.input(0).castTo(DataType.INT64), op.input(1).castTo(DataType.INT64))
                .integers(-1)
                .result();
        return each(null, null, op.gradient().apply("gather_nd", cells).shapedLike(op.input(2)));
    }
}
