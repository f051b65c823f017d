package rs.nd4j.mend.gradient;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.autodiff.samediff.internal.Variable;

/** Walks through a graph. None recurses, as a graph may be a chain of any length, and each survives a loop's cycle. */
final class Topology {
    private Topology() {}

    /** The ops that the variables are computed by, each before those whose outputs it reads. */
    static List<SameDiffOp> consumersFirst(SameDiff graph, Collection<String> variables) {
        List<SameDiffOp> finished = new ArrayList<>();
        Set<String> entered = new HashSet<>();
        Deque<SameDiffOp> path = new ArrayDeque<>();
        Deque<Iterator<String>> unvisited = new ArrayDeque<>(List.of(variables.iterator()));
        while (!unvisited.isEmpty()) {
            if (unvisited.peek().hasNext()) {
                String producer =
                        graph.getVariables().get(unvisited.peek().next()).getOutputOfOp();
                if (producer != null && entered.add(producer)) {
                    path.push(graph.getOps().get(producer));
                    unvisited.push(orNone(path.peek().getInputsToOp()).iterator());
                }
            } else {
                unvisited.pop();
                if (!path.isEmpty()) {
                    finished.add(path.pop());
                }
            }
        }
        Collections.reverse(finished);
        return finished;
    }

    /** The variables among these that no op computes, and all floating-point ones that the given ops lead on to. */
    static Set<String> dependents(SameDiff graph, Collection<String> variables, Predicate<SameDiffOp> through) {
        Set<String> reached = new HashSet<>();
        Deque<Variable> pending = new ArrayDeque<>();
        variables.stream()
                .map(graph.getVariables()::get)
                .filter(variable -> variable.getOutputOfOp() == null)
                .forEach(pending::add);
        while (!pending.isEmpty()) {
            Variable variable = pending.remove();
            if (variable.getVariable().dataType().isFPType() && reached.add(variable.getName())) {
                for (String consumer : orNone(variable.getInputsForOp())) {
                    SameDiffOp op = graph.getOps().get(consumer);
                    if (through.test(op)) {
                        orNone(op.getOutputsOfOp())
                                .forEach(output ->
                                        pending.add(graph.getVariables().get(output)));
                    }
                }
            }
        }
        return reached;
    }

    static List<String> orNone(List<String> names) {
        return names == null ? List.of() : names;
    }
}
