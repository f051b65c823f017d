package rs.nd4j.onnx.file;

import java.util.List;
import java.util.Map;

/** An operator that a model defines by other operators. */
public final class FunctionProto {
    private static final int NAME = 1;
    private static final int INPUT = 4;
    private static final int OUTPUT = 5;
    private static final int NODE = 7;
    private static final int OPSET_IMPORT = 9;
    private static final int DOMAIN = 10;
    private static final int ATTRIBUTE_PROTO = 11;
    private static final int OVERLOAD = 13;

    public final String operator;
    public final List<String> inputs;
    public final List<String> outputs;
    public final List<NodeProto> nodes;
    public final Map<String, Long> opsets;
    public final Map<String, AttributeProto> defaults;

    FunctionProto(Message function) {
        operator = NodeProto.operator(function.text(DOMAIN), function.text(NAME), function.text(OVERLOAD));
        inputs = function.texts(INPUT);
        outputs = function.texts(OUTPUT);
        nodes = NodeProto.all(function.messages(NODE));
        opsets = ModelProto.opsets(function.messages(OPSET_IMPORT));
        defaults = AttributeProto.byName(function.messages(ATTRIBUTE_PROTO));
    }
}
