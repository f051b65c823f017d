package rs.nd4j.benchmark;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The results as Markdown. */
final class Tables {
    private final Results results;

    Tables(Results results) {
        this.results = results;
    }

    Map<String, String> byTitle() {
        Map<String, String> tables = new LinkedHashMap<>();
        List<String> groups = results.groups();
        put(tables, "| Workload | nd4j-native | nd4j-rust | Times faster |", timesOf(groups.stream()));
        put(tables, "| Op | Reaches | Yardstick | Share |", hardware());
        put(
                tables,
                "| Workload | One thread | Default threads | Times faster |",
                timesOf(Results.SHARED_CORES.stream().sorted()));
        put(tables, "| Workload | PyTorch | nd4j-rust | Times faster |", besidePyTorch());
        put(tables, "| Workload | ONNX Runtime | nd4j-rust | Times faster |", timesOf(Stream.of(Results.GRAPHS)));
        put(
                tables,
                "| Group | nd4j-native's peak | nd4j-rust's peak |",
                Stream.of("model", "network").filter(groups::contains).flatMap(this::peakMemory));
        put(
                tables,
                "| Peer | Group | Mean | Worst |",
                results.standings().stream().map(Tables::summary));
        return tables;
    }

    /** Replaces each table of the page that has one of our header lines. */
    String insertInto(String page) {
        for (Map.Entry<String, String> table : byTitle().entrySet()) {
            String old = "(?m)^\\Q" + table.getKey() + "\\E(\\n\\|.*)*";
            page = page.replaceFirst(old, Matcher.quoteReplacement(table.getValue()));
        }
        return page;
    }

    private static void put(Map<String, String> tables, String header, Stream<String> rows) {
        String body = rows.collect(Collectors.joining("\n"));
        if (!body.isEmpty()) {
            tables.put(header, header + "\n" + header.replaceAll("[^|]+", "---") + "\n" + body);
        }
    }

    private Stream<String> timesOf(Stream<String> groups) {
        return groups.flatMap(group -> results.workloads(group).stream())
                .map(name ->
                        row(name, time(results.theirs(name)), time(results.ours(name)), times(results.ratio(name))));
    }

    private Stream<String> besidePyTorch() {
        return results.pyTorchs().entrySet().stream().map(theirs -> {
            double ours = results.ours(theirs.getKey());
            return row(theirs.getKey(), time(theirs.getValue()), time(ours), times(theirs.getValue() / ours));
        });
    }

    private Stream<String> peakMemory(String group) {
        return Stream.of(Measurement.PEAK_MEMORY + "/" + group)
                .filter(results::has)
                .map(name -> row(group, mebibytes(results.theirs(name)), mebibytes(results.ours(name))));
    }

    private static String summary(Standing standing) {
        return row(standing.peer, standing.group, times(standing.geometricMean()), times(standing.worst()));
    }

    private Stream<String> hardware() {
        double product = 2 * Math.pow(MachineWorkloads.SIDE, 3);
        double peak = 2.0 * MachineWorkloads.PEAK_MULTIPLY_ADDS;
        double array = (double) MachineWorkloads.FLOATS * Float.BYTES;
        return Stream.of(
                        share("f32-product", product, "multiply-add", peak, "GFLOP/s"),
                        share("f64-product", product, "multiply-add", peak / 2, "GFLOP/s"),
                        share("addi", 3 * array, "copy", 2 * array, "GB/s"),
                        share("addi-scalar", 2 * array, "copy", 2 * array, "GB/s"),
                        share("roll", 2 * array, "copy", 2 * array, "GB/s"))
                .flatMap(rows -> rows);
    }

    private Stream<String> share(String op, double amount, String limit, double limitAmount, String unit) {
        if (!results.has("hardware/" + op) || !results.has("hardware/" + limit)) {
            return Stream.empty();
        }
        double rate = amount / results.ours("hardware/" + op);
        double most = limitAmount / results.ours("hardware/" + limit);
        return Stream.of(
                row(op, digits(rate) + " " + unit, digits(most) + " " + unit, Math.round(100 * rate / most) + "%"));
    }

    private static String row(String... cells) {
        return "| " + String.join(" | ", cells) + " |";
    }

    private static String time(double nanos) {
        int unit = Math.min(3, (int) Math.log10(nanos) / 3);
        return digits(nanos / Math.pow(1000, unit)) + " "
                + List.of("ns", "µs", "ms", "s").get(unit);
    }

    static String times(double ratio) {
        if (ratio < 1.995) {
            return String.format(Locale.ROOT, "%.2fx", ratio);
        }
        return (ratio < 9.95 ? Math.round(10 * ratio) / 10.0 + "" : Math.round(ratio)) + "x";
    }

    private static String mebibytes(double bytes) {
        return Math.round(bytes / (1 << 20)) + " MiB";
    }

    private static String digits(double value) {
        return new BigDecimal(value).round(new MathContext(3)).toPlainString();
    }
}
