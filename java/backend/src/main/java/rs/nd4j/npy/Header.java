package rs.nd4j.npy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.buffer.DataType;

/** What precedes the elements in a .npy file: a magic string, a version, and a Python dictionary with its length. */
final class Header {
    private static final byte[] MAGIC = {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y'};
    private static final int VERSION_BYTES = 2;
    private static final int ALIGNMENT = 64;
    private static final int MAX_RANK = 32;

    /** Far more than any array of plain numbers needs; only long lists of named fields come near it. */
    private static final int MAX_DICTIONARY_BYTES = 1 << 20;

    private static final Pattern TYPE = field("descr", "(?:['\"]([^'\"]{0,64})['\"]|\\[)");
    private static final Pattern FORTRAN_ORDER = field("fortran_order", "(True|False)");
    private static final Pattern SHAPE = field("shape", "\\(([^()]{0,1024})\\)");

    /** Python 2 wrote a suffix after long integers. */
    private static final Pattern AXIS = Pattern.compile("\\s*+(\\d{1,18})L?\\s*+");

    final DataType type;
    final ByteOrder byteOrder;
    final char order;
    final long[] shape;

    Header(DataType type, ByteOrder byteOrder, char order, long[] shape) {
        this.type = type;
        this.byteOrder = byteOrder;
        this.order = order;
        this.shape = shape;
    }

    private static Pattern field(String key, String value) {
        return Pattern.compile("['\"]" + key + "['\"]\\s*+:\\s*+" + value);
    }

    /** Reads up to the first element, and checks that an input of {@code size} bytes can hold them all. */
    static Header read(InputStream in, long size) throws IOException {
        if (!Arrays.equals(in.readNBytes(MAGIC.length), MAGIC)) {
            throw new MalformedNpyException("it does not start with the magic string of a .npy file");
        }
        int version = next(in, VERSION_BYTES).get();
        if (version < 1 || version > 3) {
            throw new MalformedNpyException("its format version is " + version + ", and only 1 to 3 are known");
        }
        int lengthBytes = version == 1 ? Short.BYTES : Integer.BYTES;
        ByteBuffer field = next(in, lengthBytes);
        long length = version == 1 ? Short.toUnsignedLong(field.getShort()) : Integer.toUnsignedLong(field.getInt());
        if (length > MAX_DICTIONARY_BYTES) {
            throw new MalformedNpyException("its header claims to be " + length + " bytes long");
        }
        // Version 3 allows UTF-8 in the names of fields, but everything read here is ASCII.
        Header header = parse(new String(next(in, (int) length).array(), StandardCharsets.ISO_8859_1));
        header.checkFits(size - MAGIC.length - VERSION_BYTES - lengthBytes - length);
        return header;
    }

    private static ByteBuffer next(InputStream in, int length) throws IOException {
        byte[] bytes = in.readNBytes(length);
        if (bytes.length < length) {
            throw new MalformedNpyException("it is truncated inside its header");
        }
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static Header parse(String dictionary) throws MalformedNpyException {
        String type = find(TYPE, dictionary, "descr");
        if (type == null) {
            throw new MalformedNpyException("ND4J has no data type for NumPy's structured arrays");
        }
        char order = find(FORTRAN_ORDER, dictionary, "fortran_order").equals("True") ? 'f' : 'c';
        long[] shape = parseShape(find(SHAPE, dictionary, "shape"));
        return new Header(ElementType.parse(type), ElementType.byteOrder(type), order, shape);
    }

    private static String find(Pattern field, String dictionary, String key) throws MalformedNpyException {
        Matcher matcher = field.matcher(dictionary);
        if (!matcher.find()) {
            throw new MalformedNpyException("its header has no valid '" + key + "'");
        }
        return matcher.group(1);
    }

    private static long[] parseShape(String tuple) throws MalformedNpyException {
        String[] axes = tuple.isBlank() ? new String[0] : tuple.strip().split(",");
        if (axes.length > MAX_RANK) {
            throw new MalformedNpyException("its rank is " + axes.length + ", and ND4J allows " + MAX_RANK);
        }
        long[] shape = new long[axes.length];
        for (int i = 0; i < axes.length; i++) {
            Matcher axis = AXIS.matcher(axes[i]);
            if (!axis.matches()) {
                throw new MalformedNpyException("its shape (" + tuple + ") is not a tuple of sizes");
            }
            shape[i] = Long.parseLong(axis.group(1));
        }
        return shape;
    }

    private void checkFits(long available) throws MalformedNpyException {
        // Like NumPy, refuse an overflow even where an axis of size 0 would hide it.
        long span = type.width();
        for (long size : shape) {
            if (size > Long.MAX_VALUE / span) {
                throw new MalformedNpyException("its shape " + Arrays.toString(shape) + " is too large for any array");
            }
            span *= Math.max(size, 1);
        }
        if (dataBytes() > available) {
            throw new MalformedNpyException("it is truncated: shape " + Arrays.toString(shape) + " of " + type
                    + " needs " + dataBytes() + " bytes, but only " + available + " follow the header");
        }
    }

    long dataBytes() {
        return Arrays.stream(shape).reduce(type.width(), (a, b) -> a * b);
    }

    /** Version 1, which has room for any shape that ND4J allows. */
    byte[] toBytes() {
        String sizes = Arrays.stream(shape).mapToObj(Long::toString).collect(Collectors.joining(", "));
        String dictionary = "{'descr': '" + ElementType.name(type, byteOrder) + "', 'fortran_order': "
                + (order == 'f' ? "True" : "False") + ", 'shape': (" + sizes + (shape.length == 1 ? "," : "") + "), }";
        int prefix = MAGIC.length + VERSION_BYTES + Short.BYTES;
        int padding = Math.floorMod(-(prefix + dictionary.length() + 1), ALIGNMENT);
        byte[] text = (dictionary + " ".repeat(padding) + "\n").getBytes(StandardCharsets.US_ASCII);
        return ByteBuffer.allocate(prefix + text.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(MAGIC)
                .put(new byte[] {1, 0})
                .putShort((short) text.length)
                .put(text)
                .array();
    }
}
