package rs.nd4j.plan;

import java.lang.reflect.Field;
import org.apache.commons.collections4.trie.PatriciaTrie;
import org.nd4j.autodiff.samediff.SameDiff;
import rs.nd4j.compat.Fields;

/** SameDiff keeps its variables in a trie, in which looking each one up would take longer than a small model runs. */
final class Edits {
    private static final Field COUNT = Fields.of(PatriciaTrie.class.getSuperclass(), "modCount");

    private Edits() {}

    /** A number that changes whenever a variable is added to the graph, removed or replaced. */
    static int ofVariables(SameDiff graph) {
        try {
            return COUNT.getInt(graph.getVariables());
        } catch (IllegalAccessException refused) {
            throw new AssertionError("the field was made accessible", refused);
        }
    }
}
