package rs.nd4j;

import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.ffi.Natives;
import rs.nd4j.inspect.Monitoring;
import rs.nd4j.memory.NativeMemory;
import rs.nd4j.plan.PlanningSession;

/** The backend's memory, threads and plans. Any thread may call these methods, before or after ND4J has started. */
public final class Nd4jRust {
    private Nd4jRust() {}

    /** The bytes held by arrays, workspaces and tensor lists, including dropped ones that await collection. */
    public static long liveBytes() {
        return NativeMemory.liveBytes();
    }

    /** The most that {@link #liveBytes} has been. */
    public static long peakBytes() {
        return NativeMemory.peakBytes();
    }

    /** The bytes of freed blocks that are kept for reuse. They are not part of {@link #liveBytes}. */
    public static long cachedBytes() {
        return NativeMemory.cachedBytes();
    }

    /** The most threads that work on one op, its caller included. */
    public static int threads() {
        return Natives.threads();
    }

    /**
     * Sets {@link #threads} for the ops that start from now on. A count above 1,024 is taken as 1,024.
     *
     * @throws IllegalArgumentException if the count is less than 1
     */
    public static void setThreads(int threads) {
        Natives.requestThreads(threads);
    }

    /**
     * The steps that {@code graph.output(placeholders, outputs)} would run, one to a line. If it would go op by op
     * instead, this is {@code "No plan: "} and the reason.
     */
    public static String describePlan(SameDiff graph, Map<String, INDArray> placeholders, String... outputs) {
        return PlanningSession.describe(graph, placeholders, List.of(outputs), false);
    }

    /** {@link #describePlan} as the text of a Graphviz file. */
    public static String drawPlan(SameDiff graph, Map<String, INDArray> placeholders, String... outputs) {
        return PlanningSession.describe(graph, placeholders, List.of(outputs), true);
    }

    /**
     * Registers the MXBean and the flight recorder's events now, where the runtime has their modules. Both otherwise
     * appear by themselves, but not in the first seconds. Further calls do nothing.
     */
    public static void startMonitoring() {
        Monitoring.connect();
    }
}
