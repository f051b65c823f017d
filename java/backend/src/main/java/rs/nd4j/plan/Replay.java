package rs.nd4j.plan;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.autodiff.samediff.internal.InferenceSession;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.RandomState;

/**
 * The last call of a plan. After SameDiff's own session has run, {@code getArr()} gives the intermediate results too. A
 * plan keeps none, so the first such request repeats the call op by op.
 */
final class Replay {
    /** The variables that the call computed on its way. */
    final Set<String> variables;

    private Map<String, INDArray> placeholders;
    private long randomRoot;
    private long randomNode;

    /** Null until the call has been repeated. */
    private Map<String, SDValue> values;

    Replay(Set<String> variables) {
        this.variables = variables;
    }

    /** Takes the generator's state from before the call. */
    void note(Map<String, INDArray> given, long root, long node) {
        placeholders = new HashMap<>(given);
        randomRoot = root;
        randomNode = node;
        values = null;
    }

    /** Null if the call cannot be repeated, as when a placeholder has been closed since. */
    SDValue get(SameDiff graph, String variable) {
        if (values == null) {
            // Ops ask for arrays while they run, and must not start another replay.
            values = Map.of();
            values = repeat(graph);
        }
        return values.get(variable);
    }

    private Map<String, SDValue> repeat(SameDiff graph) {
        List<String> remaining = new ArrayList<>(variables);
        remaining.removeIf(name -> !graph.hasVariable(name));
        RandomState random = (RandomState) Nd4j.getRandom();
        long root = random.root();
        long node = random.node();
        random.setRoot(randomRoot);
        random.setNode(randomNode);
        try {
            return new InferenceSession(graph)
                    .output(remaining, placeholders, Map.of(), null, List.of(), List.of(), At.defaultAt())
                    .getValueOutputs();
        } catch (RuntimeException outdated) {
            return Map.of();
        } finally {
            random.setRoot(root);
            random.setNode(node);
        }
    }
}
