package rs.nd4j.call;

import org.nd4j.linalg.exception.ND4JIllegalStateException;

/** An op panicked, which is a bug in nd4j-rust and no mistake of its caller's. Its outputs may be half written. */
public final class PanicException extends ND4JIllegalStateException {
    private static final long serialVersionUID = 1;

    PanicException(String message) {
        super(message);
    }
}
