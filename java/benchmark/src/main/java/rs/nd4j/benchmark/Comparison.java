package rs.nd4j.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Times each group of workloads on nd4j-rust and then on its rivals, and reports; see docs/performance.md. */
public final class Comparison {
    private static final Path PAGE = Path.of("docs/performance.md");
    private static final Path CHART = Path.of("docs/performance.svg");

    /** These figures stand alone, or lie close to 1x, so one slow spell of the host would decide them. */
    private static final Map<String, Integer> ROUNDS = Map.of("start", 5, "hardware", 5, Results.GRAPHS, 3);

    private final long seed = Long.getLong("benchmark.seed", 0);
    private final Results results = new Results();

    private Comparison() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Stream<String> names =
                Stream.concat(Workload.all().stream().map(each -> each.name), Stream.of(Measurement.START));
        String only = System.getProperty("benchmark.only", "");
        Map<String, List<String>> groups = names.filter(Pattern.compile(only).asPredicate())
                .collect(Collectors.groupingBy(Workload::groupOf, LinkedHashMap::new, Collectors.toList()));
        Comparison comparison = new Comparison();
        for (Map.Entry<String, List<String>> group : groups.entrySet()) {
            System.out.println("Timing " + group.getKey());
            for (int round = 0; round < ROUNDS.getOrDefault(group.getKey(), 1); round++) {
                comparison.measure(group.getKey(), group.getValue());
            }
        }
        Tables tables = new Tables(comparison.results);
        tables.byTitle().values().forEach(table -> System.out.println("\n" + table));
        if (System.getProperty("benchmark.update") != null && only.isEmpty()) {
            Files.writeString(PAGE, tables.insertInto(Files.readString(PAGE)));
            Files.writeString(CHART, Chart.draw(comparison.results.standings()));
        }
    }

    private void measure(String group, List<String> workloads) throws IOException, InterruptedException {
        switch (group) {
            case "hardware":
            case "crowded":
                compare(workloads, List.of());
                break;
            case Results.GRAPHS:
                compare(workloads, List.of(Backend.ONNX_RUNTIME));
                break;
            case "contended":
                Process neighbour = Backend.RUST.java(BusyNeighbour.class).start();
                try {
                    compare(workloads, List.of());
                } finally {
                    neighbour.destroyForcibly().waitFor();
                }
                break;
            default:
                compare(workloads, Backend.NATIVE);
        }
    }

    private void compare(List<String> workloads, List<Backend> rivals) throws IOException, InterruptedException {
        String group = Workload.groupOf(workloads.get(0));
        Backend.RUST.measure(workloads, seed).forEach(figure -> results.addOurs(group, figure));
        for (Backend rival : rivals) {
            rival.measure(workloads, seed).forEach(figure -> results.addTheirs(group, figure));
        }
        PyTorch.measure(workloads, seed).forEach(results::addPyTorchs);
    }
}
