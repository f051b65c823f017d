package rs.nd4j.mend;

import java.util.ArrayList;
import java.util.List;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.autodiff.samediff.internal.Variable;

/** Control dependencies between the ops of a graph. */
public final class Ordering {
    private Ordering() {}

    /** Makes one op wait for another whose outputs it does not read. */
    public static void runAfter(DifferentialFunction later, DifferentialFunction earlier) {
        SameDiff graph = later.getSameDiff();
        SameDiffOp waiting = graph.getOps().get(later.getOwnName());
        Variable awaited = graph.getVariables().get(graph.getOutputsForOp(earlier)[0]);
        if (waiting.getControlDeps() == null || !waiting.getControlDeps().contains(awaited.getName())) {
            waiting.setControlDeps(with(waiting.getControlDeps(), awaited.getName()));
            awaited.setControlDepsForOp(with(awaited.getControlDepsForOp(), waiting.getName()));
        }
    }

    private static List<String> with(List<String> names, String name) {
        List<String> longer = names == null ? new ArrayList<>() : new ArrayList<>(names);
        longer.add(name);
        return longer;
    }
}
