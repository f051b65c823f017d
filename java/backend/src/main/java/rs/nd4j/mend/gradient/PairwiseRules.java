package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Functions of the elements of several arrays, which broadcast. */
final class PairwiseRules {
    private PairwiseRules() {}

    static void addTo(Rules rules) {
        rules.addTwin("add subtract reversesubtract multiply divide realdiv reversedivide squaredsubtract Pow"
                + " mod floormod maximum minimum assign mergeadd mergeavg mergemax");
        rules.add("Pairwise.max_pairwise", op -> Rules.twin("maximum_bp", op));
        rules.add("Pairwise.min_pairwise", op -> Rules.twin("minimum_bp", op));
        rules.addFlat("floordiv truncatediv");
        rules.add("Pairwise.copy", op -> each(null, op.gradient().shapedLike(op.input(1))));
        rules.add("Pairwise.fmod", op -> {
            Value quotient = op.x().minus(op.y()).over(op.input(1));
            return unbroadcast(op, op.gradient(), op.gradient().times(quotient).negated());
        });
        rules.add("divide_no_nan", op -> {
            Value share = op.gradient().overNonZero(op.input(1));
            return unbroadcast(op, share, share.times(op.y()).negated());
        });
        rules.add("tf_atan2", op -> {
            Value share = op.gradient().over(op.x().squared().plus(op.input(1).squared()));
            return unbroadcast(op, share.times(op.input(1)), share.times(op.x()).negated());
        });
        addChoices(rules);
        addSpecialFunctions(rules);
    }

    private static List<Value> unbroadcast(Node op, Value first, Value second) {
        return each(first.summedLike(op.input(0)), second.summedLike(op.input(1)));
    }

    private static void addChoices(Rules rules) {
        rules.add("Where select", PairwiseRules::choice);
        rules.add("Pairwise.car", PairwiseRules::replacement);
    }

    private static List<Value> choice(Node op) {
        if (op.inputs().size() == 1) {
            return each((Value) null);
        }
        Value gradient = op.gradient();
        Value zeros = gradient.zeros();
        return each(
                null,
                op.again(op.x(), gradient, zeros).result(gradient.type()).summedLike(op.input(1)),
                op.again(op.x(), zeros, gradient).result(gradient.type()).summedLike(op.input(2)));
    }

    /** The second input replaces the first where that meets the condition. */
    private static List<Value> replacement(Node op) {
        double[] floats = op.floats();
        Value replaced = ElementwiseRules.matches(op.x().broadcastLike(op.y()), floats[0], floats[2], floats[3]);
        return unbroadcast(
                op, op.gradient().exceptWhere(replaced), op.gradient().onlyWhere(replaced));
    }

    /** Only their last input has a slope in closed form. */
    private static void addSpecialFunctions(Rules rules) {
        addForLast(rules, "igamma", op -> gammaDensity(op.input(0), op.input(1)));
        addForLast(
                rules, "igammac", op -> gammaDensity(op.input(0), op.input(1)).negated());
        addForLast(rules, "polygamma", op -> op.input(0).plus(1).apply("polygamma", op.input(1)));
        addForLast(
                rules,
                "zeta",
                op -> op.x().plus(1).apply("zeta", op.input(1)).times(op.x()).negated());
        addForLast(rules, "betainc", op -> betaDensity(op.input(0), op.input(1), op.input(2)));
    }

    private static void addForLast(Rules rules, String kernel, Function<Node, Value> slope) {
        rules.add(kernel, op -> {
            Value[] gradients = new Value[op.inputs().size()];
            int last = gradients.length - 1;
            Arrays.fill(gradients, Rule.NONE);
            gradients[last] = op.gradient().times(slope.apply(op)).summedLike(op.input(last));
            return each(gradients);
        });
    }

    private static Value gammaDensity(Value a, Value x) {
        return x.log().times(a.plus(-1)).minus(x).minus(a.apply("lgamma")).exp();
    }

    private static Value betaDensity(Value a, Value b, Value x) {
        Value logBeta =
                a.apply("lgamma").plus(b.apply("lgamma")).minus(a.plus(b).apply("lgamma"));
        Value logPowers =
                x.log().times(a.plus(-1)).plus(x.negated().apply("Log1p").times(b.plus(-1)));
        return logPowers.minus(logBeta).exp();
    }
}
