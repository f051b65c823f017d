package rs.nd4j.plan;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.Listener;
import org.nd4j.autodiff.listeners.debugging.ControlflowListener;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.config.ExecutionResult;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.autodiff.samediff.internal.FrameIter;
import org.nd4j.autodiff.samediff.internal.InferenceSession;
import org.nd4j.autodiff.samediff.internal.memory.ArrayCacheMemoryMgr;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import org.slf4j.LoggerFactory;
import rs.nd4j.call.PanicException;
import rs.nd4j.call.RandomState;
import rs.nd4j.call.Scopes;
import rs.nd4j.call.Watchers;
import rs.nd4j.mend.OpMends;

/**
 * One thread's session of a graph. It runs a plan if it can, and otherwise is SameDiff's own session. A plan changes
 * nothing until it has succeeded, so one that fails is repeated op by op, which throws what SameDiff always has.
 */
public final class PlanningSession extends InferenceSession {
    private static final String SWITCH = "rs.nd4j.plans";

    /** Null until the first call. */
    private volatile Translations translations;

    /** The last call that computed each variable, unless that went op by op or returned the variable. */
    private final Map<String, Replay> replays = new HashMap<>();

    /** Spares calls in a row the work of entering themselves there. */
    private Translation lastTranslation;

    private Replay lastReplay;
    private boolean hasWarned;
    private int editsWhenMended;

    public PlanningSession(SameDiff graph) {
        super(graph);
    }

    /** The plan for these outputs as a listing or a Graphviz file, or the reason why there is none. */
    public static String describe(
            SameDiff graph, Map<String, INDArray> placeholders, List<String> outputs, boolean graphviz) {
        try {
            InferenceSession own =
                    graph.getSessions().get(Thread.currentThread().getId());
            InferenceSession session =
                    own != null ? own : SameDiff.getInferenceFactory().create(graph);
            if (!(session instanceof PlanningSession)) {
                throw new NoPlan("the graph's sessions are not those of nd4j-rust");
            }
            OpMends.mendAll(graph);
            PlanningSession planning = (PlanningSession) session;
            planning.checkCall(placeholders, graph.getListeners());
            return planning.translations().get(graph, outputs).describe(graph, placeholders, graphviz);
        } catch (NoPlan | RuntimeException refusal) {
            String reason = "No plan: " + reason(refusal);
            String quoted = reason.replace("\\", "\\\\").replace("\"", "\\\"");
            return graphviz ? "digraph plan {\n  reason [shape=note, label=\"" + quoted + "\"];\n}\n" : reason + "\n";
        }
    }

    @Override
    public ExecutionResult output(
            List<String> variables,
            Map<String, INDArray> placeholders,
            Map<String, SDValue> otherPlaceholders,
            MultiDataSet batch,
            Collection<String> required,
            List<Listener> listeners,
            At at) {
        // An op adds its outputs last, so each new one shows here.
        if (editsWhenMended != Edits.ofVariables(sameDiff)) {
            editsWhenMended = Edits.ofVariables(sameDiff);
            OpMends.mendAll(sameDiff);
        }
        Exception failure = null;
        if (otherPlaceholders != null && otherPlaceholders.isEmpty() && (required == null || required.isEmpty())) {
            try {
                Map<String, INDArray> given = placeholders == null ? Map.of() : placeholders;
                checkCall(given, listeners);
                return run(variables, given);
            } catch (PanicException bug) {
                if (!hasWarned) {
                    hasWarned = true;
                    LoggerFactory.getLogger(PlanningSession.class)
                            .warn("A plan failed, so its graph runs op by op", bug);
                }
            } catch (NoPlan | RuntimeException refusal) {
                failure = refusal;
            }
        }
        // Ops ask for their inputs' arrays as they run.
        Map<String, Replay> earlier = new HashMap<>(replays);
        replays.clear();
        lastTranslation = null;
        try {
            return super.output(variables, placeholders, otherPlaceholders, batch, required, listeners, at);
        } catch (RuntimeException thrown) {
            throw withVariable(thrown, failure);
        } finally {
            replays.putAll(earlier);
            replays.keySet().removeAll(subgraph);
        }
    }

    private void checkCall(Map<String, INDArray> placeholders, List<Listener> listeners) throws NoPlan {
        checkSettings(sameDiff);
        refuseIf(
                listeners != null && !listeners.stream().allMatch(PlanningSession::seesOnlyControlFlow),
                "the graph has listeners");
        refuseIf(getMmgr().getClass() != ArrayCacheMemoryMgr.class, "the session has a memory manager of its own");
        for (Map.Entry<String, INDArray> given : placeholders.entrySet()) {
            INDArray array = given.getValue();
            if (!sameDiff.hasVariable(given.getKey()) || array == null || !Scopes.isUsable(array)) {
                throw new NoPlan("placeholder \"" + given.getKey() + "\" is unknown, or its array is unusable");
            }
        }
    }

    private static void checkSettings(SameDiff graph) throws NoPlan {
        refuseIf("false".equalsIgnoreCase(System.getProperty(SWITCH)), SWITCH + " is false");
        refuseIf(graph.isDebugMode() || graph.isEagerMode(), "the graph is in debug or eager mode");
        refuseIf(Watchers.needOpObjects(), "nd4j-api's profiler or verbose mode is on");
        refuseIf(Nd4j.order() != 'c', "the default order is not 'c'");
    }

    static boolean arePlansOn(SameDiff graph) {
        try {
            checkSettings(graph);
            return true;
        } catch (NoPlan off) {
            return false;
        }
    }

    /** Whether a plan would give each of these outputs in a new array of its own. */
    boolean computesEachApart(List<String> outputs) throws NoPlan {
        return translations().get(sameDiff, outputs).resultCount() == outputs.size();
    }

    /** SameDiff adds such a listener whenever the outputs are given as a list. No plan has an op that it counts. */
    private static boolean seesOnlyControlFlow(Listener listener) {
        return listener.getClass() == ControlflowListener.class;
    }

    private static void refuseIf(boolean condition, String reason) throws NoPlan {
        if (condition) {
            throw new NoPlan(reason);
        }
    }

    /** Those of any other session of the graph, or else new ones. */
    private Translations translations() {
        if (translations == null) {
            Map<Long, InferenceSession> sessions = sameDiff.getSessions();
            synchronized (sessions) {
                translations = sessions.values().stream()
                        .filter(it -> it instanceof PlanningSession && ((PlanningSession) it).translations != null)
                        .map(it -> ((PlanningSession) it).translations)
                        .findAny()
                        .orElseGet(Translations::new);
            }
        }
        return translations;
    }

    private ExecutionResult run(List<String> outputs, Map<String, INDArray> placeholders) throws NoPlan {
        refuseIf(!(Nd4j.getRandom() instanceof RandomState), "the generator is not that of nd4j-rust");
        RandomState random = (RandomState) Nd4j.getRandom();
        long root = random.root();
        long node = random.node();
        Translation translation = translations().find(outputs);
        Map<String, INDArray> arrays =
                translation == null ? null : translation.runWhileComparing(sameDiff, placeholders, random);
        if (arrays == null) {
            random.setRoot(root);
            random.setNode(node);
            translation = translations().get(sameDiff, outputs);
            arrays = translation.run(sameDiff, placeholders, random);
        }
        Map<String, SDValue> values = new LinkedHashMap<>();
        arrays.forEach((name, array) -> {
            values.put(name, SDValue.create(array));
            nodeValueOutputs.put(new VarId(name, OUTER_FRAME, 0, null), values.get(name));
        });
        if (translation != lastTranslation) {
            Set<String> hidden = new LinkedHashSet<>();
            translation.subgraph.nodes.forEach(op -> hidden.addAll(op.outputs));
            hidden.removeAll(values.keySet());
            lastTranslation = translation;
            lastReplay = new Replay(hidden);
            hidden.forEach(name -> replays.put(name, lastReplay));
            replays.keySet().removeAll(values.keySet());
        }
        lastReplay.note(placeholders, root, node);
        return ExecutionResult.builder().valueOutputs(values).build();
    }

    @Override
    public boolean contains(String variable, String frame, int iteration, FrameIter parent) {
        return replayed(variable, frame) != null || super.contains(variable, frame, iteration, parent);
    }

    @Override
    public SDValue get(String variable, String frame, int iteration, FrameIter parent, boolean mustExist) {
        SDValue value = replayed(variable, frame);
        return value != null ? value : super.get(variable, frame, iteration, parent, mustExist);
    }

    private SDValue replayed(String variable, String frame) {
        Replay replay = OUTER_FRAME.equals(frame) ? replays.get(variable) : null;
        return replay == null ? null : replay.get(sameDiff, variable);
    }

    /** An op's own failure does not say where in the graph it happened, but the plan's did. */
    private static RuntimeException withVariable(RuntimeException thrown, Exception failure) {
        if (!(failure instanceof RuntimeException)
                || !String.valueOf(thrown.getMessage()).startsWith("Op [")) {
            return thrown;
        }
        String message = thrown.getMessage() + "\nIn the graph, " + reason(failure);
        if (thrown.getClass() == ND4JIllegalStateException.class) {
            return new ND4JIllegalStateException(message, thrown);
        }
        return thrown.getClass() == RuntimeException.class ? new RuntimeException(message, thrown) : thrown;
    }

    /** Without what says that it comes from one of the ops on graphs. */
    private static String reason(Exception refusal) {
        return String.valueOf(refusal.getMessage()).replaceFirst("^Op \\[(\\w+_graph)\\] [^:]*: \\1: ", "");
    }
}
