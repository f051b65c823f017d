package rs.nd4j.onnx.file;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** One use of an operator. An input or output that is left out has the empty name. */
public final class NodeProto {
    private static final int INPUT = 1;
    private static final int OUTPUT = 2;
    private static final int NAME = 3;
    private static final int OP_TYPE = 4;
    private static final int ATTRIBUTE = 5;
    private static final int DOMAIN = 7;
    private static final int OVERLOAD = 8;

    /** The type, behind its domain unless that is ONNX's own. */
    public final String operator;

    public final List<String> inputs;
    public final List<String> outputs;
    public final Map<String, AttributeProto> attributes;

    private final String name;

    private NodeProto(Message node) {
        operator = operator(node.text(DOMAIN), node.text(OP_TYPE), node.text(OVERLOAD));
        inputs = node.texts(INPUT);
        outputs = node.texts(OUTPUT);
        attributes = AttributeProto.byName(node.messages(ATTRIBUTE));
        name = node.text(NAME);
    }

    static List<NodeProto> all(List<Message> nodes) {
        return nodes.stream().map(NodeProto::new).collect(Collectors.toList());
    }

    static String operator(String domain, String type, String overload) {
        return (ModelProto.domain(domain).isEmpty() ? "" : domain + ".")
                + type
                + (overload.isEmpty() ? "" : ":" + overload);
    }

    /** The names that the node reads, itself or in its branches. */
    public List<String> reads() {
        List<String> names = new ArrayList<>(inputs);
        for (AttributeProto attribute : attributes.values()) {
            if (attribute.graph != null) {
                attribute.graph.nodes.forEach(node -> names.addAll(node.reads()));
                attribute.graph.outputs.forEach(output -> names.add(output.name));
            }
        }
        return names;
    }

    @Override
    public String toString() {
        return name.isEmpty() ? "the node that gives " + outputs : "node \"" + name + "\"";
    }
}
