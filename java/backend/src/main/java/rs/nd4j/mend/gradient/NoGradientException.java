package rs.nd4j.mend.gradient;

import org.nd4j.autodiff.functions.DifferentialFunction;

/** The refusal of an op that has no gradient. Its superclass is what nd4j-api throws for one. */
final class NoGradientException extends UnsupportedOperationException {
    private static final long serialVersionUID = 1;

    /** The form is empty, or narrows the refusal, as in "for its input 2". */
    NoGradientException(DifferentialFunction op, String form) {
        super("Op [" + op.opName() + "] has no gradient" + (form.isEmpty() ? "" : " " + form) + ", but the loss depends"
                + " on a variable through \"" + op.getOwnName() + "\". If none should pass through it, give its inputs"
                + " to stopGradient first.");
    }
}
