package rs.nd4j.onnx.operators;

import java.util.Arrays;
import java.util.stream.LongStream;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Size;

/** Axes that a node lists. They may be an input that is not known yet, so what follows from them is a {@link Size}. */
final class AxisSet {
    private final Size[] axes;
    private final int rank;

    AxisSet(Size[] listed, int rank) {
        this.rank = rank;
        axes = Arrays.stream(listed).map(axis -> axis.within(Size.of(rank))).toArray(Size[]::new);
        boolean areValid = axes.length <= rank
                && Arrays.stream(axes).distinct().count() == axes.length
                && Arrays.stream(axes)
                        .filter(Size::isKnown)
                        .allMatch(axis -> axis.value("") >= 0 && axis.value("") < rank);
        Refusal.unless(areValid, "%s are not different axes of a tensor of rank %d", Arrays.toString(listed), rank);
    }

    /** These, or the first so many if there are none. */
    static AxisSet orFirst(Size[] listed, int count, int rank) {
        return new AxisSet(
                listed != null ? listed : Size.all(LongStream.range(0, count).toArray()), rank);
    }

    int count() {
        return axes.length;
    }

    boolean isKnown() {
        return Size.areKnown(axes);
    }

    int[] values() {
        return Arrays.stream(Size.values("the axes", axes))
                .mapToInt(axis -> (int) axis)
                .toArray();
    }

    /** For each axis of the tensor, the value that is listed for it, or else its own among the others. */
    Size[] spread(Size[] values, Size[] others) {
        Refusal.unless(values.length == axes.length, "it has %d values for %d axes", values.length, axes.length);
        Size[] spread = others.clone();
        for (int i = 0; i < axes.length; i++) {
            for (int axis = 0; axis < rank; axis++) {
                spread[axis] = axes[i].equalTo(axis).choose(values[i], spread[axis]);
            }
        }
        return spread;
    }

    Size[] spread(Size[] values, long other) {
        return spread(values, Size.repeated(Size.of(other), rank));
    }

    /** For each axis, whether it is listed. */
    Size[] mask() {
        return spread(Size.repeated(Size.ONE, axes.length), 0);
    }

    /** The shape without these axes. */
    Size[] removeFrom(Size[] shape) {
        Size[] mask = mask();
        Size[] kept = new Size[rank - axes.length];
        for (int i = 0; i < kept.length; i++) {
            Size source = Size.of(i);
            for (int axis = 0; axis < rank; axis++) {
                source = source.plus(mask[axis].times(source.greaterThan(Size.of(axis - 1))));
            }
            kept[i] = source.pick(shape);
        }
        return kept;
    }

    /** The shape with a 1 in the place of each of these axes. */
    Size[] insertInto(Size[] shape) {
        Size[] mask = mask();
        Size[] options = Size.joined(shape, Size.all(1));
        Size[] grown = new Size[rank];
        Size source = Size.ZERO;
        for (int axis = 0; axis < rank; axis++) {
            grown[axis] = mask[axis].choose(Size.ONE, source.pick(options));
            source = source.plus(Size.ONE.minus(mask[axis]));
        }
        return grown;
    }
}
