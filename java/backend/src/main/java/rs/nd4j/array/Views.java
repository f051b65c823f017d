package rs.nd4j.array;

import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.IntervalIndex;
import org.nd4j.linalg.indexing.NDArrayIndexAll;
import org.nd4j.linalg.indexing.NewAxis;
import org.nd4j.linalg.indexing.PointIndex;

/**
 * Makes views straight from shapes and strides, with the orders and buffers that nd4j-api would give them. Each method
 * returns null for what the inherited one has to handle, such as empty arrays and wrong arguments.
 */
final class Views {
    private Views() {}

    static RustArray of(RustArray base, long offset, long[] shape, long[] strides, char order) {
        return of(base, offset, Layout.strided(base.dataType(), shape, strides, order));
    }

    private static RustArray of(RustArray base, long offset, Layout layout) {
        long start = base.offset() + offset;
        if (start == 0 && base.offset() == 0) {
            base.buffer().markViewed();
            return new RustArray(base.buffer(), layout);
        }
        return new RustArray(base.buffer().view(start, Strides.span(layout.info)), layout);
    }

    static INDArray scalar(RustArray base, long offset) {
        Layout layout = Layout.dense(base.dataType(), new long[0], 'c');
        return new RustArray(base.buffer().view(base.offset() + offset, 1), layout);
    }

    /** The sub-array that spans the axes. Sub-arrays are counted in row-major order of the other axes. */
    static INDArray along(RustArray x, long index, int... axes) {
        // The inherited method has its own answers for vectors, and for all axes at once.
        if (!x.isPlain() || axes == null || axes.length == 0 || axes.length >= x.rank() || x.isVectorOrScalar()) {
            return null;
        }
        long[] sizes = x.info().getShape();
        long[] steps = x.info().getStride();
        long[] shape = new long[axes.length];
        long[] strides = new long[axes.length];
        int unmatched = axes.length;
        long rest = index;
        long offset = 0;
        for (int axis = sizes.length - 1; axis >= 0; axis--) {
            if (unmatched > 0 && (axes[unmatched - 1] == axis || axes[unmatched - 1] == axis - sizes.length)) {
                unmatched--;
                shape[unmatched] = sizes[axis];
                strides[unmatched] = steps[axis];
            } else if (rest < sizes[axis]) {
                offset += rest * steps[axis];
                rest = 0;
            } else {
                offset += rest % sizes[axis] * steps[axis];
                rest /= sizes[axis];
            }
        }
        return unmatched == 0 && rest == 0 && index >= 0 ? of(x, offset, subArrayLayout(x, shape, strides)) : null;
    }

    /** Has the array's order, unless its elements are evenly spaced only in the other. */
    private static Layout subArrayLayout(RustArray x, long[] shape, long[] strides) {
        char order = x.ordering();
        long step = Shape.lengthOf(shape) == 1 ? 1 : Strides.elementStride(shape, strides, order);
        if (step == 0) {
            char other = order == 'f' ? 'c' : 'f';
            step = Strides.elementStride(shape, strides, other);
            order = step == 0 ? order : other;
        }
        return Layout.of(shape, strides, step, order, Layout.flagsOf(x.dataType()));
    }

    /** Takes new axes, and points and intervals that lie inside the array. */
    static INDArray get(RustArray x, INDArrayIndex[] indexes) {
        if (!x.isPlain()) {
            return null;
        }
        long[] sizes = x.info().getShape();
        long[] steps = x.info().getStride();
        int points = 0;
        int newAxes = 0;
        for (INDArrayIndex index : indexes) {
            points += index instanceof PointIndex ? 1 : 0;
            newAxes += index instanceof NewAxis ? 1 : 0;
        }
        if (indexes.length - newAxes > sizes.length) {
            return null;
        }
        long[] shape = new long[sizes.length - points + newAxes];
        long[] strides = new long[shape.length];
        long offset = 0;
        for (int i = 0, axis = -1, next = 0; i < sizes.length + newAxes; i++) {
            INDArrayIndex index = i < indexes.length ? indexes[i] : null;
            if (index instanceof NewAxis) {
                shape[next] = 1;
                strides[next] = next == 0 ? 1 : strides[next - 1];
                next++;
                continue;
            }
            axis++;
            if (i >= indexes.length || index instanceof NDArrayIndexAll) {
                shape[next] = sizes[axis];
                strides[next++] = steps[axis];
                continue;
            }
            long first;
            if (index instanceof PointIndex) {
                first = index.offset() < 0 ? index.offset() + sizes[axis] : index.offset();
            } else if (index instanceof IntervalIndex && index.length() > 0 && index.stride() > 0) {
                first = index.offset();
                long last = ((IntervalIndex) index).isInclusive() ? index.end() : index.end() - 1;
                if (last < first || last >= sizes[axis]) {
                    return null;
                }
                shape[next] = (last - first) / index.stride() + 1;
                strides[next++] = index.stride() * steps[axis];
            } else {
                return null;
            }
            if (first < 0 || first >= sizes[axis]) {
                return null;
            }
            offset += first * steps[axis];
        }
        return of(x, offset, shape, strides, Shape.getOrder(shape, strides, -1));
    }

    static INDArray permute(RustArray x, int[] axes) {
        if (!reorders(x, axes)) {
            return null;
        }
        long[] shape = pick(x.info().getShape(), axes);
        long[] strides = pick(x.info().getStride(), axes);
        return of(x, 0, shape, strides, Shape.getOrder(shape, strides, 1));
    }

    /** What {@code permutei} leaves, which never has an element-wise stride. */
    static Layout permutedLayout(RustArray x, int[] axes) {
        if (!reorders(x, axes)) {
            return null;
        }
        long[] shape = pick(x.info().getShape(), axes);
        long[] strides = pick(x.info().getStride(), axes);
        return Layout.of(shape, strides, 0, Shape.getOrder(shape, strides, 1), Layout.flagsOf(x.dataType()));
    }

    /** A view if the strides allow one, and otherwise a copy unless that is forbidden. */
    static INDArray reshape(RustArray x, char order, boolean viewOnly, long[] requested) {
        long[] shape = x.isPlain() && (order == 'c' || order == 'f') ? resolve(requested, x.length()) : null;
        if (shape == null) {
            return null;
        }
        if (Strides.isDense(x.info(), order)) {
            Layout layout = Layout.strided(x.dataType(), shape, Strides.dense(shape, order), order);
            return new RustArray(x.buffer().view(x.offset(), x.length()), layout);
        }
        INDArray view = Shape.newShapeNoCopy(x, shape, order == 'f');
        if (view != null || viewOnly) {
            return view;
        }
        RustArray copy = RustArray.uninitialized(x.dataType(), x.info().getShape(), order);
        copy.assign(x);
        return new RustArray(copy.buffer(), Layout.dense(x.dataType(), shape, order));
    }

    /** The shape with its one negative size worked out, or null if it cannot have the length. */
    private static long[] resolve(long[] requested, long length) {
        if (requested == null || requested.length == 0) {
            return null;
        }
        int open = -1;
        long known = 1;
        for (int axis = 0; axis < requested.length; axis++) {
            long size = requested[axis];
            if (size < 0 && open < 0) {
                open = axis;
            } else if (size > 0 && Math.multiplyHigh(known, size) == 0 && known * size > 0) {
                known *= size;
            } else {
                return null;
            }
        }
        if (open < 0) {
            return known == length ? requested : null;
        }
        long[] shape = requested.clone();
        shape[open] = length / known;
        return length % known == 0 ? shape : null;
    }

    /** Whether the axes are a permutation other than the identity. */
    private static boolean reorders(RustArray x, int[] axes) {
        JvmShapeInfo info = x.info();
        if (!x.isPlain() || axes.length != info.getRank() || axes.length >= Long.SIZE) {
            return false;
        }
        long seen = 0;
        boolean moves = false;
        for (int i = 0; i < axes.length; i++) {
            if (axes[i] < 0 || axes[i] >= axes.length) {
                return false;
            }
            seen |= 1L << axes[i];
            moves |= axes[i] != i;
        }
        return moves && Long.bitCount(seen) == axes.length;
    }

    private static long[] pick(long[] values, int[] axes) {
        long[] picked = new long[axes.length];
        for (int i = 0; i < axes.length; i++) {
            picked[i] = values[axes[i]];
        }
        return picked;
    }
}
