package rs.nd4j.memory;

import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.ffi.CopyOp;
import rs.nd4j.ffi.RawMemory;

/** All writes to a buffer's elements, so that none misses {@link Region#endWrite}. Callers check the addresses. */
final class Stores {
    private Stores() {}

    static void putDouble(Region memory, long address, DataType type, double value) {
        Elements.putDouble(type, address, value);
        memory.endWrite();
    }

    static void putLong(Region memory, long address, DataType type, long value) {
        Elements.putLong(type, address, value);
        memory.endWrite();
    }

    static void copyFromArray(Region memory, long address, Object array, long bytes) {
        RawMemory.copyFromArray(array, address, bytes);
        memory.endWrite();
    }

    /** The two ranges may overlap. */
    static void copy(Region memory, long address, long source, DataType type, long count) {
        int width = RustBuffer.widthOf(type);
        boolean isOp = count > RustBuffer.SHORT_COPY && type != DataType.UTF8;
        if (!isOp || !CopyOp.run(source, address, type.toInt(), width, count)) {
            RawMemory.copy(source, address, count * width);
        }
        memory.endWrite();
    }

    static void zero(Region memory, long address, long bytes) {
        RawMemory.zero(address, bytes);
        memory.endWrite();
    }
}
