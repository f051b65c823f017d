package rs.nd4j.array;

import java.lang.ref.Reference;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.profiler.OpProfiler;
import org.nd4j.linalg.profiler.ProfilerConfig;
import rs.nd4j.ffi.Frame;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;
import rs.nd4j.ffi.Table;
import rs.nd4j.memory.Region;

/**
 * Runs the commonest array methods without the op objects of nd4j-api, which cost far more than a small kernel.
 *
 * <p>Each method takes only the plain case, where the inherited one has no choice to make and nothing to refuse. In any
 * other it does nothing and returns null or false. Operands go straight into the frame: keeping them in a {@link Call}
 * would cost a write barrier each.
 */
final class Shortcuts {
    // Numbers within their tables.
    static final int SUM = 0;
    static final int MAX = 1;
    static final int MIN = 2;
    static final int MEAN = 0;
    private static final int COPY = 0;

    /** Up to this many elements, a dense copy is quicker without leaving Java. */
    private static final int SHORT_COPY = 2048;

    private Shortcuts() {}

    /** Into a new array. */
    static INDArray combine(Arithmetic operation, RustArray x, INDArray y) {
        if (!areAlike(x, y) || !x.dataType().isNumerical() || isProfiling()) {
            return null;
        }
        RustArray z = RustArray.uninitialized(x.dataType(), x.info().getShape(), x.ordering());
        combineAlike(operation, x, (RustArray) y, z);
        return z;
    }

    static boolean combine(Arithmetic operation, RustArray x, INDArray y, INDArray z) {
        if (!areAlike(x, y) || !areAlike(x, z) || !x.dataType().isNumerical() || isProfiling()) {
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
            runWithScalar(operation.withScalar(), x, y, z);
        }
        return true;
    }

    static boolean fill(RustArray x, Number value) {
        if (!takesScalar(x, value, x)) {
            return false;
        }
        // A copy of the scalar, as the scalar op would take the array for an input, and so have a new one zeroed.
        Frame frame = Frame.begin();
        addScalar(frame, value, x.dataType());
        finish(Registry.numbered(Table.TRANSFORM_ANY, COPY), frame, x);
        return true;
    }

    /** In place, with a vector that spans the given axis of a matrix. */
    static boolean combineAlong(int axis, char letter, RustArray x, INDArray vector) {
        Arithmetic operation = Arithmetic.ofLetter(letter);
        if (operation == null || !isMatrix(x) || !isPlain(vector) || vector.dataType() != x.dataType()) {
            return false;
        }
        long size = x.size(axis);
        boolean spans =
                vector.length() == size && (vector.rank() == 1 || isMatrix(vector) && vector.size(axis) == size);
        if (!spans || x.isVectorOrScalar() || isProfiling()) {
            return false;
        }
        Frame frame = Frame.begin();
        frame.add(Frame.INTEGER, axis);
        run(operation.withVector(), frame, x, vector, x);
        return true;
    }

    /** Into a new array. The inherited method computes a single element by another route. */
    static INDArray multiplyMatrices(RustArray x, INDArray y, char order) {
        if (!areFactors(x, y) || x.size(0) == 1 && y.size(1) == 1 || order != 'c' && order != 'f') {
            return null;
        }
        RustArray z = RustArray.uninitialized(x.dataType(), new long[] {x.size(0), y.size(1)}, order);
        run(Registry.named("matmul"), Frame.begin(), x, y, z);
        return z;
    }

    static boolean multiplyMatrices(RustArray x, INDArray y, INDArray z) {
        if (!areFactors(x, y) || !isMatrix(z) || z.dataType() != x.dataType()) {
            return false;
        }
        if (z.size(0) != x.size(0) || z.size(1) != y.size(1)) {
            return false;
        }
        run(Registry.named("matmul"), Frame.begin(), x, y, z);
        return true;
    }

    static INDArray reduce(Table table, int number, RustArray x, boolean keepAxes, int[] axes) {
        long reduced = isPlain(x) && isFloatOrDouble(x.dataType()) ? axisBits(x.rank(), axes) : 0;
        if (reduced == 0 || isProfiling()) {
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
        Frame frame = Frame.begin();
        for (long rest = reduced; rest != 0; rest &= rest - 1) {
            frame.add(Frame.INTEGER, Long.numberOfTrailingZeros(rest));
        }
        frame.add(Frame.BOOLEAN, keepAxes ? 1 : 0);
        run(Registry.numbered(table, number), frame, x, null, z);
        return z;
    }

    /** Copies an array of the same shape, converting its type if need be. */
    static boolean copy(INDArray source, RustArray target) {
        if (!isPlain(source) || !isPlain(target) || source.isS() || target.isS() || isProfiling()) {
            return false;
        }
        RustArray from = (RustArray) source;
        if (!Strides.same(from.info().getShape(), target.info().getShape())) {
            return false;
        }
        NativeOp copy = Registry.numbered(Table.TRANSFORM_ANY, COPY);
        if (from.dataType() == target.dataType()
                && from.length() <= SHORT_COPY
                && (areDense(from, target, 'c') || areDense(from, target, 'f'))) {
            Operands.check(copy, Frame.INPUT, from);
            Operands.check(copy, Frame.OUTPUT, target);
            target.buffer().copyFrom(from.buffer(), from.length());
        } else {
            run(copy, Frame.begin(), from, null, target);
        }
        return true;
    }

    private static void combineAlike(Arithmetic operation, RustArray x, RustArray y, RustArray z) {
        if (!ShortArithmetic.combine(operation, x, y, z)) {
            run(operation.withArray(), Frame.begin(), x, y, z);
        }
    }

    private static boolean takesScalar(RustArray x, Number y, INDArray z) {
        DataType type = x.dataType();
        // nd4j-api first converts the scalar to the array's type, so it must come through that unchanged.
        boolean exact =
                isFloatOrDouble(type) || y instanceof Integer && (type == DataType.INT32 || type == DataType.INT64);
        return exact && areAlike(x, z) && !isProfiling();
    }

    private static void runWithScalar(NativeOp op, RustArray x, Number y, INDArray z) {
        Frame frame = Frame.begin();
        Region input = Operands.add(frame, Frame.INPUT, op, x);
        addScalar(frame, y, x.dataType());
        finish(op, frame, z);
        Reference.reachabilityFence(input);
    }

    private static void addScalar(Frame frame, Number value, DataType arrayType) {
        if (arrayType == DataType.FLOAT) {
            frame.addScalar(DataType.DOUBLE.toInt(), Double.doubleToRawLongBits(value.floatValue()));
        } else {
            Operands.addScalar(frame, value);
        }
    }

    /** Adds the operands to a frame that may hold arguments, and runs. The second input may be null. */
    private static void run(NativeOp op, Frame frame, INDArray x, INDArray y, INDArray z) {
        Region first = Operands.add(frame, Frame.INPUT, op, x);
        Region second = y == null ? null : Operands.add(frame, Frame.INPUT, op, y);
        finish(op, frame, z);
        Reference.reachabilityFence(first);
        Reference.reachabilityFence(second);
    }

    private static void finish(NativeOp op, Frame frame, INDArray z) {
        int status = Outputs.runInto(z, op, frame);
        if (status != Frame.OK) {
            throw Operands.runFailure(op, status, frame.message());
        }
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

    /** The profiler's hooks need op objects. Its default check, of workspace scopes, is made here too. */
    private static boolean isProfiling() {
        ProfilerConfig config = OpProfiler.getInstance().getConfig();
        return config != null
                && (config.isCheckForNAN()
                        | config.isCheckForINF()
                        | config.isStackTrace()
                        | config.isCheckElapsedTime()
                        | config.isNativeStatistics()
                        | config.isNotOptimalArguments()
                        | config.isNotOptimalTAD());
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
                && isFloatOrDouble(x.dataType())
                && x.dataType() == y.dataType()
                && x.size(1) == y.size(0)
                && !isProfiling();
    }

    private static boolean areDense(RustArray a, RustArray b, char order) {
        return Strides.isDense(a.info(), order) && Strides.isDense(b.info(), order);
    }

    private static boolean isFloatOrDouble(DataType type) {
        return type == DataType.FLOAT || type == DataType.DOUBLE;
    }
}
