package rs.nd4j.conformance;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** How a case ended in one JVM. */
final class Outcome implements Serializable {
    private static final long serialVersionUID = 1;
    private static final int MESSAGE_SHOWN = 300;

    enum Kind {
        RETURNED,
        THREW,
        /** The JVM ended or stopped answering. */
        DIED,
        /** The case's text is wrong. */
        INVALID
    }

    final Kind kind;
    final Tensor[] results;
    final String message;
    /** The random generator's state after a numbered op, which the next draw depends on. */
    long generatorState;
    /** The ops that returned values, as {@link Invocation#reached} names them. */
    String[] reached = {};
    /** The generic tests that failed. */
    String[] faults = {};

    Outcome(Tensor... results) {
        this.kind = Kind.RETURNED;
        this.results = results;
        this.message = "";
    }

    Outcome(Kind kind, String message) {
        this.kind = kind;
        this.results = new Tensor[0];
        this.message = message;
    }

    static Outcome of(Throwable thrown) {
        StringJoiner messages = new StringJoiner(": ");
        for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
            boolean telling = cause.getMessage() != null && !(cause instanceof Error);
            messages.add(telling ? cause.getMessage() : cause.toString());
        }
        return new Outcome(thrown instanceof BadCase ? Kind.INVALID : Kind.THREW, messages.toString());
    }

    boolean returned() {
        return kind == Kind.RETURNED;
    }

    boolean panicked() {
        return message.contains("panicked");
    }

    /** The tab-separated lines of a listing. */
    List<String[]> rows() {
        if (!returned()) {
            throw new IllegalStateException("A listing failed; " + this);
        }
        return Arrays.stream(results[0].text).map(line -> line.split("\t", -1)).collect(Collectors.toList());
    }

    String describe(int elements) {
        if (returned()) {
            return Arrays.stream(results)
                    .map(result -> result.describe(elements))
                    .collect(Collectors.joining(" "));
        }
        String line = message.replaceAll("\\s+", " ");
        return kind.name().toLowerCase(Locale.ROOT) + ": " + line.substring(0, Math.min(line.length(), MESSAGE_SHOWN));
    }

    @Override
    public String toString() {
        return describe(Tensor.SHOWN);
    }
}
