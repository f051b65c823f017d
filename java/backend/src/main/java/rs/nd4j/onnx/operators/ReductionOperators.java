package rs.nd4j.onnx.operators;

import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Reductions and running sums. */
final class ReductionOperators {
    /** Reduces over these axes, and keeps them. */
    private interface Reducer extends BiFunction<Tensor, int[], Tensor> {}

    private ReductionOperators() {}

    static void define(OperatorTable table) {
        reduction(table, "ReduceSum", ReductionOperators::sum);
        reduction(table, "ReduceProd", (x, axes) -> reduce(x, axes, Primitive.PRODUCT, 1));
        reduction(table, "ReduceMean", ReductionOperators::mean);
        reduction(table, "ReduceMax", ReductionOperators::max);
        reduction(table, "ReduceMin", (x, axes) -> reduce(x, axes, Primitive.REDUCE_MIN, Double.POSITIVE_INFINITY));
        reduction(table, "ReduceL1", (x, axes) -> sum(x.apply(Primitive.ABS), axes));
        reduction(
                table,
                "ReduceL2",
                (x, axes) -> inReals(
                        x, real -> sum(real.apply(Primitive.SQUARE), axes).apply(Primitive.SQRT)));
        reduction(table, "ReduceSumSquare", (x, axes) -> sum(x.times(x), axes));
        reduction(
                table,
                "ReduceLogSum",
                (x, axes) -> inReals(x, real -> sum(real, axes).apply(Primitive.LOG)));
        reduction(table, "ReduceLogSumExp", (x, axes) -> inReals(x, real -> logSumExp(real, axes)));
        table.add("ArgMax", node -> position(node, Primitive.ARG_MAX)).with("axis keepdims select_last_index");
        table.add("ArgMin", node -> position(node, Primitive.ARG_MIN)).with("axis keepdims select_last_index");
        table.add("CumSum", ReductionOperators::runningSum).with("exclusive reverse");
    }

    private static void reduction(OperatorTable table, String name, Reducer reducer) {
        table.add(name, node -> lower(node, reducer)).with("axes keepdims noop_with_empty_axes");
    }

    private static Tensor lower(OnnxNode node, Reducer reducer) {
        Tensor x = node.input(0);
        Size[] listed = node.sizes("axes", 1);
        AxisSet axes = AxisSet.orFirst(
                listed == null || listed.length == 0 ? null : listed,
                node.flag("noop_with_empty_axes") ? 0 : x.rank(),
                x.rank());
        Size[] kept = axes.spread(Size.repeated(Size.ONE, axes.count()), x.shape());
        Tensor reduced = axes.isKnown() ? reducer.apply(x, axes.values()) : overOpenAxes(x, axes, reducer);
        return reduced.reshape(node.integer("keepdims", 1) != 0 ? kept : axes.removeFrom(kept));
    }

    /** Makes two axes of each: one that is kept and one that is reduced. One of them has size 1. */
    private static Tensor overOpenAxes(Tensor x, AxisSet axes, Reducer reducer) {
        Size[] mask = axes.mask();
        Size[] pairs = new Size[2 * x.rank()];
        Arrays.setAll(pairs, i -> mask[i / 2].equalTo(i % 2).choose(x.size(i / 2), Size.ONE));
        return reducer.apply(
                x.reshape(pairs),
                IntStream.range(0, x.rank()).map(axis -> 2 * axis + 1).toArray());
    }

    private static Tensor reduce(Tensor x, int[] axes, Primitive reduction, double ofNothing) {
        if (x.isEmpty()) {
            Size[] shape = x.shape();
            Arrays.stream(axes).forEach(axis -> shape[axis] = Size.ONE);
            return Shaping.broadcastTo(x.limitedNumber(ofNothing), shape);
        }
        return x.type == DataType.BOOL
                ? x.cast(DataType.UINT8).reduce(reduction, true, axes).cast(DataType.BOOL)
                : x.reduce(reduction, true, axes);
    }

    private static Tensor sum(Tensor x, int[] axes) {
        return reduce(x, axes, Primitive.SUM, 0);
    }

    private static Tensor max(Tensor x, int[] axes) {
        return reduce(x, axes, Primitive.REDUCE_MAX, Double.NEGATIVE_INFINITY);
    }

    private static Tensor mean(Tensor x, int[] axes) {
        return inReals(x, real -> reduce(real, axes, Primitive.MEAN, Double.NaN));
    }

    private static Tensor logSumExp(Tensor x, int[] axes) {
        Tensor largest = max(x, axes);
        Tensor shift = largest.apply(Primitive.IS_INF).choose(x.number(0), largest);
        return sum(x.minus(shift).apply(Primitive.EXP), axes)
                .apply(Primitive.LOG)
                .plus(shift);
    }

    /** In FLOAT at least, as what lies between may not fit the type of the input. */
    private static Tensor inReals(Tensor x, UnaryOperator<Tensor> function) {
        return function.apply(x.widened()).cast(x.type);
    }

    private static Tensor position(OnnxNode node, Primitive search) {
        Tensor x = node.input(0);
        int axis = node.axis(0);
        boolean isLast = node.flag("select_last_index");
        Tensor first = new Application(search, isLast ? Indexing.reverse(x, axis) : x)
                .integers(axis)
                .result(DataType.INT64, x.shapeWith(axis));
        Tensor found = isLast ? x.size(axis).plus(-1).scalar(x.program).minus(first) : first;
        return node.integer("keepdims", 1) != 0 ? Shaping.unsqueeze(found, axis) : found;
    }

    /** The axis is an input, so the tensor is seen as what lies before it, itself, and what follows. */
    private static Tensor runningSum(OnnxNode node) {
        Tensor x = node.input(0);
        Size[] mask = new AxisSet(new Size[] {Size.of(node.scalar(1))}, x.rank()).mask();
        Size[] parts = Size.all(1, 1, 1);
        Size isPassed = Size.ZERO;
        for (int axis = 0; axis < x.rank(); axis++) {
            Size place = mask[axis].plus(isPassed.times(2));
            for (int part = 0; part < parts.length; part++) {
                parts[part] = parts[part].times(place.equalTo(part).choose(x.size(axis), Size.ONE));
            }
            isPassed = isPassed.plus(mask[axis]);
        }
        return new Application(Primitive.CUMSUM, x.reshape(parts))
                .integers(node.flag("exclusive") ? 1 : 0, node.flag("reverse") ? 1 : 0, 1)
                .result(parts)
                .reshape(x.shape());
    }
}
