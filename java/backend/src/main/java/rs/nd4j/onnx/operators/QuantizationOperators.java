package rs.nd4j.onnx.operators;

import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Quantisation, in standard ops. A plan recognises them, and multiplies the bytes as they are. */
final class QuantizationOperators {
    private static final double BYTE_STEPS = 255;

    private QuantizationOperators() {}

    static void define(OperatorTable table) {
        table.add("QuantizeLinear", QuantizationOperators::quantize)
                .with("axis block_size output_dtype precision saturate");
        table.add("DequantizeLinear", QuantizationOperators::dequantize).with("axis block_size output_dtype");
        table.addMany("DynamicQuantizeLinear", node -> quantizeByRange(node.input(0)));
        table.add("MatMulInteger", QuantizationOperators::matmul);
        table.add("ConvInteger", QuantizationOperators::convolve)
                .with(Window.ATTRIBUTES + " group")
                .limitedBy(Window.LIMIT + " It is computed in DOUBLE, and so is slow.");
    }

    /** A scale or a zero point for all elements, for each place along an axis, or for each block along it. */
    private static Tensor spread(OnnxNode node, int input, DataType type) {
        Tensor x = node.input(0);
        Tensor values = node.input(input).cast(type);
        long block = node.integer("block_size", 0);
        if (Size.product(values.shape()).is(1)) {
            return values.reshape();
        } else if (block == 0) {
            return Shaping.along(values, node.axis(1), x.rank());
        }
        Tensor places = node.program.iota(x.size(node.axis(1)));
        return Indexing.gather(values, places.over(places.number(block)), values.axis(node.axis(1)));
    }

    private static Tensor quantize(OnnxNode node) {
        DataType precision =
                node.type("precision", node.input(1).type.isFPType() ? node.input(1).type : DataType.DOUBLE);
        Tensor steps = node.input(0).cast(precision).over(spread(node, 1, precision));
        Tensor rounded = (precision == DataType.DOUBLE ? steps : steps.cast(DataType.FLOAT)).apply(Primitive.RINT);
        return node.has(2)
                ? saturate(rounded.plus(spread(node, 2, rounded.type)), node.input(2).type)
                : saturate(rounded, node.type("output_dtype", DataType.UINT8));
    }

    private static Tensor saturate(Tensor x, DataType type) {
        Refusal.unless(type.isIntType(), "it quantises to %s", type);
        return x.apply(
                        Primitive.CLIP,
                        Tensor.limited(type, Double.NEGATIVE_INFINITY),
                        Tensor.limited(type, Double.POSITIVE_INFINITY))
                .cast(type);
    }

    private static Tensor dequantize(OnnxNode node) {
        Tensor x = node.input(0).cast(DataType.FLOAT);
        Tensor centred = node.has(2) ? x.minus(spread(node, 2, x.type)) : x;
        return centred.times(spread(node, 1, x.type)).cast(node.type("output_dtype", node.input(1).type));
    }

    /** The range always takes in 0. If it is nothing else, the scale is 1. */
    private static List<Tensor> quantizeByRange(Tensor x) {
        int[] axes = Shaping.range(0, x.rank());
        Tensor zero = x.number(0);
        Tensor least = x.reduce(Primitive.REDUCE_MIN, false, axes).min(zero);
        Tensor range = x.reduce(Primitive.REDUCE_MAX, false, axes).max(zero).minus(least);
        Tensor scale = range.equalTo(zero).choose(x.number(1), range.over(x.number(BYTE_STEPS)));
        Tensor zeroPoint = least.over(scale).apply(Primitive.RINT).apply(Primitive.NEGATE);
        Tensor steps = x.over(scale).apply(Primitive.RINT).plus(zeroPoint);
        return List.of(saturate(steps, DataType.UINT8), scale, zeroPoint.cast(DataType.UINT8));
    }

    /** An input less its zero point, which may be a vector along this axis. */
    private static Tensor centred(OnnxNode node, int input, DataType type, int axis) {
        Tensor x = node.input(input).cast(type);
        if (!node.has(input + 2) || isZero(node.input(input + 2))) {
            return x;
        }
        Tensor zeroPoint = node.input(input + 2).cast(type);
        if (Size.product(zeroPoint.shape()).is(1)) {
            return x.minus(zeroPoint.reshape());
        }
        return x.minus(zeroPoint.rank() == 1 ? Shaping.along(zeroPoint, x.axis(axis), x.rank()) : zeroPoint);
    }

    private static boolean isZero(Tensor x) {
        return x.isConstant() && Arrays.stream(x.reals()).allMatch(element -> element == 0);
    }

    private static Tensor matmul(OnnxNode node) {
        return ProductOperators.matmul(centred(node, 0, DataType.INT32, -2), centred(node, 1, DataType.INT32, -1));
    }

    private static Tensor convolve(OnnxNode node) {
        return ConvolutionOperators.convolve(
                        node, centred(node, 0, DataType.DOUBLE, 1), centred(node, 1, DataType.DOUBLE, 0), null)
                .cast(DataType.INT32);
    }
}
