package rs.nd4j.benchmark;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The optional second peer, which times the same models on data of its own. */
final class PyTorch {
    private static final Set<String> GROUPS = Set.of("model", "network");
    private static final String SCRIPT = "java/benchmark/pytorch.py";

    private PyTorch() {}

    /** Nothing unless a Python was named. The script has only the round sizes. */
    static List<Figure> measure(List<String> workloads, long seed) throws IOException, InterruptedException {
        Optional<String> python = Optional.ofNullable(System.getProperty("benchmark.python"));
        if (python.isEmpty() || seed != 0 || !GROUPS.contains(Workload.groupOf(workloads.get(0)))) {
            return List.of();
        }
        ProcessBuilder builder = new ProcessBuilder(python.get(), SCRIPT);
        builder.command().addAll(workloads);
        // PyTorch is at its best when glibc keeps freed blocks.
        builder.environment().put("MALLOC_TRIM_THRESHOLD_", String.valueOf(1 << 30));
        builder.environment().put("MALLOC_MMAP_THRESHOLD_", String.valueOf(1 << 30));
        return Figure.printedBy(builder);
    }
}
