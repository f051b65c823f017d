package rs.nd4j.ffi;

import java.util.Arrays;
import java.util.Map;

/** An input or output as a frame describes it. */
final class Operand {
    /** By {@code DataType.toInt()}. Frames also work where nd4j-api is missing, as it may be for the doctor. */
    private static final Map<Integer, String> TYPES = Map.ofEntries(
            Map.entry(1, "BOOL"),
            Map.entry(3, "HALF"),
            Map.entry(5, "FLOAT"),
            Map.entry(6, "DOUBLE"),
            Map.entry(7, "INT8"),
            Map.entry(8, "INT16"),
            Map.entry(9, "INT32"),
            Map.entry(10, "INT64"),
            Map.entry(11, "UINT8"),
            Map.entry(12, "UINT16"),
            Map.entry(13, "UINT32"),
            Map.entry(14, "UINT64"),
            Map.entry(17, "BFLOAT16"),
            Map.entry(50, "UTF8"));

    private final int type;
    private final long[] shape;
    private final long[] strides;

    Operand(int type, long[] shape, long[] strides) {
        this.type = type;
        this.shape = shape;
        this.strides = strides;
    }

    /** Such as {@code FLOAT[2,3]}, then {@code f} if it is column-major, or {@code s} if it has other strides. */
    @Override
    public String toString() {
        String layout = isDense(true) ? "" : isDense(false) ? "f" : "s";
        return TYPES.getOrDefault(type, "UNKNOWN") + Arrays.toString(shape).replace(" ", "") + layout;
    }

    private boolean isDense(boolean rowMajor) {
        long expected = 1;
        for (int i = 0; i < shape.length; i++) {
            int axis = rowMajor ? shape.length - 1 - i : i;
            if (shape[axis] > 1 && strides[axis] != expected) {
                return false;
            }
            expected *= shape[axis];
        }
        return true;
    }
}
