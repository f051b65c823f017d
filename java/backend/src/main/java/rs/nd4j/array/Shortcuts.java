package rs.nd4j.array;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Scopes;
import rs.nd4j.call.SmallCalls;
import rs.nd4j.call.Watchers;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;
import rs.nd4j.ffi.Table;
import rs.nd4j.memory.RustBuffer;

/**
 * Runs the commonest array methods without the op objects of nd4j-api, which cost far more than a small kernel.
 *
 * <p>Each method takes only the plain case, where the inherited one has no choice to make and nothing to refuse. In any
 * other it does nothing and returns null or false.
 */
final class Shortcuts {
    static final NativeOp SUM = Registry.named(Table.REDUCE_SAME, "reduce_sum");
    static final NativeOp MAX = Registry.named(Table.REDUCE_SAME, "reduce_max");
    static final NativeOp MIN = Registry.named(Table.REDUCE_SAME, "reduce_min");
    static final NativeOp MEAN = Registry.named(Table.REDUCE_FLOAT, "reduce_mean");
    private static final NativeOp COPY = Registry.named(Table.TRANSFORM_ANY, "assign");
    private static final NativeOp MATMUL = Registry.named("matmul");

    private Shortcuts() {}

    /** Into a new array. */
    static INDArray combine(Arithmetic operation, RustArray x, INDArray y) {
        if (!areAlike(x, y) || !x.dataType().isNumerical() || Watchers.needOpObjects()) {
            return null;
        }
        RustArray z = RustArray.uninitialized(x.dataType(), x.info().getShape(), x.ordering());
        combineAlike(operation, x, (RustArray) y, z);
        return z;
    }

    static boolean combine(Arithmetic operation, RustArray x, INDArray y, INDArray z) {
        if (!areAlike(x, y) || !areAlike(x, z) || !x.dataType().isNumerical() || Watchers.needOpObjects()) {
            return false;
        }
        combineAlike(operation, x, (RustArray) y, (RustArray) z);
        return true;
    }

    static boolean combine(Arithmetic operation, RustArray x, Number y, INDArray z) {
        // The inherited methods replace NaN.
        if (Double.isNaN(y.doubleValue()) || !takesScalar(x, y, z)) {
            return false;
        }
        if (!ShortArithmetic.combine(operation, x, y, (RustArray) z)) {
            SmallCalls.withScalar(operation.withScalar, x, y, z);
        }
        return true;
    }

    static boolean fill(RustArray x, Number value) {
        if (!takesScalar(x, value, x)) {
            return false;
        }
        // A copy of the scalar, as the scalar op would take the array for an input, and so have a new one zeroed.
        SmallCalls.withScalar(COPY, null, value, x);
        return true;
    }

    /** In place, with a vector that spans the given axis of a matrix. */
    static boolean combineAlong(int axis, char letter, RustArray x, INDArray vector) {
        Arithmetic operation = Arithmetic.ofLetter(letter);
        if (operation == null || !spans(vector, axis, x)) {
            return false;
        }
        SmallCalls.along(operation.withVector, axis, x, vector, x);
        return true;
    }

    /** The same into a new array, in one pass where the inherited methods copy first. */
    static INDArray combineAlong(int axis, Arithmetic operation, RustArray x, INDArray vector) {
        if (!spans(vector, axis, x) || !x.dataType().isNumerical()) {
            return null;
        }
        RustArray z = RustArray.uninitialized(x.dataType(), x.info().getShape(), Nd4j.order());
        SmallCalls.along(operation.withVector, axis, x, vector, z);
        return z;
    }

    private static boolean spans(INDArray vector, int axis, RustArray x) {
        if (!isMatrix(x) || !isPlain(vector) || vector.dataType() != x.dataType()) {
            return false;
        }
        long size = x.size(axis);
        return vector.length() == size
                && (vector.rank() == 1 || isMatrix(vector) && vector.size(axis) == size)
                && !x.isVectorOrScalar()
                && !Watchers.needOpObjects();
    }

    /** Into a new array. The inherited method computes a single element by another route. */
    static INDArray multiplyMatrices(RustArray x, INDArray y, char order) {
        if (!areFactors(x, y) || x.size(0) == 1 && y.size(1) == 1 || order != 'c' && order != 'f') {
            return null;
        }
        RustArray z = RustArray.uninitialized(x.dataType(), new long[] {x.size(0), y.size(1)}, order);
        SmallCalls.binary(MATMUL, x, y, z);
        return z;
    }

    static boolean multiplyMatrices(RustArray x, INDArray y, INDArray z) {
        if (!areFactors(x, y) || !isMatrix(z) || z.dataType() != x.dataType()) {
            return false;
        }
        if (z.size(0) != x.size(0) || z.size(1) != y.size(1)) {
            return false;
        }
        if (!ForwardProduct.repeat(x, (RustArray) y, (RustArray) z)) {
            SmallCalls.binary(MATMUL, x, y, z);
            ForwardProduct.note(x, (RustArray) y, (RustArray) z);
        }
        return true;
    }

    static INDArray reduce(NativeOp op, RustArray x, boolean keepAxes, int[] axes) {
        long reduced = isPlain(x) && isFloatOrDouble(x.dataType()) ? axisBits(x.rank(), axes) : 0;
        if (reduced == 0 || Watchers.needOpObjects()) {
            return null;
        }
        long[] sizes = x.info().getShape();
        long[] shape = new long[keepAxes ? sizes.length : sizes.length - Long.bitCount(reduced)];
        for (int axis = 0, next = 0; axis < sizes.length; axis++) {
            boolean gone = (reduced >> axis & 1) != 0;
            if (keepAxes || !gone) {
                shape[next++] = gone ? 1 : sizes[axis];
            }
        }
        RustArray z = RustArray.uninitialized(x.dataType(), shape, Nd4j.order());
        SmallCalls.reduce(op, reduced, keepAxes, x, z);
        return z;
    }

    /** Copies an array of the same shape, converting its type if need be. */
    static boolean copy(INDArray source, RustArray target) {
        if (!isPlain(source) || !isPlain(target) || source.isS() || target.isS() || Watchers.needOpObjects()) {
            return false;
        }
        RustArray from = (RustArray) source;
        if (!Strides.same(from.info().getShape(), target.info().getShape())) {
            return false;
        }
        if (from.dataType() == target.dataType()
                && from.length() <= RustBuffer.SHORT_COPY
                && (areDense(from, target, 'c') || areDense(from, target, 'f'))) {
            Scopes.checkInput(COPY, from);
            Scopes.checkOutput(COPY, target);
            target.buffer().copyFrom(from.buffer(), from.length());
        } else {
            SmallCalls.unary(COPY, from, target);
        }
        return true;
    }

    private static void combineAlike(Arithmetic operation, RustArray x, RustArray y, RustArray z) {
        if (!ShortArithmetic.combine(operation, x, y, z)) {
            SmallCalls.binary(operation.withArray, x, y, z);
        }
    }

    private static boolean takesScalar(RustArray x, Number y, INDArray z) {
        DataType type = x.dataType();
        // nd4j-api first converts the scalar to the array's type, so it must come through that unchanged.
        boolean exact =
                isFloatOrDouble(type) || y instanceof Integer && (type == DataType.INT32 || type == DataType.INT64);
        return exact && areAlike(x, z) && !Watchers.needOpObjects();
    }

    /** A bit for each axis to reduce, or 0 if the array is a scalar or an axis is repeated or out of range. */
    private static long axisBits(int rank, int[] axes) {
        if (rank >= Long.SIZE || axes == null) {
            return 0;
        }
        if (axes.length == 0 || axes.length == 1 && axes[0] == Integer.MAX_VALUE) {
            return (1L << rank) - 1;
        }
        long bits = 0;
        for (int given : axes) {
            int axis = given < 0 ? given + rank : given;
            if (axis < 0 || axis >= rank || (bits >> axis & 1) != 0) {
                return 0;
            }
            bits |= 1L << axis;
        }
        return bits;
    }

    private static boolean isPlain(INDArray array) {
        return array instanceof RustArray && ((RustArray) array).isPlain();
    }

    private static boolean isMatrix(INDArray array) {
        return isPlain(array) && array.rank() == 2;
    }

    private static boolean areAlike(RustArray x, INDArray other) {
        return x.isPlain()
                && isPlain(other)
                && x.dataType() == other.dataType()
                && Strides.same(x.info().getShape(), ((RustArray) other).info().getShape());
    }

    private static boolean areFactors(RustArray x, INDArray y) {
        return isMatrix(x)
                && isMatrix(y)
                && x.dataType().isFPType()
                && x.dataType() == y.dataType()
                && x.size(1) == y.size(0)
                && !Watchers.needOpObjects();
    }

    private static boolean areDense(RustArray a, RustArray b, char order) {
        return Strides.isDense(a.info(), order) && Strides.isDense(b.info(), order);
    }

    private static boolean isFloatOrDouble(DataType type) {
        return type == DataType.FLOAT || type == DataType.DOUBLE;
    }
}
