package rs.nd4j.mend.gradient;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.NameScope;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ops.impl.layers.ExternalErrorsFunction;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.mend.Kernels;

/** Reverse-mode differentiation: adds to a graph the ops that compute the gradients of the sum of its losses. */
public final class Backpropagation {
    private final Graph graph;
    private final SameDiff sameDiff;
    private final Set<String> losses;
    private final Set<String> wanted;

    /** The variables that change with a wanted one, and so must not lose their gradient. */
    private final Set<String> varying;

    /** The sum so far for each variable that has been reached. It is null while that is zero. */
    private final Map<String, Value> gradients = new LinkedHashMap<>();

    private final Delivery delivery;

    private Backpropagation(SameDiff sameDiff, Set<String> losses, Set<String> wanted) {
        this.sameDiff = sameDiff;
        this.losses = losses;
        this.wanted = wanted;
        graph = new Graph(sameDiff);
        varying = Topology.dependents(sameDiff, wanted, op -> !Rules.isFlat(Kernels.of(op.getOp())));
        delivery = new Delivery(graph);
    }

    /** The wanted variables are those between the losses and the ones that are trained or were asked for. */
    @SuppressWarnings("try")
    public static void run(SameDiff graph, Set<String> losses, Set<String> wanted) {
        try (MemoryWorkspace none = Nd4j.getMemoryManager().scopeOutOfWorkspaces()) {
            new Backpropagation(graph, losses, wanted).run();
        }
    }

    private void run() {
        List<SameDiffOp> ops = Topology.consumersFirst(sameDiff, losses);
        try {
            for (String loss : losses) {
                accumulate(loss, graph.value(loss).ones());
            }
            for (SameDiffOp op : ops) {
                if (op.getOutputsOfOp().stream().anyMatch(name -> wanted.contains(name) || losses.contains(name))) {
                    differentiate(op);
                }
            }
        } catch (RuntimeException failure) {
            delivery.refuse(wanted, failure);
            throw failure;
        }
        Topology.dependents(sameDiff, wanted, op -> true).stream()
                .filter(wanted::contains)
                .forEach(name -> gradients.putIfAbsent(name, null));
        delivery.deliver(gradients);
    }

    @SuppressWarnings("try")
    private void differentiate(SameDiffOp op) {
        Value[] incoming = op.getOutputsOfOp().stream().map(gradients::get).toArray(Value[]::new);
        if (Arrays.stream(incoming).allMatch(Objects::isNull)) {
            return;
        }
        Node node = new Node(graph, op, incoming);
        if (op.getOp() instanceof ExternalErrorsFunction) {
            node.inputs().forEach(this::addExternalGradient);
            return;
        }
        // SameDiff reads a colon as the start of an output's number.
        try (NameScope scope = sameDiff.withNameScope(op.getName().replace(':', '_') + "-gradient")) {
            List<Value> results = ruleOf(node).gradients(node);
            for (int index = 0; index < node.inputs().size(); index++) {
                Value input = node.input(index);
                Value gradient = index < results.size() ? results.get(index) : Rule.NONE;
                if (gradient == Rule.NONE && varying.contains(input.variable.name())) {
                    throw new NoGradientException(op.getOp(), "for its input " + index);
                } else if (gradient != Rule.NONE && input.type().isFPType()) {
                    contribute(op, input, gradient);
                }
            }
        } catch (NoGradientException refusal) {
            if (op.getInputsToOp().stream().anyMatch(varying::contains)) {
                throw refusal;
            }
        }
    }

    private Rule ruleOf(Node node) {
        DifferentialFunction function = node.function();
        String owner = function.getClass().getName();
        if (!owner.startsWith("org.nd4j.") && !owner.startsWith("rs.nd4j.")) {
            return this::askProgramsOp;
        }
        NativeOp kernel = node.kernel();
        Rule rule = kernel == null ? null : Rules.of(kernel);
        if (rule == null) {
            throw new NoGradientException(function, "");
        }
        return rule;
    }

    /** A class that the program has put into nd4j-api's table knows its own gradient. */
    private List<Value> askProgramsOp(Node op) {
        return op
                .function()
                .doDiff(op.gradients().stream().map(each -> each.variable).collect(Collectors.toList()))
                .stream()
                .map(variable -> new Value(graph, variable))
                .collect(Collectors.toList());
    }

    /** The caller supplies this gradient, as DL4J does for a layer's output, in a placeholder with a fixed name. */
    private void addExternalGradient(Value output) {
        String name = output.variable.name();
        accumulate(name, new Value(graph, sameDiff.var(name + "-grad", VariableType.PLACEHOLDER, null, output.type())));
    }

    private void contribute(SameDiffOp op, Value input, Value gradient) {
        String name = input.variable.name();
        if (gradient == null) {
            gradients.putIfAbsent(name, null);
        } else {
            accumulate(name, gradient.castTo(input.type()));
            delivery.notePrecedes(op, name);
        }
    }

    private void accumulate(String name, Value gradient) {
        gradients.merge(name, gradient, Value::plus);
    }
}
