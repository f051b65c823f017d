package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;
import java.util.function.BiFunction;
import org.nd4j.linalg.api.ops.BaseReduceOp;

/** Reductions of two arrays of one shape. */
final class DistanceRules {
    private DistanceRules() {}

    static void addTo(Rules rules) {
        add(rules, "Reduce3.dot", (op, along) -> dot(op, along, op.gradient()));
        add(
                rules,
                "Reduce3.manhattan",
                (op, along) -> opposite(along.apply("reduce_norm1_bp", difference(op), op.gradient())));
        // Equal vectors get 0 instead of NaN, as pairs of them are common in metric learning.
        add(
                rules,
                "Reduce3.euclidean",
                (op, along) ->
                        opposite(difference(op).times(along.spread(op.gradient().overNonZero(op.y())))));
        add(rules, "Reduce3.cosinesimilarity", (op, along) -> cosine(op, along, op.y(), op.gradient()));
        add(
                rules,
                "Reduce3.cosinedistance",
                (op, along) -> cosine(
                        op, along, op.y().subtractedFrom(1), op.gradient().negated()));
        add(rules, "Reduce3.jaccarddistance", DistanceRules::jaccard);
        rules.addFlat("Reduce3.hammingdistance Reduce3.equals_with_eps");
    }

    private static void add(Rules rules, String kernel, BiFunction<Node, Along, List<Value>> gradients) {
        rules.add(kernel, op -> {
            op.require(!((BaseReduceOp) op.function()).isComplexAccumulation(), "over all pairs");
            return Rules.thenZeros(op, gradients.apply(op, new Along(op, 2)));
        });
    }

    /** Unlike a subtraction, this refuses a second array that is one sub-array, and would broadcast wrongly. */
    private static Value difference(Node op) {
        return op.x().apply("mergeadd", op.input(1).negated());
    }

    private static List<Value> opposite(Value forFirst) {
        return each(forFirst, forFirst.negated());
    }

    private static List<Value> dot(Node op, Along along, Value gradient) {
        return along.call("reduce_dot_bp", op.x(), op.input(1), gradient)
                .resultsLike(op.inputs().subList(0, 2));
    }

    private static List<Value> cosine(Node op, Along along, Value similarity, Value gradient) {
        Value first = along.sum(op.input(0).squared());
        Value second = along.sum(op.input(1).squared());
        List<Value> ofDot = dot(op, along, gradient.over(first.sqrt().times(second.sqrt())));
        Value ofNorms = gradient.times(similarity);
        return each(
                ofDot.get(0).minus(op.input(0).times(along.spread(ofNorms.over(first)))),
                ofDot.get(1).minus(op.input(1).times(along.spread(ofNorms.over(second)))));
    }

    private static List<Value> jaccard(Node op, Along along) {
        Value share = op.gradient().over(along.sum(op.x().apply("maximum", op.input(1))));
        Value forMinima = along.spread(share.negated());
        Value forMaxima = along.spread(share.times(op.y().subtractedFrom(1)));
        Value firstIsLarger = op.x().above(op.input(1));
        return each(
                Step.of("Where", firstIsLarger, forMaxima, forMinima).result(),
                Step.of("Where", firstIsLarger, forMinima, forMaxima).result());
    }
}
