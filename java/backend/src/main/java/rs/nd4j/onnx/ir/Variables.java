package rs.nd4j.onnx.ir;

import java.util.Set;
import org.apache.commons.collections4.trie.PatriciaTrie;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.Variable;
import rs.nd4j.compat.Callers;

/**
 * The variables of an imported graph. On each call of a graph, SameDiff lists its placeholders, by looking up every
 * variable three times, and then ignores the list. That would take a fifth of a small model's time.
 */
@SuppressWarnings("serial") // Neither a graph nor its variables are serializable.
final class Variables extends PatriciaTrie<Variable> {
    private static final String GRAPH = SameDiff.class.getName();

    @Override
    public Set<String> keySet() {
        boolean isIgnored = (GRAPH + ".directExecHelper").equals(Callers.methodBelow(GRAPH, "inputs"));
        return isIgnored ? Set.of() : super.keySet();
    }
}
