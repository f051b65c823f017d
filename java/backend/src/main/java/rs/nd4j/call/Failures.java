package rs.nd4j.call;

import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.ffi.Frame;
import rs.nd4j.ffi.NativeOp;

/** Turns a call's status into what nd4j-native would throw. */
final class Failures {
    private Failures() {}

    static RuntimeException ofPlan(NativeOp op, int status, String message) {
        String text = "Op [" + op.name() + "] failed to calculate its output shapes: " + message;
        throwIfNotTheCallersFault(status, text);
        return new ND4JIllegalStateException(text);
    }

    static RuntimeException ofRun(NativeOp op, int status, String message) {
        String text = "Op [" + op.name() + "] execution failed: " + message;
        throwIfNotTheCallersFault(status, text);
        return new RuntimeException(text);
    }

    private static void throwIfNotTheCallersFault(int status, String text) {
        if (status == Frame.OUT_OF_MEMORY) {
            throw new OutOfMemoryError(text);
        }
        if (status == Frame.PANICKED) {
            throw new PanicException(text);
        }
    }
}
