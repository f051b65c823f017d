package rs.nd4j.onnx.ir;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;

/** Ops that rearrange whole tensors. They keep track of the elements of the vectors that models compute shapes with. */
public final class Shaping {
    private static final long ROW_MAJOR = -'c';

    private Shaping() {}

    public static int[] range(int from, int to) {
        return IntStream.range(from, to).toArray();
    }

    /** No size may be -1. */
    static Tensor reshape(Tensor x, Size[] target) {
        if (Arrays.equals(x.shape(), target)) {
            return x;
        }
        boolean isOneSize = x.type == DataType.INT64 && !x.isConstant() && x.rank() + target.length == 1;
        if (isOneSize && Size.product(x.shape()).is(1) && Size.product(target).is(1)) {
            if (target.length == 1) {
                return x.program.vector(Size.of(x));
            } else if (x.tracked != null) {
                return x.tracked[0].scalar(x.program);
            }
        }
        return reshape(x, target, target);
    }

    /** To the sizes that are asked for, of which one may be -1, and which are known to come to the result's. */
    public static Tensor reshape(Tensor x, Size[] asked, Size[] result) {
        Size before = Size.product(x.shape());
        Size after = Size.areKnown(result) ? Size.product(result) : before;
        Refusal.unless(
                !before.isKnown() || before.equals(after), "%s does not fit the shape %s", x, Arrays.toString(asked));
        return Size.areKnown(asked) && asked.length > 0
                ? new Application(Primitive.RESHAPE, x)
                        .integers(ROW_MAJOR)
                        .integers(Size.values("", asked))
                        .result(result)
                : new Application(Primitive.RESHAPE, x, x.program.vector(asked)).result(result);
    }

    public static Tensor unsqueeze(Tensor x, int axis) {
        return x.reshape(Size.joined(x.shape(0, axis), Size.all(1), x.shape(axis, x.rank())));
    }

    public static Tensor squeeze(Tensor x, int axis) {
        return x.reshape(x.shapeWith(axis));
    }

    /** As a matrix whose columns start at this axis. */
    public static Tensor flatten(Tensor x, int axis) {
        return x.reshape(Size.product(x.shape(0, axis)), Size.product(x.shape(axis, x.rank())));
    }

    /** Lays a vector along this axis of a tensor of this rank, for broadcasting. */
    public static Tensor along(Tensor vector, int axis, int rank) {
        Refusal.unless(vector.rank() <= 1, "%s must be a vector", vector);
        return vector.reshape(Size.joined(vector.shape(), Size.repeated(Size.ONE, rank - axis - 1)));
    }

    public static Tensor permute(Tensor x, int... axes) {
        int[] unchanged = range(0, x.rank());
        Refusal.unless(
                Arrays.equals(Arrays.stream(axes).sorted().toArray(), unchanged),
                "%s is no order of the axes of %s",
                Arrays.toString(axes),
                x);
        return Arrays.equals(axes, unchanged)
                ? x
                : new Application(Primitive.PERMUTE, x)
                        .integers(Arrays.stream(axes).asLongStream().toArray())
                        .result(Arrays.stream(axes).mapToObj(x::size).toArray(Size[]::new));
    }

    public static Tensor swapAxes(Tensor x, int first, int second) {
        int[] axes = range(0, x.rank());
        axes[x.axis(first)] = x.axis(second);
        axes[x.axis(second)] = x.axis(first);
        return permute(x, axes);
    }

    public static Tensor concat(List<Tensor> all, long along) {
        Tensor first = all.get(0);
        int axis = first.axis(along);
        Size length = Size.ZERO;
        for (Tensor part : all) {
            Refusal.unless(
                    part.type == first.type && part.rank() == first.rank(), "%s and %s do not join", first, part);
            length = length.plus(part.size(axis));
        }
        List<Tensor> parts = all.stream().filter(part -> !part.size(axis).is(0)).collect(Collectors.toList());
        if (parts.size() <= 1) {
            return parts.isEmpty() ? first : parts.get(0);
        }
        if (first.rank() == 1 && length.isKnown() && parts.stream().anyMatch(part -> part.tracked != null)) {
            return first.program.vector(
                    Size.joined(parts.stream().map(Tensor::sizes).toArray(Size[][]::new)));
        }
        Size[] shape = first.shapeWith(axis, length);
        for (Tensor part : parts) {
            Arrays.setAll(shape, i -> i != axis && !shape[i].isKnown() ? part.size(i) : shape[i]);
        }
        return new Application(Primitive.CONCAT, parts).integers(axis).result(shape);
    }

    public static Tensor stack(List<Tensor> parts, int axis) {
        return concat(parts.stream().map(part -> unsqueeze(part, axis)).collect(Collectors.toList()), axis);
    }

    /** To a shape that is at least its own. */
    public static Tensor broadcastTo(Tensor x, Size... shape) {
        return Arrays.equals(x.shape(), shape)
                ? x
                : new Application(Primitive.BROADCAST_TO, x, x.program.vector(shape)).result(shape);
    }

    /** The shape that both are broadcast to. */
    public static Size[] broadcast(Size[] left, Size[] right) {
        Size[] shape = (left.length >= right.length ? left : right).clone();
        Size[] shorter = left.length >= right.length ? right : left;
        for (int i = 0; i < shorter.length; i++) {
            int axis = shape.length - shorter.length + i;
            Size a = shape[axis];
            Size b = shorter[i];
            Refusal.unless(
                    !Size.areKnown(a, b) || a.is(1) || b.is(1) || a.equals(b),
                    "the shapes %s and %s do not broadcast",
                    Arrays.toString(left),
                    Arrays.toString(right));
            shape[axis] = b.isKnown() ? b.equalTo(1).choose(a, b) : a.equalTo(1).choose(b, a);
        }
        return shape;
    }

    /** Adds so many elements before and after each axis. A negative count takes them away. */
    public static Tensor pad(Tensor x, Size[] before, Size[] after, Tensor value) {
        Size[] counts = new Size[2 * x.rank()];
        Arrays.setAll(counts, i -> (i % 2 == 0 ? before : after)[i / 2].max(Size.ZERO));
        Size[] shape = x.shape();
        Arrays.setAll(shape, i -> shape[i].plus(counts[2 * i]).plus(counts[2 * i + 1]));
        Tensor padded = x;
        if (!Arrays.stream(counts).allMatch(count -> count.is(0))) {
            Tensor pairs = x.program.vector(counts).reshape(Size.all(x.rank(), 2));
            padded = new Application(Primitive.PAD, x, pairs, value).integers(0).result(shape);
        }
        for (int axis = 0; axis < x.rank(); axis++) {
            Size start = before[axis].negated().max(Size.ZERO);
            padded = Indexing.slice(padded, axis, start, padded.size(axis).plus(after[axis].min(Size.ZERO)));
        }
        return padded;
    }
}
