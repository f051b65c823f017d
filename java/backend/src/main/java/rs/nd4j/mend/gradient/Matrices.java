package rs.nd4j.mend.gradient;

import org.nd4j.linalg.api.buffer.DataType;

/** Arithmetic on the matrices in the last two axes of a value. */
final class Matrices {
    private Matrices() {}

    /** {@code aᵀ b} */
    static Value inner(Value a, Value b) {
        return Step.of("matmul", a, b).integers(1, 0).result();
    }

    /** {@code a bᵀ} */
    static Value outer(Value a, Value b) {
        return Step.of("matmul", a, b).integers(0, 1).result();
    }

    static Value transposed(Value a) {
        Value one = a.graph.integer(1);
        Value rank = Step.of("rank", a).result(DataType.INT64);
        Value axes = rank.apply("range");
        Value last = rank.minus(one);
        return a.apply("permute", axes.plus(axes.equalTo(last.minus(one))).minus(axes.equalTo(last)));
    }

    /** {@code a - aᵀ} */
    static Value skew(Value a) {
        return a.minus(transposed(a));
    }

    /** With the diagonal, as is {@link #upper}. */
    static Value lower(Value a) {
        return Step.of("matrix_band_part", a).integers(-1, 0).result();
    }

    static Value upper(Value a) {
        return Step.of("matrix_band_part", a).integers(0, -1).result();
    }

    /** Zeros but for the diagonal. */
    static Value onlyDiagonal(Value a) {
        return Step.of("matrix_band_part", a).integers(0, 0).result();
    }

    /** Each matrix times its own factor. */
    static Value scaled(Value a, Value factors) {
        return a.times(factors.withUnitAxis(-1).withUnitAxis(-1));
    }

    /** {@code a⁻ᵀ b} */
    static Value solveTransposed(Value a, Value b) {
        return Step.of("solve", a, b).booleans(true).result();
    }

    /** {@code a u⁻ᵀ}, for an upper triangular u. */
    static Value overTransposed(Value a, Value u) {
        return transposed(
                Step.of("triangular_solve", u, transposed(a)).booleans(false).result());
    }

    /** What is left of each column of a without its part in the span of the orthonormal basis. */
    static Value outside(Value basis, Value a) {
        return a.minus(basis.matmul(inner(basis, a)));
    }
}
