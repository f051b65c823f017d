package rs.nd4j.memory;

import java.nio.ByteBuffer;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.indexer.Indexer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataBuffer.AllocationMode;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;

/** Makes buffers. Its superclasses reduce the overloads that name a type to the methods here. */
public final class RustDataBufferFactory extends IntegerBufferMethods {
    private static final int BATCH_ELEMENTS = 1 << 13;

    /** Only reported back: every buffer is allocated in the same way. */
    private volatile AllocationMode allocationMode = AllocationMode.MIXED_DATA_TYPES;

    @Override
    public DataBuffer create(DataType type, long length, boolean initialize, MemoryWorkspace workspace) {
        return initialize
                ? RustBuffer.allocate(type, length, true, workspace)
                : RustBuffer.unspecified(type, length, workspace);
    }

    @Override
    public DataBuffer create(DataType type, long length, boolean initialize) {
        return create(type, length, initialize, null);
    }

    @Override
    public DataBuffer createSame(DataBuffer buffer, boolean initialize, MemoryWorkspace workspace) {
        return create(buffer.dataType(), RustBuffer.cast(buffer).elementCount(), initialize, workspace);
    }

    @Override
    public DataBuffer createSame(DataBuffer buffer, boolean initialize) {
        return createSame(buffer, initialize, null);
    }

    @Override
    public DataBuffer create(DataBuffer underlying, long offset, long length) {
        return RustBuffer.cast(underlying).view(offset, length);
    }

    /** Copies from the position on. As on nd4j-native, bytes are in the machine's order and the limit is ignored. */
    @Override
    public DataBuffer create(ByteBuffer source, DataType type, long length, long offset) {
        ByteBuffer bytes = source.duplicate().limit(source.capacity());
        int width = RustBuffer.widthOf(type);
        if (offset < 0 || length < 0 || length > bytes.remaining() / width - offset) {
            throw new IllegalArgumentException("Cannot take " + length + " elements of type " + type + " at offset "
                    + offset + " from " + bytes.remaining() + " bytes");
        }
        bytes.position(bytes.position() + (int) offset * width);
        if (type == DataType.UTF8) {
            return RustBuffer.over(type, Strings.copyOf(bytes, length));
        }
        RustBuffer buffer = RustBuffer.allocate(type, length, false, null);
        byte[] batch = new byte[(int) Math.min(BATCH_ELEMENTS, length) * width];
        for (long done = 0; done < length; done += BATCH_ELEMENTS) {
            int elements = (int) Math.min(BATCH_ELEMENTS, length - done);
            bytes.get(batch, 0, elements * width);
            buffer.copyIn(batch, done, elements);
        }
        return buffer;
    }

    @Override
    public DataBuffer createUtf8Buffer(byte[] encoded, long strings) {
        return RustBuffer.over(DataType.UTF8, Strings.copyOfSaved(encoded, strings));
    }

    /** Shares the pointer's memory, and keeps the pointer reachable. The caller vouches for the length. */
    @Override
    public DataBuffer create(Pointer pointer, DataType type, long length, Indexer indexer) {
        if (type == DataType.UTF8) {
            throw new IllegalArgumentException("A pointer cannot be wrapped as type " + type);
        }
        long bytes = RustBuffer.byteCount(length, RustBuffer.widthOf(type));
        if (bytes == 0) {
            return RustBuffer.over(type, Region.NONE);
        }
        if (Pointer.isNull(pointer)) {
            throw new IllegalArgumentException("A null pointer cannot hold " + length + " elements");
        }
        return RustBuffer.over(
                type,
                Region.keptBy(pointer, Pointers.currentAddress(pointer), bytes).expose());
    }

    @Override
    public DataBuffer create(Pointer pointer, Pointer devicePointer, DataType type, long length, Indexer indexer) {
        return create(pointer, type, length, indexer);
    }

    @Override
    public DataBuffer create(DoublePointer pointer, long length) {
        return create(pointer.position(0), DataType.DOUBLE, length, null);
    }

    @Override
    public DataBuffer create(FloatPointer pointer, long length) {
        return create(pointer.position(0), DataType.FLOAT, length, null);
    }

    @Override
    public DataBuffer create(IntPointer pointer, long length) {
        return create(pointer.position(0), DataType.INT32, length, null);
    }

    @Override
    public AllocationMode allocationMode() {
        return allocationMode;
    }

    @Override
    public void setAllocationMode(AllocationMode mode) {
        allocationMode = mode;
    }

    @Override
    public Class<? extends DataBuffer> intBufferClass() {
        return RustBuffer.class;
    }

    @Override
    public Class<? extends DataBuffer> longBufferClass() {
        return RustBuffer.class;
    }

    @Override
    public Class<? extends DataBuffer> halfBufferClass() {
        return RustBuffer.class;
    }

    @Override
    public Class<? extends DataBuffer> floatBufferClass() {
        return RustBuffer.class;
    }

    @Override
    public Class<? extends DataBuffer> doubleBufferClass() {
        return RustBuffer.class;
    }
}
