package rs.nd4j.conformance;

import org.nd4j.linalg.api.ndarray.INDArray;

/** An input or a supplied output of one invocation. */
final class Operand {
    final boolean isOutput;
    /** What to place in a new array; null if the operand is an array that exists already. */
    final Tensor value;
    /** An earlier step's output, or null. */
    final INDArray existing;
    /** The position of the operand whose array this one is too, or -1. */
    final int sameAs;

    private Operand(boolean isOutput, Tensor value, INDArray existing, int sameAs) {
        this.isOutput = isOutput;
        this.value = value;
        this.existing = existing;
        this.sameAs = sameAs;
    }

    static Operand input(Tensor value) {
        return new Operand(false, value, null, -1);
    }

    static Operand input(INDArray existing) {
        return new Operand(false, null, existing, -1);
    }

    static Operand alias(int position) {
        return new Operand(false, null, null, position);
    }

    Operand asOutput() {
        return new Operand(true, value, existing, sameAs);
    }

    boolean isFreshInput() {
        return !isOutput && value != null;
    }
}
