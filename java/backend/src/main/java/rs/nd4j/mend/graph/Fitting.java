package rs.nd4j.mend.graph;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.nd4j.autodiff.listeners.BaseListener;
import org.nd4j.autodiff.listeners.Listener;
import org.nd4j.autodiff.listeners.Operation;
import org.nd4j.autodiff.listeners.impl.ScoreListener;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.shade.guava.collect.ForwardingList;
import org.nd4j.shade.guava.collect.ForwardingMap;
import rs.nd4j.compat.Callers;
import rs.nd4j.compat.Fields;
import rs.nd4j.plan.TrainingGraph;

/**
 * Brings {@code fit} to a plan. That first gathers its listeners, and then asks its graph for the gradient function. We
 * stand in front of both collections: the first tells us whether anyone will watch the ops, and if nobody will, the
 * second answers with a {@link TrainingGraph}. To every other caller they are what they were.
 *
 * <p>{@code fit} holds its graph's lock, which guards the fields here too.
 */
final class Fitting {
    private static final String FIT = SameDiff.class.getName() + ".fitHelper";
    private static final String LISTENERS = "listeners";
    private static final String FUNCTIONS = "sameDiffFunctionInstances";

    /** The listeners that look at neither the ops nor the graph. */
    private static final Set<Class<?>> BLIND = Set.of(ScoreListener.class);

    private final SameDiff model;

    /** Whether the latest call of {@code fit} has a listener that is not blind. */
    private boolean isWatched = true;

    private TrainingGraph training;

    private Fitting(SameDiff model) {
        this.model = model;
    }

    @SuppressWarnings("unchecked") // That is the field's type.
    static synchronized void install(SameDiff model) {
        if (model.getListeners() instanceof Listeners) {
            return;
        }
        Fitting fitting = new Fitting(model);
        if (Fields.tryToReplace(model, SameDiff.class, LISTENERS, fitting.new Listeners(model.getListeners()))) {
            Map<String, SameDiff> functions = (Map<String, SameDiff>) Fields.read(model, SameDiff.class, FUNCTIONS);
            Fields.write(model, SameDiff.class, FUNCTIONS, fitting.new Functions(functions));
        }
    }

    /** Looking at the lock spares other callers a walk of their stack. */
    private boolean isCalledByFit(Class<?> owner, String method) {
        return Thread.holdsLock(model) && FIT.equals(Callers.methodBelow(owner.getName(), method));
    }

    private SameDiff standInFor(SameDiff function) {
        if (training == null || !training.isCurrent(model, function)) {
            training = new TrainingGraph(model, function);
        }
        function.setTrainingConfig(model.getTrainingConfig());
        return training.toWalk();
    }

    private final class Listeners extends ForwardingList<Listener> {
        private final List<Listener> listeners;

        Listeners(List<Listener> listeners) {
            this.listeners = listeners;
        }

        @Override
        protected List<Listener> delegate() {
            return listeners;
        }

        @Override
        public Iterator<Listener> iterator() {
            if (!isCalledByFit(Listeners.class, "iterator")) {
                return listeners.iterator();
            }
            isWatched = false;
            List<Listener> withScout = new ArrayList<>(listeners);
            withScout.add(new Scout());
            return withScout.iterator();
        }
    }

    /**
     * A listener that is never active. {@code fit} compares each of its graph's listeners with those that it has so
     * far, and that is the only place where one that was passed to it can be seen.
     */
    private final class Scout extends BaseListener {
        @Override
        public boolean isActive(Operation operation) {
            return false;
        }

        @Override
        public boolean equals(Object other) {
            isWatched |= other != this && !BLIND.contains(other.getClass());
            return other == this;
        }

        @Override
        public int hashCode() {
            return System.identityHashCode(this);
        }
    }

    private final class Functions extends ForwardingMap<String, SameDiff> {
        private final Map<String, SameDiff> functions;

        Functions(Map<String, SameDiff> functions) {
            this.functions = functions;
        }

        @Override
        protected Map<String, SameDiff> delegate() {
            return functions;
        }

        @Override
        public SameDiff get(Object name) {
            SameDiff function = functions.get(name);
            boolean mayBePlanned = function != null && isCalledByFit(SameDiff.class, "getFunction") && !isWatched;
            return mayBePlanned ? standInFor(function) : function;
        }
    }
}
