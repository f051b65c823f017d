package rs.nd4j.onnx.file;

import java.util.Locale;

/** Says why a model, or one of its nodes, cannot be imported. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Refusal(String format, Object... arguments) {
        super(String.format(Locale.ROOT, format, arguments));
    }

    public static void unless(boolean condition, String format, Object... arguments) {
        if (!condition) {
            throw new Refusal(format, arguments);
        }
    }
}
