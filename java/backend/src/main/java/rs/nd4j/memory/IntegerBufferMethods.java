package rs.nd4j.memory;

import static org.nd4j.linalg.api.buffer.DataType.BOOL;
import static org.nd4j.linalg.api.buffer.DataType.INT16;
import static org.nd4j.linalg.api.buffer.DataType.INT32;
import static org.nd4j.linalg.api.buffer.DataType.INT64;
import static org.nd4j.linalg.api.buffer.DataType.INT8;
import static org.nd4j.linalg.api.buffer.DataType.UINT16;
import static org.nd4j.linalg.api.buffer.DataType.UINT32;
import static org.nd4j.linalg.api.buffer.DataType.UINT64;
import static org.nd4j.linalg.api.buffer.DataType.UINT8;

import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.memory.MemoryWorkspace;

/** The factory's overloads for integer and boolean types. */
abstract class IntegerBufferMethods extends FloatBufferMethods {
    @Override
    public DataBuffer createLong(long[] data) {
        return copyOf(INT64, data, null);
    }

    @Override
    public DataBuffer createLong(long[] data, boolean copy) {
        return copyOf(INT64, data, null);
    }

    @Override
    public DataBuffer createLong(long length) {
        return create(INT64, length, true, null);
    }

    @Override
    public DataBuffer createLong(long length, boolean initialize) {
        return create(INT64, length, initialize, null);
    }

    @Override
    public DataBuffer createLong(long[] data, MemoryWorkspace workspace) {
        return copyOf(INT64, data, workspace);
    }

    @Override
    public DataBuffer createLong(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(INT64, length, initialize, workspace);
    }

    @Override
    public DataBuffer createLong(int[] data, boolean copy) {
        return copyOf(INT64, data, null);
    }

    @Override
    public DataBuffer createInt(long offset, int length) {
        return from(offset, create(INT32, length, true, null));
    }

    @Override
    public DataBuffer createInt(long offset, int[] data) {
        return from(offset, copyOf(INT32, data, null));
    }

    @Override
    public DataBuffer createInt(long offset, double[] data) {
        return from(offset, copyOf(INT32, data, null));
    }

    @Override
    public DataBuffer createInt(long offset, float[] data) {
        return from(offset, copyOf(INT32, data, null));
    }

    @Override
    public DataBuffer createInt(long offset, int[] data, boolean copy) {
        return from(offset, copyOf(INT32, data, null));
    }

    @Override
    public DataBuffer createInt(long offset, double[] data, boolean copy) {
        return from(offset, copyOf(INT32, data, null));
    }

    @Override
    public DataBuffer createInt(long offset, float[] data, boolean copy) {
        return from(offset, copyOf(INT32, data, null));
    }

    @Override
    public DataBuffer createInt(long length) {
        return create(INT32, length, true, null);
    }

    @Override
    public DataBuffer createInt(long length, boolean initialize) {
        return create(INT32, length, initialize, null);
    }

    @Override
    public DataBuffer createInt(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(INT32, length, initialize, workspace);
    }

    @Override
    public DataBuffer createInt(int[] data) {
        return copyOf(INT32, data, null);
    }

    @Override
    public DataBuffer createInt(int[] data, MemoryWorkspace workspace) {
        return copyOf(INT32, data, workspace);
    }

    @Override
    public DataBuffer createInt(int[] data, boolean copy, MemoryWorkspace workspace) {
        return copyOf(INT32, data, workspace);
    }

    @Override
    public DataBuffer createInt(double[] data) {
        return copyOf(INT32, data, null);
    }

    @Override
    public DataBuffer createInt(float[] data) {
        return copyOf(INT32, data, null);
    }

    @Override
    public DataBuffer createInt(int[] data, boolean copy) {
        return copyOf(INT32, data, null);
    }

    @Override
    public DataBuffer createInt(long[] data, boolean copy) {
        return copyOf(INT32, data, null);
    }

    @Override
    public DataBuffer createInt(double[] data, boolean copy) {
        return copyOf(INT32, data, null);
    }

    @Override
    public DataBuffer createInt(float[] data, boolean copy) {
        return copyOf(INT32, data, null);
    }

    @Override
    public DataBuffer createShort(long length) {
        return create(INT16, length, true, null);
    }

    @Override
    public DataBuffer createShort(long length, boolean initialize) {
        return create(INT16, length, initialize, null);
    }

    @Override
    public DataBuffer createShort(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(INT16, length, initialize, workspace);
    }

    @Override
    public DataBuffer createByte(long length) {
        return create(INT8, length, true, null);
    }

    @Override
    public DataBuffer createByte(long length, boolean initialize) {
        return create(INT8, length, initialize, null);
    }

    @Override
    public DataBuffer createByte(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(INT8, length, initialize, workspace);
    }

    @Override
    public DataBuffer createULong(long length) {
        return create(UINT64, length, true, null);
    }

    @Override
    public DataBuffer createULong(long length, boolean initialize) {
        return create(UINT64, length, initialize, null);
    }

    @Override
    public DataBuffer createULong(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(UINT64, length, initialize, workspace);
    }

    @Override
    public DataBuffer createUInt(long length) {
        return create(UINT32, length, true, null);
    }

    @Override
    public DataBuffer createUInt(long length, boolean initialize) {
        return create(UINT32, length, initialize, null);
    }

    @Override
    public DataBuffer createUInt(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(UINT32, length, initialize, workspace);
    }

    @Override
    public DataBuffer createUShort(long length) {
        return create(UINT16, length, true, null);
    }

    @Override
    public DataBuffer createUShort(long length, boolean initialize) {
        return create(UINT16, length, initialize, null);
    }

    @Override
    public DataBuffer createUShort(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(UINT16, length, initialize, workspace);
    }

    @Override
    public DataBuffer createUByte(long length) {
        return create(UINT8, length, true, null);
    }

    @Override
    public DataBuffer createUByte(long length, boolean initialize) {
        return create(UINT8, length, initialize, null);
    }

    @Override
    public DataBuffer createUByte(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(UINT8, length, initialize, workspace);
    }

    @Override
    public DataBuffer createBool(long length) {
        return create(BOOL, length, true, null);
    }

    @Override
    public DataBuffer createBool(long length, boolean initialize) {
        return create(BOOL, length, initialize, null);
    }

    @Override
    public DataBuffer createBool(long length, boolean initialize, MemoryWorkspace workspace) {
        return create(BOOL, length, initialize, workspace);
    }
}
