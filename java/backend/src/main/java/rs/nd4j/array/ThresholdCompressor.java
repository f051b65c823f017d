package rs.nd4j.array;

import java.util.Arrays;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.compression.impl.AbstractCompressor;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.compression.CompressedDataBuffer;
import org.nd4j.linalg.compression.CompressionDescriptor;
import org.nd4j.linalg.compression.CompressionType;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.Registry;

/**
 * The "THRESHOLD" codec for gradients. It records where elements reach the threshold, and with which sign, and takes
 * that much off the original, which keeps the remainder for the next round.
 */
public final class ThresholdCompressor extends AbstractCompressor {
    /** The entry count, the original length, the threshold's bits and the kind of encoding. */
    static final int HEADER_WORDS = 4;

    private volatile float threshold = 1e-3f;

    /** Called by {@link java.util.ServiceLoader}. */
    public ThresholdCompressor() {}

    @Override
    public String getDescriptor() {
        return "THRESHOLD";
    }

    /** Lossless in the sense that the encoded part and the remainder add up to the original. */
    @Override
    public CompressionType getCompressionType() {
        return CompressionType.LOSSLESS;
    }

    /** Takes one number, the threshold. */
    @Override
    public void configure(Object... settings) {
        if (settings.length == 0 || !(settings[0] instanceof Number)) {
            throw new ND4JIllegalStateException("The threshold must be a number, but got " + Arrays.toString(settings));
        }
        threshold = Math.abs(((Number) settings[0]).floatValue());
    }

    /** Returns null if fewer than two elements reach the threshold. */
    @Override
    public INDArray compress(INDArray array) {
        INDArray dense = array.isView() ? array.dup(array.ordering()) : array;
        DataBuffer compressed = compress(dense.data());
        if (dense != array) {
            array.assign(dense);
        }
        return compressed == null ? null : Nd4j.createArrayFromShapeBuffer(compressed, dense.shapeInfoDataBuffer());
    }

    /** Returns null if fewer than two elements reach the threshold. */
    @Override
    public DataBuffer compress(DataBuffer buffer) {
        INDArray encoded = Nd4j.getExecutioner().thresholdEncode(Nd4j.create(buffer, buffer.length()), threshold);
        if (encoded == null) {
            return null;
        }
        CompressionDescriptor descriptor = new CompressionDescriptor(buffer, this);
        descriptor.setCompressedLength(encoded.length() * Integer.BYTES);
        return new CompressedDataBuffer(new IntPointer(encoded.toIntVector()), descriptor);
    }

    @Override
    public DataBuffer decompress(DataBuffer buffer, DataType type) {
        return Conversions.convert(DataTypeEx.THRESHOLD, buffer, convertType(type == null ? Nd4j.dataType() : type));
    }

    @Override
    protected CompressedDataBuffer compressPointer(DataTypeEx type, Pointer source, int length, int elementSize) {
        throw new UnsupportedOperationException("THRESHOLD needs an INDArray or a buffer, to leave the remainder in");
    }

    /** Fills {@code encoded}, whose header already holds the threshold. */
    static void encode(INDArray values, INDArray encoded) {
        float threshold = Float.intBitsToFloat(encoded.getInt(2));
        Call.to(Registry.named("encode_threshold"))
                .input(values)
                .floatArg(threshold)
                .intArg(encoded.length() - HEADER_WORDS)
                .output(values)
                .output(encoded)
                .run();
    }
}
