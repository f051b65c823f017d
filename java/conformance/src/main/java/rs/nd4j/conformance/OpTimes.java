package rs.nd4j.conformance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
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
        List<Case> cases = Line.readAll(CASES).stream()
                .flatMap(line -> line.cases().stream()
                        .filter(subject -> selected.test(line.file) || selected.test(subject.last().op)))
                .filter(subject -> !subject.mustThrow())
                .collect(Collectors.toList());
        OpTimes times = new OpTimes();
        try {
            times.report(cases, times.measure(cases));
        } finally {
            times.ours.close();
            times.theirs.close();
        }
    }

    private List<Row> measure(List<Case> cases) {
        List<Row> rows = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        cases.forEach(subject ->
                enlarge(subject).filter(row -> seen.add(row.type + row.large)).ifPresent(rows::add));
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

    private Optional<Row> enlarge(Case subject) {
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
                    return Optional.of(new Row(subject.last().op, type, way, large, degree));
                }
                before = after;
            }
        }
        return Optional.empty();
    }

    private long elements(String text, Type type) {
        Outcome outcome = ours.ask(new Request(Request.Task.COUNT_ELEMENTS, text, type));
        return outcome.returned() ? outcome.results[0].bits[0] : 0;
    }

    private static double nanos(Jvm backend, String text, Type type) {
        Outcome outcome = backend.ask(new Request(Request.Task.TIME, text, type));
        return outcome.returned() ? outcome.results[0].bits[1] : Double.POSITIVE_INFINITY;
    }

    private void report(List<Case> cases, List<Row> rows) throws IOException {
        rows.removeIf(row -> Double.isInfinite(row.ourNanos));
        rows.sort(Comparator.comparing(Row::ratio));
        Files.createDirectories(TABLE.getParent());
        Files.write(TABLE, rows.stream().map(Row::toString).collect(Collectors.toList()));

        Set<String> timed = rows.stream().map(row -> row.op).collect(Collectors.toSet());
        Set<String> others = cases.stream()
                .map(subject -> subject.last().op)
                .filter(op -> !timed.contains(op))
                .collect(Collectors.toCollection(TreeSet::new));
        double[] ratios =
                rows.stream().mapToDouble(Row::ratio).filter(Double::isFinite).toArray();
        System.out.println("times faster\tnd4j-native us\tnd4j-rust us\tgrowth\tcase");
        Map.<String, Predicate<Row>>of("Behind", Row::isBehind, "Growing too fast", Row::growsTooFast)
                .forEach((title, test) -> {
                    System.out.println(title + ": " + rows.stream().filter(test).count());
                    rows.stream().filter(test).forEach(System.out::println);
                });
        System.out.println("Without a case that can grow: " + String.join(" ", others));
        System.out.printf(
                Locale.ROOT,
                "%d cases of %d ops; nd4j-native ran %d, with a median ratio of %.1f. All are in %s%n",
                rows.size(),
                timed.size(),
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
        double smallNanos = Double.POSITIVE_INFINITY;
        double ourNanos = Double.POSITIVE_INFINITY;
        double theirNanos = Double.POSITIVE_INFINITY;

        Row(String op, Type type, Enlargement way, double factor, double degree) {
            this.op = op;
            this.type = type;
            int largeFactor = (int) Math.max(2, Math.round(factor));
            int smallFactor = (int) Math.max(1, largeFactor / Math.pow(10, 1 / degree));
            small = way.by(smallFactor);
            large = way.by(largeFactor);
            sizeRatio = Math.pow((double) largeFactor / smallFactor, degree);
        }

        double ratio() {
            return theirNanos / ourNanos;
        }

        /** How much longer ten times the elements take. */
        double growth() {
            return Math.pow(ourNanos / smallNanos, 1 / Math.log10(sizeRatio));
        }

        boolean isBehind() {
            return ratio() < 1;
        }

        boolean growsTooFast() {
            return growth() > MOST_GROWTH;
        }

        @Override
        public String toString() {
            String text = large.replaceAll("(\\[.{20})[^ ]{20,}", "$1...]");
            return String.format(
                    Locale.ROOT,
                    "%.2f\t%.0f\t%.0f\t%.0f\t%s @%s",
                    ratio(),
                    theirNanos / 1000,
                    ourNanos / 1000,
                    growth(),
                    text.substring(0, Math.min(text.length(), SHOWN)),
                    type);
        }
    }
}
