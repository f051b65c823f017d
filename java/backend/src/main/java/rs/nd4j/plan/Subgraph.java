package rs.nd4j.plan;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.nd4j.autodiff.samediff.SameDiff;

/** The ops and variables that some outputs need. Graphs have no version, so each call compares it with its graph. */
final class Subgraph {
    /** Each comes after those that it reads. */
    final List<GraphOp> nodes = new ArrayList<>();

    final Map<String, Declaration> variables = new LinkedHashMap<>();

    private final List<Declaration> declarations = new ArrayList<>();

    /** The input of each identity, by its output. */
    private final Map<String, String> aliases = new HashMap<>();

    /** As of when the graph was last seen to hold all the variables. */
    private volatile int edits;

    /** Walks without recursion, as a graph may be thousands of ops deep. */
    Subgraph(SameDiff graph, List<String> outputs) throws NoPlan {
        edits = Edits.ofVariables(graph);
        Map<String, GraphOp> entered = new HashMap<>();
        Set<String> finished = new HashSet<>();
        Deque<String> pending = new ArrayDeque<>(outputs);
        while (!pending.isEmpty()) {
            String op = declare(graph, pending.peek()).op;
            if (op == null || finished.contains(op)) {
                pending.pop();
            } else if (entered.containsKey(op)) {
                finish(graph, entered.get(op), finished);
                finished.add(op);
            } else {
                GraphOp node = new GraphOp(graph, graph.getOps().get(op));
                entered.put(op, node);
                node.inputs.forEach(pending::push);
            }
        }
    }

    private Declaration declare(SameDiff graph, String name) throws NoPlan {
        Declaration declaration = variables.get(name);
        if (declaration == null) {
            declaration = new Declaration(graph, name);
            variables.put(name, declaration);
            declarations.add(declaration);
        }
        return declaration;
    }

    private void finish(SameDiff graph, GraphOp node, Set<String> finished) throws NoPlan {
        for (String input : node.inputs) {
            Declaration declaration = declare(graph, input);
            if (declaration.isComputed() && !finished.contains(declaration.op)) {
                throw new NoPlan("variable \"" + input + "\" depends on itself");
            }
        }
        for (String output : node.outputs) {
            declare(graph, output);
        }
        if (node.kernel == null) {
            aliases.put(node.outputs.get(0), original(node.inputs.get(0)));
        }
        nodes.add(node);
    }

    /** The variable behind any identities. */
    String original(String name) {
        return aliases.getOrDefault(name, name);
    }

    boolean isCurrent(SameDiff graph) {
        int editsNow = Edits.ofVariables(graph);
        for (Declaration variable : declarations) {
            if (!variable.isUnchanged() || editsNow != edits && !variable.isIn(graph)) {
                return false;
            }
        }
        edits = editsNow;
        // Each call finds the graph out of the caches. In short loops, the CPU waits for several ops at once.
        for (GraphOp node : nodes) {
            if (!node.isIn(graph)) {
                return false;
            }
        }
        for (GraphOp node : nodes) {
            if (!node.hasSameEdges()) {
                return false;
            }
        }
        for (GraphOp node : nodes) {
            if (node.arguments != null && !node.arguments.areThoseOf(node.op)) {
                return false;
            }
        }
        return true;
    }
}
