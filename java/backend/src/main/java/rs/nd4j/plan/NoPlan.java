package rs.nd4j.plan;

/** Says why a call is left to SameDiff's own session. That is no fault, so it has no stack trace. */
final class NoPlan extends Exception {
    private static final long serialVersionUID = 1;

    NoPlan(String reason) {
        super(reason, null, false, false);
    }
}
