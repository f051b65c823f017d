package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Times the last step of a case in a {@link Worker}. */
final class Stopwatch {
    private static final int FEWEST_CALLS = 4;
    private static final long ENOUGH_NANOS = 3_000_000;
    private static final long TOO_MANY_NANOS = 15_000_000;

    private Stopwatch() {}

    /** The elements of the operands and results, and the nanoseconds of the only call or of the quickest of several. */
    static Outcome measure(Case subject, Type type, boolean repeats) {
        try {
            Invocation invocation = new Execution(subject, type, false).prepare(new ArrayList<>());
            invocation.place();
            long start = System.nanoTime();
            List<INDArray> results = invocation.execute();
            long best = System.nanoTime() - start;
            for (int calls = 1; repeats && isTooSoon(calls, System.nanoTime() - start); calls++) {
                long before = System.nanoTime();
                invocation.execute();
                best = Math.min(best, System.nanoTime() - before);
            }
            long elements = Stream.concat(Arrays.stream(invocation.arrays(false)), results.stream())
                    .mapToLong(INDArray::length)
                    .sum();
            return new Outcome(new Tensor(Type.I64, new long[] {2}, new long[] {elements, best}));
        } catch (RuntimeException | OutOfMemoryError | AssertionError | LinkageError e) {
            return Outcome.of(e);
        }
    }

    private static boolean isTooSoon(int calls, long nanos) {
        return nanos < (calls < FEWEST_CALLS ? TOO_MANY_NANOS : ENOUGH_NANOS);
    }
}
