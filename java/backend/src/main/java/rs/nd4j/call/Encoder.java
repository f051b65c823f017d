package rs.nd4j.call;

import java.lang.ref.Reference;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.ffi.Frame;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.memory.NativeMemory;
import rs.nd4j.memory.Region;
import rs.nd4j.memory.RustBuffer;
import rs.nd4j.memory.Version;

/**
 * Writes operands to the frame. Adding an array returns its memory, which stays valid until the caller, in a
 * {@code finally} block, hands it to the matching {@code end} method.
 */
final class Encoder {
    private static final int INT64 = DataType.INT64.toInt();
    private static final int DOUBLE = DataType.DOUBLE.toInt();

    /** Keeping the packing of a smaller input would save too little. */
    private static final int FEWEST_PACKED_ELEMENTS = 4096;

    private Encoder() {}

    static Region addInput(Frame frame, NativeOp op, INDArray array) {
        Region memory = addInputToPlan(frame, op, array);
        if (op.keepsPackings() && array.length() >= FEWEST_PACKED_ELEMENTS) {
            addVersion(frame, memory);
        }
        return memory;
    }

    /** A plan packs nothing, so this does not count as a use of the array's content. */
    static Region addInputToPlan(Frame frame, NativeOp op, INDArray array) {
        Scopes.checkInput(op, array);
        return addArray(frame, Frame.INPUT, array);
    }

    static Region addOutput(Frame frame, NativeOp op, INDArray array) {
        Scopes.checkOutput(op, array);
        return addArray(frame, Frame.OUTPUT, array);
    }

    /** Takes null for an input that was not added. */
    static void endInput(NativeOp op, Region memory) {
        if (memory == null) {
            return;
        }
        if (op.writesInputs()) {
            memory.endWrite();
        } else if (op.keepsPackings() && memory.mayBePacked()) {
            NativeMemory.notePackings();
        }
        Reference.reachabilityFence(memory);
    }

    /** Takes null for an output that was not added. */
    static void endOutput(Region memory) {
        if (memory != null) {
            memory.endWrite();
        }
    }

    static void addScalar(Frame frame, Number value) {
        if (isIntegral(value)) {
            frame.addScalar(INT64, value.longValue());
        } else {
            frame.addScalar(DOUBLE, Double.doubleToRawLongBits(value.doubleValue()));
        }
    }

    /** As nd4j-api does, this rounds a scalar that is to meet a FLOAT array. */
    static void addScalarFor(Frame frame, Number value, DataType arrayType) {
        if (arrayType == DataType.FLOAT) {
            frame.addScalar(DOUBLE, Double.doubleToRawLongBits(value.floatValue()));
        } else {
            addScalar(frame, value);
        }
    }

    static boolean isIntegral(Number value) {
        return value instanceof Integer || value instanceof Long || value instanceof Short || value instanceof Byte;
    }

    private static void addVersion(Frame frame, Region memory) {
        Version version = NativeMemory.hasRoomForPackings() ? memory.version() : null;
        long number = version == null ? Version.NONE : version.use(memory);
        if (number != Version.NONE) {
            frame.addVersion(version.id(), number);
        }
    }

    private static Region addArray(Frame frame, int tag, INDArray array) {
        DataBuffer data = array.data();
        Region memory = data == null ? Region.NONE : RustBuffer.cast(data).region();
        long[] shapeInfo = array instanceof OperandArray
                ? ((OperandArray) array).info().getJavaShapeInformation()
                : array.shapeInfoJava();
        int rank = shapeInfo[0] == 0 && array.isEmpty() ? -1 : (int) shapeInfo[0];
        long offset = data == null || array.isEmpty() ? 0 : data.offset();
        int type = array.dataType().toInt();
        frame.addArray(tag, memory.address(), memory.bytes(), memory.strings(), offset, type, rank, shapeInfo);
        return memory;
    }
}
