package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Matrices.inner;
import static rs.nd4j.mend.gradient.Matrices.lower;
import static rs.nd4j.mend.gradient.Matrices.onlyDiagonal;
import static rs.nd4j.mend.gradient.Matrices.outer;
import static rs.nd4j.mend.gradient.Matrices.scaled;
import static rs.nd4j.mend.gradient.Matrices.transposed;
import static rs.nd4j.mend.gradient.Matrices.upper;
import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;

/** Diagonals, triangles, inverses, determinants and systems of equations. */
final class LinearAlgebraRules {
    private LinearAlgebraRules() {}

    static void addTo(Rules rules) {
        rules.addTwin("triu");
        rules.addForFirst(
                "matrix_band_part",
                op -> op.again(op.gradient()).inputs(op.inputsFrom(1)).result());
        rules.addForFirst("diag", op -> op.gradient().apply("diag_part").shapedLike(op.x()));
        rules.addForFirst(
                "diag_part", op -> op.gradient().reshaped(-1).apply("diag").shapedLike(op.x()));
        rules.addForFirst("matrix_diag", op -> op.gradient().apply("matrix_diag_part"));
        rules.addForFirst("matrix_diag_part", op -> op.x().zeros().apply("matrix_set_diag", op.gradient()));
        rules.add(
                "matrix_set_diag",
                op -> each(
                        op.gradient().apply("matrix_set_diag", op.input(1).zeros()),
                        op.gradient().apply("matrix_diag_part")));
        rules.addForFirst("trace", op -> scaled(onlyDiagonal(op.x().ones()), op.gradient()));

        rules.addForFirst(
                "matrix_inverse",
                op -> inner(op.y(), outer(op.gradient(), op.y())).negated());
        rules.addForFirst(
                "matrix_determinant",
                op -> scaled(transposedInverse(op.x()), op.gradient().times(op.y())));
        rules.addForFirst("log_matrix_determinant logdet", op -> scaled(transposedInverse(op.x()), op.gradient()));

        rules.add("solve", op -> {
            boolean adjoint = op.flag(0, false);
            Value forB = op.again(op.x(), op.gradient()).booleans(!adjoint).result();
            return solved(op, forMatrix(op, forB, adjoint), forB);
        });
        rules.add("triangular_solve", op -> {
            boolean isLower = op.flag(0, true);
            boolean adjoint = op.flag(1, false);
            Value forB =
                    op.again(op.x(), op.gradient()).booleans(isLower, !adjoint).result();
            Value forA = forMatrix(op, forB, adjoint);
            return solved(op, isLower ? lower(forA) : upper(forA), forB);
        });
        rules.add("lstsq", LinearAlgebraRules::leastSquares);
    }

    private static Value transposedInverse(Value a) {
        return transposed(a.apply("matrix_inverse"));
    }

    private static Value forMatrix(Node op, Value forB, boolean adjoint) {
        return (adjoint ? outer(op.y(), forB) : outer(forB, op.y())).negated();
    }

    /** The batches of a system's matrices and of its right-hand sides broadcast. */
    private static List<Value> solved(Node op, Value forA, Value forB) {
        return Rules.thenZeros(op, each(forA.summedLike(op.x()), forB.summedLike(op.input(1))));
    }

    /** Holds for tall and wide matrices alike. It is in DOUBLE, as a small ridge magnifies rounding. */
    private static List<Value> leastSquares(Node op) {
        double ridge = op.flag(0, true) ? op.real(0, 0) : 0;
        Value a = op.x().castTo(DataType.DOUBLE);
        Value b = op.input(1).castTo(DataType.DOUBLE);
        Value gradient = op.gradient().castTo(DataType.DOUBLE);
        Value x = op.again(a, b).result();
        Value forB = op.again(transposed(a), gradient).result();
        Value residual = b.minus(a.matmul(x));
        Value unreached = gradient.minus(inner(a, forB));
        Value forA = ridge > 0
                ? outer(residual, unreached).times(1 / ridge)
                : outer(residual, op.again(a, forB).result())
                        .plus(outer(op.again(transposed(a), x).result(), unreached));
        return solved(op, forA.minus(outer(forB, x)), forB);
    }
}
