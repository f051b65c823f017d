package rs.nd4j.onnx.operators;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.onnx.file.AttributeProto;
import rs.nd4j.onnx.file.FunctionProto;
import rs.nd4j.onnx.file.GraphProto;
import rs.nd4j.onnx.file.ModelFolder;
import rs.nd4j.onnx.file.ModelProto;
import rs.nd4j.onnx.file.NodeProto;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.file.TensorProto;
import rs.nd4j.onnx.file.ValueInfoProto;
import rs.nd4j.onnx.ir.Emitter;
import rs.nd4j.onnx.ir.Program;
import rs.nd4j.onnx.ir.Tensor;

/** Applies the rules to the nodes of one graph, branch or call of a function. */
public final class Lowering {
    public static final int DEEPEST_NESTING = 64;

    /** What all parts of a model share. */
    private static final class Model {
        private final Program program = new Program();
        private final Faults faults = new Faults();
        private final Map<String, FunctionProto> functions;
        private final ModelFolder folder;
        private long nodesVisited;

        Model(ModelProto proto, ModelFolder folder) {
            functions = proto.functions;
            this.folder = folder;
        }
    }

    private final Model model;

    /** The graph around a branch, whose names it may read. Otherwise null. */
    private final Lowering outer;

    private final Map<String, Long> opsets;
    private final Map<String, AttributeProto> arguments;
    private final String prefix;
    private final int depth;

    /** A null is a result of what was refused. Its readers are not lowered, as they would only fail in turn. */
    private final Map<String, Tensor> tensors = new HashMap<>();

    /** The optional inputs that the caller of a function left out. */
    private final Set<String> omitted = new HashSet<>();

    private Lowering(
            Model model,
            Lowering outer,
            Map<String, Long> opsets,
            Map<String, AttributeProto> arguments,
            String prefix,
            int depth) {
        Refusal.unless(depth <= DEEPEST_NESTING, "its functions and branches nest more than %d deep", DEEPEST_NESTING);
        this.model = model;
        this.outer = outer;
        this.opsets = opsets;
        this.arguments = arguments;
        this.prefix = prefix;
        this.depth = depth;
    }

    public static SameDiff lower(ModelProto proto, ModelFolder folder) {
        Model model = new Model(proto, folder);
        Lowering main = new Lowering(model, null, proto.opsets, Map.of(), "", 0);
        Refusal.unless(!proto.graph.outputs.isEmpty(), "its graph has no outputs");
        main.bindInitializers(proto.graph);
        for (ValueInfoProto input : proto.graph.inputs) {
            // Older files also list their weights as inputs.
            if (!main.tensors.containsKey(input.name)) {
                main.bind("input", input.name, () -> model.program.input(input.name, input.type(), input.shape()));
            }
        }
        main.lowerAll(proto.graph.nodes);
        Map<String, Tensor> outputs = new LinkedHashMap<>();
        proto.graph.outputs.forEach(output -> outputs.put(output.name, main.find(output.name, "the graph's outputs")));
        model.faults.refuseIfAny();
        return Emitter.emit(model.program, outputs);
    }

    Program program() {
        return model.program;
    }

    long opset() {
        return opsets.getOrDefault("", 0L);
    }

    INDArray read(TensorProto tensor) {
        return tensor.read(model.folder);
    }

    List<Tensor> branch(GraphProto graph) {
        Lowering inner = new Lowering(model, this, opsets, arguments, prefix, depth + 1);
        inner.bindInitializers(graph);
        inner.lowerAll(graph.nodes);
        return graph.outputs.stream()
                .map(output -> inner.find(output.name, "a branch"))
                .collect(Collectors.toList());
    }

    private void bindInitializers(GraphProto graph) {
        for (TensorProto weight : graph.initializers) {
            bind("weight", weight.name, () -> model.program.initializer(prefix + weight.name, read(weight)));
        }
    }

    private void bind(String role, String name, Supplier<Tensor> source) {
        tensors.put(name, null);
        try {
            Refusal.unless(!name.isEmpty(), "it has no name");
            tensors.put(name, source.get());
        } catch (Refusal refusal) {
            model.faults.add(refusal.getMessage(), role + " \"" + name + "\"");
        }
    }

    private Tensor find(String name, Object reader) {
        if (tensors.containsKey(name)) {
            return tensors.get(name);
        } else if (outer != null) {
            return outer.find(name, reader);
        }
        model.faults.add("nothing gives \"" + name + "\"", reader);
        return null;
    }

    private boolean isOmitted(String name) {
        return name.isEmpty() || omitted.contains(name) || outer != null && outer.isOmitted(name);
    }

    private void lowerAll(List<NodeProto> nodes) {
        model.nodesVisited += nodes.size() + 1;
        Refusal.unless(
                model.nodesVisited <= ModelProto.MOST_ENTRIES,
                "with its functions written out, it has more than %d nodes",
                ModelProto.MOST_ENTRIES);
        for (NodeProto node : NodeOrder.sorted(nodes)) {
            List<Tensor> results = List.of();
            try {
                results = lower(node);
            } catch (Refusal refusal) {
                model.faults.add(node.operator + ": " + refusal.getMessage(), node);
            }
            for (int i = 0; i < node.outputs.size(); i++) {
                Tensor result = i < results.size() ? results.get(i) : null;
                tensors.put(node.outputs.get(i), result);
                if (result != null && !node.outputs.get(i).isEmpty()) {
                    result.suggestName(prefix + node.outputs.get(i));
                }
            }
        }
    }

    /** Gives nothing if an input was refused. */
    private List<Tensor> lower(NodeProto node) {
        Map<String, AttributeProto> attributes = resolve(node.attributes);
        FunctionProto function = model.functions.get(node.operator);
        Operator operator = function == null ? supported(node, attributes.keySet()) : null;
        List<Tensor> inputs = new ArrayList<>();
        boolean isComplete = true;
        for (String name : node.inputs) {
            Tensor input = isOmitted(name) ? null : find(name, node);
            isComplete &= input != null || isOmitted(name);
            inputs.add(input);
        }
        if (!isComplete) {
            return List.of();
        }
        String name = prefix
                + node.outputs.stream().filter(it -> !it.isEmpty()).findFirst().orElse(node.operator);
        model.program.nameNextTensorsAfter(name);
        List<Tensor> results = function != null
                ? call(function, name, inputs, attributes)
                : operator.rule.apply(new OnnxNode(this, node, inputs, attributes));
        for (int i = results.size(); i < node.outputs.size(); i++) {
            Refusal.unless(node.outputs.get(i).isEmpty(), "its output %d is not supported", i);
        }
        return results;
    }

    private Operator supported(NodeProto node, Set<String> attributes) {
        Operator operator = OperatorTable.ALL.find(node.operator);
        Refusal.unless(operator != null, "the operator is not supported");
        // Exporters always name a later opset, but an operator that has never changed may stand under its first.
        Refusal.unless(
                opset() > 0 && opset() <= OperatorTable.NEWEST_OPSET,
                "opset %d is not supported; the newest is %d",
                opset(),
                OperatorTable.NEWEST_OPSET);
        List<String> unknown = new ArrayList<>(attributes);
        unknown.removeAll(operator.attributes());
        Refusal.unless(unknown.isEmpty(), "the attributes %s are not supported", unknown);
        return operator;
    }

    private Map<String, AttributeProto> resolve(Map<String, AttributeProto> attributes) {
        Map<String, AttributeProto> resolved = new LinkedHashMap<>();
        attributes.forEach((name, attribute) -> resolved.computeIfAbsent(
                name, key -> attribute.reference.isEmpty() ? attribute : arguments.get(attribute.reference)));
        return resolved;
    }

    private List<Tensor> call(
            FunctionProto function, String name, List<Tensor> inputs, Map<String, AttributeProto> given) {
        Map<String, AttributeProto> attributes = new HashMap<>(function.defaults);
        attributes.putAll(given);
        Map<String, Long> versions = function.opsets.containsKey("") ? function.opsets : opsets;
        Lowering body = new Lowering(model, null, versions, attributes, name + "/", depth + 1);
        for (int i = 0; i < function.inputs.size(); i++) {
            if (i < inputs.size() && inputs.get(i) != null) {
                body.tensors.put(function.inputs.get(i), inputs.get(i));
            } else {
                body.omitted.add(function.inputs.get(i));
            }
        }
        body.lowerAll(function.nodes);
        return function.outputs.stream()
                .map(output -> body.find(output, function.operator))
                .collect(Collectors.toList());
    }
}
