package rs.nd4j.onnx.ir;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;

/** Ops that pick elements. */
public final class Indexing {
    private Indexing() {}

    /** As in Python: negative bounds count from the end, and bounds beyond the axis stand for its ends. */
    public static Tensor slice(Tensor x, Size[] starts, Size[] ends, Size[] steps) {
        Size[] shape = x.shape();
        Size[] bounds = Size.joined(starts, ends, steps);
        Arrays.setAll(bounds, i -> clamp(bounds[i], Size.of(-Tensor.MOST_ELEMENTS), Size.of(Tensor.MOST_ELEMENTS)));
        boolean isWhole = true;
        for (int axis = 0; axis < shape.length; axis++) {
            Refusal.unless(!steps[axis].is(0), "a step is 0");
            Size end = bounds[shape.length + axis];
            if (ends[axis].equals(shape[axis]) || end.is(Tensor.MOST_ELEMENTS)) {
                bounds[shape.length + axis] = Size.of(Tensor.MOST_ELEMENTS);
                if (starts[axis].is(0) && steps[axis].is(1)) {
                    continue;
                }
            }
            isWhole = false;
            shape[axis] = count(shape[axis], bounds[axis], end, bounds[2 * shape.length + axis]);
        }
        if (isWhole) {
            return x;
        }
        Application slice;
        if (Size.areKnown(bounds)) {
            if (x.tracked != null) {
                Tensor positions = slice(x.program.iota(x.size(0)), starts, ends, steps);
                return gather(x, positions, 0);
            }
            slice = new Application(Primitive.STRIDED_SLICE, x).integers(new long[5]);
            return slice.integers(Size.values("", bounds)).result(shape);
        }
        List<Tensor> inputs = new ArrayList<>(List.of(x));
        for (int from = 0; from < bounds.length; from += shape.length) {
            inputs.add(x.program.vector(Arrays.copyOfRange(bounds, from, from + shape.length)));
        }
        return new Application(Primitive.STRIDED_SLICE, inputs)
                .integers(new long[5])
                .result(shape);
    }

    public static Tensor slice(Tensor x, int axis, Size start, Size end, long step) {
        Size[] starts = Size.repeated(Size.ZERO, x.rank());
        Size[] steps = Size.repeated(Size.ONE, x.rank());
        starts[axis] = start;
        steps[axis] = Size.of(step);
        return slice(x, starts, x.shapeWith(axis, end), steps);
    }

    public static Tensor slice(Tensor x, int axis, Size start, Size end) {
        return slice(x, axis, start, end, 1);
    }

    /** One of so many equal parts along an axis. */
    public static Tensor part(Tensor x, int axis, long index, long parts) {
        Size length = x.size(axis).floorDiv(parts);
        return slice(x, axis, length.times(index), length.times(index + 1));
    }

    public static Tensor reverse(Tensor x, int axis) {
        return slice(x, axis, Size.of(-1), Size.of(Long.MIN_VALUE), -1);
    }

    private static Size count(Size length, Size start, Size end, Size step) {
        Size least = Size.ZERO.greaterThan(step).negated();
        Size first = clamp(start.within(length), least, length.plus(least));
        return clamp(end.within(length), least, length.plus(least))
                .minus(first)
                .ceilDiv(step)
                .max(Size.ZERO);
    }

    private static Size clamp(Size size, Size least, Size most) {
        return size.max(least).min(most);
    }

    /** The sub-array at this place, without the axis. */
    public static Tensor at(Tensor x, int axis, long index) {
        return gather(x, Size.of(index).scalar(x.program), axis);
    }

    /** No index may be negative. */
    public static Tensor gather(Tensor x, Tensor indices, int axis) {
        if (x.tracked != null && indices.isConstant() && indices.rank() <= 1) {
            Size[] picked = Arrays.stream(indices.integers())
                    .mapToObj(index -> {
                        Refusal.unless(index >= 0 && index < x.tracked.length, "%s has no element %d", x, index);
                        return x.tracked[(int) index];
                    })
                    .toArray(Size[]::new);
            return indices.rank() == 0 ? picked[0].scalar(x.program) : x.program.vector(picked);
        }
        return new Application(Primitive.GATHER, x, indices).integers(axis).result(x.shapeWith(axis, indices.shape()));
    }

    /** The sub-arrays at the coordinates that lie along the last axis. None may be negative. */
    public static Tensor gatherAt(Tensor x, Tensor coordinates) {
        int depth = depth(x, coordinates);
        return new Application(Primitive.GATHER_ND, x, coordinates)
                .result(Size.joined(coordinates.shape(0, coordinates.rank() - 1), x.shape(depth, x.rank())));
    }

    /** The number of axes that these coordinates name. */
    public static int depth(Tensor x, Tensor coordinates) {
        long depth = coordinates.size(-1).value("the number of coordinates");
        Refusal.unless(depth <= x.rank(), "%s has fewer than %d axes", x, depth);
        return (int) depth;
    }

    /** Counts negative indices from these lengths, with which they are broadcast. */
    public static Tensor wrap(Tensor indices, Tensor lengths) {
        Refusal.unless(indices.type.isIntType(), "the indices %s must be integers", indices);
        Tensor wide = indices.cast(DataType.INT64);
        if (wide.isConstant() && Arrays.stream(wide.integers()).allMatch(index -> index >= 0)) {
            return wide;
        }
        return wide.plus(wide.number(0).greaterThan(wide).cast(DataType.INT64).times(lengths));
    }

    /** The index of each element along this axis, ready to be broadcast to the shape. */
    public static Tensor positions(Program program, Size[] shape, int axis) {
        return Shaping.along(program.iota(shape[axis]), axis, shape.length);
    }

    static Tensor where(Tensor condition, Tensor x, Tensor y) {
        Refusal.unless(condition.type == DataType.BOOL, "the condition %s must be BOOL", condition);
        Refusal.unless(x.type == y.type, "%s and %s differ in type", x, y);
        Size[] shape = Shaping.broadcast(condition.shape(), Shaping.broadcast(x.shape(), y.shape()));
        Size count = Size.product(condition.shape());
        // ND4J's op picks whole rows if the condition has as many elements as x has rows, and another shape.
        boolean broadcasts = x.rank() == 0
                || Arrays.equals(condition.shape(), x.shape())
                || Size.areKnown(count, x.size(0)) && !count.equals(x.size(0));
        return broadcasts
                ? new Application(Primitive.WHERE, condition, x, y).result(x.type, shape)
                : where(Shaping.broadcastTo(condition, shape), Shaping.broadcastTo(x, shape), y, shape);
    }

    private static Tensor where(Tensor condition, Tensor x, Tensor y, Size[] shape) {
        return new Application(Primitive.WHERE, condition, x, y).result(x.type, shape);
    }
}
