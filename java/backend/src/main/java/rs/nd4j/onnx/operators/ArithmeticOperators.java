package rs.nd4j.onnx.operators;

import java.util.Locale;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.TensorProto;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Tensor;

/** Elementwise arithmetic, comparisons, logic and casts. */
final class ArithmeticOperators {
    private ArithmeticOperators() {}

    static void define(OperatorTable table) {
        String namedAlike = "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Expm1 Floor Log Not Reciprocal "
                + "Sign Sin Sinh Sqrt Tan";
        for (String name : namedAlike.split(" ")) {
            table.add(name, unary(Primitive.valueOf(name.toUpperCase(Locale.ROOT))));
        }
        table.add("Neg", unary(Primitive.NEGATE));
        table.add("Round", unary(Primitive.RINT));
        table.add("IsNaN", unary(Primitive.IS_NAN));
        table.add("IsInf", ArithmeticOperators::isInfinite).with("detect_negative detect_positive");

        table.add("Add", binary(Tensor::plus));
        table.add("Sub", binary(Tensor::minus));
        table.add("Mul", binary(Tensor::times));
        table.add("Div", binary(Tensor::over));
        table.add("Pow", binary(ArithmeticOperators::power));
        table.add("Mod", ArithmeticOperators::remainder).with("fmod");
        table.add("Sum", all(Tensor::plus));
        table.add("Max", all(Tensor::max));
        table.add("Min", all(Tensor::min));
        table.add(
                "Mean",
                node -> all(Tensor::plus).apply(node).times(1.0 / node.inputs().size()));

        table.add("Equal", binary(Tensor::equalTo));
        table.add("Greater", binary(Tensor::greaterThan));
        table.add("GreaterOrEqual", binary(Tensor::atLeast));
        table.add("Less", binary((a, b) -> b.greaterThan(a)));
        table.add("LessOrEqual", binary((a, b) -> b.atLeast(a)));
        table.add("And", binary(Primitive.AND));
        table.add("Or", binary(Primitive.OR));
        table.add("Xor", binary(Primitive.XOR));
        table.add("Where", node -> node.input(0).choose(node.input(1), node.input(2)));

        table.add("BitwiseAnd", binary(Primitive.BITWISE_AND));
        table.add("BitwiseOr", binary(Primitive.BITWISE_OR));
        table.add("BitwiseXor", binary(Primitive.BITWISE_XOR));
        table.add("BitwiseNot", node -> complement(node.input(0)));

        // Both of the other attributes concern only the 8-bit floating-point types.
        table.add(
                        "Cast",
                        node -> node.input(0)
                                .cast(TensorProto.type(node.attribute("to").integer())))
                .with("to saturate round_mode");
        table.add("CastLike", node -> node.input(0).cast(node.input(1).type)).with("saturate round_mode");
    }

    /** {@code -1 - x}, which wraps, and so reverses the order of signed and unsigned integers alike. */
    static Tensor complement(Tensor x) {
        return x.number(0).minus(x.number(1)).minus(x);
    }

    private static Function<OnnxNode, Tensor> unary(Primitive function) {
        return node -> node.input(0).apply(function);
    }

    private static Function<OnnxNode, Tensor> binary(Primitive function) {
        return binary((a, b) -> a.combine(function, b));
    }

    private static Function<OnnxNode, Tensor> binary(BinaryOperator<Tensor> function) {
        return node -> function.apply(node.input(0), node.input(1));
    }

    private static Function<OnnxNode, Tensor> all(BinaryOperator<Tensor> function) {
        return node -> node.inputs().stream().reduce(function).orElseThrow();
    }

    private static Tensor isInfinite(OnnxNode node) {
        Tensor x = node.input(0);
        boolean negative = node.integer("detect_negative", 1) != 0;
        boolean positive = node.integer("detect_positive", 1) != 0;
        return negative && positive
                ? x.apply(Primitive.IS_INF)
                : x.equalTo(x.number(
                        positive ? Double.POSITIVE_INFINITY : negative ? Double.NEGATIVE_INFINITY : Double.NaN));
    }

    private static Tensor power(Tensor base, Tensor exponent) {
        if (base.type.isFPType() && exponent.rank() <= base.rank() && (exponent.is(2) || exponent.is(3))) {
            return base.apply(exponent.is(2) ? Primitive.SQUARE : Primitive.CUBE);
        }
        DataType type = exponent.type.isFPType() && !base.type.isFPType() ? DataType.DOUBLE : base.type;
        return base.cast(type).combine(Primitive.POW, exponent.cast(type)).cast(base.type);
    }

    private static Tensor remainder(OnnxNode node) {
        Tensor x = node.input(0);
        Tensor y = node.input(1);
        if (!node.flag("fmod")) {
            return x.combine(Primitive.FLOOR_MOD, y);
        } else if (!x.type.isFPType()) {
            return x.minus(x.over(y).times(y));
        }
        return x.apply(Primitive.ABS)
                .combine(Primitive.FLOOR_MOD, y.apply(Primitive.ABS))
                .times(x.apply(Primitive.SIGN));
    }
}
