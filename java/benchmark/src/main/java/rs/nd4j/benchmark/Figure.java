package rs.nd4j.benchmark;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** A workload's nanoseconds, or a JVM's bytes. */
final class Figure {
    private static final String MARK = "FIGURE";
    private static final double TOLERANCE = 2e-3;

    final String name;
    final double value;
    private final double fingerprint;

    Figure(String name, double value, double fingerprint) {
        this.name = name;
        this.value = value;
        this.fingerprint = fingerprint;
    }

    /** Runs the process to its end. */
    static List<Figure> printedBy(ProcessBuilder builder) throws IOException, InterruptedException {
        Process process = builder.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(output);
        }
        return output.lines().flatMap(line -> parse(line).stream()).collect(Collectors.toList());
    }

    /** The reverse of {@link #toString}, for any line of output. */
    private static Optional<Figure> parse(String line) {
        return Optional.of(line.split("\t"))
                .filter(columns -> columns[0].equals(MARK))
                .map(columns -> new Figure(columns[1], Double.parseDouble(columns[2]), Double.parseDouble(columns[3])));
    }

    Figure lesser(Figure other) {
        return other.value < value ? other : this;
    }

    boolean hasResultOf(Figure other) {
        return Math.abs(fingerprint - other.fingerprint) <= TOLERANCE * Math.abs(other.fingerprint);
    }

    @Override
    public String toString() {
        return MARK + "\t" + name + "\t" + value + "\t" + fingerprint;
    }
}
