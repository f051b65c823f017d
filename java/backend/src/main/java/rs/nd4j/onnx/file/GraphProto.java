package rs.nd4j.onnx.file;

import java.util.List;
import java.util.stream.Collectors;

/** The main graph of a model, or a branch. */
public final class GraphProto {
    private static final int NODE = 1;
    private static final int INITIALIZER = 5;
    private static final int INPUT = 11;
    private static final int OUTPUT = 12;
    private static final int SPARSE_INITIALIZER = 15;

    public final List<NodeProto> nodes;
    public final List<TensorProto> initializers;
    public final List<ValueInfoProto> inputs;
    public final List<ValueInfoProto> outputs;

    GraphProto(Message graph) {
        Refusal.unless(!graph.has(SPARSE_INITIALIZER), "it has sparse weights, which are not supported");
        nodes = NodeProto.all(graph.messages(NODE));
        initializers =
                graph.messages(INITIALIZER).stream().map(TensorProto::new).collect(Collectors.toList());
        inputs = graph.messages(INPUT).stream().map(ValueInfoProto::new).collect(Collectors.toList());
        outputs = graph.messages(OUTPUT).stream().map(ValueInfoProto::new).collect(Collectors.toList());
    }
}
