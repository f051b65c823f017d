package rs.nd4j.conformance;

import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An array's type, shape and row-major values on the Java heap, independent of either backend. */
final class Tensor implements Serializable {
    private static final long serialVersionUID = 1;
    static final int SHOWN = 12;

    final Type type;
    /** Null for {@code Nd4j.empty}, which has no shape. */
    final long[] shape;
    /** Each element's stored form; see {@link Type#encode}. */
    final long[] bits;
    /** The elements of a text array, otherwise null. */
    final String[] text;

    Tensor(Type type, long[] shape, long[] bits) {
        this(type, shape, bits, null);
    }

    Tensor(long[] shape, String[] text) {
        this(Type.STR, shape, new long[text.length], text);
    }

    private Tensor(Type type, long[] shape, long[] bits, String[] text) {
        this.type = type;
        this.shape = shape;
        this.bits = bits;
        this.text = text;
    }

    static Tensor of(Type type, long[] shape, double[] values) {
        if (type == Type.STR) {
            return new Tensor(
                    shape,
                    Arrays.stream(values).mapToObj(value -> "s" + (long) value).toArray(String[]::new));
        }
        return new Tensor(
                type, shape, Arrays.stream(values).mapToLong(type::encode).toArray());
    }

    static int count(long[] shape) {
        return shape == null ? 0 : Math.toIntExact(Arrays.stream(shape).reduce(1, Math::multiplyExact));
    }

    int length() {
        return bits.length;
    }

    double[] values() {
        return Arrays.stream(bits).mapToDouble(type::decode).toArray();
    }

    Tensor as(Type other) {
        return other == type ? this : of(other, shape, values());
    }

    /** These elements in another shape, cut short or repeated to fill it. */
    Tensor resized(long... newShape) {
        int count = count(newShape);
        if (length() == 0) {
            return of(type, newShape, new double[count]);
        }
        long[] newBits =
                IntStream.range(0, count).mapToLong(i -> bits[i % length()]).toArray();
        String[] newText = text == null
                ? null
                : IntStream.range(0, count).mapToObj(i -> text[i % length()]).toArray(String[]::new);
        return new Tensor(type, newShape, newBits, newText);
    }

    boolean hasFormOf(Tensor other) {
        return type == other.type && Arrays.equals(shape, other.shape);
    }

    boolean isIdenticalTo(Tensor other) {
        return hasFormOf(other) && Arrays.equals(bits, other.bits) && Arrays.equals(text, other.text);
    }

    String element(int index) {
        if (text != null) {
            return '"' + text[index] + '"';
        }
        if (type.isFloat()) {
            double value = type.decode(bits[index]);
            return type == Type.F64 ? Double.toString(value) : Float.toString((float) value);
        }
        return type == Type.U64 ? Long.toUnsignedString(bits[index]) : Long.toString(bits[index]);
    }

    String describe(int limit) {
        if (shape == null) {
            return type + ":empty";
        }
        String sizes = Arrays.stream(shape).mapToObj(Long::toString).collect(Collectors.joining(",", "(", ")"));
        return IntStream.range(0, Math.min(length(), limit))
                .mapToObj(this::element)
                .collect(Collectors.joining(",", type + sizes + "[", length() > limit ? ",...]" : "]"));
    }

    @Override
    public String toString() {
        return describe(SHOWN);
    }
}
