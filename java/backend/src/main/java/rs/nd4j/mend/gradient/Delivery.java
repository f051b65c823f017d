package rs.nd4j.mend.gradient;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.impl.shape.CreateView;
import org.nd4j.linalg.api.ops.impl.transforms.same.Identity;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import rs.nd4j.ffi.Registry;
import rs.nd4j.mend.KernelOp;
import rs.nd4j.mend.Ordering;

/**
 * Hands the gradients to SameDiff. The moment that a trained variable's gradient is computed, {@code fit} overwrites
 * both it and the variable. So no other op may read that gradient, and all that read the variable must have run.
 */
final class Delivery {
    private final Graph graph;
    private final SameDiff sameDiff;
    private final Set<String> forwardVariables;

    /** For each variable, the ops that gave it a gradient, and so have run before that is complete. */
    private final Map<String, Set<String>> preceding = new HashMap<>();

    Delivery(Graph graph) {
        this.graph = graph;
        sameDiff = graph.sameDiff;
        forwardVariables = new HashSet<>(sameDiff.getVariables().keySet());
    }

    void notePrecedes(SameDiffOp op, String variable) {
        preceding.computeIfAbsent(variable, absent -> new HashSet<>()).add(op.getName());
    }

    /** A null gradient stands for zeros. */
    void deliver(Map<String, Value> gradients) {
        gradients.replaceAll(
                (name, gradient) -> gradient == null ? graph.value(name).zeros() : gradient);
        Map<String, Value> trained = new LinkedHashMap<>(gradients);
        trained.keySet().removeIf(name -> !isTrained(variable(name)));
        Map<String, Long> owners = gradients.values().stream()
                .collect(Collectors.groupingBy(gradient -> gradient.variable.name(), Collectors.counting()));
        Set<String> running = Topology.consumersFirst(sameDiff, namesOf(trained)).stream()
                .map(SameDiffOp::getName)
                .collect(Collectors.toSet());
        trained.replaceAll((name, gradient) -> {
            List<DifferentialFunction> awaited = readersToAwait(name, gradient, running);
            return awaited.isEmpty() && owners.get(gradient.variable.name()) == 1 && isUnread(gradient)
                    ? gradient
                    : copyAfter(awaited, gradient);
        });
        gradients.putAll(trained);
        Set<String> taken = new HashSet<>(forwardVariables);
        gradients.forEach((name, gradient) -> {
            sameDiff.setGradientForVariableName(name, gradient.variable);
            // Programs know a gradient by this name. One that several variables share is named after the first.
            String usual = name + "-grad";
            if (!taken.contains(gradient.variable.name())
                    && !gradient.variable.isPlaceHolder()
                    && !sameDiff.hasVariable(usual)) {
                sameDiff.renameVariable(gradient.variable.name(), usual);
                taken.add(usual);
            }
        });
    }

    /** SameDiff keeps a gradient function that failed half-way, so each later use of it must fail too. */
    void refuse(Set<String> variables, RuntimeException failure) {
        for (String name : variables) {
            SDVariable variable = variable(name).getVariable();
            if (variable(name).getOutputOfOp() == null) {
                sameDiff.setGradientForVariableName(name, new Refusal(variable, failure).outputVariable());
            }
        }
    }

    private List<DifferentialFunction> readersToAwait(String name, Value gradient, Set<String> running) {
        List<DifferentialFunction> readers = new ArrayList<>();
        String producer = variable(gradient.variable.name()).getOutputOfOp();
        for (String reader : Topology.orNone(variable(name).getInputsForOp())) {
            DifferentialFunction op = sameDiff.getOpById(reader);
            if (op instanceof Identity || op instanceof CreateView) {
                // Its output is the variable's own memory.
                readers.addAll(readersToAwait(sameDiff.getOutputsForOp(op)[0], gradient, running));
            } else if (running.contains(reader)
                    && !reader.equals(producer)
                    && !preceding.getOrDefault(name, Set.of()).contains(reader)) {
                readers.add(op);
            }
        }
        return readers;
    }

    private boolean isUnread(Value gradient) {
        Variable variable = variable(gradient.variable.name());
        return variable.getInputsForOp() == null
                && variable.getOutputOfOp() != null
                && !forwardVariables.contains(variable.getName());
    }

    private Value copyAfter(List<DifferentialFunction> awaited, Value gradient) {
        Value copy = gradient.apply("identity");
        awaited.forEach(op -> Ordering.runAfter(sameDiff.getVariableOutputOp(copy.variable.name()), op));
        return copy;
    }

    private Variable variable(String name) {
        return sameDiff.getVariables().get(name);
    }

    private static boolean isTrained(Variable variable) {
        return variable.getVariable().getVariableType() == VariableType.VARIABLE && variable.getOutputOfOp() == null;
    }

    private static List<String> namesOf(Map<String, Value> gradients) {
        return gradients.values().stream().map(each -> each.variable.name()).collect(Collectors.toList());
    }

    private static final class Refusal extends KernelOp {
        private final RuntimeException failure;

        Refusal(SDVariable variable, RuntimeException failure) {
            super(
                    variable.getSameDiff(),
                    Registry.named("identity"),
                    new SDVariable[] {variable},
                    List.of(variable.dataType()));
            this.failure = failure;
        }

        @Override
        public List<LongShapeDescriptor> calculateOutputShape(OpContext context) {
            throw failure;
        }
    }
}
