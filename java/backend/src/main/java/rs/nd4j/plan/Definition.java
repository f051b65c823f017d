package rs.nd4j.plan;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.CustomOp;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.Registry;

/** Describes a subgraph to the library, as docs/call-frame.md says. */
final class Definition {
    private static final List<VariableType> ROLES =
            List.of(VariableType.PLACEHOLDER, VariableType.VARIABLE, VariableType.CONSTANT);

    private final Subgraph subgraph;
    private final LongStream.Builder words = LongStream.builder();
    private final List<String> texts = new ArrayList<>();
    private final Map<String, Integer> places = new HashMap<>();
    private int nextScalar;
    private int nextResult;

    /** The inputs are these variables, and then the scalars that these ops hold. */
    Definition(Subgraph subgraph, List<Declaration> inputs, List<GraphOp> scalarOps, List<String> results) {
        this.subgraph = subgraph;
        nextScalar = inputs.size();
        nextResult = inputs.size() + scalarOps.size();
        words.add(nextResult);
        for (Declaration input : inputs) {
            places.put(input.name, places.size());
            addInput(input.kind, input.name);
        }
        scalarOps.forEach(node -> addInput(VariableType.CONSTANT, "scalar"));

        List<GraphOp> nodes =
                subgraph.nodes.stream().filter(node -> node.kernel != null).collect(Collectors.toList());
        words.add(nodes.size());
        nodes.forEach(this::addNode);
        addList(results.stream().mapToLong(this::place));
    }

    void send(long id) {
        Call call = Call.to(Registry.internal("define_graph"))
                .intArg(id)
                .intArgs(words.build().toArray());
        texts.forEach(call::stringArg);
        call.run();
    }

    private void addInput(VariableType role, String name) {
        words.add(ROLES.indexOf(role));
        texts.add(name);
    }

    private void addNode(GraphOp node) {
        Arguments arguments = node.arguments;
        texts.add(node.kernel.qualifiedName());
        texts.add(node.outputs.get(0));
        LongStream scalar = node.holdsScalar() ? LongStream.of(nextScalar++) : LongStream.empty();
        addList(LongStream.concat(node.operands().stream().mapToLong(this::place), scalar));
        addList(node.outputs.stream()
                .mapToLong(output -> subgraph.variables.get(output).type.toInt()));
        words.add(node.op instanceof CustomOp ? 0 : 1);
        addList(Arrays.stream(arguments.integers));
        addList(Arrays.stream(arguments.floats).mapToLong(Double::doubleToRawLongBits));
        addList(IntStream.range(0, arguments.booleans.length).mapToLong(i -> arguments.booleans[i] ? 1 : 0));
        addList(Arrays.stream(arguments.types).mapToLong(DataType::toInt));
        words.add(arguments.strings.length);
        texts.addAll(Arrays.asList(arguments.strings));
        node.outputs.forEach(output -> places.put(output, nextResult++));
    }

    private long place(String variable) {
        return places.get(subgraph.original(variable));
    }

    private void addList(LongStream values) {
        long[] list = values.toArray();
        words.add(list.length);
        Arrays.stream(list).forEach(words);
    }
}
