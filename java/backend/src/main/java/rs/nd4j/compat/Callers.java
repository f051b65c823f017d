package rs.nd4j.compat;

import java.util.function.Predicate;

/** For the few mends that depend on which of upstream's classes is calling. */
public final class Callers {
    /** Upstream's frame is never further away, and a deep stack is then no slower than a shallow one. */
    private static final int DEPTH = 16;

    private Callers() {}

    /** Whether a method of the class is among the nearest callers. It is named, as it need not be on the class path. */
    public static boolean include(String className, String method) {
        return include(frame ->
                frame.getMethodName().equals(method) && frame.getClassName().equals(className));
    }

    /** Whether the call came through {@code Nd4j.math}, {@code Nd4j.nn}, {@code NDBase} or another of their kind. */
    public static boolean includeNamespace() {
        return include(frame -> frame.getClassName().startsWith("org.nd4j.linalg.factory.ops."));
    }

    private static boolean include(Predicate<StackWalker.StackFrame> wanted) {
        return StackWalker.getInstance().walk(frames -> frames.limit(DEPTH).anyMatch(wanted));
    }
}
