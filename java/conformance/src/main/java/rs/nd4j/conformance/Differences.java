package rs.nd4j.conformance;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Renders docs/differences.md from the cases that give a reason. */
final class Differences {
    private static final String INTRODUCTION = String.join(
            "\n",
            "# Differences from nd4j-native",
            "",
            "nd4j-rust follows nd4j-native 1.0.0-M2.1 except where that crashes, reads stray memory or is plainly",
            "wrong. Each such place is listed here with its cases, in the notation of",
            "[conformance.md](conformance.md). After `=>` stands our result; a gradient without one is checked by",
            "finite differences.",
            "",
            "`./gradlew conformance -Pupdate` writes this page from `java/conformance/cases`.",
            "");

    private Differences() {}

    static String render(List<Line> lines) {
        Map<String, List<Line>> byReason = lines.stream()
                .filter(line -> !line.reason.isEmpty())
                .collect(Collectors.groupingBy(line -> line.reason, LinkedHashMap::new, Collectors.toList()));
        Map<String, StringBuilder> byOps = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        byReason.forEach((reason, group) -> {
            StringBuilder section = byOps.computeIfAbsent(ops(group), key -> new StringBuilder());
            section.append('\n')
                    .append(reason)
                    .append(reason.endsWith(".") ? "" : ".")
                    .append("\n\n```\n");
            group.forEach(line -> section.append(withTypes(line)).append('\n'));
            section.append("```\n");
        });
        StringBuilder page = new StringBuilder(INTRODUCTION);
        byOps.forEach(
                (ops, section) -> page.append("\n## ").append(ops).append('\n').append(section));
        return page.toString();
    }

    private static String withTypes(Line line) {
        boolean inherits = !line.cases()
                .get(0)
                .types()
                .equals(new Case(Syntax.expand(line.source).get(0)).types());
        return inherits ? line.source + " " + line.defaults : line.source;
    }

    private static String ops(List<Line> group) {
        return group.stream()
                .flatMap(line -> line.cases().stream())
                .map(each -> "`" + each.last().op + "`")
                .distinct()
                .sorted()
                .collect(Collectors.joining(", "));
    }
}
