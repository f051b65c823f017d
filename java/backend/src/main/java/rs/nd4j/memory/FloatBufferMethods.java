package rs.nd4j.memory;

import static org.nd4j.linalg.api.buffer.DataType.BFLOAT16;
import static org.nd4j.linalg.api.buffer.DataType.DOUBLE;
import static org.nd4j.linalg.api.buffer.DataType.FLOAT;
import static org.nd4j.linalg.api.buffer.DataType.FLOAT16;

import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.factory.DataBufferFactory;
import org.nd4j.linalg.api.memory.MemoryWorkspace;

/** The factory's overloads for floating types. Java arrays are always copied, whatever {@code copy} says. */
abstract class FloatBufferMethods implements DataBufferFactory {
    final DataBuffer copyOf(DataType type, double[] data, MemoryWorkspace workspace) {
        DataBuffer buffer = create(type, data.length, false, workspace);
        buffer.setData(data);
        return buffer;
    }

    final DataBuffer copyOf(DataType type, float[] data, MemoryWorkspace workspace) {
        DataBuffer buffer = create(type, data.length, false, workspace);
        buffer.setData(data);
        return buffer;
    }

    final DataBuffer copyOf(DataType type, long[] data, MemoryWorkspace workspace) {
        DataBuffer buffer = create(type, data.length, false, workspace);
        buffer.setData(data);
        return buffer;
    }

    final DataBuffer copyOf(DataType type, int[] data, MemoryWorkspace workspace) {
        DataBuffer buffer = create(type, data.length, false, workspace);
        buffer.setData(data);
        return buffer;
    }

    /** The elements from an offset on. */
    final DataBuffer from(long offset, DataBuffer buffer) {
        return offset == 0 ? buffer : create(buffer, offset, buffer.length() - offset);
    }

    /** Takes big-endian elements, as {@link DataBuffer#asBytes} gives them. */
    private static DataBuffer decode(DataType type, byte[] data) {
        RustBuffer buffer = RustBuffer.allocate(type, data.length / type.width(), false, null);
        byte[] elements = Arrays.copyOf(data, (int) buffer.length() * type.width());
        Streams.swapWithBigEndian(elements, type.width());
        buffer.copyIn(elements, 0, (int) buffer.length());
        return buffer;
    }

    @Override
    public DataBuffer createDouble(long offset, int length) {
        return from(offset, create(DOUBLE, length, true, null));
    }

    @Override
    public DataBuffer createDouble(long offset, int[] data) {
        return from(offset, copyOf(DOUBLE, data, null));
    }

    @Override
    public DataBuffer createDouble(long offset, double[] data) {
        return from(offset, copyOf(DOUBLE, data, null));
    }

    @Override
    public DataBuffer createDouble(long offset, double[] data, MemoryWorkspace workspace) {
        return from(offset, copyOf(DOUBLE, data, workspace));
    }

    @Override
    public DataBuffer createDouble(long offset, byte[] data, int length) {
        return from(offset, decode(DOUBLE, data));
    }

    @Override
    public DataBuffer createDouble(long offset, float[] data) {
        return from(offset, copyOf(DOUBLE, data, null));
    }

    @Override
    public DataBuffer createDouble(long offset, int[] data, boolean copy) {
        return from(offset, copyOf(DOUBLE, data, null));
    }

    @Override
    public DataBuffer createDouble(long offset, double[] data, boolean copy) {
        return from(offset, copyOf(DOUBLE, data, null));
    }

    @Override
    public DataBuffer createDouble(long offset, float[] data, boolean copy) {
        return from(offset, copyOf(DOUBLE, data, null));
    }

    @Override
    public DataBuffer createDouble(long length) {
        return create(DOUBLE, length, true, null);
    }

    @Override
    public DataBuffer createDouble(long length, boolean initialize) {
        return create(DOUBLE, length, initialize, null);
    }

    @Override
    public DataBuffer createDouble(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(DOUBLE, length, initialize, workspace);
    }

    @Override
    public DataBuffer createDouble(int[] data) {
        return copyOf(DOUBLE, data, null);
    }

    @Override
    public DataBuffer createDouble(double[] data) {
        return copyOf(DOUBLE, data, null);
    }

    @Override
    public DataBuffer createDouble(float[] data) {
        return copyOf(DOUBLE, data, null);
    }

    @Override
    public DataBuffer createDouble(int[] data, boolean copy) {
        return copyOf(DOUBLE, data, null);
    }

    @Override
    public DataBuffer createDouble(long[] data, boolean copy) {
        return copyOf(DOUBLE, data, null);
    }

    @Override
    public DataBuffer createDouble(double[] data, boolean copy) {
        return copyOf(DOUBLE, data, null);
    }

    @Override
    public DataBuffer createDouble(double[] data, MemoryWorkspace workspace) {
        return copyOf(DOUBLE, data, workspace);
    }

    @Override
    public DataBuffer createDouble(double[] data, boolean copy, MemoryWorkspace workspace) {
        return copyOf(DOUBLE, data, workspace);
    }

    @Override
    public DataBuffer createDouble(float[] data, boolean copy) {
        return copyOf(DOUBLE, data, null);
    }

    @Override
    public DataBuffer createFloat(long offset, int length) {
        return from(offset, create(FLOAT, length, true, null));
    }

    @Override
    public DataBuffer createFloat(long offset, int[] data) {
        return from(offset, copyOf(FLOAT, data, null));
    }

    @Override
    public DataBuffer createFloat(long offset, byte[] data, int length) {
        return from(offset, decode(FLOAT, data));
    }

    @Override
    public DataBuffer createFloat(long offset, double[] data) {
        return from(offset, copyOf(FLOAT, data, null));
    }

    @Override
    public DataBuffer createFloat(long offset, float[] data) {
        return from(offset, copyOf(FLOAT, data, null));
    }

    @Override
    public DataBuffer createFloat(long offset, float[] data, MemoryWorkspace workspace) {
        return from(offset, copyOf(FLOAT, data, workspace));
    }

    @Override
    public DataBuffer createFloat(long offset, int[] data, boolean copy) {
        return from(offset, copyOf(FLOAT, data, null));
    }

    @Override
    public DataBuffer createFloat(long offset, double[] data, boolean copy) {
        return from(offset, copyOf(FLOAT, data, null));
    }

    @Override
    public DataBuffer createFloat(long offset, float[] data, boolean copy) {
        return from(offset, copyOf(FLOAT, data, null));
    }

    @Override
    public DataBuffer createFloat(long length) {
        return create(FLOAT, length, true, null);
    }

    @Override
    public DataBuffer createFloat(long length, boolean initialize) {
        return create(FLOAT, length, initialize, null);
    }

    @Override
    public DataBuffer createFloat(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(FLOAT, length, initialize, workspace);
    }

    @Override
    public DataBuffer createFloat(int[] data) {
        return copyOf(FLOAT, data, null);
    }

    @Override
    public DataBuffer createFloat(double[] data) {
        return copyOf(FLOAT, data, null);
    }

    @Override
    public DataBuffer createFloat(float[] data) {
        return copyOf(FLOAT, data, null);
    }

    @Override
    public DataBuffer createFloat(float[] data, MemoryWorkspace workspace) {
        return copyOf(FLOAT, data, workspace);
    }

    @Override
    public DataBuffer createFloat(int[] data, boolean copy) {
        return copyOf(FLOAT, data, null);
    }

    @Override
    public DataBuffer createFloat(long[] data, boolean copy) {
        return copyOf(FLOAT, data, null);
    }

    @Override
    public DataBuffer createFloat(double[] data, boolean copy) {
        return copyOf(FLOAT, data, null);
    }

    @Override
    public DataBuffer createFloat(float[] data, boolean copy) {
        return copyOf(FLOAT, data, null);
    }

    @Override
    public DataBuffer createFloat(float[] data, boolean copy, MemoryWorkspace workspace) {
        return copyOf(FLOAT, data, workspace);
    }

    @Override
    public DataBuffer createHalf(long length) {
        return create(FLOAT16, length, true, null);
    }

    @Override
    public DataBuffer createHalf(long length, boolean initialize) {
        return create(FLOAT16, length, initialize, null);
    }

    @Override
    public DataBuffer createHalf(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(FLOAT16, length, initialize, workspace);
    }

    @Override
    public DataBuffer createHalf(float[] data, boolean copy) {
        return copyOf(FLOAT16, data, null);
    }

    @Override
    public DataBuffer createHalf(float[] data, MemoryWorkspace workspace) {
        return copyOf(FLOAT16, data, workspace);
    }

    @Override
    public DataBuffer createHalf(float[] data, boolean copy, MemoryWorkspace workspace) {
        return copyOf(FLOAT16, data, workspace);
    }

    @Override
    public DataBuffer createHalf(double[] data, boolean copy) {
        return copyOf(FLOAT16, data, null);
    }

    @Override
    public DataBuffer createHalf(long offset, double[] data, boolean copy) {
        return from(offset, copyOf(FLOAT16, data, null));
    }

    @Override
    public DataBuffer createHalf(long offset, float[] data, boolean copy) {
        return from(offset, copyOf(FLOAT16, data, null));
    }

    @Override
    public DataBuffer createHalf(long offset, int[] data, boolean copy) {
        return from(offset, copyOf(FLOAT16, data, null));
    }

    @Override
    public DataBuffer createHalf(long offset, double[] data) {
        return from(offset, copyOf(FLOAT16, data, null));
    }

    @Override
    public DataBuffer createHalf(long offset, float[] data) {
        return from(offset, copyOf(FLOAT16, data, null));
    }

    @Override
    public DataBuffer createHalf(long offset, float[] data, MemoryWorkspace workspace) {
        return from(offset, copyOf(FLOAT16, data, workspace));
    }

    @Override
    public DataBuffer createHalf(long offset, int[] data) {
        return from(offset, copyOf(FLOAT16, data, null));
    }

    @Override
    public DataBuffer createHalf(long offset, byte[] data, boolean copy) {
        return from(offset, decode(FLOAT16, data));
    }

    @Override
    public DataBuffer createHalf(int[] data, boolean copy) {
        return copyOf(FLOAT16, data, null);
    }

    @Override
    public DataBuffer createHalf(float[] data) {
        return copyOf(FLOAT16, data, null);
    }

    @Override
    public DataBuffer createHalf(double[] data) {
        return copyOf(FLOAT16, data, null);
    }

    @Override
    public DataBuffer createHalf(int[] data) {
        return copyOf(FLOAT16, data, null);
    }

    @Override
    public DataBuffer createHalf(long offset, int length) {
        return from(offset, create(FLOAT16, length, true, null));
    }

    @Override
    public DataBuffer createBFloat16(long length) {
        return create(BFLOAT16, length, true, null);
    }

    @Override
    public DataBuffer createBFloat16(long length, boolean initialize) {
        return create(BFLOAT16, length, initialize, null);
    }

    @Override
    public DataBuffer createBFloat16(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(BFLOAT16, length, initialize, workspace);
    }
}
