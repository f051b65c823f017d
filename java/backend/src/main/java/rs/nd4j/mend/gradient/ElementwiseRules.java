package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;

/** Functions of one array's elements. At a kink the slope is that of one side, or 0. */
final class ElementwiseRules {
    private static final double TWO_OVER_ROOT_PI = 2 / Math.sqrt(Math.PI);

    private ElementwiseRules() {}

    static void addTo(Rules rules) {
        addCopies(rules);
        addAlgebraic(rules);
        addTranscendental(rules);
        addActivations(rules);
        addWithScalar(rules);
        rules.add("clipbyvalue", ElementwiseRules::clipByValue);
        rules.add(
                "fake_quant_with_min_max_vars fake_quant_with_min_max_vars_per_channel",
                ElementwiseRules::fakeQuantization);
        rules.addForFirst("TransformSame.cas", op -> {
            double[] floats = op.floats();
            return op.gradient().exceptWhere(matches(op.x(), floats[0], floats[2], floats[3]));
        });
        rules.addFlat("ismax stop_gradient TransformSame.sign TransformSame.round TransformSame.ceil"
                + " TransformSame.floor TransformStrict.rint TransformStrict.hardtanh_derivative"
                + " TransformStrict.hard_sigmoid_derivative Scalar.step Scalar.set_scalar");
    }

    /** Whether each element meets a condition of nd4j-api. */
    static Value matches(Value x, double compare, double tolerance, double mode) {
        return Step.of("TransformBool.match_condition_transform", x)
                .floats(compare, tolerance, mode)
                .result(DataType.BOOL);
    }

    private static void addCopies(Rules rules) {
        rules.addForFirst("identity cast check_numerics", Node::gradient);
        rules.add("identity_n", Node::gradients);
    }

    private static void addAlgebraic(Rules rules) {
        rules.addForFirst(
                "TransformSame.neg TransformSame.oneminus", op -> op.gradient().negated());
        rules.addSlope("TransformSame.abs", (x, y) -> x.sign());
        rules.addSlope("TransformSame.square", (x, y) -> x.times(2));
        rules.addSlope("TransformSame.timesoneminus", (x, y) -> x.times(2).subtractedFrom(1));
        rules.addSlope("TransformSame.reciprocal", (x, y) -> y.squared().negated());
        rules.addSlope("TransformFloat.sqrt", (x, y) -> y.apply("rdiv_scalar", 0.5));
        rules.addSlope("TransformFloat.rsqrt", (x, y) -> y.over(x).times(-0.5));
    }

    private static void addTranscendental(Rules rules) {
        rules.addSlope("TransformStrict.exp", (x, y) -> y);
        rules.addSlope("TransformStrict.expm1", (x, y) -> x.exp());
        rules.addForFirst("TransformStrict.log", op -> op.gradient().over(op.x()));
        rules.addForFirst(
                "TransformStrict.log1p", op -> op.gradient().over(op.x().plus(1)));
        rules.addSlope("TransformStrict.sin", (x, y) -> x.apply("TransformStrict.cos"));
        rules.addSlope(
                "TransformStrict.cos", (x, y) -> x.apply("TransformStrict.sin").negated());
        rules.addSlope("TransformStrict.tan", (x, y) -> y.squared().plus(1));
        rules.addSlope("TransformStrict.asin", (x, y) -> inverseRoot(x.squared().subtractedFrom(1)));
        rules.addSlope(
                "TransformStrict.acos",
                (x, y) -> inverseRoot(x.squared().subtractedFrom(1)).negated());
        rules.addForFirst(
                "TransformStrict.atan",
                op -> op.gradient().over(op.x().squared().plus(1)));
        rules.addSlope("TransformStrict.sinh", (x, y) -> x.apply("TransformStrict.cosh"));
        rules.addSlope("TransformStrict.cosh", (x, y) -> x.apply("TransformStrict.sinh"));
        rules.addSlope(
                "TransformStrict.asinh", (x, y) -> inverseRoot(x.squared().plus(1)));
        rules.addSlope(
                "TransformStrict.acosh", (x, y) -> inverseRoot(x.squared().plus(-1)));
        rules.addForFirst(
                "TransformStrict.atanh",
                op -> op.gradient().over(op.x().squared().subtractedFrom(1)));
        rules.addSlope(
                "TransformStrict.erf", (x, y) -> x.squared().negated().exp().times(TWO_OVER_ROOT_PI));
        rules.addSlope(
                "TransformStrict.erfc", (x, y) -> x.squared().negated().exp().times(-TWO_OVER_ROOT_PI));
        rules.addSlope("lgamma", (x, y) -> x.apply("digamma"));
        rules.addSlope("digamma", (x, y) -> x.ones().apply("polygamma", x));
    }

    private static Value inverseRoot(Value x) {
        return x.apply("TransformFloat.rsqrt");
    }

    private static void addActivations(Rules rules) {
        rules.addTwin("crelu elu prelu thresholdedrelu");
        addFused(rules, "TransformSame.cube", "cube_bp");
        addFused(rules, "TransformStrict.tanh", "tanh_bp");
        addFused(rules, "TransformStrict.sigmoid", "sigmoid_bp");
        addFused(rules, "TransformStrict.softplus", "softplus_bp");
        addFused(rules, "TransformStrict.softsign", "softsign_bp");
        addFused(rules, "TransformStrict.selu", "selu_bp");
        addFused(rules, "TransformStrict.hardtanh", "hardtanh_bp");
        addFused(rules, "TransformStrict.hard_sigmoid", "hardsigmoid_bp");
        addFused(rules, "TransformStrict.rational_tanh", "rationaltanh_bp");
        addFused(rules, "TransformStrict.rectified_tanh", "rectifiedtanh_bp");
        for (String name : List.of("swish", "gelu", "precise_gelu")) {
            rules.addSlope("TransformStrict." + name, (x, y) -> x.apply("TransformStrict." + name + "_derivative"));
        }
        rules.addSlope("TransformStrict.logsigmoid", (x, y) -> x.negated().apply("sigmoid"));
        rules.addSlope("TransformStrict.selu_derivative", (x, y) -> y.exceptWhere(x.above(x.zeros())));
        rules.addSlope(
                "TransformStrict.softsign_derivative",
                (x, y) -> y.times(x.sign()).over(x.abs().plus(1)).times(-2));
    }

    private static void addFused(Rules rules, String kernel, String twin) {
        rules.addForFirst(kernel, op -> op.x().apply(twin, op.gradient()));
    }

    private static void addWithScalar(Rules rules) {
        rules.add(
                "Scalar.add_scalar Scalar.sub_scalar Scalar.fmod_scalar Scalar.remainder_scalar",
                op -> each(op.gradient()));
        rules.add("Scalar.rsub_scalar", op -> each(op.gradient().negated()));
        rules.add("Scalar.mul_scalar", op -> each(op.gradient().times(op.scalar())));
        rules.add("Scalar.div_scalar", op -> each(op.gradient().apply("div_scalar", op.scalar())));
        rules.addSlope("Scalar.rdiv_scalar", (x, y) -> y.over(x).negated());
        rules.add("Scalar.pow", op -> each(op.gradient().times(op.x().apply("pow_derivative", op.scalar()))));
        rules.add("Scalar.log_x", op -> each(op.gradient().over(op.x().times(Math.log(op.scalar())))));
        rules.add("Scalar.relu Scalar.max_scalar", op -> rectified("relu_bp", op));
        rules.add("Scalar.relu6", op -> rectified("relu6_bp", op));
        rules.add("Scalar.leakyrelu", op -> rectified("lrelu_bp", op));
        rules.add("Scalar.scalar_min", op -> each(op.gradient().onlyWhere(op.x().apply("less", scalarOf(op)))));
        rules.add(
                "Scalar.replace_nans", op -> each(op.gradient().onlyWhere(op.x().equalTo(op.x()))));
    }

    private static Value scalarOf(Node op) {
        return op.graph.real(op.scalar());
    }

    private static List<Value> rectified(String twin, Node op) {
        return each(Step.of(twin, op.x(), op.gradient()).floats(op.scalar()).result());
    }

    /** An element at a limit counts as inside, as in TensorFlow. */
    private static List<Value> clipByValue(Node op) {
        Value inside = op.gradient().onlyWhere(op.x().equalTo(op.y()));
        if (op.floats().length >= 2) {
            return Rules.thenZeros(op, each(inside));
        }
        Value low = op.gradient().onlyWhere(op.y().above(op.x()));
        Value high = op.gradient().onlyWhere(op.x().above(op.y()));
        return each(inside, low.summedLike(op.input(1)), high.summedLike(op.input(2)));
    }

    /**
     * The one rule that is not a derivative, which would be 0 and so defeat the op's purpose. As in TensorFlow, the
     * gradient passes straight through the rounding, and what lies outside the levels goes to the limits.
     */
    private static List<Value> fakeQuantization(Node op) {
        Value below = endOfLevels(op, Double.NEGATIVE_INFINITY).above(op.x());
        Value above = op.x().above(endOfLevels(op, Double.POSITIVE_INFINITY));
        Value inside = op.gradient().exceptWhere(below.plus(above));
        if (op.inputs().size() < 3) {
            return each(inside);
        }
        return each(
                inside,
                op.gradient().onlyWhere(below).summedLike(op.input(1)),
                op.gradient().onlyWhere(above).summedLike(op.input(2)));
    }

    /** The levels end a little off the limits, so that 0 is one of them. */
    private static Value endOfLevels(Node op, double infinity) {
        return op.again(op.x().apply("set_scalar", infinity))
                .inputs(op.inputsFrom(1))
                .result();
    }
}
