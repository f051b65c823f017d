package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Matrices.inner;
import static rs.nd4j.mend.gradient.Matrices.lower;
import static rs.nd4j.mend.gradient.Matrices.onlyDiagonal;
import static rs.nd4j.mend.gradient.Matrices.outer;
import static rs.nd4j.mend.gradient.Matrices.outside;
import static rs.nd4j.mend.gradient.Matrices.overTransposed;
import static rs.nd4j.mend.gradient.Matrices.skew;
import static rs.nd4j.mend.gradient.Matrices.solveTransposed;
import static rs.nd4j.mend.gradient.Matrices.transposed;
import static rs.nd4j.mend.gradient.Matrices.upper;

import java.util.Collections;
import java.util.List;

/** Factorisations. Square factors of an oblong matrix have columns that it does not determine, and so no gradient. */
final class DecompositionRules {
    private DecompositionRules() {}

    static void addTo(Rules rules) {
        rules.addForFirst("cholesky", DecompositionRules::cholesky);
        rules.addForFirst("lu", DecompositionRules::lu);
        rules.addForFirst("qr", DecompositionRules::qr);
        rules.addForFirst("svd", DecompositionRules::svd);
    }

    /** The input must stay symmetric, so its gradient is. */
    private static Value cholesky(Node op) {
        Value product = lower(inner(op.y(), op.gradient()));
        Value symmetric = product.plus(transposed(product)).minus(onlyDiagonal(product));
        return solveTransposed(op.y(), transposed(solveTransposed(op.y(), symmetric)))
                .times(0.5);
    }

    private static Value lu(Node op) {
        Value u = upper(op.y());
        Value l = op.y().minus(u).plus(onlyDiagonal(u.ones()));
        Value forU = upper(op.gradient());
        Value throughL = inner(l, op.gradient().minus(forU));
        Value middle = throughL.minus(upper(throughL)).plus(upper(outer(forU, u)));
        // As P A = L U, the factor Pᵀ L⁻ᵀ is A⁻ᵀ Uᵀ, which needs no permutation.
        return overTransposed(solveTransposed(op.x(), inner(u, middle)), u);
    }

    private static Value qr(Node op) {
        boolean full = op.flag(0, false);
        op.require(!full || !op.hasGradient(0), "through a full Q");
        List<Value> factors = full ? Step.of("qr", op.x()).resultsLike(op.outputs()) : op.outputs();
        Value q = factors.get(0);
        Value r = factors.get(1);
        Value forQ = full ? q.zeros() : op.gradient(0);
        Value forR = full ? inner(q, op.y()).matmul(op.gradient(1)) : op.gradient(1);
        Value rotation = lower(skew(inner(q, forQ).minus(outer(forR, r))));
        // Q depends only on the leading square of a wide matrix, whose columns these pick.
        Value leading = onlyDiagonal(r.ones());
        Value throughQ = overTransposed(outside(q, forQ).plus(q.matmul(rotation)), outer(r, leading));
        return q.matmul(forR).plus(throughQ.matmul(leading));
    }

    private static Value svd(Node op) {
        boolean full = op.integers().length >= 2 ? op.integer(0, 0) != 0 : op.flag(0, false);
        boolean throughVectors = op.hasGradient(1) || op.hasGradient(2);
        op.require(!full || !throughVectors, "through a full U or V");
        List<Value> factors = full || op.outputs().size() == 1
                ? Step.of("svd", op.x()).integers(0, 1, 0).resultsLike(Collections.nCopies(3, op.y()))
                : op.outputs();
        Value u = factors.get(1);
        Value v = factors.get(2);
        Value throughValues = u.times(op.gradient().withUnitAxis(-2));
        if (!throughVectors) {
            return outer(throughValues, v);
        }
        Value row = op.y().withUnitAxis(-2);
        Value column = op.y().withUnitAxis(-1);
        Value rotation = skew(inner(u, op.gradient(1)))
                .times(row)
                .plus(skew(inner(v, op.gradient(2))).times(column))
                .overNonZero(row.squared().minus(column.squared()));
        Value left = throughValues
                .plus(u.matmul(rotation))
                .plus(outside(u, op.gradient(1)).overNonZero(row));
        return outer(left, v).plus(outer(u, outside(v, op.gradient(2)).overNonZero(row)));
    }
}
