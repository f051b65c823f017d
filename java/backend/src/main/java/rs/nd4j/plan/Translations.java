package rs.nd4j.plan;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;

/** The translations of one graph, which its threads share. Only its sessions hold them, so they go with the graph. */
final class Translations {
    private static final int MOST = 16;

    /** In the order of their last use. */
    private final Map<List<String>, Translation> byOutputs = new LinkedHashMap<>(MOST, 0.75f, true);

    /** One that agrees with the graph as it is now. */
    Translation get(SameDiff graph, List<String> outputs) throws NoPlan {
        Translation known = find(outputs);
        return known != null && known.subgraph.isCurrent(graph) ? known : replace(graph, List.copyOf(outputs), known);
    }

    /** The latest for these outputs, which the graph may have outdated; or null. */
    synchronized Translation find(List<String> outputs) {
        return byOutputs.get(outputs);
    }

    private synchronized Translation replace(SameDiff graph, List<String> outputs, Translation stale) throws NoPlan {
        Translation other = byOutputs.get(outputs);
        if (other != null && other != stale) {
            return other;
        }
        if (other != null) {
            byOutputs.remove(outputs).release();
        }
        Translation fresh = new Translation(graph, outputs);
        byOutputs.put(outputs, fresh);
        if (byOutputs.size() > MOST) {
            Iterator<Translation> oldest = byOutputs.values().iterator();
            oldest.next().release();
            oldest.remove();
        }
        return fresh;
    }
}
