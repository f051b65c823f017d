package rs.nd4j.benchmark;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** The best figure of each workload, for nd4j-rust and among its rivals. */
final class Results {
    /** In these groups the rival is nd4j-rust on one thread. */
    static final Set<String> SHARED_CORES = Set.of("crowded", "contended");

    /** In this one it is ONNX Runtime. */
    static final String GRAPHS = "graph";

    private final Map<String, Figure> ours = new LinkedHashMap<>();
    private final Map<String, Figure> theirs = new LinkedHashMap<>();

    private final Map<String, Double> pyTorchs = new LinkedHashMap<>();

    void addPyTorchs(Figure figure) {
        pyTorchs.merge(figure.name, figure.value, Math::min);
    }

    Map<String, Double> pyTorchs() {
        return pyTorchs;
    }

    void addOurs(String group, Figure figure) {
        ours.merge(key(group, figure), figure, Figure::lesser);
    }

    void addTheirs(String group, Figure figure) {
        Figure own = ours.get(key(group, figure));
        if (!own.hasResultOf(figure)) {
            throw new IllegalStateException("The backends disagree: " + own + " and " + figure);
        }
        theirs.merge(key(group, figure), figure, Figure::lesser);
    }

    private static String key(String group, Figure figure) {
        return figure.name.equals(Measurement.PEAK_MEMORY) ? figure.name + "/" + group : figure.name;
    }

    boolean has(String name) {
        return ours.containsKey(name);
    }

    double ours(String name) {
        return ours.get(name).value;
    }

    double theirs(String name) {
        boolean alternates = SHARED_CORES.contains(Workload.groupOf(name));
        return alternates ? ours(name + Alternation.ON_ONE_THREAD) : theirs.get(name).value;
    }

    double ratio(String name) {
        return theirs(name) / ours(name);
    }

    List<String> workloads(String group) {
        return ours.keySet().stream()
                .filter(name -> name.startsWith(group + "/") && !name.endsWith(Alternation.ON_ONE_THREAD))
                .collect(Collectors.toList());
    }

    /** Those in which the rival is nd4j-native. */
    List<String> groups() {
        return theirs.keySet().stream()
                .map(Workload::groupOf)
                .distinct()
                .filter(group -> !group.equals(Measurement.PEAK_MEMORY) && !group.equals(GRAPHS))
                .collect(Collectors.toList());
    }

    List<Standing> standings() {
        List<Standing> standings = new ArrayList<>();
        groups().forEach(group -> standings.add(standing("nd4j-native", group, this::theirs)));
        pyTorchs.keySet().stream()
                .map(Workload::groupOf)
                .distinct()
                .forEach(group -> standings.add(standing("PyTorch", group, pyTorchs::get)));
        if (!workloads(GRAPHS).isEmpty()) {
            standings.add(standing("ONNX Runtime", GRAPHS, this::theirs));
        }
        return standings;
    }

    private Standing standing(String peer, String group, ToDoubleFunction<String> peersTime) {
        List<Double> ratios = workloads(group).stream()
                .map(name -> peersTime.applyAsDouble(name) / ours(name))
                .collect(Collectors.toList());
        return new Standing(peer, group, ratios);
    }
}
