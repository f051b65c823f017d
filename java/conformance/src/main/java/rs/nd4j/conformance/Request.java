package rs.nd4j.conformance;

import java.io.Serializable;

/** What a {@link Worker} is asked. It always answers with an {@link Outcome}. */
final class Request implements Serializable {
    private static final long serialVersionUID = 1;

    enum Task {
        RUN,
        /** Runs with the swept operands widened to DOUBLE. */
        RUN_WIDENED,
        /** Runs with every generic test. */
        EXAMINE,
        /** Lists the custom ops' descriptors: name, hash and arities. */
        LIST_DESCRIPTORS,
        /** Lists nd4j-rust's op tables. */
        LIST_TABLES,
        NAME_CPU_LEVEL,
        /** These two answer as {@link Stopwatch#measure} does, after one call and after several. */
        COUNT_ELEMENTS,
        TIME
    }

    final Task task;
    final String text;
    final Type type;

    Request(Task task, String text, Type type) {
        this.task = task;
        this.text = text;
        this.type = type;
    }

    Request(Task task) {
        this(task, "", Type.F32);
    }

    @Override
    public String toString() {
        return task + " " + type + " " + text;
    }
}
