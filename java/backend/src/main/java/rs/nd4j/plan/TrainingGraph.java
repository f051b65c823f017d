package rs.nd4j.plan;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.autodiff.samediff.VariableType;

/**
 * {@code fit} walks the gradient function in a session of its own, which no factory can replace. So it is given this
 * graph instead, with the same trained variables and a single op, which runs the gradient function's plan. Updaters,
 * regularisation and the history remain SameDiff's.
 */
public final class TrainingGraph {
    /** The session keeps a result that no op reads in its cache, from which this graph would never take it again. */
    private static final List<String> OUTSIDE_READER = List.of("(fit)");

    private final SameDiff function;
    private final List<Object> settings;

    /** Null if the function gets no plan. */
    private final SameDiff graph;

    /** For a model, and the gradient function that SameDiff has made of it. */
    public TrainingGraph(SameDiff model, SameDiff function) {
        this.function = function;
        settings = settingsOf(model, function);
        graph = buildIfPlanned(model, function);
    }

    public boolean isCurrent(SameDiff model, SameDiff currentFunction) {
        return currentFunction == function && settings.equals(settingsOf(model, function));
    }

    /** What {@code fit} should walk: the function itself, unless that would run as a plan now. */
    public SameDiff toWalk() {
        return graph != null && PlanningSession.arePlansOn(function) ? graph : function;
    }

    /** All that the graph is built from. */
    private static List<Object> settingsOf(SameDiff model, SameDiff function) {
        TrainingConfig config = model.getTrainingConfig();
        return List.of(
                Edits.ofVariables(function),
                function.getVariablesArrays(),
                List.copyOf(model.getLossVariables()),
                evaluated(config),
                fed(config));
    }

    private static Set<String> evaluated(TrainingConfig config) {
        return config.getTrainEvaluations() == null
                ? Set.of()
                : new LinkedHashSet<>(config.getTrainEvaluations().keySet());
    }

    /** The variables that get their arrays from each batch. */
    private static List<String> fed(TrainingConfig config) {
        return Stream.of(
                        config.getDataSetFeatureMapping(),
                        config.getDataSetLabelMapping(),
                        config.getDataSetFeatureMaskMapping(),
                        config.getDataSetLabelMaskMapping())
                .filter(Objects::nonNull)
                .flatMap(Collection::stream)
                .filter(Objects::nonNull)
                .collect(Collectors.toList());
    }

    private static SameDiff buildIfPlanned(SameDiff model, SameDiff function) {
        TrainingConfig config = model.getTrainingConfig();
        Map<String, String> gradients = gradientsOf(function);
        Set<String> wanted = new LinkedHashSet<>(gradients.values());
        wanted.addAll(evaluated(config));
        if (gradients.isEmpty() || !function.inputs().containsAll(fed(config))) {
            return null;
        }
        try {
            PlanningSession session = new PlanningSession(function);
            // SameDiff reports the losses that it meets on its way to the gradients, and computes no others.
            Map<String, Declaration> met = new Subgraph(function, List.copyOf(wanted)).variables;
            model.getLossVariables().stream().filter(met::containsKey).forEach(wanted::add);
            List<String> results = List.copyOf(wanted);
            if (!session.computesEachApart(results)) {
                return null;
            }
            SameDiff graph = withVariables(function, gradients, results);
            List<String> placeholders = new ArrayList<>(function.inputs());
            placeholders.retainAll(met.keySet());
            new TrainingStep(graph, session, placeholders, results, new SpentGradients(model, gradients.values()));
            return graph;
        } catch (NoPlan | RuntimeException refusal) {
            return null;
        }
    }

    /** The name of each trained variable's gradient, by the variable's name. */
    private static Map<String, String> gradientsOf(SameDiff function) {
        Map<String, String> gradients = new LinkedHashMap<>();
        function.getVariables().forEach((name, variable) -> {
            if (variable.getVariable().getVariableType() == VariableType.VARIABLE && variable.getGradient() != null) {
                gradients.put(name, variable.getGradient().name());
            }
        });
        return gradients;
    }

    /** A graph without ops that has the function's placeholders, its trained variables, and these results. */
    private static SameDiff withVariables(SameDiff function, Map<String, String> gradients, List<String> results) {
        SameDiff graph = SameDiff.create();
        graph.setVariablesArrays(function.getVariablesArrays());
        for (SDVariable variable : function.variables()) {
            if (variable.isPlaceHolder() || variable.getVariableType() == VariableType.VARIABLE) {
                declare(graph, variable);
            }
        }
        for (String result : results) {
            declare(graph, function.getVariable(result));
            graph.getVariables().get(result).setInputsForOp(OUTSIDE_READER);
        }
        gradients.forEach((name, gradient) -> graph.setGradientForVariableName(name, graph.getVariable(gradient)));
        return graph;
    }

    private static void declare(SameDiff graph, SDVariable model) {
        graph.addVariable(new SDVariable(model.name(), model.getVariableType(), graph, null, model.dataType()));
    }
}
