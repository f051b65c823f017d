package rs.nd4j.memory;

import org.bytedeco.javacpp.indexer.Bfloat16Indexer;
import org.bytedeco.javacpp.indexer.HalfIndexer;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.ffi.RawMemory;

/** Reads and writes one element of any numeric or boolean type. Integers never pass through a floating type. */
@SuppressWarnings("deprecation") // INT32 and its like are aliases, which a case label cannot name.
final class Elements {
    private static final double TWO_TO_THE_63 = 0x1p63;

    private Elements() {}

    static double getDouble(DataType type, long address) {
        switch (type) {
            case FLOAT:
                return Float.intBitsToFloat(RawMemory.getInt(address));
            case DOUBLE:
                return Double.longBitsToDouble(RawMemory.getLong(address));
            case HALF:
                return HalfIndexer.toFloat(RawMemory.getShort(address));
            case BFLOAT16:
                return Bfloat16Indexer.toFloat(RawMemory.getShort(address));
            case UINT64:
                return unsignedToDouble(RawMemory.getLong(address));
            default:
                return getInteger(type, address);
        }
    }

    static long getLong(DataType type, long address) {
        return type.isFPType() ? (long) getDouble(type, address) : getInteger(type, address);
    }

    static void putDouble(DataType type, long address, double value) {
        switch (type) {
            case FLOAT:
                RawMemory.putInt(address, Float.floatToRawIntBits((float) value));
                break;
            case DOUBLE:
                RawMemory.putLong(address, Double.doubleToRawLongBits(value));
                break;
            case HALF:
                RawMemory.putShort(address, (short) HalfIndexer.fromFloat((float) value));
                break;
            case BFLOAT16:
                RawMemory.putShort(address, (short) Bfloat16Indexer.fromFloat((float) value));
                break;
            case BOOL:
                putInteger(type, address, value != 0 ? 1 : 0);
                break;
            case INT:
                putInteger(type, address, (int) value);
                break;
            case UINT64:
                putInteger(type, address, doubleToUnsigned(value));
                break;
            default:
                putInteger(type, address, (long) value);
        }
    }

    static void putLong(DataType type, long address, long value) {
        if (type.isFPType()) {
            putDouble(type, address, type == DataType.DOUBLE ? (double) value : (double) (float) value);
        } else {
            putInteger(type, address, value);
        }
    }

    private static long getInteger(DataType type, long address) {
        switch (type) {
            case LONG:
            case UINT64:
                return RawMemory.getLong(address);
            case INT:
                return RawMemory.getInt(address);
            case UINT32:
                return Integer.toUnsignedLong(RawMemory.getInt(address));
            case SHORT:
                return RawMemory.getShort(address);
            case UINT16:
                return Short.toUnsignedLong(RawMemory.getShort(address));
            case BYTE:
                return RawMemory.getByte(address);
            case UBYTE:
                return Byte.toUnsignedLong(RawMemory.getByte(address));
            case BOOL:
                return RawMemory.getByte(address) != 0 ? 1 : 0;
            default:
                throw notNumbers(type);
        }
    }

    private static void putInteger(DataType type, long address, long value) {
        switch (type) {
            case LONG:
            case UINT64:
                RawMemory.putLong(address, value);
                break;
            case INT:
            case UINT32:
                RawMemory.putInt(address, (int) value);
                break;
            case SHORT:
            case UINT16:
                RawMemory.putShort(address, (short) value);
                break;
            case BYTE:
            case UBYTE:
                RawMemory.putByte(address, (byte) value);
                break;
            case BOOL:
                RawMemory.putByte(address, (byte) (value != 0 ? 1 : 0));
                break;
            default:
                throw notNumbers(type);
        }
    }

    /** Halving keeps the lowest bit, so the result is rounded once. */
    private static double unsignedToDouble(long value) {
        return value >= 0 ? value : 2.0 * (value >>> 1 | value & 1);
    }

    private static long doubleToUnsigned(double value) {
        return value >= TWO_TO_THE_63 ? (long) (value - TWO_TO_THE_63) | Long.MIN_VALUE : (long) value;
    }

    private static UnsupportedOperationException notNumbers(DataType type) {
        return new UnsupportedOperationException("A buffer of type " + type + " does not hold numbers");
    }
}
