package rs.nd4j.inspect;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import rs.nd4j.ffi.OpCall;

/** Adds up the time that each op spends in the library. */
final class OpTimes implements OpCall.Observer {
    /** Past this, new shapes share a row for each op, so that a program whose shapes never repeat does not leak. */
    private static final int MOST_ROWS = 10_000;

    private final Map<String, Row> rows = new ConcurrentHashMap<>();
    private final boolean byShapes;

    private OpTimes(boolean byShapes) {
        this.byShapes = byShapes;
    }

    static void printAtExit(boolean byShapes) {
        OpTimes times = new OpTimes(byShapes);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.err.print(times.table()), "nd4j-rust op times"));
        OpCall.setObserving(times, true);
    }

    @Override
    public int observe(OpCall call) {
        long start = System.nanoTime();
        int status = call.proceed();
        long nanos = System.nanoTime() - start;
        rows.merge(label(call), new Row(1, nanos), Row::plus);
        return status;
    }

    @Override
    public void observeStep(String name, String inputs, String outputs, long nanos) {
        String label = byShapes && !outputs.isEmpty() ? withShapes(name, inputs + " -> " + outputs) : name;
        rows.merge(label, new Row(1, nanos), Row::plus);
    }

    private String label(OpCall call) {
        String op = call.isPlan() ? call.name() + " (plan)" : call.name();
        if (!byShapes) {
            return op;
        }
        return withShapes(op, call.inputs() + (call.isPlan() ? "" : " -> " + call.outputs()));
    }

    private String withShapes(String op, String shapes) {
        String label = op + " " + shapes;
        return rows.size() < MOST_ROWS || rows.containsKey(label) ? label : op + " (other shapes)";
    }

    private String table() {
        List<Map.Entry<String, Row>> sorted = new ArrayList<>(rows.entrySet());
        sorted.sort(Map.Entry.comparingByValue(Comparator.comparingLong(row -> -row.nanos)));
        Row all = sorted.stream().map(Map.Entry::getValue).reduce(new Row(0, 0), Row::plus);

        StringBuilder table = new StringBuilder(
                String.format("%12s %12s %12s %7s  %s%n", "calls", "total ms", "mean us", "share", "nd4j-rust op"));
        sorted.forEach(row -> table.append(row.getValue().format(row.getKey(), all)));
        return table.append(all.format("(all)", all)).toString();
    }

    private static final class Row {
        private final long calls;
        private final long nanos;

        Row(long calls, long nanos) {
            this.calls = calls;
            this.nanos = nanos;
        }

        Row plus(Row other) {
            return new Row(calls + other.calls, nanos + other.nanos);
        }

        String format(String label, Row all) {
            double mean = nanos / 1e3 / Math.max(calls, 1);
            double share = 100.0 * nanos / Math.max(all.nanos, 1);
            return String.format(
                    Locale.ROOT, "%12d %12.3f %12.2f %6.1f%%  %s%n", calls, nanos / 1e6, mean, share, label);
        }
    }
}
