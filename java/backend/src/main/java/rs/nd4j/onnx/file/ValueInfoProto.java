package rs.nd4j.onnx.file;

import org.nd4j.linalg.api.buffer.DataType;

/** An input or an output of a graph. */
public final class ValueInfoProto {
    /** The size of a dimension that the file leaves open, as SameDiff writes it. */
    public static final long OPEN = -1;

    private static final int NAME = 1;
    private static final int TYPE = 2;
    private static final int TENSOR_TYPE = 1;
    private static final int ELEM_TYPE = 1;
    private static final int SHAPE = 2;
    private static final int DIM = 1;
    private static final int DIM_VALUE = 1;

    public final String name;

    private final Message value;

    ValueInfoProto(Message value) {
        this.value = value;
        name = value.text(NAME);
    }

    public DataType type() {
        return TensorProto.type(tensorType().integer(ELEM_TYPE));
    }

    public long[] shape() {
        Message shape = tensorType().message(SHAPE);
        Refusal.unless(shape != null, "the file does not say how many axes it has");
        return shape.messages(DIM).stream()
                .mapToLong(dim -> dim.has(DIM_VALUE) ? Math.max(dim.integer(DIM_VALUE), OPEN) : OPEN)
                .toArray();
    }

    private Message tensorType() {
        Message type = value.message(TYPE);
        Refusal.unless(type != null && type.has(TENSOR_TYPE), "it is no tensor");
        return type.message(TENSOR_TYPE);
    }
}
