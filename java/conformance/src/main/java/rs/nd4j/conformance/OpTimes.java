package rs.nd4j.conformance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Enlarges every case, times it on both backends, and lists where nd4j-rust is behind or grows too fast. */
final class OpTimes {
    private static final Path CASES = Path.of("java/conformance/cases");
    private static final Path TABLE = Path.of("java/conformance/build/op-times.tsv");

    /** In all operands and results together. */
    private static final long ELEMENTS = 250_000;

    /** Ten times the elements make 32 times the work of a product or a decomposition. */
    private static final double MOST_GROWTH = 45;

    /** A case that looks slow is timed this many times more, as a single time may be an accident. */
    private static final int RETRIES = 2;

    private static final int SHOWN = 110;

    private final Jvm ours = Jvm.forTiming(System.getProperty("java.class.path"));
    private final Jvm theirs = Jvm.forTiming(System.getProperty("reference.classpath"));

    private OpTimes() {}

    public static void main(String[] args) throws IOException {
        Predicate<String> selected = Pattern.compile(String.join("|", args)).asPredicate();
        Map<Case, String> reasons = new LinkedHashMap<>();
        for (Line line : Line.readAll(CASES)) {
            line.cases().stream()
                    .filter(subject -> selected.test(line.file) || selected.test(subject.last().op))
                    .filter(subject -> !subject.mustThrow())
                    .forEach(subject -> reasons.put(subject, line.reason));
        }
        OpTimes times = new OpTimes();
        try {
            report(times.measure(reasons));
        } finally {
            times.ours.close();
            times.theirs.close();
        }
    }

    /** Takes each case with the reason, if any, for which our results differ from nd4j-native's. */
    private List<Row> measure(Map<Case, String> reasons) {
        List<Row> rows = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        reasons.forEach((subject, reason) -> {
            Row row = enlarge(subject);
            row.difference = reason;
            if (seen.add(row.type + row.large)) {
                rows.add(row);
            }
        });
        List<Row> open = rows;
        for (int round = 0; round <= RETRIES; round++) {
            // One backend after the other, as OpenMP's threads spin for a while after each call.
            open.forEach(row -> row.smallNanos = Math.min(row.smallNanos, nanos(ours, row.small, row.type)));
            open.forEach(row -> row.ourNanos = Math.min(row.ourNanos, nanos(ours, row.large, row.type)));
            open.forEach(row -> row.theirNanos = Math.min(row.theirNanos, nanos(theirs, row.large, row.type)));
            open = open.stream()
                    .filter(row -> row.isBehind() || row.growsTooFast())
                    .collect(Collectors.toList());
        }
        return rows;
    }

    /** A case that cannot grow keeps its size. */
    private Row enlarge(Case subject) {
        Type type = subject.types().get(0);
        long original = elements(subject.question(), type);
        for (Enlargement way : Enlargement.of(subject)) {
            // Each doubling shows how fast the elements grow, which then gives the factors for both sizes.
            int factor = 1;
            long before = original;
            for (long after = elements(way.by(2), type); after > before; after = elements(way.by(2 * factor), type)) {
                factor *= 2;
                double degree = Math.log((double) after / before) / Math.log(2);
                if (after * Math.pow(2, degree) > ELEMENTS / 4.0) {
                    double large = factor * Math.pow((double) ELEMENTS / after, 1 / degree);
                    Row row = Row.grown(subject, way, large, degree);
                    if (elements(row.small, type) > 0 && elements(row.large, type) > 0) {
                        return row;
                    }
                    break;
                }
                before = after;
            }
        }
        return new Row(subject, subject.question(), subject.question(), 1);
    }

    private long elements(String text, Type type) {
        Outcome outcome = ours.ask(new Request(Request.Task.COUNT_ELEMENTS, text, type));
        return outcome.returned() ? outcome.results[0].bits[0] : 0;
    }

    private static double nanos(Jvm backend, String text, Type type) {
        Outcome outcome = backend.ask(new Request(Request.Task.TIME, text, type));
        return outcome.returned() ? outcome.results[0].bits[1] : Double.POSITIVE_INFINITY;
    }

    private static void report(List<Row> rows) throws IOException {
        rows.sort(Comparator.comparing(Row::ratio));
        Files.createDirectories(TABLE.getParent());
        Files.write(TABLE, rows.stream().map(Row::toString).collect(Collectors.toList()));

        Set<String> ops = rows.stream().map(row -> row.op).collect(Collectors.toSet());
        Set<String> small = new TreeSet<>(ops);
        rows.stream().filter(Row::hasGrown).forEach(row -> small.remove(row.op));
        double[] ratios =
                rows.stream().mapToDouble(Row::ratio).filter(Double::isFinite).toArray();
        System.out.println("times faster\tnd4j-native us\tnd4j-rust us\tgrowth\tcase");
        Map.<String, Predicate<Row>>of("Behind", Row::isBehind, "Growing too fast", Row::growsTooFast)
                .forEach((title, test) -> {
                    System.out.println(title + ": " + rows.stream().filter(test).count());
                    rows.stream().filter(test).forEach(System.out::println);
                });
        System.out.println("Without a case that can grow: " + String.join(" ", small));
        System.out.printf(
                Locale.ROOT,
                "%d cases of %d ops, %d enlarged; nd4j-native ran %d, with a median ratio of %.1f. All are in %s%n",
                rows.size(),
                ops.size(),
                rows.stream().filter(Row::hasGrown).count(),
                ratios.length,
                ratios.length == 0 ? Double.NaN : ratios[ratios.length / 2],
                TABLE);
    }

    /** A case at its full size, and at about a tenth of that. A call that fails takes for ever. */
    private static final class Row {
        final String op;
        final Type type;
        final String small;
        final String large;
        final double sizeRatio;
        String difference;
        double smallNanos = Double.POSITIVE_INFINITY;
        double ourNanos = Double.POSITIVE_INFINITY;
        double theirNanos = Double.POSITIVE_INFINITY;

        Row(Case subject, String small, String large, double sizeRatio) {
            op = subject.last().op;
            type = subject.types().get(0);
            this.small = small;
            this.large = large;
            this.sizeRatio = sizeRatio;
        }

        static Row grown(Case subject, Enlargement way, double factor, double degree) {
            int large = (int) Math.max(2, Math.round(factor));
            int small = (int) Math.max(1, large / Math.pow(10, 1 / degree));
            return new Row(subject, way.by(small), way.by(large), Math.pow((double) large / small, degree));
        }

        boolean hasGrown() {
            return sizeRatio > 1;
        }

        double ratio() {
            return theirNanos / ourNanos;
        }

        /** How much longer ten times the elements take. */
        double growth() {
            return hasGrown() ? Math.pow(ourNanos / smallNanos, 1 / Math.log10(sizeRatio)) : Double.NaN;
        }

        boolean isBehind() {
            return ratio() < 1 || Double.isInfinite(ourNanos);
        }

        boolean growsTooFast() {
            return growth() > MOST_GROWTH;
        }

        @Override
        public String toString() {
            String text = large.replaceAll("(\\[.{20})[^ ]{20,}", "$1...]");
            return String.format(
                    Locale.ROOT,
                    "%.2f\t%.0f\t%.0f\t%.0f\t%s @%s%s",
                    ratio(),
                    theirNanos / 1000,
                    ourNanos / 1000,
                    growth(),
                    text.substring(0, Math.min(text.length(), SHOWN)),
                    type,
                    difference.isEmpty() ? "" : "\tThe results differ: " + difference);
        }
    }
}
