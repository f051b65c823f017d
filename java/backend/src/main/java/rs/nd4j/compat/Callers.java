package rs.nd4j.compat;

import java.lang.StackWalker.StackFrame;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * For the few hooks that depend on which of upstream's classes is calling. Classes are named, as they need not be on
 * the class path, and methods are named as {@code package.Class.method}.
 */
public final class Callers {
    /** Upstream's frame is never further away, and a deep stack is then no slower than a shallow one. */
    private static final int DEPTH = 16;

    /** Fetches at once as many frames as most questions need. */
    private static final StackWalker WALKER = StackWalker.getInstance(Set.of(), 10);

    private Callers() {}

    /** Whether a method of the class is among the nearest callers. */
    public static boolean include(String className, String method) {
        return walk(frames -> frames.anyMatch(is(className, method)));
    }

    /** Whether the call came through {@code Nd4j.math}, {@code Nd4j.nn}, {@code NDBase} or another of their kind. */
    public static boolean includeNamespace() {
        return walk(
                frames -> frames.anyMatch(frame -> frame.getClassName().startsWith("org.nd4j.linalg.factory.ops.")));
    }

    /** The class that called this one, if this one is among the nearest callers. */
    public static Optional<String> firstCallerOf(String className) {
        return walk(frames -> frames.map(StackFrame::getClassName)
                .dropWhile(name -> !name.equals(className))
                .dropWhile(className::equals)
                .findFirst());
    }

    /** The method that called this one, or "". */
    public static String methodBelow(String className, String method) {
        return methodsBelow(is(className, method), false, 1).get(0);
    }

    /**
     * The method that called one of this name, directly or through others of the same name, and then its own callers.
     * "" stands for each that is too far away.
     */
    public static List<String> methodsBelow(String method, int count) {
        return methodsBelow(frame -> frame.getMethodName().equals(method), true, count);
    }

    /** Layers ask this for every array, and a stream's pipeline would take as long as the walk. */
    private static List<String> methodsBelow(Predicate<StackFrame> isCallee, boolean repeatedly, int count) {
        return WALKER.walk(stream -> {
            Iterator<StackFrame> frames = stream.iterator();
            String[] methods = new String[count];
            int found = 0;
            boolean isBelow = false;
            for (int depth = 0; depth < DEPTH && found < count && frames.hasNext(); depth++) {
                StackFrame frame = frames.next();
                if (found == 0 && (repeatedly || !isBelow) && isCallee.test(frame)) {
                    isBelow = true;
                } else if (isBelow) {
                    methods[found++] = frame.getClassName() + "." + frame.getMethodName();
                }
            }
            Arrays.fill(methods, found, count, "");
            return List.of(methods);
        });
    }

    private static Predicate<StackFrame> is(String className, String method) {
        return frame ->
                frame.getClassName().equals(className) && frame.getMethodName().equals(method);
    }

    private static <T> T walk(Function<Stream<StackFrame>, T> function) {
        return WALKER.walk(frames -> function.apply(frames.limit(DEPTH)));
    }
}
