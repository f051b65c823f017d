package rs.nd4j.mend.graph;

import org.nd4j.autodiff.samediff.InferenceFactory;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.InferenceSession;
import rs.nd4j.compat.Callers;
import rs.nd4j.mend.OpMends;
import rs.nd4j.plan.PlanningSession;

/**
 * SameDiff's factory of sessions, which is the only part of a backend that is ever shown a graph: when the graph first
 * runs on a thread, or is first given an array for a variable.
 */
public final class Sessions implements InferenceFactory {
    /** The program's own factory, which still makes the sessions. Null if it has none. */
    private final InferenceFactory programs;

    private Sessions(InferenceFactory programs) {
        this.programs = programs;
    }

    /** Steps in front of the factory that is bound, unless that is ours. */
    public static void bind() {
        InferenceFactory bound = SameDiff.getInferenceFactory();
        if (!(bound instanceof Sessions)) {
            boolean isDefault = bound.getClass() == SameDiff.DefaultInferenceFactory.class;
            SameDiff.bindInferenceFactory(new Sessions(isDefault ? null : bound));
        }
    }

    @Override
    public InferenceSession create(SameDiff graph) {
        if (Callers.include(SameDiff.class.getName(), "createGradFunction")) {
            Takeover.begin(graph);
        } else {
            OpMends.mendAll(graph);
            MendingHolder.install(graph);
            if (programs == null) {
                Fitting.install(graph);
            }
        }
        return programs == null ? new PlanningSession(graph) : programs.create(graph);
    }
}
