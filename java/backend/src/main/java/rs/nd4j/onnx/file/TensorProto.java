package rs.nd4j.onnx.file;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.RustBuffer;

/** An array in a file. Its data is measured against its shape before any memory is taken for it. */
public final class TensorProto {
    /** As in ND4J. */
    public static final int MOST_AXES = 32;

    private static final int DIMS = 1;
    private static final int DATA_TYPE = 2;
    private static final int FLOAT_DATA = 4;
    private static final int INT32_DATA = 5;
    private static final int INT64_DATA = 7;
    private static final int NAME = 8;
    private static final int RAW_DATA = 9;
    private static final int DOUBLE_DATA = 10;
    private static final int UINT64_DATA = 11;
    private static final int EXTERNAL_DATA = 13;
    private static final int DATA_LOCATION = 14;

    private static final int ENTRY_KEY = 1;
    private static final int ENTRY_VALUE = 2;

    /** Small enough to stay in the cache on its way from the file to the array. */
    private static final int CHUNK = 1 << 17;

    /** By their codes, and under ND4J's names where it has the type. */
    private static final String[] TYPES = ("UNDEFINED FLOAT UINT8 INT8 UINT16 INT16 INT32 INT64 STRING BOOL FLOAT16"
                    + " DOUBLE UINT32 UINT64 COMPLEX64 COMPLEX128 BFLOAT16 FLOAT8E4M3FN FLOAT8E4M3FNUZ FLOAT8E5M2"
                    + " FLOAT8E5M2FNUZ UINT4 INT4 FLOAT4E2M1")
            .split(" ");

    private static final Map<String, DataType> SUPPORTED = Map.ofEntries(
            Map.entry("FLOAT", DataType.FLOAT),
            Map.entry("DOUBLE", DataType.DOUBLE),
            Map.entry("FLOAT16", DataType.FLOAT16),
            Map.entry("BFLOAT16", DataType.BFLOAT16),
            Map.entry("BOOL", DataType.BOOL),
            Map.entry("INT8", DataType.INT8),
            Map.entry("INT16", DataType.INT16),
            Map.entry("INT32", DataType.INT32),
            Map.entry("INT64", DataType.INT64),
            Map.entry("UINT8", DataType.UINT8),
            Map.entry("UINT16", DataType.UINT16),
            Map.entry("UINT32", DataType.UINT32),
            Map.entry("UINT64", DataType.UINT64));

    public final String name;

    private final Message tensor;

    TensorProto(Message tensor) {
        this.tensor = tensor;
        name = tensor.text(NAME);
    }

    public static DataType type(long code) {
        String label = code >= 0 && code < TYPES.length ? TYPES[(int) code] : "number " + code;
        Refusal.unless(SUPPORTED.containsKey(label), "the type %s is not supported", label);
        return SUPPORTED.get(label);
    }

    public INDArray read(ModelFolder folder) {
        DataType type = type(tensor.integer(DATA_TYPE));
        long[] shape = tensor.numbers(DIMS, Message.VARINT);
        Refusal.unless(
                shape.length <= MOST_AXES, "it has %d axes, and at most %d are allowed", shape.length, MOST_AXES);
        if (tensor.integer(DATA_LOCATION) != 0) {
            return readExternal(type, shape, folder);
        }
        return tensor.has(RAW_DATA) ? readRaw(type, shape, tensor.span(RAW_DATA)) : readListed(type, shape);
    }

    private INDArray readExternal(DataType type, long[] shape, ModelFolder folder) {
        Map<String, String> entries = new HashMap<>();
        tensor.messages(EXTERNAL_DATA).forEach(entry -> entries.put(entry.text(ENTRY_KEY), entry.text(ENTRY_VALUE)));
        String location = entries.getOrDefault("location", "");
        long offset = count(entries, "offset", 0);
        long length = count(entries, "length", byteCount(type, shape));
        try (FileChannel file = FileChannel.open(folder.resolve(location))) {
            Bytes bytes = new Bytes(file);
            ModelProto.refuseLfsPointer(bytes, "its file " + location);
            Refusal.unless(
                    length <= bytes.size() - offset,
                    "its file %s is cut short: it has %d bytes, and %d are needed from byte %d on",
                    location,
                    bytes.size(),
                    length,
                    offset);
            return readRaw(type, shape, new Span(bytes, offset, offset + length));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static long count(Map<String, String> entries, String key, long otherwise) {
        String text = entries.get(key);
        Refusal.unless(text == null || text.matches("[0-9]{1,18}"), "its %s, \"%s\", is no count of bytes", key, text);
        return text == null ? otherwise : Long.parseLong(text);
    }

    private static INDArray readRaw(DataType type, long[] shape, Span data) {
        INDArray array = allocate(type, shape, data.remaining());
        byte[] chunk = new byte[(int) Math.min(CHUNK, data.remaining())];
        for (long first = 0; data.remaining() > 0; first += CHUNK / type.width()) {
            int count = (int) Math.min(CHUNK, data.remaining());
            data.read(chunk, count);
            store(array, first, chunk, count);
        }
        return array;
    }

    /** Whatever the field, a value's low bits are those of the element. */
    private INDArray readListed(DataType type, long[] shape) {
        int field = listField(type);
        int encoding =
                field == FLOAT_DATA ? Message.FIXED_32 : field == DOUBLE_DATA ? Message.FIXED_64 : Message.VARINT;
        long[] counted = {0};
        tensor.forEachNumber(field, encoding, value -> counted[0] += type.width());
        INDArray array = allocate(type, shape, counted[0]);
        ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(CHUNK, counted[0]) + Long.BYTES);
        chunk.order(ByteOrder.LITTLE_ENDIAN);
        long[] stored = {0};
        tensor.forEachNumber(field, encoding, value -> {
            chunk.putLong(chunk.position(), value).position(chunk.position() + type.width());
            if (chunk.position() == CHUNK || stored[0] + chunk.position() == counted[0]) {
                store(array, stored[0] / type.width(), chunk.array(), chunk.position());
                stored[0] += chunk.position();
                chunk.clear();
            }
        });
        return array;
    }

    private static int listField(DataType type) {
        if (type == DataType.FLOAT || type == DataType.DOUBLE) {
            return type == DataType.FLOAT ? FLOAT_DATA : DOUBLE_DATA;
        } else if (type == DataType.UINT32 || type == DataType.UINT64) {
            return UINT64_DATA;
        }
        return type == DataType.INT64 ? INT64_DATA : INT32_DATA;
    }

    /** ONNX is little-endian, as all our platforms are. */
    private static void store(INDArray array, long first, byte[] chunk, int count) {
        if (array.dataType() == DataType.BOOL) {
            for (int i = 0; i < count; i++) {
                chunk[i] = (byte) (chunk[i] == 0 ? 0 : 1);
            }
        }
        RustBuffer.cast(array.data()).putRawBytes(first, chunk, count);
    }

    private static INDArray allocate(DataType type, long[] shape, long available) {
        long needed = byteCount(type, shape);
        Refusal.unless(
                available == needed,
                "its shape %s needs %d bytes of data, and it has %d",
                Arrays.toString(shape),
                needed,
                available);
        return Nd4j.createUninitialized(type, shape, 'c');
    }

    private static long byteCount(DataType type, long[] shape) {
        long bytes = type.width();
        for (long size : shape) {
            Refusal.unless(
                    size >= 0 && (size == 0 || bytes <= Long.MAX_VALUE / size),
                    "its shape %s is impossible",
                    Arrays.toString(shape));
            bytes *= size;
        }
        return bytes;
    }
}
