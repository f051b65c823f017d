package rs.nd4j.array;

import java.lang.ref.Reference;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;
import rs.nd4j.call.Scopes;
import rs.nd4j.call.Watchers;
import rs.nd4j.ffi.RawMemory;
import rs.nd4j.memory.Region;

/**
 * Arithmetic on a few dense FLOAT or DOUBLE elements, which takes less time than a call into Rust. The results are the
 * kernels', as IEEE 754 fixes them.
 *
 * <p>Whatever is unusual or wrong is left to the kernels, and the methods then return false.
 */
final class ShortArithmetic {
    private static final int MOST_ELEMENTS = 128;
    private static final int MOST_AXES = 32;
    private static final long NO_ADDRESS = 0;

    private ShortArithmetic() {}

    /** For plain arrays of one type and shape. */
    static boolean combine(Arithmetic operation, RustArray x, RustArray y, RustArray z) {
        return isShort(z) && combine(operation, x, y, Double.NaN, z);
    }

    /** The same with a scalar, which is first rounded to that type. */
    static boolean combine(Arithmetic operation, RustArray x, Number y, RustArray z) {
        return isShort(z)
                && combine(operation, x, null, z.dataType() == DataType.FLOAT ? y.floatValue() : y.doubleValue(), z);
    }

    private static boolean isShort(RustArray z) {
        JvmShapeInfo info = z.info();
        return info.getLength() <= MOST_ELEMENTS
                && info.getRank() <= MOST_AXES
                && (z.dataType() == DataType.FLOAT || z.dataType() == DataType.DOUBLE)
                && Strides.isDense(info, info.getOrder())
                && !Watchers.needNativeCalls();
    }

    /** The scalar counts where {@code y} is null. */
    private static boolean combine(Arithmetic operation, RustArray x, RustArray y, double scalar, RustArray z) {
        if (!isUsable(z, z) || !isUsable(x, z) || y != null && !isUsable(y, z)) {
            return false;
        }
        int width = z.dataType() == DataType.FLOAT ? Float.BYTES : Double.BYTES;
        int bytes = (int) z.length() * width;
        Region memoryOfX = x.buffer().region();
        Region memoryOfY = y == null ? memoryOfX : y.buffer().region();
        Region memoryOfZ = z.buffer().region();
        long left = addressOf(x, memoryOfX, width);
        long right = y == null ? left : addressOf(y, memoryOfY, width);
        long result = addressOf(z, memoryOfZ, width);
        if (result == NO_ADDRESS || !survivesWriting(left, result, bytes) || !survivesWriting(right, result, bytes)) {
            return false;
        }
        long second = y == null ? NO_ADDRESS : right;
        if (width == Float.BYTES) {
            combineFloats(operation, left, second, (float) scalar, result, bytes);
        } else {
            combineDoubles(operation, left, second, scalar, result, bytes);
        }
        Reference.reachabilityFence(memoryOfX);
        Reference.reachabilityFence(memoryOfY);
        memoryOfZ.endWrite();
        return true;
    }

    private static boolean isUsable(RustArray array, RustArray z) {
        return Strides.same(array.info().getStride(), z.info().getStride()) && Scopes.isUsable(array);
    }

    /** None if the elements would not lie within the memory. */
    private static long addressOf(RustArray array, Region memory, int width) {
        long offset = array.buffer().offset();
        long capacity = memory.bytes() >> Integer.numberOfTrailingZeros(width);
        return offset >= 0 && offset <= capacity - array.length() ? memory.address() + offset * width : NO_ADDRESS;
    }

    /** Whether each element of the input is read before it is overwritten. */
    private static boolean survivesWriting(long input, long result, int bytes) {
        return input != NO_ADDRESS && (input == result || Math.abs(input - result) >= bytes);
    }

    private static void combineFloats(Arithmetic operation, long x, long y, float scalar, long z, int bytes) {
        for (int at = 0; at < bytes; at += Float.BYTES) {
            float second = y == NO_ADDRESS ? scalar : RawMemory.getFloat(y + at);
            RawMemory.putFloat(z + at, operation.apply(RawMemory.getFloat(x + at), second));
        }
    }

    private static void combineDoubles(Arithmetic operation, long x, long y, double scalar, long z, int bytes) {
        for (int at = 0; at < bytes; at += Double.BYTES) {
            double second = y == NO_ADDRESS ? scalar : RawMemory.getDouble(y + at);
            RawMemory.putDouble(z + at, operation.apply(RawMemory.getDouble(x + at), second));
        }
    }
}
