package rs.nd4j.conformance;

/** A mistake in a case's text, which must never pass for a backend's refusal. */
final class BadCase extends RuntimeException {
    private static final long serialVersionUID = 1;

    BadCase(String message) {
        super(message);
    }

    static void unless(boolean condition, String message) {
        if (!condition) {
            throw new BadCase(message);
        }
    }
}
