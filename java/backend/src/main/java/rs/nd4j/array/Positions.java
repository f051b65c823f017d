package rs.nd4j.array;

import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;

/**
 * Finds single elements in an array's buffer. Indexes past the end are refused here, because nd4j-api lets some through
 * to a neighbouring element.
 */
final class Positions {
    /** The answer for what the inherited method has to handle: negative indexes, or too few or too many. */
    static final long INHERITED = -1;

    private Positions() {}

    /** Counts elements in the array's own order. */
    static long linear(StridedArray x, long index) {
        if (!x.isPlain() || index < 0) {
            return INHERITED;
        }
        JvmShapeInfo info = x.info();
        if (index >= info.getLength()) {
            throw outside(new long[] {index}, info);
        }
        return Strides.offsetOf(index, info.getShape(), info.getStride(), info.getOrder() == 'c' ? 'c' : 'f');
    }

    static long of(StridedArray x, long... indexes) {
        JvmShapeInfo info = x.info();
        if (!x.isPlain() || indexes.length != info.getRank()) {
            return INHERITED;
        }
        long offset = 0;
        for (int axis = 0; axis < indexes.length; axis++) {
            if (indexes[axis] < 0) {
                return INHERITED;
            }
            if (indexes[axis] >= info.getShape()[axis]) {
                throw outside(indexes, info);
            }
            offset += indexes[axis] * info.getStride()[axis];
        }
        return offset;
    }

    /** For the methods in which a negative index counts from the end of its axis. */
    static long fromEitherEnd(StridedArray x, long[] indexes) {
        long[] shape = x.info().getShape();
        long[] forward = indexes.clone();
        for (int axis = 0; axis < Math.min(shape.length, forward.length); axis++) {
            if (forward[axis] < -shape[axis]) {
                throw outside(indexes, x.info());
            }
            forward[axis] += forward[axis] < 0 ? shape[axis] : 0;
        }
        return of(x, forward);
    }

    private static IllegalArgumentException outside(long[] indexes, JvmShapeInfo info) {
        return new IllegalArgumentException("Invalid indices: " + Arrays.toString(indexes)
                + " lies outside an array of shape " + Arrays.toString(info.getShape()));
    }
}
