package rs.nd4j.memory;

import java.lang.ref.Reference;
import java.util.Objects;
import org.nd4j.linalg.api.buffer.BaseDataBuffer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.ffi.RawMemory;

/**
 * The half of {@link RustBuffer} that reads and writes elements. It replaces every inherited method that needs an
 * indexer, or that would pass a 64-bit integer through a double.
 */
abstract class ElementBuffer extends BaseDataBuffer {
    private static final long serialVersionUID = 1;

    /** The difference below which nd4j-api takes two buffers' elements for equal. */
    private static final double EQUALITY_TOLERANCE = 1e-12;

    /** The root's memory, after checking that it is neither closed nor out of its workspace's scope. */
    abstract Region accessibleRegion();

    /** See {@link RustBuffer#claim}. */
    abstract PendingZeros claim(long elements);

    /** The address of the first of some elements, after checking that they all exist. */
    final long addressOf(Region memory, long first, long count) {
        long capacity = memory.bytes() >> Integer.numberOfTrailingZeros(elementSize);
        // At offset 0, reshape() makes views whose length is the array's, although its strides may reach further.
        long available = offset == 0 ? capacity : Math.min(length, capacity - offset);
        if (first < 0 || count < 0 || available < count || first > available - count) {
            throw new IndexOutOfBoundsException("Cannot access " + count + " element(s) at index " + first
                    + " of a buffer of " + Math.max(available, 0));
        }
        return memory.address() + (offset + first) * elementSize;
    }

    /** Stores the first bytes of a primitive array as elements. */
    final void copyIn(Object array, long first, int count) {
        PendingZeros claim = claim(count);
        boolean copied = false;
        try {
            Region memory = accessibleRegion();
            Stores.copyFromArray(memory, addressOf(memory, first, count), array, (long) count * elementSize);
            copied = true;
        } finally {
            if (claim != null) {
                claim.endClaim(copied);
            }
        }
    }

    /** Copies elements to the first bytes of a primitive array, which must have room. */
    final void copyOut(long first, Object array, int count) {
        Region memory = accessibleRegion();
        RawMemory.copyToArray(addressOf(memory, first, count), array, (long) count * elementSize);
        Reference.reachabilityFence(memory);
    }

    final void zero() {
        Region memory = accessibleRegion();
        Stores.zero(memory, addressOf(memory, 0, length), length * elementSize);
    }

    final boolean sameNumbers(DataBuffer other) {
        boolean exact = type.isIntType() && other.dataType().isIntType();
        boolean same = other.length() == length;
        for (long i = 0; same && i < length; i++) {
            same = exact
                    ? getLong(i) == other.getLong(i)
                    : !(Math.abs(getDouble(i) - other.getDouble(i)) > EQUALITY_TOLERANCE);
        }
        return same;
    }

    @Override
    public double getDouble(long i) {
        Region memory = accessibleRegion();
        double value = Elements.getDouble(type, addressOf(memory, i, 1));
        Reference.reachabilityFence(memory);
        return value;
    }

    @Override
    public long getLong(long i) {
        Region memory = accessibleRegion();
        long value = Elements.getLong(type, addressOf(memory, i, 1));
        Reference.reachabilityFence(memory);
        return value;
    }

    @Override
    public float getFloat(long i) {
        return (float) getDouble(i);
    }

    @Override
    public int getInt(long i) {
        return type.isFPType() ? (int) getDouble(i) : (int) getLong(i);
    }

    @Override
    protected short getShort(long i) {
        return (short) getInt(i);
    }

    @Override
    public Number getNumber(long i) {
        return type == DataType.UINT32 || type == DataType.UINT64 ? Long.valueOf(getLong(i)) : super.getNumber(i);
    }

    @Override
    public void put(long i, double element) {
        Region memory = accessibleRegion();
        Stores.putDouble(memory, addressOf(memory, i, 1), type, element);
    }

    @Override
    public void put(long i, long element) {
        Region memory = accessibleRegion();
        Stores.putLong(memory, addressOf(memory, i, 1), type, element);
    }

    @Override
    public void put(long i, float element) {
        put(i, (double) element);
    }

    @Override
    public void put(long i, int element) {
        put(i, (long) element);
    }

    @Override
    public void put(long i, boolean element) {
        put(i, element ? 1L : 0L);
    }

    /** Stores a number of any class, exactly if it is an integer that fits. */
    public void put(long i, Number element) {
        if (element instanceof Long) {
            put(i, element.longValue());
        } else {
            put(i, element.doubleValue());
        }
    }

    /** Copies one element of another buffer, converting it if the types differ. */
    public void put(long i, DataBuffer source, long sourceIndex) {
        if (source.dataType().isIntType() && !type.isFPType()) {
            put(i, source.getLong(sourceIndex));
        } else {
            put(i, source.getDouble(sourceIndex));
        }
    }

    @Override
    public void assign(Number value, long from) {
        for (long i = from; i < length; i++) {
            put(i, value);
        }
    }

    @Override
    public void assign(DataBuffer data) {
        if (data.length() != length) {
            throw new IllegalArgumentException(
                    "Cannot assign a buffer of length " + data.length() + " to one of length " + length);
        }
        copyAtStride(data, length, 1, 1, 0, 0);
    }

    @Override
    public void assign(long[] offsets, long[] strides, long n, DataBuffer... buffers) {
        if (offsets.length != buffers.length || strides.length != buffers.length) {
            throw new IllegalArgumentException("Each of " + buffers.length + " buffers needs an offset and a stride");
        }
        long next = 0;
        for (int i = 0; i < buffers.length; i++) {
            for (long at = offsets[i]; at < buffers[i].length(); at += strides[i]) {
                put(next++, buffers[i], at);
            }
        }
        if (next != n) {
            throw new IllegalArgumentException("The offsets and strides select " + next + " elements, not " + n);
        }
    }

    @Override
    public void copyAtStride(DataBuffer source, long n, long stride, long sourceStride, long first, long sourceFirst) {
        for (long i = 0; i < n; i++) {
            put(first + i * stride, source, sourceFirst + i * sourceStride);
        }
    }

    /** The elements as they lie in memory. */
    public byte[] rawBytes() {
        return filled(new byte[arrayLength(elementSize)]);
    }

    /** Stores elements as they are to lie in memory, from the first {@code count} bytes. */
    public void putRawBytes(long first, byte[] bytes, int count) {
        Objects.checkFromIndexSize(0, count, bytes.length);
        copyIn(bytes, first, count / elementSize);
    }

    /** Big-endian, as in ND4J's FlatBuffers files. */
    @Override
    public byte[] asBytes() {
        byte[] bytes = rawBytes();
        Streams.swapWithBigEndian(bytes, elementSize);
        return bytes;
    }

    @Override
    public void setData(float[] data) {
        if (type == DataType.FLOAT) {
            copyIn(data, 0, data.length);
        } else {
            super.setData(data);
        }
    }

    @Override
    public void setData(double[] data) {
        if (type == DataType.DOUBLE) {
            copyIn(data, 0, data.length);
        } else {
            super.setData(data);
        }
    }

    @Override
    public void setData(int[] data) {
        if (type == DataType.INT32) {
            copyIn(data, 0, data.length);
        } else {
            super.setData(data);
        }
    }

    @Override
    public void setData(long[] data) {
        if (type == DataType.INT64) {
            copyIn(data, 0, data.length);
        } else {
            super.setData(data);
        }
    }

    @Override
    public void setData(short[] data) {
        if (type == DataType.INT16) {
            copyIn(data, 0, data.length);
        } else {
            super.setData(data);
        }
    }

    @Override
    public void setData(byte[] data) {
        if (type == DataType.INT8) {
            copyIn(data, 0, data.length);
        } else {
            super.setData(data);
        }
    }

    @Override
    public float[] asFloat() {
        return type == DataType.FLOAT ? filled(new float[arrayLength(1)]) : super.asFloat();
    }

    @Override
    public double[] asDouble() {
        return type == DataType.DOUBLE ? filled(new double[arrayLength(1)]) : super.asDouble();
    }

    @Override
    public int[] asInt() {
        return type == DataType.INT32 ? filled(new int[arrayLength(1)]) : super.asInt();
    }

    @Override
    public long[] asLong() {
        return type == DataType.INT64 ? filled(new long[arrayLength(1)]) : super.asLong();
    }

    @Override
    protected float getFloatUnsynced(long i) {
        return getFloat(i);
    }

    @Override
    protected double getDoubleUnsynced(long i) {
        return getDouble(i);
    }

    @Override
    protected int getIntUnsynced(long i) {
        return getInt(i);
    }

    @Override
    protected long getLongUnsynced(long i) {
        return getLong(i);
    }

    @Override
    public DataBuffer create(double[] data) {
        DataBuffer created = create(data.length);
        created.setData(data);
        return created;
    }

    @Override
    public DataBuffer create(float[] data) {
        DataBuffer created = create(data.length);
        created.setData(data);
        return created;
    }

    @Override
    public DataBuffer create(int[] data) {
        DataBuffer created = create(data.length);
        created.setData(data);
        return created;
    }

    @Override
    protected DataBuffer create(long newLength) {
        return RustBuffer.allocate(type, newLength, true, null);
    }

    /** The type is a constructor's argument here, not a property of the class. */
    @Override
    protected void initTypeAndSize() {}

    /** Pointers and indexers are made on request, so none can be out of date. */
    @Override
    public void pointerIndexerByCurrentType(DataType currentType) {}

    /** There is no device memory to keep in step with. */
    @Override
    public void syncToPrimary() {}

    @Override
    public void syncToSpecial() {}

    private int arrayLength(int slotsPerElement) {
        if (length >= Integer.MAX_VALUE / slotsPerElement) {
            throw new IllegalArgumentException("A Java array cannot hold " + length + " elements of type " + type);
        }
        return (int) length * slotsPerElement;
    }

    private <T> T filled(T array) {
        copyOut(0, array, (int) length);
        return array;
    }
}
