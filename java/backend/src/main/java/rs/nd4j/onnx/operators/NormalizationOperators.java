package rs.nd4j.onnx.operators;

import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Normalisations. Layer norm is written in the parts from which a plan recognises it. */
final class NormalizationOperators {
    private static final double EPSILON = 1e-5;

    /** A tensor's mean and variance over some axes. */
    private static final class Moments {
        private final Tensor mean;
        private final Tensor centred;
        private final Tensor variance;

        Moments(Tensor x, int... axes) {
            mean = x.reduce(Primitive.MEAN, true, axes);
            centred = x.minus(mean);
            variance = meanSquare(centred, axes);
        }

        Tensor standardised(OnnxNode node) {
            return centred.over(deviation(node, variance));
        }
    }

    private NormalizationOperators() {}

    static void define(OperatorTable table) {
        table.addMany("BatchNormalization", NormalizationOperators::batch).with("epsilon momentum training_mode");
        table.add("InstanceNormalization", NormalizationOperators::instance).with("epsilon");
        table.add("GroupNormalization", NormalizationOperators::group).with("epsilon num_groups stash_type");
        table.addMany("LayerNormalization", NormalizationOperators::layer).with("axis epsilon stash_type");
        table.add("RMSNormalization", NormalizationOperators::rootMeanSquare).with("axis epsilon stash_type");
    }

    /** The squares of 16-bit numbers would overflow or lose too much. */
    private static Tensor widened(Tensor x) {
        return x.type == DataType.DOUBLE ? x : x.cast(DataType.FLOAT);
    }

    private static Tensor meanSquare(Tensor x, int... axes) {
        return x.apply(Primitive.SQUARE).reduce(Primitive.MEAN, true, axes);
    }

    private static Tensor deviation(OnnxNode node, Tensor variance) {
        return variance.plus(node.real("epsilon", EPSILON)).apply(Primitive.SQRT);
    }

    /** With the node's gain and bias along axis 1. */
    private static Tensor perChannel(OnnxNode node, Tensor standardised) {
        Tensor x = standardised.cast(node.input(0).type);
        return x.times(Shaping.along(node.input(1).cast(x.type), 1, x.rank()))
                .plus(Shaping.along(node.input(2).cast(x.type), 1, x.rank()));
    }

    private static List<Tensor> batch(OnnxNode node) {
        Tensor x = node.input(0);
        int channels = x.axis(1);
        if (!node.flag("training_mode")) {
            List<Tensor> inputs = IntStream.of(0, 3, 4, 1, 2).mapToObj(i -> node.input(i).cast(x.type)).collect(Collectors.toList());
            return List.of(new Application(Primitive.BATCH_NORM, inputs)
                    .integers(1, 1, channels)
                    .floats(node.real("epsilon", EPSILON))
                    .result(x.shape()));
        }
        Moments moments = new Moments(widened(x), IntStream.range(0, x.rank()).filter(axis -> axis != channels).toArray());
        double momentum = node.real("momentum", 0.9);
        BinaryOperator<Tensor> running =
                (old, now) -> old.times(momentum).plus(now.reshape(old.shape()).cast(old.type).times(1 - momentum));
        return List.of(
                perChannel(node, moments.standardised(node)),
                running.apply(node.input(3), moments.mean),
                running.apply(node.input(4), moments.variance));
    }

    /** Over all that follows the first two axes, as one row, which a plan normalises in one pass. */
    private static Tensor standardisedRows(OnnxNode node, Size rows) {
        Tensor x = node.input(0);
        Size length = Size.product(x.shape(x.axis(1), x.rank())).floorDiv(rows);
        return new Moments(widened(x).reshape(x.size(0), rows, length), 2).standardised(node);
    }

    private static Tensor instance(OnnxNode node) {
        return perChannel(node, standardisedRows(node, node.input(0).size(1)).reshape(node.input(0).shape()));
    }

    /** Before opset 21, the gain and the bias had an element for each group. */
    private static Tensor group(OnnxNode node) {
        Size[] shape = node.input(0).shape();
        Tensor groups = standardisedRows(node, Size.of(node.attribute("num_groups").integer()));
        return node.opset < 21 ? perChannel(node, groups).reshape(shape) : perChannel(node, groups.reshape(shape));
    }

    private static List<Tensor> layer(OnnxNode node) {
        Tensor x = node.input(0);
        Moments moments = new Moments(widened(x), Shaping.range(node.axis(-1), x.rank()));
        Tensor scaled = moments.standardised(node).cast(x.type).times(node.input(1));
        DataType stashed = node.type("stash_type", DataType.FLOAT);
        return List.of(
                node.has(2) ? scaled.plus(node.input(2)) : scaled,
                moments.mean.cast(stashed),
                deviation(node, moments.variance).apply(Primitive.RECIPROCAL).cast(stashed));
    }

    private static Tensor rootMeanSquare(OnnxNode node) {
        Tensor x = widened(node.input(0));
        Tensor deviation = deviation(node, meanSquare(x, Shaping.range(node.axis(-1), x.rank())));
        return x.over(deviation).cast(node.input(1).type).times(node.input(1));
    }
}
