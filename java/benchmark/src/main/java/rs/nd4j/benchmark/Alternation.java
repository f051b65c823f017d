package rs.nd4j.benchmark;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import rs.nd4j.Nd4jRust;

/**
 * Times a workload on nd4j-rust's default threads and on one, by turns in the same JVM. On shared cores, two JVMs
 * differ by more than the two settings do.
 */
final class Alternation {
    /** Ends the name of the figure for one thread. */
    static final String ON_ONE_THREAD = " on one thread";

    private static final Duration WARM_UP = Duration.ofMillis(2500);

    /** Long enough to span many of the scheduler's time slices. */
    private static final Duration TURN = Duration.ofMillis(200);

    private static final int ROUNDS = 80;

    private Alternation() {}

    static List<Figure> measure(String workload, long seed) {
        Supplier<?> call = Workload.named(workload).setUp.apply(new Data(workload, seed));
        int[] threads = {Nd4jRust.threads(), 1};
        double[] means = new double[threads.length];
        nanosPerCall(call, WARM_UP);
        for (int round = 0; round < ROUNDS; round++) {
            // The order alternates too, so that the JIT's progress favours neither.
            for (int side : new int[] {round % 2, 1 - round % 2}) {
                Nd4jRust.setThreads(threads[side]);
                means[side] += nanosPerCall(call, TURN) / ROUNDS;
            }
        }
        Nd4jRust.setThreads(threads[0]);
        return List.of(new Figure(workload, means[0], 0), new Figure(workload + ON_ONE_THREAD, means[1], 0));
    }

    private static double nanosPerCall(Supplier<?> call, Duration duration) {
        long start = System.nanoTime();
        long calls = 0;
        while (System.nanoTime() - start < duration.toNanos()) {
            call.get();
            calls++;
        }
        return (double) (System.nanoTime() - start) / calls;
    }
}
