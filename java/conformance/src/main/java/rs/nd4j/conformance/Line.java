package rs.nd4j.conformance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A line of a case file, with the cases that it expands to. */
final class Line {
    private static final String BECAUSE = " because ";
    private static final String DEFAULT = "default";

    final String file;
    final int number;
    /** The line as written, up to its reason. */
    final String source;
    /** Why we differ from nd4j-native here; empty where we do not. */
    final String reason;

    final String defaults;

    private Line(String file, int number, String source, String reason, String defaults) {
        this.file = file;
        this.number = number;
        this.source = source;
        this.reason = reason;
        this.defaults = defaults;
    }

    static List<Line> readAll(Path folder) throws IOException {
        List<Line> lines = new ArrayList<>();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.filter(path -> path.toString().endsWith(".cases"))
                    .sorted()
                    .toArray(Path[]::new)) {
                lines.addAll(parse(file.getFileName().toString(), Files.readAllLines(file)));
            }
        }
        return lines;
    }

    static List<Line> parse(String file, List<String> texts) {
        List<Line> lines = new ArrayList<>();
        String defaults = "";
        String lastReason = "";
        int next = 0;
        while (next < texts.size()) {
            int number = next + 1;
            StringBuilder joined = new StringBuilder(texts.get(next++).strip());
            if (joined.length() == 0 || joined.charAt(0) == '#') {
                continue;
            }
            while (next < texts.size() && texts.get(next).matches(" +[^ #].*")) {
                joined.append(' ').append(texts.get(next++).strip());
            }
            String[] parts = joined.toString().split(BECAUSE, 2);
            if (parts[0].split(" ")[0].equals(DEFAULT)) {
                defaults = parts[0].substring(DEFAULT.length()).strip();
                continue;
            }
            if (parts.length == 2 && !parts[1].equals("ditto")) {
                lastReason = parts[1];
            }
            lines.add(new Line(file, number, parts[0].strip(), parts.length == 2 ? lastReason : "", defaults));
        }
        return lines;
    }

    List<Case> cases() {
        return Syntax.expand(source).stream()
                .map(text -> new Case((defaults + " " + text).strip()))
                .collect(Collectors.toList());
    }

    @Override
    public String toString() {
        return file + ":" + number;
    }
}
