package rs.nd4j.array;

import com.google.flatbuffers.FlatBufferBuilder;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;
import org.nd4j.autodiff.samediff.serde.FlatBuffersMapper;
import org.nd4j.graph.ByteOrder;
import org.nd4j.graph.FlatArray;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.RustBuffer;

/**
 * Writes the arrays of a saved graph. Their reader is {@code Nd4j.createFromFlatArray} on every backend, so each
 * array is stored in a form that this reads correctly.
 */
final class FlatArrays {
    /** The reader copies the bytes of these into an array of the default order, whatever the file says of either. */
    private static final Set<DataType> COPIED_RAW =
            EnumSet.of(DataType.UINT8, DataType.UINT16, DataType.BFLOAT16, DataType.UTF8);

    private static final Set<DataType> UNREADABLE = EnumSet.of(DataType.UINT32, DataType.UINT64);

    private FlatArrays() {}

    /** Returns the array's offset in the builder. */
    static int write(RustArray array, FlatBufferBuilder builder) {
        Nd4j.getCompressor().autoDecompress(array);
        DataType type = array.dataType();
        if (UNREADABLE.contains(type) && !array.isEmpty()) {
            throw new UnsupportedOperationException("Cannot save the " + type + " array of shape "
                    + Arrays.toString(array.shape()) + " in a graph, because nd4j-api cannot load that type again."
                    + " Store it as INT64, and cast it in the graph.");
        }
        boolean raw = COPIED_RAW.contains(type);
        INDArray stored = array.isEmpty() ? array : compact(array, raw ? Nd4j.order() : array.ordering());
        int shape = FlatArray.createShapeVector(builder, stored.shapeInfoJava());
        int content = array.isEmpty() ? 0 : FlatArray.createBufferVector(builder, bytes(stored, raw));
        // Every supported machine is little-endian. The flag means nothing for single bytes and for strings.
        byte byteOrder = raw && type.width() > 1 ? ByteOrder.LE : ByteOrder.BE;
        return FlatArray.createFlatArray(builder, shape, content, FlatBuffersMapper.getDataTypeAsByte(type), byteOrder);
    }

    /** The array itself if its buffer holds just its elements, in the given order, and otherwise such a copy. */
    private static INDArray compact(RustArray array, char order) {
        if (!array.isView() && Strides.isDense(array.info(), order)) {
            return array;
        }
        // dup would ignore the order for strings.
        return RustArray.uninitialized(array.dataType(), array.shape(), order).assign(array);
    }

    private static byte[] bytes(INDArray array, boolean inMachineOrder) {
        RustBuffer buffer = RustBuffer.cast(array.data());
        return inMachineOrder ? buffer.rawBytes() : buffer.asBytes();
    }
}
