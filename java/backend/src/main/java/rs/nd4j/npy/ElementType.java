package rs.nd4j.npy;

import java.nio.ByteOrder;
import java.util.Map;
import org.nd4j.linalg.api.buffer.DataType;

/** NumPy's names for ND4J's types: a byte order, a kind and a size, such as {@code <f4}. */
final class ElementType {
    private static final Map<String, DataType> TYPES = Map.ofEntries(
            Map.entry("b1", DataType.BOOL),
            Map.entry("i1", DataType.INT8),
            Map.entry("i2", DataType.INT16),
            Map.entry("i4", DataType.INT32),
            Map.entry("i8", DataType.INT64),
            Map.entry("u1", DataType.UINT8),
            Map.entry("u2", DataType.UINT16),
            Map.entry("u4", DataType.UINT32),
            Map.entry("u8", DataType.UINT64),
            Map.entry("f2", DataType.FLOAT16),
            Map.entry("f4", DataType.FLOAT),
            Map.entry("f8", DataType.DOUBLE));

    private static final Map<Character, String> OTHER_KINDS = Map.of(
            'c', "complex numbers",
            'f', "extended precision",
            'm', "time spans",
            'M', "dates",
            'O', "pickled Python objects",
            'S', "byte strings",
            'U', "fixed-width text",
            'V', "raw records");

    private ElementType() {}

    static DataType parse(String name) throws MalformedNpyException {
        String code = !name.isEmpty() && "<>|=".indexOf(name.charAt(0)) >= 0 ? name.substring(1) : name;
        DataType type = TYPES.get(code);
        if (type == null) {
            String kind = code.isEmpty() ? null : OTHER_KINDS.get(code.charAt(0));
            throw new MalformedNpyException(
                    "ND4J has no data type for NumPy's '" + name + "'" + (kind == null ? "" : " (" + kind + ")"));
        }
        return type;
    }

    static ByteOrder byteOrder(String name) {
        if (name.startsWith("<")) {
            return ByteOrder.LITTLE_ENDIAN;
        }
        return name.startsWith(">") ? ByteOrder.BIG_ENDIAN : ByteOrder.nativeOrder();
    }

    static String name(DataType type, ByteOrder order) {
        for (Map.Entry<String, DataType> entry : TYPES.entrySet()) {
            if (entry.getValue() == type) {
                char prefix = order == ByteOrder.LITTLE_ENDIAN ? '<' : '>';
                return (type.width() == 1 ? '|' : prefix) + entry.getKey();
            }
        }
        throw new IllegalArgumentException("An array of " + type + " cannot be written as .npy; cast it first");
    }
}
