package rs.nd4j.mend;

/** For the few mends that depend on which of upstream's classes is calling. */
public final class Callers {
    /** Upstream's frame is never further away, and a deep stack is then no slower than a shallow one. */
    private static final int DEPTH = 16;

    private Callers() {}

    /** Whether a method of the class is among the nearest callers. It is named, as it need not be on the class path. */
    public static boolean include(String className, String method) {
        return StackWalker.getInstance()
                .walk(frames -> frames.limit(DEPTH)
                        .anyMatch(frame -> frame.getMethodName().equals(method)
                                && frame.getClassName().equals(className)));
    }
}
