package rs.nd4j.npy;

import java.io.IOException;

/** Says why bytes are not an array that ND4J can hold. Whoever knows where they came from adds that. */
final class MalformedNpyException extends IOException {
    private static final long serialVersionUID = 1L;

    MalformedNpyException(String reason) {
        super(reason);
    }

    /** What callers get, of the type that nd4j-native throws. */
    static IllegalStateException refusal(String source, IOException cause) {
        return new IllegalStateException("Cannot read " + source + ": " + cause.getMessage(), cause);
    }
}
