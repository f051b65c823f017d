package rs.nd4j.array;

import org.nd4j.linalg.api.ndarray.JvmShapeInfo;

/** Arithmetic on shapes and strides. Any order but 'f' is row-major here. */
final class Strides {
    private Strides() {}

    /** The distance between consecutive elements in the given order, or 0 if it varies. */
    static long elementStride(long[] shape, long[] strides, char order) {
        int rank = shape.length;
        long step = 0;
        long expected = 0;
        boolean found = false;
        for (int i = 0; i < rank; i++) {
            int axis = order == 'f' ? i : rank - 1 - i;
            if (shape[axis] == 1) {
                continue;
            }
            if (shape[axis] == 0 || found && strides[axis] != expected) {
                return 0;
            }
            step = found ? step : strides[axis];
            expected = strides[axis] * shape[axis];
            found = true;
        }
        if (found) {
            return step;
        }
        return rank == 0 ? 1 : strides[rank - 1];
    }

    /** Works from the strides, as the recorded order and element-wise stride can be set to anything. */
    static boolean isDense(JvmShapeInfo info, char order) {
        return info.getLength() == 1 || elementStride(info.getShape(), info.getStride(), order) == 1;
    }

    static long[] dense(long[] shape, char order) {
        long[] strides = new long[shape.length];
        long stride = 1;
        for (int i = 0; i < shape.length; i++) {
            int axis = order == 'f' ? i : shape.length - 1 - i;
            strides[axis] = stride;
            stride *= shape[axis];
        }
        return strides;
    }

    /** How many elements of the buffer a view reaches from its first one on. */
    static long span(JvmShapeInfo info) {
        long[] shape = info.getShape();
        long[] strides = info.getStride();
        long span = 1;
        for (int axis = 0; axis < shape.length; axis++) {
            span += (shape[axis] - 1) * Math.max(strides[axis], 0);
        }
        return info.getLength() == 0 ? 0 : span;
    }

    /** Where the element with this valid linear index lies, when elements are counted in the given order. */
    static long offsetOf(long index, long[] shape, long[] strides, char order) {
        int rank = shape.length;
        long offset = 0;
        long rest = index;
        for (int i = 0; i < rank && rest != 0; i++) {
            int axis = order == 'f' ? i : rank - 1 - i;
            if (rest < shape[axis]) {
                return offset + rest * strides[axis];
            }
            offset += rest % shape[axis] * strides[axis];
            rest /= shape[axis];
        }
        return offset;
    }

    /** Quicker than {@code Arrays.equals} for a few values. */
    static boolean same(long[] a, long[] b) {
        return a == b || a.length == b.length && startsWith(a, b);
    }

    static boolean startsWith(long[] values, long[] prefix) {
        for (int i = 0; i < prefix.length; i++) {
            if (values[i] != prefix[i]) {
                return false;
            }
        }
        return true;
    }
}
