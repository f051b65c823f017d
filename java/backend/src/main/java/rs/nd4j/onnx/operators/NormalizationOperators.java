package rs.nd4j.onnx.operators;

import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Indexing;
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
        table.add("LpNormalization", NormalizationOperators::unitLength).with("axis p");
        table.add("LRN", NormalizationOperators::localResponse).with("alpha beta bias size");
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
            List<Tensor> inputs = IntStream.of(0, 3, 4, 1, 2)
                    .mapToObj(i -> node.input(i).cast(x.type))
                    .collect(Collectors.toList());
            return List.of(new Application(Primitive.BATCH_NORM, inputs)
                    .integers(1, 1, channels)
                    .floats(node.real("epsilon", EPSILON))
                    .result(x.shape()));
        }
        Moments moments = new Moments(
                x.widened(),
                IntStream.range(0, x.rank()).filter(axis -> axis != channels).toArray());
        double momentum = node.real("momentum", 0.9);
        BinaryOperator<Tensor> running = (old, now) ->
                old.times(momentum).plus(now.reshape(old.shape()).cast(old.type).times(1 - momentum));
        return List.of(
                perChannel(node, moments.standardised(node)),
                running.apply(node.input(3), moments.mean),
                running.apply(node.input(4), moments.variance));
    }

    /** Over all that follows the first two axes, as one row, which a plan normalises in one pass. */
    private static Tensor standardisedRows(OnnxNode node, Size rows) {
        Tensor x = node.input(0);
        Size length = Size.product(x.shape(x.axis(1), x.rank())).floorDiv(rows);
        return new Moments(x.widened().reshape(x.size(0), rows, length), 2).standardised(node);
    }

    private static Tensor instance(OnnxNode node) {
        return perChannel(
                node,
                standardisedRows(node, node.input(0).size(1))
                        .reshape(node.input(0).shape()));
    }

    /** Before opset 21, the gain and the bias had an element for each group. */
    private static Tensor group(OnnxNode node) {
        Size[] shape = node.input(0).shape();
        Tensor groups =
                standardisedRows(node, Size.of(node.attribute("num_groups").integer()));
        return node.opset < 21 ? perChannel(node, groups).reshape(shape) : perChannel(node, groups.reshape(shape));
    }

    private static List<Tensor> layer(OnnxNode node) {
        Tensor x = node.input(0);
        Moments moments = new Moments(x.widened(), Shaping.range(node.axis(-1), x.rank()));
        Tensor scaled = moments.standardised(node).cast(x.type).times(node.input(1));
        DataType stashed = node.type("stash_type", DataType.FLOAT);
        return List.of(
                node.has(2) ? scaled.plus(node.input(2)) : scaled,
                moments.mean.cast(stashed),
                deviation(node, moments.variance).apply(Primitive.RECIPROCAL).cast(stashed));
    }

    private static Tensor rootMeanSquare(OnnxNode node) {
        Tensor x = node.input(0).widened();
        Tensor deviation = deviation(node, meanSquare(x, Shaping.range(node.axis(-1), x.rank())));
        return x.over(deviation).cast(node.input(1).type).times(node.input(1));
    }

    /** Zeros stay zeros. */
    private static Tensor unitLength(OnnxNode node) {
        Tensor x = node.input(0).widened();
        long power = node.integer("p", 2);
        Refusal.unless(power == 1 || power == 2, "its p is %d, and not 1 or 2", power);
        Tensor sum = x.apply(power == 1 ? Primitive.ABS : Primitive.SQUARE).reduce(Primitive.SUM, true, node.axis(-1));
        Tensor safe = sum.equalTo(x.number(0)).choose(x.number(1), sum);
        return x.over(power == 1 ? safe : safe.apply(Primitive.SQRT)).cast(node.input(0).type);
    }

    private static Tensor localResponse(OnnxNode node) {
        Tensor x = node.input(0).widened();
        long size = node.attribute("size").integer();
        Refusal.unless(size >= 1 && size <= Short.MAX_VALUE, "its size is %d", size);
        Size[] before = Size.repeated(Size.ZERO, x.rank());
        Size[] after = before.clone();
        before[x.axis(1)] = Size.of((size - 1) / 2);
        after[1] = Size.of(size / 2);
        Tensor squares = Shaping.pad(x.apply(Primitive.SQUARE), before, after, x.number(0));
        Tensor sums = LongStream.range(0, size)
                .mapToObj(offset ->
                        Indexing.slice(squares, 1, Size.of(offset), x.size(1).plus(offset)))
                .reduce(Tensor::plus)
                .orElseThrow();
        Tensor base = sums.times(node.real("alpha", 1e-4) / size).plus(node.real("bias", 1));
        return x.over(base.combine(Primitive.POW, x.number(node.real("beta", 0.75))))
                .cast(node.input(0).type);
    }
}
