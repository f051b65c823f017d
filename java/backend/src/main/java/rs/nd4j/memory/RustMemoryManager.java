package rs.nd4j.memory;

import java.util.Map;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.BasicMemoryManager;
import org.nd4j.linalg.api.memory.MemcpyDirection;
import org.nd4j.linalg.api.memory.enums.MemoryKind;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.performance.PerformanceTracker;
import org.nd4j.linalg.compression.CompressedDataBuffer;
import org.nd4j.linalg.compression.CompressionDescriptor;
import rs.nd4j.ffi.Natives;

/** Raw memory for workspaces and for ND4J's own copies. */
public final class RustMemoryManager extends BasicMemoryManager {
    /** The memory lasts until {@link #release}, or until the returned pointer is collected. */
    @Override
    public Pointer allocate(long bytes, MemoryKind kind, boolean initialize) {
        long size = Math.max(RustBuffer.byteCount(bytes, 1), 1);
        return new Pointers.ToBlock(Block.allocate(size, initialize), size);
    }

    @Override
    public void release(Pointer pointer, MemoryKind kind) {
        if (!(pointer instanceof Pointers.ToBlock)) {
            throw new IllegalArgumentException("Only a pointer that allocate() returned can be released");
        }
        ((Pointers.ToBlock) pointer).block.retire();
        pointer.setNull();
    }

    @Override
    public void memcpy(DataBuffer target, DataBuffer source) {
        if (source.dataType() == DataType.UTF8) {
            target.assign(source);
            return;
        }
        if (target instanceof CompressedDataBuffer || source instanceof CompressedDataBuffer) {
            copyCompressed(target, source);
            return;
        }
        if (target.getElementSize() != source.getElementSize()) {
            throw new IllegalArgumentException(
                    "Cannot copy the bytes of a " + source.dataType() + " buffer to a " + target.dataType() + " one");
        }
        PerformanceTracker tracker = PerformanceTracker.getInstance();
        long start = tracker.helperStartTransaction();
        RustBuffer.cast(target).copyFrom(RustBuffer.cast(source), source.length());
        tracker.helperRegisterTransaction(
                0, start, source.length() * source.getElementSize(), MemcpyDirection.HOST_TO_HOST);
    }

    @Override
    public void memset(INDArray array) {
        if (array.isView()) {
            array.assign(0);
        } else if (!array.isEmpty()) {
            RustBuffer.cast(array.data()).zero();
        }
    }

    /** A codec's buffer is a bare pointer, which knows its size only through its descriptor. */
    private static void copyCompressed(DataBuffer target, DataBuffer source) {
        long bytes = byteSize(source);
        if (bytes > byteSize(target)) {
            throw new IllegalArgumentException("Cannot copy " + bytes + " bytes to a buffer of " + byteSize(target));
        }
        Pointer.memcpy(target.addressPointer(), source.addressPointer(), bytes);
    }

    private static long byteSize(DataBuffer buffer) {
        if (!(buffer instanceof CompressedDataBuffer)) {
            return buffer.length() * buffer.getElementSize();
        }
        // The NOOP codec records only the original length.
        CompressionDescriptor descriptor = ((CompressedDataBuffer) buffer).getCompressionDescriptor();
        return descriptor.getCompressedLength() > 0 ? descriptor.getCompressedLength() : descriptor.getOriginalLength();
    }

    /** Collections follow the growth of native memory, not a timer. */
    @Override
    public boolean isPeriodicGcActive() {
        return false;
    }

    @Override
    public void purgeCaches() {
        Natives.releaseAll();
    }

    /** There is no bus to a device. */
    @Override
    public Map<Integer, Long> getBandwidthUse() {
        return Map.of();
    }

    @Override
    public long allocatedMemory(Integer deviceId) {
        return NativeMemory.liveBytes();
    }
}
