package rs.nd4j.mend.graph;

import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.mend.OpMends;

/** Mends a graph's new ops before it is saved or copied, as SameDiff reads its variables first. */
final class MendingHolder extends ForwardingHolder {
    private final SameDiff graph;
    private volatile int variablesWhenMended;

    private MendingHolder(SameDiff graph) {
        super(graph.getVariablesArrays());
        this.graph = graph;
    }

    static void install(SameDiff graph) {
        if (!(graph.getVariablesArrays() instanceof MendingHolder)) {
            graph.setVariablesArrays(new MendingHolder(graph));
        }
    }

    @Override
    public INDArray getArray(String name) {
        // An op adds its outputs last, so this number changes once it is complete.
        int variables = graph.getVariables().size();
        if (variables != variablesWhenMended) {
            variablesWhenMended = variables;
            OpMends.mendAll(graph);
        }
        return super.getArray(name);
    }
}
