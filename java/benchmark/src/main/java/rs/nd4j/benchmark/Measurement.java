package rs.nd4j.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.nd4j.linalg.factory.Nd4j;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The JVM of one {@link Backend}: takes a seed and workloads, and prints a line for each {@link Figure}. */
public final class Measurement {
    static final String START = "start/first-op";
    static final String PEAK_MEMORY = "peak-memory";

    /** Mostly Java, which the JIT needs longer for. */
    private static final Set<String> SLOW_TO_WARM = Set.of("model", "network", "graph", "small");

    private static final int SAMPLES = 7;
    private static final TimeValue SAMPLE = TimeValue.milliseconds(80);

    private Measurement() {}

    public static void main(String[] args) throws RunnerException, IOException {
        for (int index = 1; index < args.length; index++) {
            String workload = args[index];
            if (Results.SHARED_CORES.contains(Workload.groupOf(workload))) {
                Alternation.measure(workload, Long.parseLong(args[0])).forEach(System.out::println);
            } else {
                System.out.println(workload.equals(START) ? start() : measure(workload, args[0]));
            }
        }
        Path status = Path.of("/proc/self/status");
        if (Files.exists(status)) {
            Files.readAllLines(status).stream()
                    .filter(line -> line.startsWith("VmHWM:"))
                    .map(line -> new Figure(PEAK_MEMORY, 1024.0 * Long.parseLong(line.replaceAll("\\D", "")), 0))
                    .forEach(System.out::println);
        }
        System.exit(0);
    }

    /** Not through JMH, which would load part of the JDK beforehand. */
    private static Figure start() {
        long start = System.nanoTime();
        double result = Nd4j.createFromArray(1f, 2f).addi(1).sumNumber().doubleValue();
        return new Figure(START, System.nanoTime() - start, result);
    }

    /** Without a fork: as in a program, the ops of a group share what the JIT has learnt. */
    private static Figure measure(String workload, String seed) throws RunnerException {
        Runner runner = new Runner(new OptionsBuilder()
                .include(Timed.class.getName())
                .param("workload", workload)
                .param("seed", seed)
                .forks(0)
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .warmupIterations(1)
                .warmupTime(TimeValue.milliseconds(SLOW_TO_WARM.contains(Workload.groupOf(workload)) ? 2500 : 500))
                .measurementIterations(Workload.groupOf(workload).matches("linalg|named|network") ? 3 : SAMPLES)
                .measurementTime(SAMPLE)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
        double median = runner.runSingle().getPrimaryResult().getStatistics().getPercentile(50);
        System.gc();
        return new Figure(workload, median, Timed.fingerprint);
    }
}
