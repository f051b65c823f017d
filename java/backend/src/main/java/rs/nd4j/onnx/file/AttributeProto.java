package rs.nd4j.onnx.file;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A setting of a node. Each reader refuses a value of another kind. */
public final class AttributeProto {
    private static final int NAME = 1;
    private static final int FLOAT = 2;
    private static final int INT = 3;
    private static final int STRING = 4;
    private static final int TENSOR = 5;
    private static final int GRAPH = 6;
    private static final int FLOATS = 7;
    private static final int INTS = 8;
    private static final int STRINGS = 9;
    private static final int TYPE = 20;
    private static final int REF_ATTR_NAME = 21;

    /** In a function, the attribute of the caller that stands here. Otherwise empty. */
    public final String reference;

    /** Null for any other kind. */
    final GraphProto graph;

    private final String name;
    private final Message attribute;

    private AttributeProto(Message attribute) {
        this.attribute = attribute;
        name = attribute.text(NAME);
        reference = attribute.text(REF_ATTR_NAME);
        graph = attribute.has(GRAPH) ? new GraphProto(attribute.message(GRAPH)) : null;
    }

    static Map<String, AttributeProto> byName(List<Message> messages) {
        Map<String, AttributeProto> attributes = new LinkedHashMap<>();
        messages.stream().map(AttributeProto::new).forEach(each -> attributes.put(each.name, each));
        return attributes;
    }

    public long integer() {
        expect(INT, "an integer");
        return attribute.integer(INT);
    }

    public long[] integers() {
        expect(INTS, "a list of integers");
        return attribute.numbers(INTS, Message.VARINT);
    }

    public double real() {
        expect(FLOAT, "a float");
        double[] values = floats(FLOAT);
        return values.length == 0 ? 0 : values[values.length - 1];
    }

    public double[] reals() {
        expect(FLOATS, "a list of floats");
        return floats(FLOATS);
    }

    public String text() {
        expect(STRING, "a string");
        return attribute.text(STRING);
    }

    public List<String> texts() {
        expect(STRINGS, "a list of strings");
        return attribute.texts(STRINGS);
    }

    public TensorProto tensor() {
        Refusal.unless(attribute.has(TENSOR), "the attribute %s must be a tensor", name);
        return new TensorProto(attribute.message(TENSOR));
    }

    public GraphProto graph() {
        Refusal.unless(graph != null, "the attribute %s must be a graph", name);
        return graph;
    }

    private double[] floats(int field) {
        return Arrays.stream(attribute.numbers(field, Message.FIXED_32))
                .mapToDouble(bits -> Float.intBitsToFloat((int) bits))
                .toArray();
    }

    /** The code of each kind is one less than its field. A zero or an empty list may have no field at all. */
    private void expect(int field, String kind) {
        Refusal.unless(
                attribute.integer(TYPE) == field - 1 || attribute.has(field),
                "the attribute %s must be %s",
                name,
                kind);
    }
}
