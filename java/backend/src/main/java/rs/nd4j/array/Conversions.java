package rs.nd4j.array;

import java.lang.ref.Reference;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.compression.CompressedDataBuffer;
import org.nd4j.linalg.compression.CompressionDescriptor;
import org.nd4j.linalg.compression.CompressionType;
import org.nd4j.linalg.compression.CompressionUtils;
import org.nd4j.linalg.factory.Nd4j;

/** {@code convertDataEx}: conversions between raw buffers, whose types the caller names. */
final class Conversions {
    private Conversions() {}

    static INDArray convertInPlace(DataTypeEx from, INDArray array, DataTypeEx to) {
        if (array.isView()) {
            throw new UnsupportedOperationException("A view cannot be converted in place; call dup() first");
        }
        DataBuffer converted = convert(from, array.data(), to);
        array.setData(converted);
        array.markAsCompressed(converted instanceof CompressedDataBuffer);
        return array;
    }

    /** FLOAT and DOUBLE come in an ordinary buffer, and the narrower types in a compressed one. */
    static DataBuffer convert(DataTypeEx from, DataBuffer source, DataTypeEx to) {
        DataType type = plainType(to);
        DataBuffer target;
        if (CompressionUtils.goingToDecompress(from, to)) {
            target = Nd4j.createBuffer(type, source.length(), true);
        } else {
            CompressionDescriptor descriptor = new CompressionDescriptor(source, to.name());
            descriptor.setCompressionType(CompressionType.LOSSY);
            descriptor.setCompressedLength(source.length() * type.width());
            target = new CompressedDataBuffer(new BytePointer(descriptor.getCompressedLength()), descriptor);
        }
        convert(from, source, to, target);
        return target;
    }

    static void convert(DataTypeEx from, DataBuffer source, DataTypeEx to, DataBuffer target) {
        convert(from, memoryOf(source), to, target);
        Reference.reachabilityFence(source);
    }

    static void convert(DataTypeEx from, Pointer source, DataTypeEx to, DataBuffer target) {
        convert(from, source, to, memoryOf(target), target.length());
        Reference.reachabilityFence(target);
    }

    static void convert(DataTypeEx from, Pointer source, DataTypeEx to, Pointer target, long length) {
        if (from == DataTypeEx.THRESHOLD) {
            Nd4j.getExecutioner().thresholdDecode(encoded(source), vector(target, plainType(to), length));
        } else if (to == DataTypeEx.THRESHOLD) {
            ThresholdCompressor.encode(vector(source, plainType(from), length), encoded(target));
        } else {
            vector(target, plainType(to), length).assign(vector(source, plainType(from), length));
        }
        Reference.reachabilityFence(source);
        Reference.reachabilityFence(target);
    }

    /** The buffer's address together with its size, which the pointer of a view does not carry. */
    private static Pointer memoryOf(DataBuffer buffer) {
        long bytes = buffer instanceof CompressedDataBuffer
                ? ((CompressedDataBuffer) buffer).getCompressionDescriptor().getCompressedLength()
                : buffer.length() * buffer.getElementSize();
        return new BytePointer(buffer.addressPointer()).capacity(bytes);
    }

    /** Threshold-encoded data, whose first word counts the entries after the header. */
    static INDArray encoded(Pointer pointer) {
        long entries = vector(pointer, DataType.INT32, 1).getLong(0);
        return vector(pointer, DataType.INT32, ThresholdCompressor.HEADER_WORDS + Math.max(entries, 0));
    }

    /** A pointer without a capacity is a bare address, and has to be trusted. */
    private static INDArray vector(Pointer pointer, DataType type, long length) {
        long available = pointer.capacity() * pointer.sizeof();
        if (length < 0 || (available > 0 && length > available / type.width())) {
            throw new IllegalArgumentException(
                    "convertDataEx cannot find " + length + " elements of " + type + " in " + available + " bytes");
        }
        return Nd4j.create(Nd4j.createBuffer(pointer, length, type), length);
    }

    private static DataType plainType(DataTypeEx type) {
        switch (type) {
            case INT8:
                return DataType.INT8;
            case UINT8:
                return DataType.UINT8;
            case INT16:
                return DataType.INT16;
            case UINT16:
                return DataType.UINT16;
            case FLOAT16:
                return DataType.FLOAT16;
            case FLOAT:
                return DataType.FLOAT;
            case DOUBLE:
                return DataType.DOUBLE;
            default:
                throw new UnsupportedOperationException("convertDataEx cannot convert elements of type " + type);
        }
    }
}
