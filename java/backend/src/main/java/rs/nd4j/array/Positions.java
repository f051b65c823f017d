package rs.nd4j.array;

import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Finds single elements in an array's buffer. A negative index counts from the end, where nd4j-api would add the rank
 * to it. Indexes past either end are refused here, because nd4j-api lets some through to a neighbouring element.
 */
final class Positions {
    /** The answer for what the inherited method has to handle, which never includes a negative index to an element. */
    static final long INHERITED = -1;

    private Positions() {}

    /** Counts elements in the array's own order. */
    static long linear(StridedArray x, long index) {
        if (!hasElements(x)) {
            return INHERITED;
        }
        JvmShapeInfo info = x.info();
        long forward = forward(index, info.getLength());
        if (forward < 0 || forward >= info.getLength()) {
            throw outside(x, index);
        }
        return Strides.offsetOf(forward, info.getShape(), info.getStride(), info.getOrder() == 'c' ? 'c' : 'f');
    }

    /**
     * Programs lean on two liberties that some of nd4j-api's methods take and others do not, so both are left to it:
     * having too few or too many indexes, and ignoring the index on an axis of size 1.
     */
    static long of(StridedArray x, long... indexes) {
        if (indexes.length == 1 && (indexes[0] < 0 || x.isVector())) {
            return linear(x, indexes[0]);
        }
        if (!hasElements(x)) {
            return INHERITED;
        }
        long[] shape = x.info().getShape();
        long[] strides = x.info().getStride();
        boolean exact = indexes.length == shape.length;
        long offset = 0;
        for (int axis = 0; axis < Math.min(indexes.length, shape.length); axis++) {
            long index = forward(indexes[axis], shape[axis]);
            if (index < 0 || index >= shape[axis] && shape[axis] != 1) {
                throw outside(x, indexes);
            }
            exact &= index < shape[axis];
            offset += index * strides[axis];
        }
        if (!exact && Arrays.stream(indexes).anyMatch(index -> index < 0)) {
            throw outside(x, indexes);
        }
        return exact ? offset : INHERITED;
    }

    /** The plain case of {@link #of} for two indexes, without an array or a loop. */
    static long inMatrix(StridedArray x, long row, long column) {
        long[] shape = x.info().getShape();
        if (shape.length != 2 || row < 0 || row >= shape[0] || column < 0 || column >= shape[1] || !x.isPlain()) {
            return INHERITED;
        }
        long[] strides = x.info().getStride();
        return row * strides[0] + column * strides[1];
    }

    /** The index counted from the start, which is negative if it lies before that. */
    static long forward(long index, long size) {
        return index < 0 ? index + size : index;
    }

    /** {@link #forward} for an index that has to lie on the axis. */
    static long along(StridedArray x, int axis, long index) {
        long forward = forward(index, x.size(axis));
        if (forward < 0 || forward >= x.size(axis)) {
            throw offAxis(x, axis, index);
        }
        return forward;
    }

    static IllegalArgumentException offAxis(StridedArray x, int axis, Object index) {
        return new IllegalArgumentException("Invalid index: " + index + " lies outside axis " + axis
                + " of an array of shape " + Arrays.toString(x.shape()));
    }

    private static IllegalArgumentException outside(StridedArray x, long... indexes) {
        return new IllegalArgumentException("Invalid indices: " + Arrays.toString(indexes)
                + " lies outside an array of shape " + Arrays.toString(x.shape()));
    }

    private static boolean hasElements(StridedArray x) {
        if (x.isCompressed()) {
            Nd4j.getCompressor().autoDecompress(x);
        }
        return x.isPlain();
    }
}
