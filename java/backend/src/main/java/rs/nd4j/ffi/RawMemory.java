package rs.nd4j.ffi;

import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import sun.misc.Unsafe;

/**
 * All of the backend's unchecked memory access, before Java 22; {@code src/java22} has its twin. Callers check bounds
 * and keep the memory's owner reachable.
 */
public final class RawMemory {
    private static final Unsafe UNSAFE;
    private static final long BUFFER_ADDRESS;

    /** Below this size, a loop beats the call into the JVM that {@code setMemory} makes. */
    private static final int SHORT_FILL = 1024;

    static {
        try {
            Field instance = Unsafe.class.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            UNSAFE = (Unsafe) instance.get(null);
            BUFFER_ADDRESS = UNSAFE.objectFieldOffset(Buffer.class.getDeclaredField("address"));
        } catch (ReflectiveOperationException unavailable) {
            throw new ExceptionInInitializerError(unavailable);
        }
    }

    private RawMemory() {}

    public static byte getByte(long address) {
        return UNSAFE.getByte(address);
    }

    public static short getShort(long address) {
        return UNSAFE.getShort(address);
    }

    public static int getInt(long address) {
        return UNSAFE.getInt(address);
    }

    public static long getLong(long address) {
        return UNSAFE.getLong(address);
    }

    public static float getFloat(long address) {
        return UNSAFE.getFloat(address);
    }

    public static double getDouble(long address) {
        return UNSAFE.getDouble(address);
    }

    public static void putByte(long address, byte value) {
        UNSAFE.putByte(address, value);
    }

    public static void putShort(long address, short value) {
        UNSAFE.putShort(address, value);
    }

    public static void putInt(long address, int value) {
        UNSAFE.putInt(address, value);
    }

    public static void putLong(long address, long value) {
        UNSAFE.putLong(address, value);
    }

    public static void putFloat(long address, float value) {
        UNSAFE.putFloat(address, value);
    }

    public static void putDouble(long address, double value) {
        UNSAFE.putDouble(address, value);
    }

    public static void zero(long address, long bytes) {
        if (bytes > SHORT_FILL || (address | bytes) % Long.BYTES != 0) {
            UNSAFE.setMemory(address, bytes, (byte) 0);
            return;
        }
        for (int at = 0; at < (int) bytes; at += Long.BYTES) {
            UNSAFE.putLong(address + at, 0);
        }
    }

    /** The two ranges may overlap. */
    public static void copy(long from, long to, long bytes) {
        UNSAFE.copyMemory(from, to, bytes);
    }

    /** Copies the first bytes of an array of any primitive type but boolean. */
    public static void copyFromArray(Object array, long to, long bytes) {
        UNSAFE.copyMemory(array, firstElement(array), null, to, bytes);
    }

    /** Fills the first bytes of an array of any primitive type but boolean. */
    public static void copyToArray(long from, Object array, long bytes) {
        UNSAFE.copyMemory(null, from, array, firstElement(array), bytes);
    }

    static long addressOf(ByteBuffer direct) {
        return UNSAFE.getLong(direct, BUFFER_ADDRESS);
    }

    /** {@code arrayBaseOffset} is a call into the JVM, which would cost more than a short copy. */
    private static long firstElement(Object array) {
        if (array instanceof float[]) {
            return Unsafe.ARRAY_FLOAT_BASE_OFFSET;
        } else if (array instanceof double[]) {
            return Unsafe.ARRAY_DOUBLE_BASE_OFFSET;
        } else if (array instanceof int[]) {
            return Unsafe.ARRAY_INT_BASE_OFFSET;
        } else if (array instanceof long[]) {
            return Unsafe.ARRAY_LONG_BASE_OFFSET;
        }
        return UNSAFE.arrayBaseOffset(array.getClass());
    }
}
