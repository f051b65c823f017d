package rs.nd4j.tests.gradient;

import java.util.List;
import java.util.function.BiFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.impl.scalar.ReplaceNans;
import org.nd4j.linalg.api.ops.impl.scalar.ScalarRemainder;
import org.nd4j.linalg.api.ops.impl.transforms.custom.FakeQuantWithMinMaxArgs;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.conditions.Conditions;

final class ElementwiseCases {
    private ElementwiseCases() {}

    static void addTo(Cases cases) {
        functions(cases);
        activations(cases);
        withScalars(cases);
        pairs(cases);
        choices(cases);
    }

    private static void functions(Cases cases) {
        for (String name : List.of(
                "abs",
                "sign",
                "neg",
                "round",
                "ceil",
                "floor",
                "rint",
                "cube",
                "square",
                "oneminus",
                "timesoneminus",
                "exp",
                "expm1",
                "sin",
                "cos",
                "atan",
                "sinh",
                "cosh",
                "asinh",
                "erf",
                "erfc",
                "identity")) {
            cases.add(name, s -> s.imported(name, s.any(2, 3)));
        }
        for (String name : List.of("Reciprocal", "sqrt", "rsqrt", "log", "log1p", "lgamma", "digamma")) {
            cases.add(name, s -> s.imported(name, s.positive(2, 3)));
        }
        for (String name : List.of("tan", "asin", "acos", "atanh")) {
            cases.add(name, s -> s.imported(name, s.between(-0.9, 0.9, 2, 3)));
        }
        cases.add("acosh", s -> s.sd.math.acosh(s.between(1.2, 3, 4)));
        cases.add("cast through FLOAT", s -> s.any(4).castTo(DataType.FLOAT).mul(2));
        cases.add("identity_n", s -> s.all(s.imported("identity_n", op -> {}, s.any(2), s.any(3))));
        cases.add("check_numerics", s -> s.imported("check_numerics", s.any(3), s.sd.constant(Nd4j.scalar("bad"))));
        cases.add(
                "isMax",
                s -> s.sd.math.isMax(s.constant(4)).castTo(DataType.DOUBLE).mul(s.any(4)));
        // Between their limits these pass the gradient straight through; see StraightThroughTest.
        cases.add(
                "fake quantization",
                s -> new FakeQuantWithMinMaxArgs(s.sd, s.any(6), -0.1f, 0.1f, false, 8).outputVariable());
        cases.add(
                "fake quantization of channels",
                s -> s.imported(
                        "fake_quant_with_min_max_vars_per_channel",
                        s.any(3, 2),
                        s.sd.constant(Nd4j.createFromArray(-0.1, -0.05)),
                        s.sd.constant(Nd4j.createFromArray(0.05, 0.1))));
        cases.add("clipByValue", s -> s.sd.math.clipByValue(s.any(3, 4), -0.6, 0.8));
        cases.add(
                "clipByValue between variables",
                s -> s.imported("ClipByValue", s.any(3, 4), s.between(-0.9, -0.5), s.between(0.5, 0.9, 4)));
    }

    private static void activations(Cases cases) {
        unary(cases, "tanh", (sd, x) -> sd.nn.tanh(x));
        unary(cases, "sigmoid", (sd, x) -> sd.nn.sigmoid(x));
        unary(cases, "logSigmoid", (sd, x) -> sd.nn.logSigmoid(x));
        unary(cases, "softplus", (sd, x) -> sd.nn.softplus(x));
        unary(cases, "softsign", (sd, x) -> sd.nn.softsign(x));
        unary(cases, "selu", (sd, x) -> sd.nn.selu(x));
        unary(cases, "elu", (sd, x) -> sd.nn.elu(x));
        unary(cases, "cReLU", (sd, x) -> sd.nn.cReLU(x));
        unary(cases, "gelu", (sd, x) -> sd.nn.gelu(x));
        unary(cases, "preciseGelu", (sd, x) -> sd.nn.preciseGelu(x));
        unary(cases, "swish", (sd, x) -> sd.nn.swish(x));
        unary(cases, "hardTanh", (sd, x) -> sd.nn.hardTanh(x));
        unary(cases, "hardTanhDerivative", (sd, x) -> sd.nn.hardTanhDerivative(x));
        for (String name : List.of("hard_sigmoidderivative", "seluderivative")) {
            cases.add(name, s -> s.imported(name, s.any(3, 4)));
        }
        unary(cases, "softsignDerivative", (sd, x) -> sd.nn.softsignDerivative(x));
        unary(cases, "hardSigmoid", (sd, x) -> sd.nn.hardSigmoid(x.mul(3)));
        unary(cases, "rationalTanh", (sd, x) -> sd.math.rationalTanh(x));
        unary(cases, "rectifiedTanh", (sd, x) -> sd.math.rectifiedTanh(x));
        unary(cases, "relu", (sd, x) -> sd.nn.relu(x, 0));
        unary(cases, "relu with a cutoff", (sd, x) -> sd.nn.relu(x, 0.6));
        unary(cases, "relu6", (sd, x) -> sd.nn.relu6(x.mul(6), 1));
        unary(cases, "leakyRelu", (sd, x) -> sd.nn.leakyRelu(x, 0.3));
        cases.add("thresholdedrelu", s -> s.imported("thresholdedrelu", op -> op.addTArgument(0.7), s.any(3, 4))[0]);
        cases.add("prelu", s -> s.sd.nn.prelu(s.any(2, 3, 4), s.any(3, 1), 2));
    }

    private static void withScalars(Cases cases) {
        unary(
                cases,
                "scalar arithmetic",
                (sd, x) -> x.add(3).mul(0.7).sub(0.1).rdiv(2).rsub(1).div(1.5));
        unary(cases, "scalar power", (sd, x) -> sd.math.pow(x, 3));
        unary(cases, "scalarMax", (sd, x) -> sd.scalarMax(x, 0.4));
        unary(cases, "scalarMin", (sd, x) -> sd.scalarMin(x, 0.4));
        unary(cases, "scalarSet", (sd, x) -> sd.scalarSet(x, 2));
        unary(cases, "scalarFloorMod", (sd, x) -> sd.scalarFloorMod(x, 0.7));
        unary(cases, "scalar remainder", (sd, x) -> new ScalarRemainder(sd, x, 0.7).outputVariable());
        unary(cases, "step", (sd, x) -> sd.math.step(x, 0.5));
        unary(
                cases,
                "replace NaNs",
                (sd, x) -> new ReplaceNans(sd, x.add(sd.constant(Nd4j.createFromArray(0, Double.NaN, 0, 0))), false, 2)
                        .outputVariable());
        cases.add("logarithm to a base", s -> s.sd.math.log(s.positive(5), 3));
    }

    private static void unary(Cases cases, String name, BiFunction<SameDiff, SDVariable, SDVariable> function) {
        cases.add(name, s -> function.apply(s.sd, s.any(3, 4)));
    }

    private static void pairs(Cases cases) {
        for (String name : List.of(
                "add",
                "subtract",
                "reversesubtract",
                "multiply",
                "divide",
                "realdiv",
                "reversedivide",
                "squaredsubtract",
                "Pow",
                "mod",
                "floormod",
                "floordiv",
                "truncatediv",
                "maximum",
                "minimum",
                "divide_no_nan",
                "tf_atan2")) {
            cases.add(name, s -> s.imported(name, s.positive(2, 3), s.positive(2, 3)));
            cases.add(name + " broadcast", s -> s.imported(name, s.positive(2, 1, 3), s.positive(4, 1)));
            cases.add(name + " of a scalar", s -> s.imported(name, s.positive(), s.positive(3)));
        }
        for (String name : List.of("max_pairwise", "min_pairwise", "fmod", "copy")) {
            cases.add(name, s -> s.imported(name, s.positive(2, 3), s.positive(2, 3)));
        }
        for (String name : List.of("mergeadd", "mergeavg", "mergemax")) {
            cases.add(name, s -> s.imported(name, s.any(2, 3), s.any(2, 3), s.any(2, 3)));
        }
        // SameDiff assigns in place, so the target must not be a variable.
        cases.add("assign", s -> s.sd.assign(s.any(2, 3).mul(2), s.any(2, 3)));
        for (String name : List.of("igamma", "igammac")) {
            cases.add(name, s -> s.imported(name, s.sd.math.abs(s.constant(4)), s.positive(4)));
        }
        cases.add("polygamma", s -> s.imported("polygamma", s.ints(1, 2, 3).castTo(DataType.DOUBLE), s.positive(3)));
        cases.add("zeta", s -> s.imported("zeta", s.sd.math.abs(s.constant(3)).add(1.5), s.positive(3)));
        cases.add(
                "betainc",
                s -> s.imported(
                        "betainc", s.sd.math.abs(s.constant(3)), s.sd.math.abs(s.constant(3)), s.between(0.1, 0.9, 3)));
    }

    private static void choices(Cases cases) {
        cases.add(
                "where",
                s -> s.sd.where(s.any(3, 4), s.any(3, 4), s.constant(3, 4).gt(0)));
        cases.add(
                "where broadcast",
                s -> s.sd.where(s.any(3, 4), s.any(4), s.constant(3, 4).gt(0)));
        cases.add("select rows", s -> s.imported("select", s.constant(4).gt(0), s.any(4, 2), s.any(4, 2)));
        cases.add("replaceWhere", s -> s.sd.replaceWhere(s.any(3, 4), s.any(3, 4), Conditions.greaterThan(0.4)));
        cases.add("replaceWhere by a number", s -> s.sd.replaceWhere(s.any(3, 4), 2, Conditions.lessThan(-0.4)));
    }
}
