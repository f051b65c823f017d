package rs.nd4j.layers;

import java.util.function.Supplier;
import org.nd4j.linalg.exception.ND4JOpProfilerException;

/** A layer logs whatever its helper throws and goes on without it, unless the exception is the profiler's. */
final class HelperFailure extends ND4JOpProfilerException {
    private static final long serialVersionUID = 1L;

    private HelperFailure(Throwable cause) {
        super(cause.getMessage(), cause);
    }

    /** Runs a helper's work so that its failure reaches the program. */
    static <T> T reported(Supplier<T> work) {
        try {
            return work.get();
        } catch (ND4JOpProfilerException reported) {
            throw reported;
        } catch (RuntimeException | Error failure) {
            // The layers let this message through, so running out of memory keeps its type.
            if (String.valueOf(failure.getMessage()).contains("Failed to allocate")) {
                throw failure;
            }
            throw new HelperFailure(failure);
        }
    }
}
