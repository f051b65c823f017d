package rs.nd4j.memory;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.cache.ArrayDescriptor;
import org.nd4j.linalg.cache.BasicConstantHandler;
import org.nd4j.linalg.factory.Nd4j;

/** Shares the small buffers in which ND4J's op objects keep their axes and extra arguments. */
public final class RustConstantHandler extends BasicConstantHandler {
    private static final int MOST_ENTRIES = 1000;

    private final Map<ArrayDescriptor, DataBuffer> buffers = new ConcurrentHashMap<>();

    @Override
    public DataBuffer getConstantBuffer(boolean[] values, DataType type) {
        return shared(new ArrayDescriptor(values.clone(), type), () -> Nd4j.createTypedBufferDetached(values, type));
    }

    @Override
    public DataBuffer getConstantBuffer(int[] values, DataType type) {
        return shared(new ArrayDescriptor(values.clone(), type), () -> Nd4j.createTypedBufferDetached(values, type));
    }

    @Override
    public DataBuffer getConstantBuffer(long[] values, DataType type) {
        return shared(new ArrayDescriptor(values.clone(), type), () -> Nd4j.createTypedBufferDetached(values, type));
    }

    @Override
    public DataBuffer getConstantBuffer(float[] values, DataType type) {
        return shared(new ArrayDescriptor(values.clone(), type), () -> Nd4j.createTypedBufferDetached(values, type));
    }

    @Override
    public DataBuffer getConstantBuffer(double[] values, DataType type) {
        return shared(new ArrayDescriptor(values.clone(), type), () -> Nd4j.createTypedBufferDetached(values, type));
    }

    @Override
    public void purgeConstants() {
        buffers.clear();
    }

    @Override
    public long getCachedBytes() {
        return buffers.values().stream()
                .mapToLong(buffer -> buffer.length() * buffer.getElementSize())
                .sum();
    }

    private DataBuffer shared(ArrayDescriptor key, Supplier<DataBuffer> create) {
        DataBuffer buffer = buffers.get(key);
        if (buffer == null) {
            if (buffers.size() >= MOST_ENTRIES) {
                purgeConstants();
            }
            buffer = create.get();
            buffer.setConstant(true);
            buffers.put(key, buffer);
        }
        return buffer;
    }
}
