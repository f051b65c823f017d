package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks what the backend lists: descriptors against nd4j-native's, and that every op has a case. */
final class Registry {
    private static final int TABLE = 0;
    private static final int NAME = 1;
    private static final int NUMBER = 2;
    private static final int ALIASES = 9;

    /** What nd4j-native lists only for its own tests. */
    private static final Set<String> TEST_OPS = Set.of(
            "TestOp2i2o",
            "firas_sparse",
            "test_output_reshape",
            "test_scalar",
            "testcustom",
            "testop2i2o",
            "testreduction");

    private Registry() {}

    /** Rows are name, hash and arities. Ops that only we list have nothing to be compared with. */
    static void checkDescriptors(
            List<String[]> ours, List<String[]> theirs, Predicate<String> selected, Report report) {
        Set<String> ourNames = ours.stream().map(row -> row[0]).collect(Collectors.toSet());
        Map<String, String[]> theirRows = theirs.stream().collect(Collectors.toMap(row -> row[0], row -> row));
        for (String[] row : ours) {
            String[] other = theirRows.get(row[0]);
            if (other == null || !selected.test(row[0])) {
                continue;
            }
            List<String> faults = new ArrayList<>();
            if (!Arrays.equals(row, other)) {
                faults.add("we list " + Arrays.toString(row) + "\n      nd4j-native " + Arrays.toString(other));
            }
            report.add("descriptor of " + row[0], faults);
        }
        theirRows.keySet().stream()
                .filter(name -> selected.test(name) && !ourNames.contains(name) && !TEST_OPS.contains(name))
                .forEach(name -> report.add("descriptor of " + name, List.of("is missing")));
    }

    /** Rows are those of {@code Natives.describeOps}. Internal kernels have no op to call; JUnit tests cover them. */
    static void checkCoverage(List<String[]> tables, Set<String> reached, Predicate<String> selected, Report report) {
        for (String[] row : tables) {
            if (row[TABLE].equals("Internal") || !selected.test(row[NAME])) {
                continue;
            }
            Stream<String> names = row[TABLE].equals("Custom")
                    ? Stream.concat(Stream.of(row[NAME]), Arrays.stream(row[ALIASES].split(",")))
                    : Stream.of(row[TABLE].toLowerCase(Locale.ROOT) + "/" + row[NUMBER]);
            if (names.noneMatch(reached::contains)) {
                report.add(
                        row[TABLE] + " " + row[NUMBER] + " " + row[NAME], List.of("has no case that returns values"));
            }
        }
    }
}
